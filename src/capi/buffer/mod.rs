//! Buffers: queues of bytes that are cheap to add to at the end and to take from at the front.
//!
//! The bytes lie in a chain of contiguous runs called extents, which can move from one buffer to
//! another, refer to the program's memory, or stand for part of a file, all without copying.
//!
//! A call that fails leaves its buffers as they were. Callbacks may change or free the buffer.

pub mod add;
pub mod callbacks;
pub mod file;
pub mod io;
pub mod remove;
pub mod search;

use std::ffi::{c_int, c_void};
use std::ops::Deref;
use std::ptr::NonNull;

use super::convert::{into_pointer, status};
use crate::buffer::{Buffer, End, Result};
use crate::mem::{Held, Shared};
use crate::sync::LockKind;

/// Promises that the buffer's bytes will only be written to a descriptor, so that files added to
/// it can stay on disk and go out through `sendfile`.
pub const EVBUFFER_FLAG_DRAINS_TO_FD: u64 = 1;

/// A buffer from C that outlasts any callback that frees it. Each method of a buffer sees to that
/// itself, so this is for exports that call several.
pub(super) struct Kept<'a> {
    buffer: &'a Buffer,
    _count: Option<Held<Buffer>>,
}

impl Deref for Kept<'_> {
    type Target = Buffer;

    fn deref(&self) -> &Buffer {
        self.buffer
    }
}

/// # Safety
/// `buffer` is a live buffer.
pub(super) unsafe fn held<'a>(buffer: *const Buffer) -> Kept<'a> {
    // SAFETY: the caller vouches for `buffer`.
    let buffer = unsafe { &*buffer };
    Kept { buffer, _count: buffer.hold() }
}

/// # Safety
/// Both are live buffers.
pub(super) unsafe fn both_held<'a>(
    one: *const Buffer,
    other: *const Buffer,
) -> (Kept<'a>, Kept<'a>) {
    // SAFETY: the caller vouches for both.
    unsafe { (held(one), held(other)) }
}

/// A number of bytes, as far as an `int` can tell it, or -1.
#[inline]
pub(super) fn count_or_error<E>(result: Result<usize, E>) -> c_int {
    result.map_or(-1, |count| count.try_into().unwrap_or(c_int::MAX))
}

fn end(at_front: c_int) -> End {
    if at_front == 0 { End::Back } else { End::Front }
}

/// Returns a new, empty buffer for evbuffer_free(), or NULL if memory runs out.
#[unsafe(no_mangle)]
pub extern "C-unwind" fn evbuffer_new() -> *mut Buffer {
    into_pointer(Buffer::new_shared())
}

/// Frees a buffer and its bytes. Cleanup functions run, but change callbacks do not, except for
/// a deferred call that is already queued.
///
/// # Safety
/// `buf` is NULL or a live buffer, and is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evbuffer_free(buf: *mut Buffer) {
    // SAFETY: the caller vouches for `buf`.
    match unsafe { buf.as_ref() }.map(Buffer::is_standalone) {
        // SAFETY: the caller gives up the count that `evbuffer_new` returned.
        Some(true) => drop(unsafe { Shared::from_raw(buf) }),
        // SAFETY: as above. The memory goes with the object that it is part of.
        Some(false) => unsafe { &*buf }.reset(),
        None => {}
    }
}

/// Makes a buffer safe to use from several threads. Its callbacks then run with the lock held.
///
/// `lock` stays the caller's to free; with NULL the buffer makes its own. Returns 0, or -1 if the
/// buffer has a lock already or no lock callbacks are installed.
///
/// # Safety
/// `buf` is a live buffer. `lock` is NULL, or a recursive lock that outlives it.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evbuffer_enable_locking(
    buf: *mut Buffer,
    lock: *mut c_void,
) -> c_int {
    // SAFETY: the caller vouches for `buf`.
    let Ok(own) = unsafe { &*buf }.own_lock() else { return -1 };
    status(match NonNull::new(lock) {
        // SAFETY: the caller vouches for `lock`.
        Some(lock) => unsafe { own.adopt(lock) },
        None => own.enable(LockKind::Recursive),
    })
}

/// Takes the buffer's lock, if it has one, so that several calls act as one.
///
/// # Safety
/// `buf` is a live buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evbuffer_lock(buf: *mut Buffer) {
    // SAFETY: the caller vouches for `buf`.
    unsafe { &*buf }.optional_lock().inspect(|lock| lock.acquire());
}

/// Undoes one evbuffer_lock().
///
/// # Safety
/// `buf` is a live buffer that this thread has locked.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evbuffer_unlock(buf: *mut Buffer) {
    // SAFETY: the caller vouches for `buf`.
    unsafe { &*buf }.optional_lock().inspect(|lock| lock.release());
}

/// Turns on `EVBUFFER_FLAG_*` flags. Returns 0.
///
/// # Safety
/// `buf` is a live buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evbuffer_set_flags(buf: *mut Buffer, flags: u64) -> c_int {
    if flags & EVBUFFER_FLAG_DRAINS_TO_FD != 0 {
        // SAFETY: the caller vouches for `buf`.
        unsafe { &*buf }.set_drains_to_fd(true);
    }
    0
}

/// Turns off `EVBUFFER_FLAG_*` flags. Returns 0.
///
/// # Safety
/// `buf` is a live buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evbuffer_clear_flags(buf: *mut Buffer, flags: u64) -> c_int {
    if flags & EVBUFFER_FLAG_DRAINS_TO_FD != 0 {
        // SAFETY: the caller vouches for `buf`.
        unsafe { &*buf }.set_drains_to_fd(false);
    }
    0
}

/// Returns the number of bytes in the buffer.
///
/// # Safety
/// `buf` is a live buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evbuffer_get_length(buf: *const Buffer) -> usize {
    // SAFETY: the caller vouches for `buf`.
    unsafe { &*buf }.len()
}

/// Returns the number of bytes in the first extent, which evbuffer_pullup() need not copy.
///
/// # Safety
/// `buf` is a live buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evbuffer_get_contiguous_space(buf: *const Buffer) -> usize {
    // SAFETY: the caller vouches for `buf`.
    unsafe { &*buf }.front_len()
}

/// Makes calls fail that would add at the end or, if `at_front` is not 0, that would add, remove
/// or copy at the front. Freezing twice is the same as once. Returns 0.
///
/// # Safety
/// `buf` is a live buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evbuffer_freeze(buf: *mut Buffer, at_front: c_int) -> c_int {
    // SAFETY: the caller vouches for `buf`.
    unsafe { &*buf }.freeze(end(at_front));
    0
}

/// Undoes evbuffer_freeze() for the same end. Returns 0.
///
/// # Safety
/// `buf` is a live buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evbuffer_unfreeze(buf: *mut Buffer, at_front: c_int) -> c_int {
    // SAFETY: the caller vouches for `buf`.
    unsafe { &*buf }.unfreeze(end(at_front));
    0
}
