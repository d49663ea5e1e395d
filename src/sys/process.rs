//! The process that we are a guest in: its environment, its standard error and its end.

use std::ffi::CStr;
use std::fmt;

use super::platform::privilege;

/// Passes the value of an environment variable to `read`.
///
/// A program that gained privileges has none, because its caller chose them.
pub fn with_env<R>(name: &CStr, read: impl FnOnce(&CStr) -> R) -> Option<R> {
    // SAFETY: `name` is a C string.
    #[allow(clippy::disallowed_methods)]
    let value = unsafe { libc::getenv(name.as_ptr()) };
    if value.is_null() || privilege::is_raised() {
        return None;
    }
    // SAFETY: `getenv` gave a C string, which lasts until the program changes its environment.
    Some(read(unsafe { CStr::from_ptr(value) }))
}

pub fn env_is_set(name: &CStr) -> bool {
    with_env(name, |_| ()).is_some()
}

/// Writes to a C stream, so that the text keeps its place among the program's own output.
pub struct Stream(*mut libc::FILE);

impl Stream {
    pub fn stderr() -> Self {
        // SAFETY: `stderr.c` defines it, with no precondition.
        unsafe extern "C" {
            safe fn eventide_stderr() -> *mut libc::FILE;
        }
        Self(eventide_stderr())
    }

    /// # Safety
    /// `file` stays open for as long as the result is used.
    pub unsafe fn new(file: *mut libc::FILE) -> Self {
        Self(file)
    }

    pub fn write_bytes(&mut self, bytes: &[u8]) {
        // A cancellation point, so `pthread_cancel` unwinds out of it.
        unsafe extern "C-unwind" {
            fn fwrite(from: *const u8, size: usize, count: usize, to: *mut libc::FILE) -> usize;
        }
        // SAFETY: the stream is open, and the pointer and length describe `bytes`.
        unsafe { fwrite(bytes.as_ptr(), 1, bytes.len(), self.0) };
        // Windows buffers standard error unless it is a console, and a crash would lose the text.
        if cfg!(windows) && self.0 == Self::stderr().0 {
            // SAFETY: the stream is open.
            unsafe { libc::fflush(self.0) };
        }
    }
}

impl fmt::Write for Stream {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.write_bytes(text.as_bytes());
        Ok(())
    }
}
