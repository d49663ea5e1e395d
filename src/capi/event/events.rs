//! The life of an event.

use std::ffi::{c_int, c_short, c_uint, c_void};
use std::ptr::{self, NonNull};

use libc::timeval;

use super::{event_callback_fn, event_finalize_callback_fn, evutil_socket_t};
use crate::capi::convert::{status, store};
use crate::diagnostics::leaks;
use crate::event::{Assignment, Base, Event, Handle, Wait, What};
use crate::sys::clock;

/// Returns a stand-in that makes an event its own callback's argument. It is not to be freed.
#[unsafe(no_mangle)]
pub extern "C-unwind" fn event_self_cbarg() -> *mut c_void {
    static STAND_IN: u8 = 0;
    ptr::from_ref(&STAND_IN).cast_mut().cast()
}

#[inline]
fn assignment(
    event: *mut Event,
    base: *mut Base,
    fd: evutil_socket_t,
    events: c_short,
    function: event_callback_fn,
    arg: *mut c_void,
) -> Assignment {
    let argument = if arg == event_self_cbarg() { event.cast() } else { arg };
    Assignment { base, fd, events: What::from_bits_retain(events), function, argument }
}

/// Returns an idle event that will wait for the `EV_*` bits in `events` on `fd`, which is a
/// descriptor, a signal's number, or -1. Free it with `event_free`.
///
/// Returns NULL without memory, or if `events` mixes `EV_SIGNAL` with I/O.
///
/// # Safety
/// `base` is live, or NULL for the current base. `callback` can be called with `arg`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_new(
    base: *mut Base,
    fd: evutil_socket_t,
    events: c_short,
    callback: event_callback_fn,
    arg: *mut c_void,
) -> *mut Event {
    let describe = |event| assignment(event, base, fd, events, callback, arg);
    // SAFETY: the caller vouches for the base and the callback.
    match unsafe { Handle::try_allocate(describe) } {
        Some(event) => event.map_or(ptr::null_mut(), Handle::as_ptr),
        // SAFETY: as above.
        None => unsafe { new(base, fd, events, callback, arg) },
    }
}

#[inline(never)]
unsafe fn new(
    base: *mut Base,
    fd: evutil_socket_t,
    events: c_short,
    callback: event_callback_fn,
    arg: *mut c_void,
) -> *mut Event {
    // SAFETY: the caller vouches for the base and the callback.
    let event =
        unsafe { Handle::allocate(|event| assignment(event, base, fd, events, callback, arg)) };
    if let Ok(event) = event {
        leaks::note_made(event.as_ptr(), leaks::Kind::Event, callback.map_or(0, |it| it as usize));
    }
    event.map_or(ptr::null_mut(), Handle::as_ptr)
}

/// Like `event_new`, in memory that the caller owns. Returns 0 or -1.
///
/// # Safety
/// As for `event_new`. `event` is not pending or active, and is not moved or freed while it is.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_assign(
    event: *mut Event,
    base: *mut Base,
    fd: evutil_socket_t,
    events: c_short,
    callback: event_callback_fn,
    arg: *mut c_void,
) -> c_int {
    let Some(place) = NonNull::new(event) else { return -1 };
    leaks::note_callback(event, callback.map_or(0, |it| it as usize));
    // SAFETY: the caller vouches for the memory, the base and the callback.
    status(unsafe { Handle::assign(place, assignment(event, base, fd, events, callback, arg)) })
}

/// Deletes an event as `event_del` does, and frees it. Its own callback may do this.
///
/// # Safety
/// `event` is NULL or came from `event_new`, and is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_free(event: *mut Event) {
    // SAFETY: the caller gives up the event.
    unsafe {
        if !event.is_null() && !Handle::new(event).try_release() {
            free(Handle::new(event));
        }
    }
}

#[inline(never)]
unsafe fn free(event: Handle) {
    let _ = event.delete(Wait::UnlessFinalizeFlag);
    // SAFETY: the caller gives up the event, which is idle now.
    unsafe { event.release() }
}

/// Makes an event pending. A `timeout` replaces any that is running; NULL leaves that alone.
///
/// Returns 0, or -1 with the event unchanged.
///
/// # Safety
/// `event` is assigned, and `timeout` is NULL or readable.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_add(event: *mut Event, timeout: *const timeval) -> c_int {
    // SAFETY: the caller vouches for both.
    let (handle, span) = unsafe { (Handle::new(event), super::timeout(timeout)) };
    if span.is_some_and(|span| handle.try_push_back(span)) {
        return 0;
    }
    // SAFETY: as above.
    unsafe { add(event, timeout) }
}

/// Apart from `event_add`, so that its short cut needs no stack frame.
#[inline(never)]
unsafe fn add(event: *mut Event, timeout: *const timeval) -> c_int {
    // SAFETY: the caller vouches for both.
    status(unsafe { Handle::new(event).add(super::timeout(timeout)) })
}

/// Makes an event idle, cancelling a queued callback. Returns 0, or -1 if it has no base.
///
/// If its callback is running on another thread this waits for it, unless it has `EV_FINALIZE`.
///
/// # Safety
/// `event` is assigned or zeroed.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_del(event: *mut Event) -> c_int {
    // SAFETY: the caller vouches for `event`.
    let event = unsafe { Handle::new(event) };
    if event.try_stop() { 0 } else { delete(event) }
}

/// Kept apart, so that the short cut needs no stack frame.
#[inline(never)]
fn delete(event: Handle) -> c_int {
    status(event.delete(Wait::UnlessFinalizeFlag))
}

/// Like `event_del`, but it waits even for an event with `EV_FINALIZE`.
///
/// # Safety
/// `event` is assigned or zeroed.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_del_block(event: *mut Event) -> c_int {
    // SAFETY: the caller vouches for `event`.
    status(unsafe { Handle::new(event) }.delete(Wait::Always))
}

/// Like `event_del`, but it never waits.
///
/// # Safety
/// `event` is assigned or zeroed.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_del_noblock(event: *mut Event) -> c_int {
    // SAFETY: the caller vouches for `event`.
    status(unsafe { Handle::new(event) }.delete(Wait::Never))
}

/// Cancels an event's timeout and leaves the rest pending. Returns 0, or -1 if it has no base.
///
/// # Safety
/// `event` is assigned or zeroed.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_remove_timer(event: *mut Event) -> c_int {
    // SAFETY: the caller vouches for `event`.
    status(unsafe { Handle::new(event) }.remove_timer())
}

/// Queues an event's callback with the bits in `result`, whether or not the event is pending.
///
/// A signal event is called `calls` times; for others that is ignored.
///
/// # Safety
/// `event` is assigned or zeroed.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_active(event: *mut Event, result: c_int, calls: c_short) {
    // SAFETY: the caller vouches for `event`.
    unsafe { Handle::new(event) }.activate(What::from_bits_retain(result as c_short), calls);
}

/// Returns those of the bits in `events` that an event is pending or active for.
///
/// If that includes `EV_TIMEOUT`, the time of day at which it expires is stored in `deadline`.
///
/// # Safety
/// `event` is assigned or zeroed, and `deadline` is NULL or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_pending(
    event: *const Event,
    events: c_short,
    deadline: *mut timeval,
) -> c_int {
    // SAFETY: the caller vouches for `event`.
    let event = unsafe { Handle::new(event) };
    let (pending, time) = event.pending(What::from_bits_retain(events), !deadline.is_null());
    if let Some(time) = time {
        // SAFETY: the caller vouches for `deadline`.
        unsafe { store(deadline, clock::to_timeval(time)) };
    }
    pending.bits().into()
}

/// Sets an event's priority. Returns 0, or -1 if it is active or its base has no such priority.
///
/// # Safety
/// `event` is assigned.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_priority_set(event: *mut Event, priority: c_int) -> c_int {
    // SAFETY: the caller vouches for `event`.
    status(unsafe { Handle::new(event) }.set_priority(priority))
}

/// Moves an event to `base`, with that base's default priority. Returns 0, or -1 unless it is idle.
///
/// # Safety
/// `base` is live, and `event` is assigned.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_base_set(base: *mut Base, event: *mut Event) -> c_int {
    // SAFETY: the caller vouches for both.
    status(unsafe { Handle::new(event).set_base(base) })
}

/// Deletes an event without waiting, and has the loop call `finalizer` once no callback of it is
/// running. The library does not touch the event after that. `flags` is 0. Returns 0 or -1.
///
/// # Safety
/// `event` is assigned, and `finalizer` can be called with it and its argument.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_finalize(
    flags: c_uint,
    event: *mut Event,
    finalizer: event_finalize_callback_fn,
) -> c_int {
    let _ = flags;
    // SAFETY: the caller vouches for the event and the finalizer.
    status(unsafe { Handle::new(event).finalize(finalizer, false) })
}

/// Like `event_finalize`, and the event is freed when `finalizer` returns.
///
/// # Safety
/// As for `event_finalize`, and `event` came from `event_new`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_free_finalize(
    flags: c_uint,
    event: *mut Event,
    finalizer: event_finalize_callback_fn,
) -> c_int {
    let _ = flags;
    // SAFETY: the caller vouches for the finalizer, and gives up the event.
    status(unsafe { Handle::new(event).finalize(finalizer, true) })
}

/// Has `callback` called once: when `fd` is ready for the I/O in `events`, or after `timeout`.
///
/// With `EV_TIMEOUT` alone, a NULL timeout means at once. The request cannot be cancelled, and the
/// base owns it. Returns 0, or -1 on failure and for `EV_SIGNAL` or `EV_PERSIST`.
///
/// # Safety
/// `base` is NULL, which gives -1, or live. `timeout` is NULL or readable.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_base_once(
    base: *mut Base,
    fd: evutil_socket_t,
    events: c_short,
    callback: event_callback_fn,
    arg: *mut c_void,
    timeout: *const timeval,
) -> c_int {
    if base.is_null() {
        return -1;
    }
    let events = What::from_bits_retain(events);
    let assignment = Assignment { base, fd, events, function: callback, argument: arg };
    // SAFETY: the caller vouches for the base, the callback and the timeout.
    status(unsafe { Handle::once(assignment, super::timeout(timeout)) })
}

/// Activates each event that is pending on `fd` with those of `events` that it waits for.
///
/// With `EV_TIMEOUT`, it instead times out each event on `fd` that has a timeout running.
///
/// # Safety
/// `base` is live.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_base_active_by_fd(
    base: *mut Base,
    fd: evutil_socket_t,
    events: c_short,
) {
    // SAFETY: the caller vouches for `base`.
    unsafe { &*base }.activate_by_fd(fd, What::from_bits_retain(events));
}

/// Activates each event that is pending on the signal `number`.
///
/// # Safety
/// `base` is live.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_base_active_by_signal(base: *mut Base, number: c_int) {
    // SAFETY: the caller vouches for `base`.
    unsafe { &*base }.activate_by_signal(number);
}

/// Marks an idle event as no longer assigned, so that debug mode can forget its memory.
///
/// # Safety
/// `event` is assigned and idle.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_debug_unassign(event: *mut Event) {
    // SAFETY: the caller vouches for `event`.
    unsafe { Handle::new(event) }.unassign();
}
