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
    let mut problems = Vec::new();
    for module in &sources.headers {
        let path = format!("include/event2/{}.h", module.name);
        match header::render(module, &sources, &names) {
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
