//! Watchers: callbacks just before and just after each poll, for measuring a loop or joining it to
//! another. They run in the order in which they were made, and do not keep the loop alive.

use std::ffi::{c_int, c_void};
use std::ptr;

use libc::timeval;

use super::convert::store;
use crate::abi::Callback;
use crate::event::{Base, CheckInfo, PrepareInfo, Watcher, WatcherCallback};
use crate::mem::Shared;
use crate::sys::clock;

/// Called before the loop polls. `info` lasts only for the call.
pub type evwatch_prepare_cb = Option<
    unsafe extern "C-unwind" fn(watcher: *mut Watcher, info: *const PrepareInfo, arg: *mut c_void),
>;

/// Called after the loop has polled, before any event's callback.
pub type evwatch_check_cb = Option<
    unsafe extern "C-unwind" fn(watcher: *mut Watcher, info: *const CheckInfo, arg: *mut c_void),
>;

fn add(base: &Base, callback: Option<WatcherCallback>) -> *mut Watcher {
    let watcher = callback.and_then(|callback| base.add_watcher(callback).ok());
    watcher.map_or(ptr::null_mut(), |watcher| watcher.as_ptr())
}

/// Returns a watcher that runs before each poll, or NULL. Freeing the base frees it too.
///
/// # Safety
/// `base` is live, and `callback` can be called with `arg`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evwatch_prepare_new(
    base: *mut Base,
    callback: evwatch_prepare_cb,
    arg: *mut c_void,
) -> *mut Watcher {
    // SAFETY: the caller vouches for the base and the callback.
    unsafe { add(&*base, Callback::new(callback, arg).map(WatcherCallback::Prepare)) }
}

/// Returns a watcher that runs after each poll, or NULL. Freeing the base frees it too.
///
/// # Safety
/// `base` is live, and `callback` can be called with `arg`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evwatch_check_new(
    base: *mut Base,
    callback: evwatch_check_cb,
    arg: *mut c_void,
) -> *mut Watcher {
    // SAFETY: the caller vouches for the base and the callback.
    unsafe { add(&*base, Callback::new(callback, arg).map(WatcherCallback::Check)) }
}

/// Returns a watcher's base.
///
/// # Safety
/// `watcher` is live.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evwatch_base(watcher: *mut Watcher) -> *mut Base {
    // SAFETY: the caller vouches for `watcher`.
    unsafe { &*watcher }.base.cast_mut().cast()
}

/// Frees a watcher. Its own callback may do this.
///
/// # Safety
/// `watcher` is live, and is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evwatch_free(watcher: *mut Watcher) {
    // SAFETY: the caller vouches for the watcher, which cannot outlive its base.
    let (base, watcher) = unsafe { (&*evwatch_base(watcher), Shared::retain(watcher)) };
    base.remove_watcher(&watcher);
}

/// Stores the longest that the coming poll will wait and returns 1, or returns 0 if it has no limit.
///
/// # Safety
/// `info` is the one that the running callback was given, and `timeout` is writable.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evwatch_prepare_get_timeout(
    info: *const PrepareInfo,
    timeout: *mut timeval,
) -> c_int {
    // SAFETY: the caller vouches for `info`.
    let Some(limit) = unsafe { &*info }.limit else { return 0 };
    // SAFETY: the caller vouches for `timeout`.
    unsafe { store(timeout, clock::to_timeval(limit)) };
    1
}
