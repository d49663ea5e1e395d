//! Asking about events and bases.

use std::ffi::{c_char, c_int, c_short, c_uint, c_void};
use std::ptr;

use libc::FILE;

use super::{event_callback_fn, evutil_socket_t};
use crate::abi::Callback;
use crate::capi::convert::store;
use crate::event::{Base, Counted, Event, Handle};
use crate::sys::process::Stream;

/// Called for each event by `event_base_foreach_event`. A result other than 0 ends the walk.
pub type event_base_foreach_event_cb =
    Option<unsafe extern "C-unwind" fn(*const Base, *const Event, *mut c_void) -> c_int>;

/// Returns the size of `struct event`, for programs that allocate one without its definition.
#[unsafe(no_mangle)]
pub extern "C-unwind" fn event_get_struct_event_size() -> usize {
    size_of::<Event>()
}

/// Returns 1 for an event that has been assigned, and 0 for zeroed memory.
///
/// # Safety
/// `event` is assigned or zeroed.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_initialized(event: *const Event) -> c_int {
    // SAFETY: the caller vouches for `event`.
    unsafe { Handle::new(event) }.is_initialized().into()
}

/// Returns an event's descriptor, or its signal's number.
///
/// # Safety
/// `event` is assigned.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_get_fd(event: *const Event) -> evutil_socket_t {
    // SAFETY: the caller vouches for `event`.
    unsafe { Handle::new(event) }.assignment().fd
}

/// Returns an event's base.
///
/// # Safety
/// `event` is assigned.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_get_base(event: *const Event) -> *mut Base {
    // SAFETY: the caller vouches for `event`.
    unsafe { Handle::new(event) }.assignment().base.cast_mut()
}

/// Returns the `EV_*` bits that an event was assigned.
///
/// # Safety
/// `event` is assigned.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_get_events(event: *const Event) -> c_short {
    // SAFETY: the caller vouches for `event`.
    unsafe { Handle::new(event) }.assignment().events.bits()
}

/// Returns an event's callback.
///
/// # Safety
/// `event` is assigned.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_get_callback(event: *const Event) -> event_callback_fn {
    // SAFETY: the caller vouches for `event`.
    unsafe { Handle::new(event) }.assignment().function
}

/// Returns the argument of an event's callback.
///
/// # Safety
/// `event` is assigned.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_get_callback_arg(event: *const Event) -> *mut c_void {
    // SAFETY: the caller vouches for `event`.
    unsafe { Handle::new(event) }.assignment().argument
}

/// Returns an event's priority.
///
/// # Safety
/// `event` is assigned.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_get_priority(event: *const Event) -> c_int {
    // SAFETY: the caller vouches for `event`.
    unsafe { Handle::new(event) }.task.priority.get().into()
}

/// Stores what an event was assigned, in those of the places that are not NULL.
///
/// # Safety
/// `event` is assigned, and each other pointer is NULL or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_get_assignment(
    event: *const Event,
    base: *mut *mut Base,
    fd: *mut evutil_socket_t,
    events: *mut c_short,
    callback: *mut event_callback_fn,
    arg: *mut *mut c_void,
) {
    // SAFETY: the caller vouches for all six.
    unsafe {
        let assignment = Handle::new(event).assignment();
        store(base, assignment.base.cast_mut());
        store(fd, assignment.fd);
        store(events, assignment.events.bits());
        store(callback, assignment.function);
        store(arg, assignment.argument);
    }
}

/// Returns the name of a base's back end, as a static string.
///
/// # Safety
/// `base` is live.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_base_get_method(base: *const Base) -> *const c_char {
    // SAFETY: the caller vouches for `base`.
    unsafe { &*base }.method_name().as_ptr()
}

/// Returns how a base catches signals, as a static string: "signal" or "signalfd_signal".
///
/// # Safety
/// `base` is live.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_base_get_signal_method(base: *const Base) -> *const c_char {
    // SAFETY: the caller vouches for `base`.
    unsafe { &*base }.signal_method().as_ptr()
}

/// Returns the `EV_FEATURE_*` bits of a base's back end.
///
/// # Safety
/// `base` is live.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_base_get_features(base: *const Base) -> c_int {
    // SAFETY: the caller vouches for `base`.
    unsafe { &*base }.features().bits()
}

/// Returns the event whose callback the calling thread is in, or NULL.
///
/// # Safety
/// `base` is live.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_base_get_running_event(base: *mut Base) -> *mut Event {
    // SAFETY: the caller vouches for `base`.
    unsafe { &*base }.running_event().unwrap_or(ptr::null_mut())
}

/// Returns the sum of the `EVENT_BASE_COUNT_*` tallies in `kinds`.
///
/// An event counts as added once for its descriptor or signal, once for its timeout, and once
/// while it is active.
///
/// # Safety
/// `base` is live.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_base_get_num_events(base: *mut Base, kinds: c_uint) -> c_int {
    // SAFETY: the caller vouches for `base`.
    unsafe { &*base }.count(Counted::from_bits_retain(kinds)) as c_int
}

/// Returns the sum of the highest values of the tallies in `kinds`, and zeroes those if `clear`.
///
/// # Safety
/// `base` is live.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_base_get_max_events(
    base: *mut Base,
    kinds: c_uint,
    clear: c_int,
) -> c_int {
    // SAFETY: the caller vouches for `base`.
    unsafe { &*base }.peak_count(Counted::from_bits_retain(kinds), clear != 0) as c_int
}

/// Calls `visit` for each pending or active event, with the base locked.
///
/// Returns the first of its results that is not 0, or 0; and -1 for NULL or without memory.
///
/// # Safety
/// `base` is NULL or live. `visit` does not change the base or any of its events.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_base_foreach_event(
    base: *mut Base,
    visit: event_base_foreach_event_cb,
    arg: *mut c_void,
) -> c_int {
    // SAFETY: the caller vouches for the base and the callback.
    let (Some(base), Some(visit)) = (unsafe { (base.as_ref(), Callback::new(visit, arg)) }) else {
        return -1;
    };
    base.for_each_event(|event| visit.call(base, event)).unwrap_or(-1)
}

/// Writes a line to `output` for each pending or active event, for a person to read.
///
/// # Safety
/// `base` is live, and `output` is open for writing.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_base_dump_events(base: *mut Base, output: *mut FILE) {
    // SAFETY: the caller vouches for both.
    let (base, mut output) = unsafe { (&*base, Stream::new(output)) };
    let _ = base.dump_events(&mut output);
}
