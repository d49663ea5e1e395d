//! Bufferevents: buffered I/O with callbacks.
//!
//! A bufferevent has an input and an output buffer, and moves bytes between them and a socket,
//! another bufferevent or a filter whenever it can. The read callback says that input has arrived,
//! the write callback that the output has drained, and the event callback reports everything else.

mod control;
mod data;
mod hostname;
mod kinds;
mod rate;

use std::ffi::{c_int, c_short, c_void};

pub(crate) use kinds::lend;

use super::convert::store;
use crate::abi::Foreign;
use crate::bufferevent::{BufferEvent, Callbacks, Directions, Events, Trigger};
use crate::mem::Shared;

/// The event concerns reading.
pub const BEV_EVENT_READING: c_short = 0x01;
/// The event concerns writing.
pub const BEV_EVENT_WRITING: c_short = 0x02;
/// The stream has ended.
pub const BEV_EVENT_EOF: c_short = 0x10;
/// Something failed; `errno` says what.
pub const BEV_EVENT_ERROR: c_short = 0x20;
/// A timeout expired, and that direction has been disabled.
pub const BEV_EVENT_TIMEOUT: c_short = 0x40;
/// The connection has been made.
pub const BEV_EVENT_CONNECTED: c_short = 0x80;

/// A read or write callback.
pub type bufferevent_data_cb =
    Option<unsafe extern "C-unwind" fn(bev: *mut BufferEvent, ctx: *mut c_void)>;

/// An event callback. `what` is a combination of the BEV_EVENT_* bits.
pub type bufferevent_event_cb =
    Option<unsafe extern "C-unwind" fn(bev: *mut BufferEvent, what: c_short, ctx: *mut c_void)>;

/// Frees a bufferevent. No callback runs afterwards, and it is safe to call from one.
///
/// Unsent output is discarded; see eventide_bufferevent_close() to send it first. With
/// BEV_OPT_CLOSE_ON_FREE the descriptor is closed shortly afterwards, by the loop or by
/// event_base_free().
///
/// # Safety
/// `bev` is a live bufferevent.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_free(bev: *mut BufferEvent) {
    // SAFETY: the caller vouches for `bev`.
    let bev = unsafe { Shared::retain(bev) };
    bev.free();
}

/// Takes a reference, which keeps the bufferevent working even after bufferevent_free().
///
/// # Safety
/// `bev` is a live bufferevent.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_incref(bev: *mut BufferEvent) {
    // SAFETY: the caller vouches for `bev`.
    let bev = unsafe { Shared::retain(bev) };
    bev.incref();
}

/// Gives up a reference. Returns 1 if it was the last, and otherwise 0.
///
/// # Safety
/// `bev` is a live bufferevent, and the caller has a reference to it.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_decref(bev: *mut BufferEvent) -> c_int {
    // SAFETY: the caller vouches for `bev`.
    let bev = unsafe { Shared::retain(bev) };
    bev.decref().into()
}

/// Takes the bufferevent's recursive lock, if it has one, and a reference.
///
/// # Safety
/// `bev` is a live bufferevent.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_lock(bev: *mut BufferEvent) {
    // SAFETY: the caller vouches for `bev`.
    let bev = unsafe { Shared::retain(bev) };
    bev.lock();
}

/// Undoes one bufferevent_lock().
///
/// # Safety
/// This thread has locked `bev`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_unlock(bev: *mut BufferEvent) {
    // SAFETY: the caller vouches for `bev`.
    let bev = unsafe { Shared::retain(bev) };
    bev.unlock();
}

/// Replaces the three callbacks, any of which may be NULL, and their last argument.
///
/// # Safety
/// `bev` is a live bufferevent, and the callbacks may be called with `cbarg`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_setcb(
    bev: *mut BufferEvent,
    readcb: bufferevent_data_cb,
    writecb: bufferevent_data_cb,
    eventcb: bufferevent_event_cb,
    cbarg: *mut c_void,
) {
    // SAFETY: the caller vouches for `bev` and the callbacks.
    unsafe { (*bev).set_callbacks(vouched_callbacks(readcb, writecb, eventcb, cbarg)) };
}

/// Stores the callbacks and their argument through those pointers that are not NULL.
///
/// # Safety
/// `bev` is a live bufferevent, and each other pointer is NULL or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_getcb(
    bev: *mut BufferEvent,
    readcb_ptr: *mut bufferevent_data_cb,
    writecb_ptr: *mut bufferevent_data_cb,
    eventcb_ptr: *mut bufferevent_event_cb,
    cbarg_ptr: *mut *mut c_void,
) {
    // SAFETY: the caller vouches for every pointer.
    unsafe {
        let callbacks = (*bev).callbacks();
        store(readcb_ptr, callbacks.read.map(Foreign::function));
        store(writecb_ptr, callbacks.write.map(Foreign::function));
        store(eventcb_ptr, callbacks.event.map(Foreign::function));
        store(cbarg_ptr, callbacks.argument);
    }
}

/// Calls the read callback (EV_READ), the write callback (EV_WRITE) or both, enabled or not, if the
/// low watermarks allow.
///
/// `options` are BEV_TRIG_* bits. Unless they or the bufferevent ask for deferral, the calls are
/// made before this returns.
///
/// # Safety
/// `bev` is a live bufferevent.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_trigger(
    bev: *mut BufferEvent,
    iotype: c_short,
    options: c_int,
) {
    // SAFETY: the caller vouches for `bev`.
    let bev = unsafe { Shared::retain(bev) };
    bev.trigger(Directions::from_bits_truncate(iotype), Trigger::from_bits_truncate(options));
}

/// Calls the event callback with `what`. `options` are as for bufferevent_trigger().
///
/// # Safety
/// `bev` is a live bufferevent.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_trigger_event(
    bev: *mut BufferEvent,
    what: c_short,
    options: c_int,
) {
    // SAFETY: the caller vouches for `bev`.
    let bev = unsafe { Shared::retain(bev) };
    bev.trigger_event(Events::from_bits_retain(what), Trigger::from_bits_truncate(options));
}

/// # Safety
/// The functions may be called with a bufferevent and `argument`.
pub(super) unsafe fn vouched_callbacks(
    read: bufferevent_data_cb,
    write: bufferevent_data_cb,
    event: bufferevent_event_cb,
    argument: *mut c_void,
) -> Callbacks {
    // SAFETY: the caller vouches for the functions.
    unsafe {
        Callbacks {
            read: Foreign::new(read),
            write: Foreign::new(write),
            event: Foreign::new(event),
            argument,
        }
    }
}
