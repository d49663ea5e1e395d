//! The command line.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{self, Path};

pub const HELP: &str = "\
usage: eventide [OPTIONS] [--] PROGRAM [ARGS...]
       eventide --check PROGRAM

Runs PROGRAM, unchanged, with Eventide in place of libevent.

  --stalls MS   report each callback that holds the loop for more than MS milliseconds
  --stats       print a table for each event base when it is freed, or at exit
  --log FILE    append those reports to FILE in place of standard error
  --check       say whether PROGRAM will run on Eventide, without running it
  --version     print the version
  --help        print this text";

/// The name and value of an environment variable.
pub type Variable = (&'static str, OsString);

pub enum Request {
    Help,
    Version,
    Check { program: OsString },
    Run { command: Vec<OsString>, settings: Vec<Variable> },
}

impl Request {
    /// Options end at the program's name: all that follows is the program's.
    pub fn parse(arguments: impl Iterator<Item = OsString>) -> Result<Self, String> {
        let mut arguments = arguments.peekable();
        let mut settings = Vec::new();
        let mut only_check = false;
        while let Some(option) = arguments.next_if(|next| next.as_bytes().starts_with(b"-")) {
            let (name, attached) = split_at_equals(&option);
            let mut value = || {
                let value = attached.map(OsStr::to_owned).or_else(|| arguments.next());
                value.ok_or(format!("{} needs a value", name.display()))
            };
            match (name.to_str().unwrap_or_default(), attached) {
                ("--", None) => break,
                ("--help" | "-h", None) => return Ok(Self::Help),
                ("--version" | "-V", None) => return Ok(Self::Version),
                ("--check", None) => only_check = true,
                ("--stats", None) => settings.push(("EVENTIDE_STATS", "1".into())),
                ("--stalls", _) => settings.push(("EVENTIDE_STALLS", milliseconds(value()?)?)),
                ("--log", _) => settings.push(("EVENTIDE_LOG", log_file(value()?)?)),
                _ => return Err(format!("unknown option {}", option.display())),
            }
        }
        let command: Vec<_> = arguments.collect();
        let program = command.first().ok_or("no program given")?.clone();
        Ok(if only_check { Self::Check { program } } else { Self::Run { command, settings } })
    }
}

fn split_at_equals(option: &OsStr) -> (&OsStr, Option<&OsStr>) {
    let mut parts = option.as_bytes().splitn(2, |&byte| byte == b'=').map(OsStr::from_bytes);
    (parts.next().unwrap_or_default(), parts.next())
}

fn milliseconds(value: OsString) -> Result<OsString, String> {
    match value.to_str().and_then(|text| text.parse::<u32>().ok()) {
        Some(number) if number > 0 => Ok(number.to_string().into()),
        _ => Err(format!("--stalls takes a whole number of milliseconds from 1 up, not {value:?}")),
    }
}

/// Makes the path absolute, as the program or its children may change directory.
fn log_file(value: OsString) -> Result<OsString, String> {
    match path::absolute(&value) {
        Ok(file) if !file.is_dir() && file.parent().is_some_and(Path::is_dir) => Ok(file.into()),
        _ => Err(format!("--log takes a file in a directory that exists, not {value:?}")),
    }
}
