//! Streamed request bodies, and clients that leave.

use std::ffi::{c_int, c_uint, c_void};

use crate::abi::Callback;
use crate::capi::convert::status;
use crate::capi::http::HttpRequestFn;
use crate::http::{Request, Server};
use crate::mem::Shared;

/// To a body callback: the request's input buffer holds the next bytes. What the callback leaves
/// there is dropped.
pub const EVENTIDE_HTTP_BODY_PIECE: c_uint = 0;
/// To a body callback: the body is complete, and the request must now be answered as by a handler.
pub const EVENTIDE_HTTP_BODY_END: c_uint = 1;
/// To a body callback: the body never will be complete. The library answers the request, if the
/// client is still there, and frees it.
pub const EVENTIDE_HTTP_BODY_ABORTED: c_uint = 2;

/// Takes a request's body; `what` is one of `EVENTIDE_HTTP_BODY_*`.
pub type eventide_http_body_cb =
    Option<unsafe extern "C-unwind" fn(req: *mut Request, what: c_uint, arg: *mut c_void)>;

/// Calls `cb` for each request whose headers have arrived and passed the server's own checks,
/// before its body is read and before any "100 Continue". NULL removes the callback.
///
/// `cb` may refuse the request by answering it, after which the connection closes if a body was
/// due. It may call eventide_http_stream_body(). If it does neither, the request goes on to its
/// handler as usual, and may be freed without notice before that.
///
/// # Safety
/// `http` is a live server.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn eventide_http_set_headers_cb(
    http: *mut Server,
    cb: HttpRequestFn,
    arg: *mut c_void,
) {
    // SAFETY: the caller vouches for all three.
    unsafe { (*http).settings.on_headers.set(Callback::new(cb, arg)) };
}

/// From the headers callback: gives the request's body to `cb` as it arrives, in place of calling
/// a handler.
///
/// `cb` gets any number of pieces, and then exactly one of `EVENTIDE_HTTP_BODY_END` and
/// `EVENTIDE_HTTP_BODY_ABORTED`, unless the program answers first: a send call ends the upload,
/// with no further call of `cb`. Timeouts, and a body limit that the program has set, still apply.
///
/// Returns 0, or -1 if `cb` is NULL or the request is not waiting for its body.
///
/// # Safety
/// `req` is a live request.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn eventide_http_stream_body(
    req: *mut Request,
    cb: eventide_http_body_cb,
    arg: *mut c_void,
) -> c_int {
    // SAFETY: the caller vouches for all three.
    let (request, callback) = unsafe { (Shared::retain(req), Callback::new(cb, arg)) };
    callback.map_or(-1, |callback| status(request.stream_body(callback)))
}

/// Stops reading a streamed body, which holds the client back. Meanwhile no piece or end is
/// delivered, no read timeout runs, and a client that leaves goes unnoticed.
///
/// Returns 0, or -1 if the body is not being streamed.
///
/// # Safety
/// `req` is a live request.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn eventide_http_pause_body(req: *mut Request) -> c_int {
    // SAFETY: the caller vouches for `req`.
    status(unsafe { Shared::retain(req) }.pause_body())
}

/// Goes on with a paused body. The callback runs from the loop, never inside this call.
///
/// Returns 0, or -1 if the body is not being streamed.
///
/// # Safety
/// `req` is a live request.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn eventide_http_resume_body(req: *mut Request) -> c_int {
    // SAFETY: the caller vouches for `req`.
    status(unsafe { Shared::retain(req) }.resume_body())
}

/// From a handler or later: calls `cb` if the client leaves before the request's finishing call.
/// A client that shuts down its sending side has left. NULL removes the callback.
///
/// When `cb` runs the request has lost its connection, but is still the program's: a finishing
/// call or evhttp_request_free(), in `cb` or later, frees it. `cb` does not run when the program
/// itself frees the connection or the server.
///
/// Returns 0, or -1 if the request is not waiting for its finishing call or has lost its connection.
///
/// # Safety
/// `req` is a live request.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn eventide_http_set_client_left_cb(
    req: *mut Request,
    cb: HttpRequestFn,
    arg: *mut c_void,
) -> c_int {
    // SAFETY: the caller vouches for all three.
    status(unsafe { Shared::retain(req).watch_client(Callback::new(cb, arg)) })
}
