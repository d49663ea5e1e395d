//! Why a call failed: `errno`.

use std::ffi::{CStr, c_int};

pub use nix::errno::Errno;

/// The number that C knows an error by.
#[inline]
pub fn number(errno: Errno) -> c_int {
    errno as c_int
}

/// Passes the system's description of an error to `read`.
pub fn with_text<R>(errno: Errno, read: impl FnOnce(&[u8]) -> R) -> R {
    with_strerror(number(errno), read)
}

/// Passes the C library's description of one of its own errors to `read`.
pub fn with_strerror<R>(number: c_int, read: impl FnOnce(&[u8]) -> R) -> R {
    let mut text = [0u8; 128];
    // SAFETY: the pointer and length describe `text`.
    unsafe { libc::strerror_r(number, text.as_mut_ptr().cast(), text.len()) };
    read(CStr::from_bytes_until_nul(&text).map_or(&[], CStr::to_bytes))
}
