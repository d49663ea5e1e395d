//! The command line.

use std::ffi::OsString;
use std::path::{self, Path};

use lexopt::Arg::{Long, Short, Value};

pub const HELP: &str = "\
usage: eventide [OPTIONS] [--] PROGRAM [ARGS...]
       eventide --check PROGRAM

Runs PROGRAM, unchanged, with Eventide in place of libevent.

  --stalls MS           report each callback that holds the loop for more than MS milliseconds
  --stats               print a table for each event base when it is freed, or at exit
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
    Run { command: Vec<OsString>, settings: Vec<Variable> },
}

impl Request {
    /// Options end at the program's name: all that follows is the program's.
    pub fn parse(mut parser: lexopt::Parser) -> Result<Self, lexopt::Error> {
        let mut settings = Vec::new();
        let mut only_check = false;
        loop {
            match parser.next()?.ok_or("no program given")? {
                Long("help") | Short('h') => return Ok(Self::Help),
                Long("version") | Short('V') => return Ok(Self::Version),
                Long("check") => only_check = true,
                Long("stats") => settings.push(("EVENTIDE_STATS", "1".into())),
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
