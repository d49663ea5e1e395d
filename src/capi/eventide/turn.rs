//! Driving a base from another language's loop, where each call across the border is costly.

use std::ffi::{c_int, c_short, c_void};

use libc::timeval;

use crate::capi::convert::status;
use crate::capi::event::evutil_socket_t;
use crate::event::Base;
use crate::mem::Shared;
use crate::sys::clock::to_micros;

/// One event that was ready.
#[repr(C)]
pub struct eventide_ready {
    pub fd: evutil_socket_t,
    /// The `EV_*` bits that its callback was given.
    pub what: c_int,
}

/// Where `eventide_record_ready` writes. The program owns it, and resets `count` between turns.
#[repr(C)]
pub struct eventide_ready_list {
    pub entries: *mut eventide_ready,
    pub capacity: usize,
    pub count: usize,
}

/// Runs exactly one turn of the loop: one poll, then the callbacks of the most urgent priority.
///
/// The poll waits for no longer than `limit`, or without limit if that is NULL, even if no event is
/// pending. Returns 0, or -1 if polling fails or the base is running already.
///
/// # Safety
/// `base` is live, and `limit` is NULL or readable.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn eventide_base_run_turn(
    base: *mut Base,
    limit: *const timeval,
) -> c_int {
    // SAFETY: the caller vouches for both; our own count outlasts any callback that frees the base.
    let (base, limit) = unsafe { (Shared::retain(base), limit.as_ref()) };
    status(base.run_one_turn(limit.map(|&limit| to_micros(limit).max(0))))
}

/// A callback for events that only appends to a `struct eventide_ready_list`, so that the program
/// can handle all of a turn's events after it. An event that finds the list full is left out.
///
/// # Safety
/// `list` points to such a list, whose `entries` have room for `capacity`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn eventide_record_ready(
    fd: evutil_socket_t,
    what: c_short,
    list: *mut c_void,
) {
    // SAFETY: the caller vouches for the list.
    let list = unsafe { &mut *list.cast::<eventide_ready_list>() };
    if list.count < list.capacity {
        // SAFETY: the index is within the room that the caller vouches for.
        unsafe { list.entries.add(list.count).write(eventide_ready { fd, what: what.into() }) };
        list.count += 1;
    }
}
