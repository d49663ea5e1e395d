//! Choosing how a base works.

use std::ffi::{c_char, c_int};
use std::ptr;

use libc::timeval;

use crate::backend::{Features, METHODS};
use crate::capi::convert::{c_str, status};
use crate::event::{BaseFlags, Config};
use crate::mem::try_box;
use crate::sys::clock;

/// What a back end can do.
#[repr(C)]
pub enum event_method_feature {
    /// Events with `EV_ET` are edge-triggered.
    EV_FEATURE_ET = 0x01,
    /// Idle descriptors cost nothing in each turn of the loop.
    EV_FEATURE_O1 = 0x02,
    /// Regular files can be watched too.
    EV_FEATURE_FDS = 0x04,
    /// `EV_CLOSED` is reported.
    EV_FEATURE_EARLY_CLOSE = 0x08,
}

/// The flags of `event_config_set_flag`.
#[repr(C)]
pub enum event_base_config_flag {
    /// Make no lock, even if thread callbacks are installed. Only one thread may use the base.
    EVENT_BASE_FLAG_NOLOCK = 0x01,
    /// Ignore the `EVENT_*` and `EVENTIDE_*` environment variables.
    EVENT_BASE_FLAG_IGNORE_ENV = 0x02,
    /// It has no effect: on Windows too, the library starts no thread and uses no overlapped I/O.
    EVENT_BASE_FLAG_STARTUP_IOCP = 0x04,
    /// Read the clock whenever the time is needed, not once for each turn of the loop.
    EVENT_BASE_FLAG_NO_CACHE_TIME = 0x08,
    /// Tell epoll of changes only before each wait. Not for descriptors that have duplicates.
    EVENT_BASE_FLAG_EPOLL_USE_CHANGELIST = 0x10,
    /// Under epoll, do not round waits up to whole milliseconds.
    EVENT_BASE_FLAG_PRECISE_TIMER = 0x20,
    /// Open no timerfd for `EVENT_BASE_FLAG_PRECISE_TIMER`, and so round waits after all.
    EVENT_BASE_FLAG_EPOLL_DISALLOW_TIMERFD = 0x40,
    /// Block signals and read them from a signalfd. Other threads must block them too.
    EVENT_BASE_FLAG_USE_SIGNALFD = 0x80,
}

/// Returns the names of the back ends, best first, then NULL. The array is static.
#[unsafe(no_mangle)]
pub extern "C-unwind" fn event_get_supported_methods() -> *mut *const c_char {
    const NAMES: &[*const c_char; METHODS.len() + 1] = &{
        let mut names = [ptr::null(); METHODS.len() + 1];
        let mut index = 0;
        while index < METHODS.len() {
            names[index] = METHODS[index].name.as_ptr();
            index += 1;
        }
        names
    };
    NAMES.as_ptr().cast_mut()
}

/// Returns a configuration with the defaults, to be freed with `event_config_free`, or NULL.
#[unsafe(no_mangle)]
pub extern "C-unwind" fn event_config_new() -> *mut Config {
    try_box(Config::default()).map_or(ptr::null_mut(), Box::into_raw)
}

/// Frees a configuration. Bases that were made from it are not affected.
///
/// # Safety
/// `config` is NULL or live, and is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_config_free(config: *mut Config) {
    if !config.is_null() {
        // SAFETY: `event_config_new` made the box.
        drop(unsafe { Box::from_raw(config) });
    }
}

/// Rules out the back end named `method`; an unknown name is ignored. Returns 0, or -1 for NULL.
///
/// # Safety
/// `config` is NULL or live, and `method` is NULL or a string.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_config_avoid_method(
    config: *mut Config,
    method: *const c_char,
) -> c_int {
    // SAFETY: the caller vouches for both.
    let arguments = unsafe { config.as_mut().zip(c_str(method)) };
    status(arguments.map(|(config, method)| config.avoid(method)).ok_or(()))
}

/// Sets the `EV_FEATURE_*` bits that a back end must have. Returns 0, or -1 for NULL.
///
/// # Safety
/// `config` is NULL or live.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_config_require_features(
    config: *mut Config,
    features: c_int,
) -> c_int {
    // SAFETY: the caller vouches for `config`.
    let Some(config) = (unsafe { config.as_mut() }) else { return -1 };
    config.required = Features::from_bits_retain(features);
    0
}

/// Adds `EVENT_BASE_FLAG_*` bits to those already set. Returns 0, or -1 for NULL.
///
/// # Safety
/// `config` is NULL or live.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_config_set_flag(config: *mut Config, flag: c_int) -> c_int {
    // SAFETY: the caller vouches for `config`.
    let Some(config) = (unsafe { config.as_mut() }) else { return -1 };
    config.flags |= BaseFlags::from_bits_retain(flag);
    0
}

/// Accepts a hint that matters only on Windows. Returns 0, or -1 for a NULL configuration.
#[unsafe(no_mangle)]
pub extern "C-unwind" fn event_config_set_num_cpus_hint(config: *mut Config, cpus: c_int) -> c_int {
    let _ = cpus;
    if config.is_null() { -1 } else { 0 }
}

/// Makes the loop poll again after `max_interval` or `max_callbacks`, so that urgent events are
/// not kept waiting by those whose priority number is `min_priority` or more.
///
/// NULL and a negative count mean no limit. Returns 0, or -1 for a NULL configuration.
///
/// # Safety
/// `config` is NULL or live, and `max_interval` is NULL or readable.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_config_set_max_dispatch_interval(
    config: *mut Config,
    max_interval: *const timeval,
    max_callbacks: c_int,
    min_priority: c_int,
) -> c_int {
    // SAFETY: the caller vouches for both.
    let (Some(config), interval) = (unsafe { (config.as_mut(), max_interval.as_ref()) }) else {
        return -1;
    };
    config.limit_dispatch(interval.copied().map(clock::to_micros), max_callbacks, min_priority);
    0
}
