//! The bufferevent calls of libevent 1.4. New code uses <event2/bufferevent.h>.

use std::ffi::{c_int, c_void};
use std::time::Duration;

use super::bufferevent::{bufferevent_data_cb, bufferevent_event_cb, lend, vouched_callbacks};
use super::event::evutil_socket_t;
use crate::bufferevent::{BufferEvent, Options};
use crate::mem::Shared;

/// Makes a socket bufferevent with these callbacks and no options, on the current base or the one
/// later given to bufferevent_base_set(). Freeing it leaves `fd` open.
///
/// Returns NULL if memory runs out.
///
/// # Safety
/// The callbacks may be called with `cbarg`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_new(
    fd: evutil_socket_t,
    readcb: bufferevent_data_cb,
    writecb: bufferevent_data_cb,
    errorcb: bufferevent_event_cb,
    cbarg: *mut c_void,
) -> *mut BufferEvent {
    // SAFETY: the caller vouches for the callbacks.
    let callbacks = unsafe { vouched_callbacks(readcb, writecb, errorcb, cbarg) };
    lend(
        BufferEvent::socket(None, fd, Options::empty())
            .ok()
            .inspect(|bev| bev.set_callbacks(callbacks)),
    )
}

/// Like bufferevent_set_timeouts(), in seconds. 0 means for ever.
///
/// # Safety
/// `bev` is a live bufferevent.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_settimeout(
    bev: *mut BufferEvent,
    timeout_read: c_int,
    timeout_write: c_int,
) {
    // SAFETY: the caller vouches for `bev`.
    let bev = unsafe { Shared::retain(bev) };
    let seconds = |count: c_int| count.try_into().ok().map(Duration::from_secs);
    let _ = bev.set_timeouts(seconds(timeout_read), seconds(timeout_write));
}
