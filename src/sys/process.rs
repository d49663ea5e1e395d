//! The process that we are a guest in: its environment, its standard error and its end.

use std::ffi::{CStr, c_int};
use std::fmt;

use nix::unistd::{getegid, geteuid, getgid, getuid};

use super::Errno;

/// Whether starting the program gave it rights that its caller lacks, by a setuid or setgid bit,
/// file capabilities or a security module. Comparing user ids would miss the last two.
fn gained_privileges() -> bool {
    // SAFETY: neither call has a precondition.
    unsafe {
        cfg_select! {
            target_os = "linux" => libc::getauxval(libc::AT_SECURE) != 0,
            _ => {
                unsafe extern "C" {
                    fn issetugid() -> c_int;
                }
                issetugid() != 0
            }
        }
    }
}

/// Passes the value of an environment variable to `read`.
///
/// A program that gained privileges has none, because its caller chose them. As in libevent,
/// neither has one that is acting as another user or group.
pub fn with_env<R>(name: &CStr, read: impl FnOnce(&CStr) -> R) -> Option<R> {
    // SAFETY: `name` is a C string.
    #[allow(clippy::disallowed_methods)]
    let value = unsafe { libc::getenv(name.as_ptr()) };
    if value.is_null() || gained_privileges() || getuid() != geteuid() || getgid() != getegid() {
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
    }
}

impl fmt::Write for Stream {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.write_bytes(text.as_bytes());
        Ok(())
    }
}

/// Passes libc's description of `errno` to `read`.
pub fn with_error_text<R>(errno: Errno, read: impl FnOnce(&[u8]) -> R) -> R {
    let mut text = [0u8; 128];
    // SAFETY: the pointer and length describe `text`.
    unsafe { libc::strerror_r(errno as c_int, text.as_mut_ptr().cast(), text.len()) };
    read(CStr::from_bytes_until_nul(&text).map_or(&[], CStr::to_bytes))
}

/// Makes a Rust panic print one line and abort: half-updated queues cannot be trusted, and the C
/// frames above us could not catch it. The hook has no state, so setting it allocates nothing.
#[cfg(not(test))]
extern "C" fn abort_on_panic() {
    #[allow(clippy::disallowed_methods)]
    std::panic::set_hook(Box::new(|panic| {
        use fmt::Write;
        let cause = panic.payload_as_str().unwrap_or("panic");
        let place = panic.location().map_or(("?", 0), |at| (at.file(), at.line()));
        let _ = writeln!(Stream::stderr(), "eventide: bug at {}:{}: {cause}", place.0, place.1);
        std::process::abort();
    }));
}
#[cfg(not(test))]
at_load!(abort_on_panic);
