//! What an HTTP server needs in production: deadlines, worker threads, a log, and a clean stop.

use std::ffi::{c_int, c_void};

use libc::timeval;

use crate::abi::Callback;
use crate::abi::http_settings::Summary;
use crate::capi::convert::status;
use crate::capi::http::duration;
use crate::http::{Request, Server};
use crate::mem::Shared;

/// Limits the time in which the whole head of a request must arrive, counted from the accept or
/// from the end of the previous reply. NULL or zero, the default, is no limit.
///
/// A client that has sent part of a head then gets 408. One that has sent nothing is closed
/// silently, so this also limits TLS handshakes and idle connections.
///
/// # Safety
/// `http` is a live server, and `timeout` is NULL or readable.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn eventide_http_set_head_deadline(
    http: *mut Server,
    timeout: *const timeval,
) {
    // SAFETY: the caller vouches for both.
    let (http, timeout) = unsafe { (&*http, duration(timeout)) };
    http.settings.head_deadline.set(timeout.filter(|timeout| !timeout.is_zero()));
}

/// From a handler or later, on the loop's thread: lets another thread use the request and answer it.
///
/// The request loses its connection, and the library leaves it alone, even in evhttp_free(). Any one
/// thread may read it, set its output headers, and end it with evhttp_send_reply() or
/// evhttp_send_error(). The loop then sends the reply, if the client is still there, and frees the
/// request. evhttp_request_free() closes the connection with no reply. One of the three must be
/// called before the base is freed. A reply cannot be streamed.
///
/// Returns 0, or -1 if the base was made before evthread_use_pthreads(), the request is not waiting
/// for its reply, or memory runs out.
///
/// # Safety
/// `req` is a live request.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn eventide_http_hand_off(req: *mut Request) -> c_int {
    // SAFETY: the caller vouches for `req`.
    status(unsafe { Shared::retain(req) }.hand_off())
}

/// Hears how an exchange has ended. It may read `req`, but not answer or free it. The request's
/// target is NULL if its first line was malformed or never came.
pub type eventide_http_finished_cb = Option<
    unsafe extern "C-unwind" fn(req: *mut Request, summary: *const Summary, arg: *mut c_void),
>;

/// Calls `cb` once for each request, when its reply has been written or its connection has ended.
/// That includes the requests that the server refuses itself. NULL removes the callback.
///
/// # Safety
/// `http` is a live server, and `cb` may be called with `arg` until evhttp_free() has returned.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn eventide_http_set_finished_cb(
    http: *mut Server,
    cb: eventide_http_finished_cb,
    arg: *mut c_void,
) {
    // SAFETY: the caller vouches for all three.
    unsafe { (*http).settings.on_finished.set(Callback::new(cb, arg)) };
}

/// Hears that a server has drained. `remaining` is 0, or the number of connections that were still
/// open at the deadline. It may call evhttp_free(), which closes those.
pub type eventide_http_drained_cb =
    Option<unsafe extern "C-unwind" fn(http: *mut Server, remaining: c_int, arg: *mut c_void)>;

/// Stops a server without losing a request.
///
/// Connections that wait in the backlog are accepted, and the listening sockets are then freed, as by
/// evhttp_del_accept_socket(). Each connection closes after its next reply, or once it has been idle
/// for half a second. WebSockets are closed with status 1001. `cb`, unless NULL, is called from the
/// loop when no connection is left, or when `timeout` has passed (NULL for no limit). Freeing the
/// server first abandons the drain, with no callback.
///
/// Returns 0, or -1 if a drain has begun already or memory runs out.
///
/// # Safety
/// `http` is a live server, `timeout` is NULL or readable, and `cb` may be called with `arg`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn eventide_http_drain(
    http: *mut Server,
    timeout: *const timeval,
    cb: eventide_http_drained_cb,
    arg: *mut c_void,
) -> c_int {
    // SAFETY: the caller vouches for every argument.
    status(unsafe { Shared::retain(http).drain(duration(timeout), Callback::new(cb, arg)) })
}
