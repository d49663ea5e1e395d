//! Closing a bufferevent without losing its output.

use std::ffi::{c_int, c_void};

use libc::timeval;

use crate::abi::Callback;
use crate::bufferevent::BufferEvent;
use crate::capi::convert::status;
use crate::mem::Shared;

/// Tells how a graceful close ended. `error` is 0 if everything was sent, and otherwise an `errno`
/// value: ETIMEDOUT, the connection's own error, or EIO if TLS or a filter failed.
pub type eventide_close_cb = Option<unsafe extern "C-unwind" fn(error: c_int, arg: *mut c_void)>;

/// Sends what remains of a bufferevent's output, ends the stream, and then frees the bufferevent.
/// Call it in place of bufferevent_free(); it is safe in the bufferevent's callbacks, none of which
/// runs again.
///
/// Filters are flushed with BEV_FINISHED, TLS sends close_notify, and the socket is shut down for
/// writing. Once the peer's system has taken every byte, or something fails, or `timeout` has
/// passed (NULL for no limit), the bufferevent is freed and `cb`, unless NULL, is called from the
/// loop. Input that arrives meanwhile is discarded.
/// Freeing the base abandons the close, with no callback.
///
/// Returns 0, or -1 if memory runs out; the bufferevent is then still the caller's.
///
/// # Safety
/// `bev` is a live bufferevent that the caller owns, `timeout` is NULL or readable, and `cb` may be
/// called with `arg`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn eventide_bufferevent_close(
    bev: *mut BufferEvent,
    timeout: *const timeval,
    cb: eventide_close_cb,
    arg: *mut c_void,
) -> c_int {
    // SAFETY: the caller vouches for every argument.
    let (bev, timeout, callback) =
        unsafe { (Shared::retain(bev), timeout.as_ref(), Callback::new(cb, arg)) };
    status(bev.close_gracefully(timeout.map(|&timeout| timeout.into()), callback))
}
