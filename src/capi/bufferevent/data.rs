//! Getting bytes into and out of a bufferevent.

use std::ffi::{c_int, c_short, c_uint, c_void};
use std::ptr;

use crate::buffer::{Buffer, Room};
use crate::bufferevent::{BufferEvent, Directions, FlushMode};
use crate::capi::buffer::add::checked_bytes;
use crate::capi::convert::status;
use crate::mem::Shared;

/// An `enum bufferevent_flush_mode`, which in C may hold any number.
pub(crate) type RawFlushMode = c_uint;

/// Returns the input buffer, which the bufferevent owns. Take from its front, and do not add to it.
///
/// # Safety
/// `bev` is a live bufferevent.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_get_input(bev: *mut BufferEvent) -> *mut Buffer {
    // SAFETY: the caller vouches for `bev`.
    ptr::from_ref(unsafe { &*bev }.input()).cast_mut()
}

/// Returns the output buffer, which the bufferevent owns. Add to its end, and do not take from it.
///
/// # Safety
/// `bev` is a live bufferevent.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_get_output(bev: *mut BufferEvent) -> *mut Buffer {
    // SAFETY: the caller vouches for `bev`.
    ptr::from_ref(unsafe { &*bev }.output()).cast_mut()
}

/// Copies `size` bytes to the end of the output. The loop sends them later.
///
/// Returns 0, or -1 if memory runs out.
///
/// # Safety
/// `bev` is a live bufferevent, and `data` has `size` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_write(
    bev: *mut BufferEvent,
    data: *const c_void,
    size: usize,
) -> c_int {
    // SAFETY: the caller vouches for both.
    let (bev, data) = unsafe { (Shared::retain(bev), checked_bytes(data, size)) };
    status(data.and_then(|data| bev.output().append(data)))
}

/// Moves all of `buf` to the end of the output, without copying. Returns 0 or -1.
///
/// # Safety
/// `bev` and `buf` are live.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_write_buffer(
    bev: *mut BufferEvent,
    buf: *mut Buffer,
) -> c_int {
    // SAFETY: the caller vouches for both.
    let (bev, source) = unsafe { (Shared::retain(bev), &*buf) };
    status(bev.output().append_buffer(source))
}

/// Moves up to `size` bytes from the front of the input to `data`, and returns how many.
///
/// # Safety
/// `bev` is a live bufferevent, and `data` has room for `size` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_read(
    bev: *mut BufferEvent,
    data: *mut c_void,
    size: usize,
) -> usize {
    // SAFETY: the caller vouches for both.
    let (bev, room) = unsafe { (Shared::retain(bev), Room::from_raw(data.cast(), size)) };
    bev.input().remove_into(room).unwrap_or(0)
}

/// Moves all of the input to the end of `buf`, without copying. Returns 0 or -1.
///
/// # Safety
/// `bev` and `buf` are live.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_read_buffer(
    bev: *mut BufferEvent,
    buf: *mut Buffer,
) -> c_int {
    // SAFETY: the caller vouches for both.
    let (bev, target) = unsafe { (Shared::retain(bev), &*buf) };
    status(target.append_buffer(bev.input()))
}

/// Makes a filter or pair pass on what it holds for reading (EV_READ), writing (EV_WRITE) or both.
/// It does nothing to a socket.
///
/// Returns 1 if a filter made progress, -1 if a pair has lost its partner, and otherwise 0.
///
/// # Safety
/// `bev` is a live bufferevent.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_flush(
    bev: *mut BufferEvent,
    iotype: c_short,
    mode: RawFlushMode,
) -> c_int {
    // SAFETY: the caller vouches for `bev`.
    let bev = unsafe { Shared::retain(bev) };
    let mode = match mode {
        0 => FlushMode::Normal,
        2 => FlushMode::Finished,
        _ => FlushMode::Flush,
    };
    bev.flush(Directions::from_bits_truncate(iotype), mode).map_or(-1, c_int::from)
}
