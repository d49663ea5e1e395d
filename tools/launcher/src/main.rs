//! `eventide PROGRAM [ARGS...]` becomes PROGRAM, with Eventide in place of libevent.

// Rust's usual start-up ignores SIGPIPE and reopens closed standard descriptors. The program must
// inherit both just as we did.
#![no_main]

mod elf;
mod installation;
mod mixing;
mod options;
mod system;
mod verdict;
mod watch;

use std::ffi::{CStr, OsStr, OsString, c_char, c_int};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;

use installation::Installation;
use mixing::Mixture;
use options::{HELP, Request, Variable};
use verdict::Verdict;

const WILL_NOT_WORK: c_int = 1;
const BAD_USAGE: c_int = 2;
/// These two are the shell's.
const CANNOT_RUN: c_int = 126;
const NOT_FOUND: c_int = 127;

struct Failure {
    status: c_int,
    message: String,
}

impl Failure {
    fn new(status: c_int, message: impl ToString) -> Self {
        Self { status, message: message.to_string() }
    }

    fn to_run(program: &OsStr, error: &io::Error) -> Self {
        let status = if error.kind() == io::ErrorKind::NotFound { NOT_FOUND } else { CANNOT_RUN };
        Self::new(status, format!("{}: {error}", program.display()))
    }
}

/// Without Rust's start-up, `std::env::args` has the arguments only with glibc or on macOS.
#[unsafe(no_mangle)]
extern "C" fn main(count: c_int, arguments: *const *const c_char) -> c_int {
    // SAFETY: the C library passes that many strings.
    let argument = |index| unsafe { CStr::from_ptr(*arguments.add(index)) };
    serve((1..count as usize).map(|index| OsStr::from_bytes(argument(index).to_bytes())))
        .unwrap_or_else(|failure| {
            warn(&failure.message);
            failure.status
        })
}

fn serve<'a>(arguments: impl Iterator<Item = &'a OsStr>) -> Result<c_int, Failure> {
    let request = Request::parse(lexopt::Parser::from_args(arguments))
        .map_err(|problem| Failure::new(BAD_USAGE, format!("{problem}; try eventide --help")))?;
    let installation = || Installation::find().map_err(|error| Failure::new(CANNOT_RUN, error));
    match request {
        Request::Help => say(HELP),
        Request::Version => say(concat!("eventide ", env!("CARGO_PKG_VERSION"))),
        Request::Check { program } => check(&program, &installation()?),
        Request::Show { pid, view } => {
            watch::show(pid, view).map(|()| 0).map_err(|error| Failure::new(WILL_NOT_WORK, error))
        }
        Request::Run { command, settings } => Err(run(&command, settings, &installation()?)),
    }
}

fn check(program: &OsStr, installation: &Installation) -> Result<c_int, Failure> {
    let name = program.display();
    let unreadable = |error| Failure::to_run(program, &error);
    let verdict = Verdict::on(program, installation).map_err(unreadable)?;
    if !matches!(verdict, Verdict::Works { .. }) {
        return say(&format!("{name} {verdict}")).and(Ok(WILL_NOT_WORK));
    }
    let path = system::find_program(program).map_err(unreadable)?;
    if let Some(Mixture { ours, other }) = mixing::at_start(&path).map_err(unreadable)? {
        let (ours, other) = (ours.display(), other.display());
        let message = format!(
            "{name} would mix two libevents if it were started as it is: it calls both {ours} and \
             {other}. Start it with this launcher, or relink the program and all its libraries"
        );
        return say(&message).and(Ok(WILL_NOT_WORK));
    }
    if let Some(caution) = mixing::deep_binding(&path, installation).map_err(unreadable)? {
        warn(&format!("{name}: {caution}"));
    }
    say(&format!("{name} {verdict}"))
}

fn run(command: &[OsString], mut settings: Vec<Variable>, installation: &Installation) -> Failure {
    let program = &command[0];
    // A program that cannot be read may yet be executable, so an error here decides nothing.
    if let Ok(verdict) = Verdict::on(program, installation) {
        let message = format!("{} {verdict}", program.display());
        if verdict.would_break_the_program() {
            return Failure::new(CANNOT_RUN, message);
        }
        if verdict.shuts_eventide_out() {
            warn(&message);
        }
    }
    settings.extend(installation.environment());
    Failure::to_run(program, &system::execute(command, &settings))
}

fn say(text: &str) -> Result<c_int, Failure> {
    writeln!(io::stdout(), "{text}").map(|()| 0).map_err(|error| Failure::new(CANNOT_RUN, error))
}

fn warn(text: &str) {
    // There is nowhere to report that stderr has failed.
    let _ = writeln!(io::stderr(), "eventide: {text}");
}
