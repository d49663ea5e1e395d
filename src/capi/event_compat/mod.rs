//! The libevent 1.4 calls, which work on one *current base* for the whole process.
//!
//! New code should name its base, with the calls in `event2/event.h`.

use std::ffi::{c_char, c_int, c_short, c_void};
use std::ptr;

use libc::timeval;

use super::convert::status;
use super::event::{
    event_assign, event_base_loop, event_base_loopbreak, event_base_loopexit, event_base_once,
    evutil_socket_t,
};
use crate::event::{self, Base, Config, Event};
use crate::util::log;

fn current() -> *mut Base {
    event::current_base().map_or(ptr::null_mut(), |base| base.as_ptr())
}

/// Returns a new base, which becomes the current one. Failure is fatal.
#[unsafe(no_mangle)]
pub extern "C-unwind" fn event_init() -> *mut Base {
    let Ok(base) = Base::new(&Config::default()) else {
        log::fatal(1, format_args!("event_init: cannot make a base"));
    };
    event::set_current_base(&base);
    base.into_raw()
}

/// `event_assign` on the current base. Without one, call `event_base_set` before using the event.
///
/// Mixing `EV_SIGNAL` with I/O aborts.
///
/// # Safety
/// As for `event_assign`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_set(
    event: *mut Event,
    fd: evutil_socket_t,
    events: c_short,
    callback: Option<unsafe extern "C-unwind" fn(evutil_socket_t, c_short, *mut c_void)>,
    arg: *mut c_void,
) {
    // SAFETY: the caller vouches for the event and the callback.
    if unsafe { event_assign(event, ptr::null_mut(), fd, events, callback, arg) } != 0 {
        log::abort(format_args!("event_set: cannot assign the event"));
    }
}

/// `event_base_dispatch` on the current base; -1 if there is none.
#[unsafe(no_mangle)]
pub extern "C-unwind" fn event_dispatch() -> c_int {
    event_loop(0)
}

/// `event_base_loop` on the current base; -1 if there is none.
#[unsafe(no_mangle)]
pub extern "C-unwind" fn event_loop(flags: c_int) -> c_int {
    // SAFETY: the current base is null or live.
    unsafe { event_base_loop(current(), flags) }
}

/// `event_base_loopbreak` on the current base; -1 if there is none.
#[unsafe(no_mangle)]
pub extern "C-unwind" fn event_loopbreak() -> c_int {
    // SAFETY: the current base is null or live.
    unsafe { event_base_loopbreak(current()) }
}

/// `event_base_loopexit` on the current base; -1 if there is none.
///
/// # Safety
/// `delay` is NULL or readable.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_loopexit(delay: *const timeval) -> c_int {
    // SAFETY: the current base is null or live, and the caller vouches for `delay`.
    unsafe { event_base_loopexit(current(), delay) }
}

/// `event_base_once` on the current base; -1 if there is none.
///
/// # Safety
/// `callback` can be called with `arg`, and `timeout` is NULL or readable.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_once(
    fd: evutil_socket_t,
    events: c_short,
    callback: Option<unsafe extern "C-unwind" fn(evutil_socket_t, c_short, *mut c_void)>,
    arg: *mut c_void,
    timeout: *const timeval,
) -> c_int {
    // SAFETY: the current base is null or live, and the caller vouches for the rest.
    unsafe { event_base_once(current(), fd, events, callback, arg, timeout) }
}

/// `event_base_priority_init` on the current base; -1 if there is none.
#[unsafe(no_mangle)]
pub extern "C-unwind" fn event_priority_init(count: c_int) -> c_int {
    event::current_base().map_or(-1, |base| status(base.set_priority_count(count)))
}

/// `event_base_get_method` on the current base; NULL if there is none.
#[unsafe(no_mangle)]
pub extern "C-unwind" fn event_get_method() -> *const c_char {
    event::current_base().map_or(ptr::null(), |base| base.method_name().as_ptr())
}
