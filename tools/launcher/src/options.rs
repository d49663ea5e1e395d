//! The command line.

use std::ffi::OsString;
use std::path::{self, Path};

use lexopt::Arg::{Long, Short, Value};
use lexopt::ValueExt;

use crate::watch::View;

pub const HELP: &str = "\
usage: eventide [OPTIONS] [--] PROGRAM [ARGS...]
       eventide --check PROGRAM
       eventide top [--once | --json] PID
       eventide metrics PID

Runs PROGRAM, unchanged, with Eventide in place of libevent. `top` shows the loops of a process
that was started with --watch, and `metrics` prints them in Prometheus's text format.

  --watch               keep counters for `eventide top` and `eventide metrics`
  --stalls MS           report each callback that holds the loop for more than MS milliseconds
  --stats               print a table for each event base when it is freed, or at exit
  --leaks               list the events, bufferevents and requests that are alive at exit
  --log FILE            append those reports to FILE in place of standard error
  --max-transfer BYTES  let a connection read or write up to BYTES in one turn of the loop
  --check               say whether PROGRAM will run on Eventide, without running it
  --version             print the version
  --help                print this text";

/// The name and value of an environment variable.
pub type Variable = (&'static str, OsString);

pub enum Request {
    Help,
    Version,
    Check { program: OsString },
    Show { pid: u32, view: View },
    Run { command: Vec<OsString>, settings: Vec<Variable> },
}

impl Request {
    /// Options end at the program's name: all that follows is the program's.
    pub fn parse(mut parser: lexopt::Parser) -> Result<Self, lexopt::Error> {
        // After `--` or an option, these are programs like any other.
        if let Some(command) = parser.raw_args()?.next_if(|word| word == "top" || word == "metrics")
        {
            return Self::parse_show(
                parser,
                if command == "top" { View::Live } else { View::Metrics },
            );
        }
        let mut settings = Vec::new();
        let mut only_check = false;
        loop {
            match parser.next()?.ok_or("no program given")? {
                Long("help") | Short('h') => return Ok(Self::Help),
                Long("version") | Short('V') => return Ok(Self::Version),
                Long("check") => only_check = true,
                Long("stats") => settings.push(("EVENTIDE_STATS", "1".into())),
                Long("watch") => settings.push(("EVENTIDE_WATCH", "1".into())),
                Long("leaks") => settings.push(("EVENTIDE_LEAKS", "1".into())),
                Long("stalls") => {
                    let limit = count(parser.value()?, "--stalls", "milliseconds")?;
                    settings.push(("EVENTIDE_STALLS", limit));
                }
                Long("max-transfer") => {
                    let limit = count(parser.value()?, "--max-transfer", "bytes")?;
                    settings.push(("EVENTIDE_MAX_TRANSFER", limit));
                }
                Long("log") => settings.push(("EVENTIDE_LOG", log_file(parser.value()?)?)),
                Value(program) if only_check => return Ok(Self::Check { program }),
                Value(program) => {
                    let command = [program].into_iter().chain(parser.raw_args()?).collect();
                    return Ok(Self::Run { command, settings });
                }
                option => return Err(option.unexpected()),
            }
        }
    }

    fn parse_show(mut parser: lexopt::Parser, mut view: View) -> Result<Self, lexopt::Error> {
        let mut pid = None;
        while let Some(argument) = parser.next()? {
            match argument {
                Long("help") | Short('h') => return Ok(Self::Help),
                Long("once") if view == View::Live => view = View::Once,
                Long("once") if view == View::Json => {}
                Long("json") if view != View::Metrics => view = View::Json,
                Value(value) if pid.is_none() => pid = Some(value.parse()?),
                _ => return Err(argument.unexpected()),
            }
        }
        Ok(Self::Show { pid: pid.ok_or("no process id given")?, view })
    }
}

fn count(value: OsString, option: &str, unit: &str) -> Result<OsString, String> {
    match value.to_str().and_then(|text| text.parse::<i32>().ok()) {
        Some(number) if number > 0 => Ok(number.to_string().into()),
        _ => Err(format!(
            "{option} takes a whole number of {unit} from 1 to {}, not {value:?}",
            i32::MAX
        )),
    }
}

/// Makes the path absolute, as the program or its children may change directory.
fn log_file(value: OsString) -> Result<OsString, String> {
    match path::absolute(&value) {
        Ok(file) if !file.is_dir() && file.parent().is_some_and(Path::is_dir) => Ok(file.into()),
        _ => Err(format!("--log takes a file in a directory that exists, not {value:?}")),
    }
}
