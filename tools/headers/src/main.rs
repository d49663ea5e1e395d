//! Generates `include/event2/X.h` from each folder `src/capi/X/`.
//!
//! Run it at the root of the repository. With `--check` it writes nothing, and fails if a header
//! is stale. `README.md` has the rules by which Rust items become C declarations.

mod header;
mod lower;
mod names;
mod source;

use std::path::Path;
use std::process::ExitCode;
use std::{env, fs};

use names::Names;
use source::Sources;

const CONFIG: &str = "include/event2/event-config.h";

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let problems = match arguments.as_slice() {
        [] => update_all(false),
        [flag] if flag == "--check" => update_all(true),
        _ => Err("usage: eventide-headers [--check]".into()),
    };
    let problems = problems.unwrap_or_else(|error| vec![error.to_string()]);
    for problem in &problems {
        eprintln!("{problem}");
    }
    ExitCode::from(u8::from(!problems.is_empty()))
}

/// Returns a message for each header that could not be brought up to date.
fn update_all(check_only: bool) -> Result<Vec<String>> {
    let sources = Sources::load(Path::new("src"))?;
    let names = Names::load(Path::new("src/capi/names.toml"))?;
    let headers = sources.headers.iter().map(|module| {
        (format!("include/event2/{}.h", module.name), header::render(module, &sources, &names))
    });
    let mut problems = Vec::new();
    for (path, text) in headers.chain([(CONFIG.into(), config_with_version())]) {
        match text {
            Err(error) => problems.push(format!("{path}: {error}")),
            Ok(text) if fs::read_to_string(&path).is_ok_and(|old| old == text) => {}
            Ok(_) if check_only => problems.push(format!("{path} is stale: run make headers")),
            Ok(text) => {
                fs::write(&path, text)?;
                println!("wrote {path}");
            }
        }
    }
    Ok(problems)
}

/// That header is written by hand, but for Eventide's version, which is kept in `Cargo.toml` alone.
fn config_with_version() -> Result<String> {
    const DEFINE: &str = "#define EVENTIDE_VERSION ";
    let text = fs::read_to_string(CONFIG)?;
    let old = text.lines().find(|line| line.starts_with(DEFINE)).ok_or("it has no version")?;
    Ok(text.replace(old, &format!("{DEFINE}{:?}", env!("CARGO_PKG_VERSION"))))
}
