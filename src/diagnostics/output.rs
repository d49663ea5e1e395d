//! Where diagnostics go, and how they show a function or a time.

use std::ffi::CStr;
use std::fmt::{self, Write};

use super::page;
use crate::sync::Global;
use crate::sys::fork::Once;
use crate::sys::log_file::LogFile;
use crate::sys::{Errno, file, symbols};
use crate::util::log::Line;

const PATH_MAX: usize = 4096;

/// A path in static memory, since it is stored before the program's allocator is known.
struct Path([u8; PATH_MAX]);

impl Path {
    fn get(&self) -> &CStr {
        CStr::from_bytes_until_nul(&self.0).unwrap_or_default()
    }
}

static PROGRAM: Once<Path> = Once::new();
static LOG: Global<Option<LogFile>> = Global::new(None);

pub fn remember_program() {
    let mut path = Path([0; PATH_MAX]);
    if symbols::program_path(&mut path.0[..PATH_MAX - 1]).is_some() {
        PROGRAM.get_or_init(|| path);
    }
}

pub fn send_to(path: &CStr) -> Result<(), Errno> {
    LOG.lock().set(Some(LogFile::open(path)?));
    Ok(())
}

/// Gives the descriptor back as the library is unloaded. A later report opens the file again.
pub fn close_log() {
    LOG.lock().iter().for_each(LogFile::close);
}

/// Writes whole lines with one call, so that threads and processes do not mix theirs.
pub fn write(lines: &[u8]) {
    let errno = Errno::last_raw();
    match &*LOG.lock() {
        None => _ = file::write(file::STDERR, lines),
        Some(file) => file.append(lines),
    }
    Errno::set_raw(errno);
}

/// Shows a function of the program's as `name (file+0xoffset)`, or as much of that as is known.
pub struct Function(pub u64);

impl fmt::Display for Function {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let address = match self.0 {
            page::LIBRARY => return formatter.write_str("the library itself"),
            page::OTHERS => return formatter.write_str("other callbacks"),
            address => address as usize,
        };
        let located = symbols::locate(address, |location| {
            let file = location.library.or(PROGRAM.get().map(Path::get)).unwrap_or(c"program");
            let (file, offset) = (Name(file), location.offset);
            match location.symbol {
                Some(symbol) => write!(formatter, "{} ({file}+{offset:#x})", Name(symbol)),
                None => write!(formatter, "{file}+{offset:#x}"),
            }
        });
        located.unwrap_or_else(|| write!(formatter, "{address:#x}"))
    }
}

/// Shows a name as it is, unless it would break the line.
struct Name<'a>(&'a CStr);

impl fmt::Display for Name<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.to_str() {
            Ok(name) if !name.contains(char::is_control) => formatter.write_str(name),
            _ => self.0.to_bytes().escape_ascii().fmt(formatter),
        }
    }
}

/// Shows microseconds in the unit that suits them, and obeys a field width.
pub struct Time(pub u64);

impl fmt::Display for Time {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = Line::default();
        match self.0 {
            ..1_000 => write!(text, "{} us", self.0),
            1_000..10_000_000 => write!(text, "{}.{} ms", self.0 / 1_000, self.0 % 1_000 / 100),
            _ => write!(text, "{}.{} s", self.0 / 1_000_000, self.0 % 1_000_000 / 100_000),
        }?;
        text.fmt(formatter)
    }
}
