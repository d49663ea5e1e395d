//! Testing another platform, with the variables that `ci/cross.sh` sets.

use std::env;
use std::path::Path;
use std::process::Command;

/// The platform's name, unless it is this machine.
pub fn target() -> Option<String> {
    env::var("TARGET").ok().filter(|name| !name.is_empty())
}

pub fn is_windows() -> bool {
    target().is_some_and(|name| name.contains("-windows-"))
}

pub fn compiler() -> Command {
    Command::new(env::var_os("CC").unwrap_or("cc".into()))
}

/// These lead to the reference and OpenSSL, so they follow the flags that lead to Eventide.
pub fn search_flags() -> Vec<String> {
    words_of("TEST_CFLAGS")
}

/// A command that runs one of the platform's programs.
pub fn command(program: &Path, is_static: bool) -> Command {
    let mut words = words_of("TEST_EMULATOR");
    if is_static {
        // The last word is musl's loader.
        words.pop();
    }
    let Some((emulator, arguments)) = words.split_first() else { return Command::new(program) };
    let mut command = Command::new(emulator);
    command.args(arguments).arg(program);
    command
}

fn words_of(variable: &str) -> Vec<String> {
    env::var(variable).unwrap_or_default().split_whitespace().map(String::from).collect()
}
