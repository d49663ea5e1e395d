//! Running and stopping the loop.

use std::ffi::c_int;

use libc::timeval;

use super::timeout;
use crate::capi::convert::status;
use crate::event::{Base, LoopFlags};
use crate::mem::Shared;

/// Wait until something is active, and return when everything active has run.
pub const EVLOOP_ONCE: c_int = 0x01;
/// Never wait, and return when a poll finds nothing to run.
pub const EVLOOP_NONBLOCK: c_int = 0x02;
/// Go on waiting when no event is pending.
pub const EVLOOP_NO_EXIT_ON_EMPTY: c_int = 0x04;

/// Waits for events and runs their callbacks, as the `EVLOOP_*` bits in `flags` say.
///
/// Returns 1 when no event is pending or active, 0 when stopped or ended by a flag, and -1 if
/// polling fails or the base is running already.
///
/// # Safety
/// `base` is NULL, which gives -1, or live.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_base_loop(base: *mut Base, flags: c_int) -> c_int {
    // SAFETY: the caller vouches for `base`; our own count outlasts any callback that frees it.
    let Some(base) = (unsafe { Shared::retain_optional(base) }) else { return -1 };
    base.run(LoopFlags::from_bits_retain(flags)).map_or(-1, |outcome| outcome as c_int)
}

/// The same as `event_base_loop` with no flags.
///
/// # Safety
/// `base` is NULL, which gives -1, or live.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_base_dispatch(base: *mut Base) -> c_int {
    // SAFETY: the caller vouches for `base`.
    unsafe { event_base_loop(base, 0) }
}

/// Stops the loop at the end of the turn in which `delay` has passed; NULL means no delay.
///
/// Until then the request counts as a pending event. Returns 0, or -1 on failure.
///
/// # Safety
/// `base` is NULL, which gives -1, or live. `delay` is NULL or readable.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_base_loopexit(
    base: *mut Base,
    delay: *const timeval,
) -> c_int {
    // SAFETY: the caller vouches for both.
    let (base, delay) = unsafe { (base.as_ref(), timeout(delay)) };
    base.map_or(-1, |base| status(base.exit_loop(delay)))
}

/// Stops a running loop when the current callback returns. Returns 0, or -1 for NULL.
///
/// # Safety
/// `base` is NULL or live.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_base_loopbreak(base: *mut Base) -> c_int {
    // SAFETY: the caller vouches for `base`.
    status(unsafe { base.as_ref() }.map(Base::break_loop).ok_or(()))
}

/// Makes the loop poll again when the current callback returns. Returns 0, or -1 for NULL.
///
/// # Safety
/// `base` is NULL or live.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_base_loopcontinue(base: *mut Base) -> c_int {
    // SAFETY: the caller vouches for `base`.
    status(unsafe { base.as_ref() }.map(Base::continue_loop).ok_or(()))
}

/// Returns whether `event_base_loopexit` has taken effect since the loop last started.
///
/// # Safety
/// `base` is live.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_base_got_exit(base: *mut Base) -> c_int {
    // SAFETY: the caller vouches for `base`.
    unsafe { &*base }.got_exit().into()
}

/// Returns whether `event_base_loopbreak` has been called since the loop last started.
///
/// # Safety
/// `base` is live.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_base_got_break(base: *mut Base) -> c_int {
    // SAFETY: the caller vouches for `base`.
    unsafe { &*base }.got_break().into()
}
