//! The event loop: bases, and events for descriptors, signals and timeouts.
//!
//! An event is *idle* once assigned, *pending* once added, and *active* while its callback is
//! queued. A base runs the callbacks of its active events, most urgent first.

mod base;
mod config;
mod events;
mod global;
mod inspect;
mod run;

use std::ffi::{c_short, c_void};
use std::ptr::read_volatile;

use libc::timeval;

pub use base::*;
pub use config::*;
pub use events::*;
pub use global::*;
pub use inspect::*;
pub use run::*;

use crate::event::{self, Base, Event, Timeout};
use crate::mem::Shared;

pub(crate) type evutil_socket_t = crate::sys::Fd;

/// A timeout has expired. Assigning it has no effect: any event can be added with a timeout.
pub const EV_TIMEOUT: c_short = 0x01;
/// The descriptor can be read.
pub const EV_READ: c_short = 0x02;
/// The descriptor can be written.
pub const EV_WRITE: c_short = 0x04;
/// A signal has arrived. The event's descriptor is the signal's number.
pub const EV_SIGNAL: c_short = 0x08;
/// Stay pending after each callback, and start the timeout again.
pub const EV_PERSIST: c_short = 0x10;
/// Report only changes in readiness, on a base that has `EV_FEATURE_ET`.
pub const EV_ET: c_short = 0x20;
/// `event_del` does not wait for a callback on another thread. Free with `event_free_finalize`.
pub const EV_FINALIZE: c_short = 0x40;
/// The peer has closed, on a base that has `EV_FEATURE_EARLY_CLOSE`.
pub const EV_CLOSED: c_short = 0x80;

/// Called with an event's descriptor or signal, the `EV_*` bits that happened, and its argument.
pub type event_callback_fn =
    Option<unsafe extern "C-unwind" fn(evutil_socket_t, c_short, *mut c_void)>;

/// Called with an event that the library has finished with, and its argument.
pub type event_finalize_callback_fn = Option<unsafe extern "C-unwind" fn(*mut Event, *mut c_void)>;

/// A count on `base`, or for null on the current base if there is one.
///
/// # Safety
/// `base` is null or live.
pub(crate) unsafe fn base_or_current(base: *const Base) -> Option<Shared<Base>> {
    // SAFETY: the caller vouches for `base`.
    unsafe { Shared::retain_optional(base) }.or_else(event::current_base)
}

/// # Safety
/// `time` is null or readable.
#[inline]
pub(crate) unsafe fn timeout(time: *const timeval) -> Option<Timeout> {
    // The caller has usually just stored the two fields. Reading them with one wide load, as the
    // compiler would, stalls until everything before those stores has finished.
    // SAFETY: the caller vouches for `time`.
    let time = unsafe { time.as_ref() }?;
    // SAFETY: these are references.
    let (tv_sec, tv_usec) = unsafe { (read_volatile(&time.tv_sec), read_volatile(&time.tv_usec)) };
    Some(timeval { tv_sec, tv_usec }.into())
}
