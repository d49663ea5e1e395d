//! Callbacks on changes.

use std::ffi::{c_int, c_void};
use std::ptr;

use crate::abi::Callback;
use crate::abi::buffer::evbuffer_cb_info;
use crate::buffer::{Buffer, CallbackEntry};
use crate::capi::convert::status;
use crate::event::Base;
use crate::mem::Shared;

/// The callback runs. While this flag is clear it misses changes for good.
pub const EVBUFFER_CB_ENABLED: u32 = 1;

/// Runs after bytes are added to or removed from `buffer`. If it changes the buffer in turn, the
/// callbacks run again before that call returns.
pub type evbuffer_cb_func = Option<
    unsafe extern "C-unwind" fn(
        buffer: *mut Buffer,
        info: *const evbuffer_cb_info,
        arg: *mut c_void,
    ),
>;

/// Adds a callback, which runs before those added earlier.
///
/// Returns a handle that is good until the callback is removed or the buffer is freed, or NULL if
/// `cb` is NULL or memory runs out.
///
/// # Safety
/// `buffer` is a live buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evbuffer_add_cb(
    buffer: *mut Buffer,
    cb: evbuffer_cb_func,
    cbarg: *mut c_void,
) -> *mut CallbackEntry {
    // SAFETY: the caller vouches for all three.
    let (buffer, callback) = unsafe { (&*buffer, Callback::new(cb, cbarg)) };
    let entry = callback.and_then(|callback| buffer.add_callback(callback).ok());
    entry.map_or(ptr::null_mut(), |entry| entry.as_ptr())
}

/// Removes a callback by its handle. Returns 0, or -1 if the buffer has no such callback.
///
/// # Safety
/// `buffer` is a live buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evbuffer_remove_cb_entry(
    buffer: *mut Buffer,
    ent: *mut CallbackEntry,
) -> c_int {
    // SAFETY: the caller vouches for `buffer`.
    status(unsafe { &*buffer }.remove_entry(ent))
}

/// Removes the newest callback with this function and argument. Returns 0, or -1 if there is none.
///
/// # Safety
/// `buffer` is a live buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evbuffer_remove_cb(
    buffer: *mut Buffer,
    cb: evbuffer_cb_func,
    cbarg: *mut c_void,
) -> c_int {
    // SAFETY: the caller vouches for `buffer`, and the callback is only compared.
    let (buffer, callback) = unsafe { (&*buffer, Callback::new(cb, cbarg)) };
    callback.map_or(-1, |callback| status(buffer.remove_callback(callback)))
}

/// Turns on `EVBUFFER_CB_*` flags of a callback. Returns 0.
///
/// # Safety
/// `buffer` is a live buffer, and `cb` is one of its callbacks.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evbuffer_cb_set_flags(
    buffer: *mut Buffer,
    cb: *mut CallbackEntry,
    flags: u32,
) -> c_int {
    if flags & EVBUFFER_CB_ENABLED != 0 {
        // SAFETY: the caller vouches for both.
        unsafe { (*buffer).enable_entry(&*cb, true) };
    }
    0
}

/// Turns off `EVBUFFER_CB_*` flags of a callback. Returns 0.
///
/// # Safety
/// `buffer` is a live buffer, and `cb` is one of its callbacks.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evbuffer_cb_clear_flags(
    buffer: *mut Buffer,
    cb: *mut CallbackEntry,
    flags: u32,
) -> c_int {
    if flags & EVBUFFER_CB_ENABLED != 0 {
        // SAFETY: the caller vouches for both.
        unsafe { (*buffer).enable_entry(&*cb, false) };
    }
    0
}

/// Makes the buffer's callbacks run from the loop of `base`, once for all the changes since they
/// last ran. Returns 0, or -1 if `base` is NULL or memory runs out.
///
/// # Safety
/// `buffer` is a live buffer, and `base` is NULL or a live base.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evbuffer_defer_callbacks(
    buffer: *mut Buffer,
    base: *mut Base,
) -> c_int {
    // SAFETY: the caller vouches for both.
    let (buffer, base) = unsafe { (&*buffer, Shared::retain_optional(base)) };
    base.map_or(-1, |base| status(buffer.defer_callbacks(base)))
}
