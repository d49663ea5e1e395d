//! Answering a request.

use std::ffi::{c_char, c_int, c_void};
use std::ptr;

use super::HttpConnectionFn;
use crate::abi::Callback;
use crate::buffer::Buffer;
use crate::capi::convert::{c_bytes, c_str};
use crate::http::Request;
use crate::mem::Shared;

/// Finishes a request with a whole reply: its output headers, its output buffer, and `databuf`.
///
/// A NULL `reason` gives the usual one. `databuf` may be NULL; it is emptied, and stays the
/// caller's. Date, Content-Length and Content-Type are added if they are missing, and the body is
/// left out where HTTP forbids one. The request is freed once the reply has been written, or now
/// if it has lost its connection.
///
/// # Safety
/// `req` is a request that a handler was given, and is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_send_reply(
    req: *mut Request,
    code: c_int,
    reason: *const c_char,
    databuf: *mut Buffer,
) {
    // SAFETY: the caller vouches for all three pointers.
    unsafe { Shared::retain(req).send_reply(code, c_bytes(reason), databuf.as_ref()) };
}

/// Finishes a request with an HTML page that shows `error` and `reason`, or the usual reason if
/// that is NULL. Output headers set so far are dropped, and the connection closes afterwards.
///
/// # Safety
/// `req` is a request that a handler was given, and is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_send_error(
    req: *mut Request,
    error: c_int,
    reason: *const c_char,
) {
    // SAFETY: the caller vouches for both.
    unsafe { Shared::retain(req).send_error(error, c_str(reason)) };
}

/// Sends the head of a reply whose body follows through evhttp_send_reply_chunk().
///
/// The body is chunked unless there is a Content-Length or the client speaks HTTP/1.0. If the
/// connection is lost from here on, its close callback runs and the request is left without one;
/// evhttp_send_reply_end() is needed all the same.
///
/// # Safety
/// `req` is a request that a handler was given.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_send_reply_start(
    req: *mut Request,
    code: c_int,
    reason: *const c_char,
) {
    // SAFETY: the caller vouches for both.
    unsafe { Shared::retain(req).start_reply(code, c_bytes(reason)) };
}

/// Sends `databuf` as one chunk and empties it.
///
/// Does nothing if it is empty, the reply may have no body, or the connection is lost.
///
/// # Safety
/// `req` is a request whose reply has been started, and `databuf` is a live buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_send_reply_chunk(req: *mut Request, databuf: *mut Buffer) {
    // SAFETY: the caller vouches for both.
    unsafe { evhttp_send_reply_chunk_with_cb(req, databuf, None, ptr::null_mut()) };
}

/// Like evhttp_send_reply_chunk(), and calls `cb` when all that was sent so far has been written,
/// unless a later chunk or the end comes first. `cb` may send more, which paces a long reply.
///
/// # Safety
/// `req` is a request whose reply has been started, and `databuf` is a live buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_send_reply_chunk_with_cb(
    req: *mut Request,
    databuf: *mut Buffer,
    cb: HttpConnectionFn,
    arg: *mut c_void,
) {
    // SAFETY: the caller vouches for all four.
    unsafe { Shared::retain(req).send_chunk(&*databuf, Callback::new(cb, arg)) };
}

/// Finishes a request whose reply was started. It is freed once the rest has been written, which
/// may be before this returns.
///
/// # Safety
/// `req` is a request whose reply has been started, and is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_send_reply_end(req: *mut Request) {
    // SAFETY: the caller vouches for `req`.
    unsafe { Shared::retain(req) }.end_reply();
}
