//! The buffer functions of libevent 1.4. New programs have better ones in `event2/buffer.h`.

use std::ffi::{c_char, c_int, c_uchar, c_void};
use std::ptr;

use super::buffer::add::checked_bytes;
use super::convert::status;
use crate::abi::Callback;
use crate::buffer::{Buffer, Eol};

/// Runs after a buffer's bytes change.
pub type evbuffer_cb = Option<
    unsafe extern "C-unwind" fn(
        buffer: *mut Buffer,
        old_len: usize,
        new_len: usize,
        arg: *mut c_void,
    ),
>;

/// evbuffer_readln() with `EVBUFFER_EOL_ANY`. The caller frees the line.
///
/// # Safety
/// `buffer` is a live buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evbuffer_readline(buffer: *mut Buffer) -> *mut c_char {
    // SAFETY: the caller vouches for `buffer`.
    let line = unsafe { &*buffer }.read_line(Eol::Any);
    line.map_or(ptr::null_mut(), |line| line.text.into_raw())
}

/// Removes all of a buffer's callbacks, even a bufferevent's own, and then adds `cb` unless it is
/// NULL. Returns 0, or -1 if memory runs out.
///
/// # Safety
/// `buffer` is a live buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evbuffer_setcb(
    buffer: *mut Buffer,
    cb: evbuffer_cb,
    cbarg: *mut c_void,
) -> c_int {
    // SAFETY: the caller vouches for all three.
    let (buffer, callback) = unsafe { (&*buffer, Callback::new(cb, cbarg)) };
    status(buffer.replace_callbacks(callback))
}

/// Finds the `len` bytes at `what`, and makes the buffer contiguous up to their end.
///
/// Returns the address of the first match, or NULL.
///
/// # Safety
/// `buffer` is a live buffer, and `what` points to `len` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evbuffer_find(
    buffer: *mut Buffer,
    what: *const c_uchar,
    len: usize,
) -> *mut c_uchar {
    // SAFETY: the caller vouches for both.
    let (buffer, needle) = unsafe { (&*buffer, checked_bytes(what.cast(), len)) };
    let Ok(needle) = needle else { return ptr::null_mut() };
    let _entered = buffer.enter();
    let Some(offset) = buffer.find(0, needle) else { return ptr::null_mut() };
    let front = buffer.make_contiguous(offset + len).ok().flatten();
    front.map_or(ptr::null_mut(), |front| front.as_ptr().wrapping_add(offset))
}
