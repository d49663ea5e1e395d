//! Dates, and clocks that never run backwards.

use std::ffi::{c_char, c_int};
use std::ptr;

use libc::{timeval, tm};

use super::text::print;
use crate::capi::convert::store;
use crate::mem::try_box;
use crate::sys::clock;
use crate::util::date::Date;
use crate::util::monotonic::{MonotonicTimer, Source};

/// For evutil_configure_monotonic_time(): read the exact clock, not the cheaper one that ticks.
pub const EV_MONOT_PRECISE: c_int = 1;
/// For evutil_configure_monotonic_time(): read the wall clock, and leave out its steps back.
pub const EV_MONOT_FALLBACK: c_int = 2;

/// Writes a date such as `Sun, 06 Nov 1994 08:49:37 GMT`, in any locale. A NULL `tm` means now.
///
/// Returns as evutil_snprintf() does, or -1 if `tm_wday` or `tm_mon` is out of range.
///
/// # Safety
/// `date` has room for `datelen` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evutil_date_rfc1123(
    date: *mut c_char,
    datelen: usize,
    tm: *const tm,
) -> c_int {
    if datelen == 0 {
        return 0;
    }
    let now = || Some(Date::from_unix(clock::wall().div_euclid(clock::MICROS_PER_SECOND)));
    // SAFETY: the caller vouches for `tm` and the buffer.
    unsafe {
        match tm.as_ref().map_or_else(now, Date::from_fields) {
            Some(moment) => print(date, datelen, moment) as c_int,
            None => {
                date.write(0);
                -1
            }
        }
    }
}

/// Makes a timer for evutil_gettime_monotonic(), to be freed with evutil_monotonic_timer_free().
///
/// Returns NULL when out of memory.
#[unsafe(no_mangle)]
pub extern "C-unwind" fn evutil_monotonic_timer_new() -> *mut MonotonicTimer {
    try_box(MonotonicTimer::default()).map_or(ptr::null_mut(), Box::into_raw)
}

/// Frees a timer. NULL is ignored.
///
/// # Safety
/// `timer` is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evutil_monotonic_timer_free(timer: *mut MonotonicTimer) {
    if !timer.is_null() {
        // SAFETY: it is the box that `evutil_monotonic_timer_new` made.
        drop(unsafe { Box::from_raw(timer) });
    }
}

/// Chooses a timer's clock by `EV_MONOT_*` flags; with none, it ticks every 1 to 10 ms. Returns 0.
///
/// # Safety
/// `timer` is a live timer that no other thread is using.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evutil_configure_monotonic_time(
    timer: *mut MonotonicTimer,
    flags: c_int,
) -> c_int {
    let source = match (flags & EV_MONOT_FALLBACK, flags & EV_MONOT_PRECISE) {
        (0, 0) => Source::Coarse,
        (0, _) => Source::Precise,
        _ => Source::Wall,
    };
    // SAFETY: the caller vouches for `timer`.
    unsafe { store(timer, MonotonicTimer::new(source)) };
    0
}

/// Stores the time since an arbitrary start in `tp`. It is never less than the last. Returns 0.
///
/// # Safety
/// `timer` is a live timer that no other thread is using.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evutil_gettime_monotonic(
    timer: *mut MonotonicTimer,
    tp: *mut timeval,
) -> c_int {
    // SAFETY: the caller vouches for both pointers.
    unsafe { store(tp, clock::to_timeval((*timer).now())) };
    0
}

/// Stores the time since 1970 in `tv`, and ignores `tz`. Returns 0, or -1 if `tv` is NULL.
///
/// # Safety
/// `tv` is NULL or writable.
#[cfg(winapi)]
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evutil_gettimeofday(
    tv: *mut timeval,
    _tz: *mut libc::timezone,
) -> c_int {
    // SAFETY: the caller vouches for `tv`.
    unsafe { store(tv, clock::to_timeval(clock::wall())) };
    if tv.is_null() { -1 } else { 0 }
}
