//! Reading from and writing to descriptors.

use std::ffi::c_int;

use libc::ssize_t;

use super::count_or_error;
use crate::buffer::{Buffer, End, FdKind};
use crate::capi::convert::status;
use crate::capi::event::evutil_socket_t;
use crate::error::Failed;
use crate::mem::SpareBlock;

/// Reads once from any kind of descriptor, and appends the bytes. It asks for `howmuch`, or for
/// evbuffer_get_max_read() if that is less or `howmuch` is negative.
///
/// Returns their number, 0 at end of file, or -1 with `errno` set or if the end is frozen.
///
/// # Safety
/// `buffer` is a live buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evbuffer_read(
    buffer: *mut Buffer,
    fd: evutil_socket_t,
    howmuch: c_int,
) -> c_int {
    // SAFETY: the caller vouches for `buffer`.
    let buffer = unsafe { &*buffer };
    let _entered = buffer.enter();
    if buffer.is_frozen(End::Back) {
        return -1;
    }
    let len = buffer.max_read().min(howmuch.try_into().unwrap_or(usize::MAX));
    let result = buffer.read_from(fd, FdKind::Unknown, len, &SpareBlock::default());
    count_or_error(result.map_err(Failed::from))
}

/// Writes once to any kind of descriptor, and removes what was written.
///
/// Returns the number of bytes, or -1 with `errno` set. It also returns -1, leaving `errno` alone,
/// if the buffer is empty or its front is frozen. A write to a socket never raises `SIGPIPE`.
///
/// # Safety
/// `buffer` is a live buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evbuffer_write(buffer: *mut Buffer, fd: evutil_socket_t) -> c_int {
    // SAFETY: the requirements are the same.
    unsafe { evbuffer_write_atmost(buffer, fd, -1) }
}

/// evbuffer_write() for at most `howmuch` bytes, unless that is negative. 0 gives -1.
///
/// # Safety
/// `buffer` is a live buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evbuffer_write_atmost(
    buffer: *mut Buffer,
    fd: evutil_socket_t,
    howmuch: ssize_t,
) -> c_int {
    // SAFETY: the caller vouches for `buffer`.
    let buffer = unsafe { &*buffer };
    let _entered = buffer.enter();
    if howmuch == 0 || buffer.is_empty() || buffer.is_frozen(End::Front) {
        return -1;
    }
    let limit = howmuch.try_into().unwrap_or(usize::MAX);
    count_or_error(buffer.write_to(fd, FdKind::Unknown, limit).map_err(Failed::from))
}

/// Sets the most that one evbuffer_read() takes. Returns 0, or -1 if `max` is above `INT_MAX` or
/// memory runs out. From libevent 2.2.
///
/// # Safety
/// `buf` is a live buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evbuffer_set_max_read(buf: *mut Buffer, max: usize) -> c_int {
    // SAFETY: the caller vouches for `buf`.
    status(unsafe { &*buf }.set_max_read(max))
}

/// Returns the most that one evbuffer_read() takes: at first 4096, or 16384 for a bufferevent's
/// input. From libevent 2.2.
///
/// # Safety
/// `buf` is a live buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evbuffer_get_max_read(buf: *mut Buffer) -> usize {
    // SAFETY: the caller vouches for `buf`.
    unsafe { &*buf }.max_read()
}
