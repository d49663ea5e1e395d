//! Making, tuning and freeing a base, and its time.

use std::ffi::c_int;
use std::ptr;

use libc::timeval;

use super::{base_or_current, timeout};
use crate::capi::convert::{into_pointer, status, store};
use crate::event::{Base, Config, Finalizers};
use crate::mem::Shared;
use crate::sys::clock;
use crate::util::log::warning;

/// A base has fewer priorities than this.
pub const EVENT_MAX_PRIORITIES: c_int = 256;

/// Returns a base with the default configuration, to be freed with `event_base_free`, or NULL.
#[unsafe(no_mangle)]
pub extern "C-unwind" fn event_base_new() -> *mut Base {
    into_pointer(Base::new(&Config::default()))
}

/// Returns a base on the best back end that `config` allows, or NULL if there is none.
///
/// # Safety
/// `config` is NULL, for the defaults, or live. It stays the caller's.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_base_new_with_config(config: *const Config) -> *mut Base {
    // SAFETY: the caller vouches for `config`.
    into_pointer(Base::new(unsafe { config.as_ref() }.unwrap_or(&Config::default())))
}

/// Runs the finalizers that are queued, leaves every event idle, and frees the base.
///
/// The program's events and descriptors stay its own to free. NULL means the current base.
///
/// # Safety
/// `base` is NULL or live, and is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_base_free(base: *mut Base) {
    // SAFETY: the caller gives up `base`.
    unsafe { free(base, Finalizers::Run) }
}

/// Like `event_base_free`, but queued finalizers are not run.
///
/// # Safety
/// `base` is NULL or live, and is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_base_free_nofinalize(base: *mut Base) {
    // SAFETY: the caller gives up `base`.
    unsafe { free(base, Finalizers::Drop) }
}

unsafe fn free(base: *mut Base, finalizers: Finalizers) {
    // SAFETY: `base` is null or live.
    let Some(base) = (unsafe { base_or_current(base) }) else {
        return warning!("event_base_free: no base to free");
    };
    base.close(finalizers);
    // SAFETY: this is the count that the program has held since the base was made.
    drop(unsafe { Shared::from_raw(base.as_ptr()) });
}

/// Gives a base kernel objects of its own, as a child process must after `fork`.
///
/// Events stay pending or active. Returns 0, or -1 if one can no longer be watched.
///
/// # Safety
/// `base` is live.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_reinit(base: *mut Base) -> c_int {
    // SAFETY: the caller vouches for `base`.
    status(unsafe { &*base }.reinit())
}

/// Gives a base priorities from 0, the most urgent, to `count - 1`. New events get `count / 2`.
///
/// Returns 0, or -1 if any event is active or `count` is not between 1 and 255.
///
/// # Safety
/// `base` is live.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_base_priority_init(base: *mut Base, count: c_int) -> c_int {
    // SAFETY: the caller vouches for `base`.
    status(unsafe { &*base }.set_priority_count(count))
}

/// Returns how many priorities a base has. NULL means the current base; with none, -1.
///
/// # Safety
/// `base` is NULL or live.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_base_get_npriorities(base: *mut Base) -> c_int {
    // SAFETY: the caller vouches for `base`.
    unsafe { base_or_current(base) }.map_or(-1, |base| base.priority_count().into())
}

/// Returns a token to use on this base in place of `duration`, or NULL after 256 different ones.
///
/// Events that share a token time out in the order in which they were added. The base owns the
/// token, and copies of it work too. Plain timeouts are just as fast.
///
/// # Safety
/// `base` is live, and `duration` is readable.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_base_init_common_timeout(
    base: *mut Base,
    duration: *const timeval,
) -> *const timeval {
    // SAFETY: the caller vouches for both.
    let (base, duration) = unsafe { (&*base, timeout(duration)) };
    duration.and_then(|duration| base.common_timeout(duration).ok()).unwrap_or(ptr::null())
}

/// Stores the time of day as of the last poll, or the present time outside a callback. Returns 0.
///
/// # Safety
/// `base` is live, or NULL for the current base. `time` is writable.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_base_gettimeofday_cached(
    base: *mut Base,
    time: *mut timeval,
) -> c_int {
    // SAFETY: the caller vouches for `base`.
    let now = unsafe { base_or_current(base) }.map_or_else(clock::wall, |base| base.wall_now());
    // SAFETY: the caller vouches for `time`.
    unsafe { store(time, clock::to_timeval(now)) };
    0
}

/// In a callback, reads the clock again, so that timeouts added next count from now.
///
/// Returns 0, or -1 if there is no base.
///
/// # Safety
/// `base` is live, or NULL for the current base.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_base_update_cache_time(base: *mut Base) -> c_int {
    // SAFETY: the caller vouches for `base`.
    status(unsafe { base_or_current(base) }.map(|base| base.refresh_time()).ok_or(()))
}

/// Stores the present time on the clock that a base's timeouts use. Returns 0, or -1 for NULL.
///
/// # Safety
/// `base` is NULL or live, and `time` is NULL or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_gettime_monotonic(
    base: *mut Base,
    time: *mut timeval,
) -> c_int {
    // SAFETY: the caller vouches for `base`.
    let Some(base) = unsafe { base.as_ref() }.filter(|_| !time.is_null()) else { return -1 };
    // SAFETY: the caller vouches for `time`.
    unsafe { store(time, clock::to_timeval(base.uncached_now())) };
    0
}
