//! Switching a bufferevent on and off, and its settings.

use std::ffi::{c_int, c_short};

use libc::timeval;

use crate::bufferevent::{BufferEvent, Direction, Directions};
use crate::capi::convert::{status, store};
use crate::event::Base;
use crate::mem::Shared;

/// Enables reading (EV_READ), writing (EV_WRITE) or both, and restarts their timeouts. A new
/// bufferevent has only writing enabled.
///
/// Returns 0, or -1 if the descriptor cannot be watched.
///
/// # Safety
/// `bev` is a live bufferevent.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_enable(bev: *mut BufferEvent, event: c_short) -> c_int {
    // SAFETY: the caller vouches for `bev`.
    let bev = unsafe { Shared::retain(bev) };
    status(bev.enable(Directions::from_bits_retain(event)))
}

/// Disables reading (EV_READ), writing (EV_WRITE) or both. A connect in progress goes on.
///
/// Returns 0 or -1.
///
/// # Safety
/// `bev` is a live bufferevent.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_disable(
    bev: *mut BufferEvent,
    event: c_short,
) -> c_int {
    // SAFETY: the caller vouches for `bev`.
    let bev = unsafe { Shared::retain(bev) };
    status(bev.disable(Directions::from_bits_retain(event)))
}

/// Returns the enabled directions. Pauses for watermarks, rate limits and lookups do not show.
///
/// # Safety
/// `bev` is a live bufferevent.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_get_enabled(bev: *mut BufferEvent) -> c_short {
    // SAFETY: the caller vouches for `bev`.
    unsafe { &*bev }.enabled().bits()
}

/// Sets how long reading and writing may go without progress, and restarts the running timers. NULL
/// or zero means for ever. The write timeout also limits connecting.
///
/// On expiry that direction is disabled and the event callback gets BEV_EVENT_TIMEOUT. Returns 0 or
/// -1.
///
/// # Safety
/// `bev` is a live bufferevent, and each timeout is NULL or readable.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_set_timeouts(
    bev: *mut BufferEvent,
    timeout_read: *const timeval,
    timeout_write: *const timeval,
) -> c_int {
    // SAFETY: the caller vouches for every pointer.
    let (bev, read, write) =
        unsafe { (Shared::retain(bev), timeout_read.as_ref(), timeout_write.as_ref()) };
    status(bev.set_raw_timeouts(read.copied(), write.copied()))
}

/// Sets the watermarks for reading (EV_READ), writing (EV_WRITE) or both. A high mark of 0 is none.
///
/// The read callback waits until the input holds `lowmark` bytes, and reading pauses while it holds
/// `highmark`. The write callback waits until the output is down to `lowmark` bytes, and a filter
/// stacked on top pauses while it holds `highmark`.
///
/// # Safety
/// `bev` is a live bufferevent.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_setwatermark(
    bev: *mut BufferEvent,
    events: c_short,
    lowmark: usize,
    highmark: usize,
) {
    // SAFETY: the caller vouches for `bev`.
    let bev = unsafe { Shared::retain(bev) };
    bev.set_watermark(Directions::from_bits_truncate(events), lowmark, highmark);
}

/// Stores one direction's watermarks through those pointers that are not NULL.
///
/// Returns 0, or -1 unless `events` is exactly EV_READ or EV_WRITE.
///
/// # Safety
/// `bev` is a live bufferevent, and each other pointer is NULL or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_getwatermark(
    bev: *mut BufferEvent,
    events: c_short,
    lowmark: *mut usize,
    highmark: *mut usize,
) -> c_int {
    let is_asked = |&direction: &Direction| Directions::from(direction).bits() == events;
    let Some(direction) = Direction::BOTH.into_iter().find(is_asked) else { return -1 };
    // SAFETY: the caller vouches for every pointer.
    unsafe {
        let watermark = (*bev).watermark(direction);
        store(lowmark, watermark.low);
        store(highmark, watermark.high);
    }
    0
}

/// Sets the priority of the I/O and of deferred callbacks. Setting a descriptor or connecting
/// resets it.
///
/// Returns 0, or -1 for a pair or filter, for a priority that the base lacks, or while the I/O is
/// active.
///
/// # Safety
/// `bev` is a live bufferevent.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_priority_set(
    bev: *mut BufferEvent,
    pri: c_int,
) -> c_int {
    // SAFETY: the caller vouches for `bev`.
    let bev = unsafe { Shared::retain(bev) };
    status(bev.set_priority(pri))
}

/// Returns the priority.
///
/// # Safety
/// `bev` is a live bufferevent.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_get_priority(bev: *const BufferEvent) -> c_int {
    // SAFETY: the caller vouches for `bev`.
    unsafe { &*bev }.priority().into()
}

/// Moves a socket bufferevent to `base`.
///
/// Returns 0, or -1 for another kind or while I/O is pending.
///
/// # Safety
/// `base` and `bev` are live.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_base_set(
    base: *mut Base,
    bev: *mut BufferEvent,
) -> c_int {
    // SAFETY: the caller vouches for both.
    let (base, bev) = unsafe { (Shared::retain_optional(base), Shared::retain(bev)) };
    base.map_or(-1, |base| status(bev.set_base(&base)))
}

/// Returns the base, or NULL if none has been named since bufferevent_new().
///
/// # Safety
/// `bev` is a live bufferevent.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_get_base(bev: *mut BufferEvent) -> *mut Base {
    // SAFETY: the caller vouches for `bev`.
    unsafe { &*bev }.named_base().cast_mut()
}
