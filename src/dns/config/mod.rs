//! What a resolver can be told: its options, resolv.conf and the hosts file.
#![forbid(unsafe_code)]

mod hosts;
mod options;
pub mod resolv_conf;
mod search;

pub use hosts::Hosts;
pub use options::{BadValue, ConfigFlags, Options};
pub use search::{Search, SearchList};

use crate::mem::{OutOfMemory, try_copy};

/// The lines of a file, whichever system's line ends it has, and without a byte order mark.
fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let lines = text.split(|byte| matches!(byte, b'\n' | b'\r'));
    // Files that were joined have one in the middle.
    lines.map(|line| line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line))
}

fn fields(line: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    line.split(u8::is_ascii_whitespace).filter(|field| !field.is_empty())
}

/// The form in which a name is the key of a table.
pub(super) fn fold_case(name: &[u8]) -> Result<Vec<u8>, OutOfMemory> {
    let mut key = try_copy(name)?;
    key.make_ascii_lowercase();
    Ok(key)
}
