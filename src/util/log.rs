//! Messages to the program's log callback or to stderr, and fatal errors.
//!
//! The callback may re-enter the library, so log with no borrow held. Logging allocates nothing
//! and leaves `errno` alone. Show bytes from outside with `escape_ascii`.

use std::ffi::{c_char, c_int};
use std::fmt::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::abi::Foreign;
use crate::sync::Global;
use crate::sys::errno::{self, Errno};
use crate::sys::process::Stream;

pub type LogCallback = Foreign<unsafe extern "C-unwind" fn(c_int, *const c_char)>;
pub type FatalCallback = Foreign<unsafe extern "C-unwind" fn(c_int)>;

/// The fatal code that stands for `abort()`.
const ABORT: c_int = 0xdead_dead_u32.cast_signed();

static LOG_CALLBACK: Global<Option<LogCallback>> = Global::new(None);
static FATAL_CALLBACK: Global<Option<FatalCallback>> = Global::new(None);
static DEBUGGING: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy)]
pub enum Severity {
    Debug = 0,
    Message = 1,
    Warning = 2,
    Error = 3,
}

/// Logs a warning, formatted as by `format!`.
macro_rules! warning {
    ($($text:tt)*) => {
        $crate::util::log::log($crate::util::log::Severity::Warning, format_args!($($text)*))
    };
}

/// Logs a message if the program asked for debug logging.
macro_rules! debug {
    ($($text:tt)*) => {
        if $crate::util::log::is_debugging() {
            $crate::util::log::log($crate::util::log::Severity::Debug, format_args!($($text)*))
        }
    };
}

pub(crate) use {debug, warning};

pub fn set_log_callback(callback: Option<LogCallback>) {
    LOG_CALLBACK.lock().set(callback);
}

pub fn set_fatal_callback(callback: Option<FatalCallback>) {
    FATAL_CALLBACK.lock().set(callback);
}

pub fn set_debugging(on: bool) {
    DEBUGGING.store(on, Relaxed);
}

#[inline]
pub fn is_debugging() -> bool {
    DEBUGGING.load(Relaxed)
}

#[cold]
pub fn log(severity: Severity, text: fmt::Arguments<'_>) {
    let errno = Errno::last_raw();
    let mut line = Line::default();
    let callback = *LOG_CALLBACK.lock();
    if let Some(callback) = callback {
        let _ = line.write_fmt(text);
        callback.call(severity as c_int, line.as_c_string());
    } else {
        let tag = ["debug", "msg", "warn", "err"][severity as usize];
        let _ = write!(line, "[{tag}] {text}");
        Stream::stderr().write_bytes(line.with_newline());
    }
    Errno::set_raw(errno);
}

/// Logs an error, tells the fatal callback, and exits with `code`.
pub fn fatal(code: c_int, text: fmt::Arguments<'_>) -> ! {
    log(Severity::Error, text);
    let callback = *FATAL_CALLBACK.lock();
    match callback {
        Some(callback) => callback.call(code),
        None if code == ABORT => std::process::abort(),
        None => {}
    }
    std::process::exit(code)
}

/// Ends a program that broke a rule which cannot be survived.
pub fn abort(text: fmt::Arguments<'_>) -> ! {
    fatal(ABORT, text)
}

/// Displays an error as `strerror` does.
pub struct ErrorText(pub Errno);

impl fmt::Display for ErrorText {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        errno::with_text(self.0, |text| {
            text.utf8_chunks().try_for_each(|chunk| formatter.write_str(chunk.valid()))
        })
    }
}

/// One line of text on the stack. What does not fit is cut off.
pub struct Line {
    bytes: [u8; Self::LIMIT + 1],
    len: usize,
}

impl Line {
    const LIMIT: usize = 1023;

    pub fn as_c_string(&mut self) -> *const c_char {
        self.ended_by(0).as_ptr().cast()
    }

    pub fn with_newline(&mut self) -> &[u8] {
        self.ended_by(b'\n')
    }

    fn ended_by(&mut self, end: u8) -> &[u8] {
        self.bytes[self.len] = end;
        &self.bytes[..=self.len]
    }
}

impl Default for Line {
    fn default() -> Self {
        Self { bytes: [0; Self::LIMIT + 1], len: 0 }
    }
}

impl fmt::Display for Line {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Cutting may have split the last character.
        formatter.pad(self.bytes[..self.len].utf8_chunks().next().map_or("", |chunk| chunk.valid()))
    }
}

impl Write for Line {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let kept = text.len().min(Self::LIMIT - self.len);
        self.bytes[self.len..][..kept].copy_from_slice(&text.as_bytes()[..kept]);
        self.len += kept;
        Ok(())
    }
}
