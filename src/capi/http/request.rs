//! Requests: their life, their callbacks and their parts.

use std::ffi::{c_char, c_int, c_void};
use std::ptr;

use super::{HttpRequestFn, HttpVerdictFn, evhttp_cmd_type, evhttp_request_error};
use crate::abi::Foreign;
use crate::abi::keyvalq::HeaderList;
use crate::buffer::Buffer;
use crate::diagnostics::leaks;
use crate::http::uri::Uri;
use crate::http::{Connection, Fields, Request};
use crate::mem::{CText, Shared};

/// Reads as C does, leaving no trace, so that several threads may look at a waiting request.
///
/// # Safety
/// `req` is a live request, which nothing changes during `'a`.
unsafe fn fields<'a>(req: *const Request) -> &'a Fields {
    // SAFETY: a request starts with its fields.
    unsafe { &*req.cast() }
}

fn text_pointer(text: &Option<CText>) -> *const c_char {
    text.as_ref().map_or(ptr::null(), CText::as_ptr)
}

fn object_pointer<T>(object: &Option<Shared<T>>) -> *mut T {
    object.as_ref().map_or(ptr::null_mut(), Shared::as_ptr)
}

/// Makes a request for evhttp_make_request(), or returns NULL.
///
/// `cb` is its completion callback. It gets the request with its response; or NULL after a
/// failure; or the request with response code 0 if the connect was refused or timed out. The
/// request is freed when `cb` returns, unless it is owned. All its callbacks get `arg`.
///
/// # Safety
/// `cb` is NULL, or may be called with `arg`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_request_new(
    cb: HttpRequestFn,
    arg: *mut c_void,
) -> *mut Request {
    let Ok(request) = Request::new() else { return ptr::null_mut() };
    leaks::note_callback(request.as_ptr(), cb.map_or(0, |it| it as usize));
    let mut fields = request.fields.borrow_mut();
    // SAFETY: the caller vouches for `cb`.
    (fields.on_response, fields.argument) = (unsafe { Foreign::new(cb) }, arg);
    request.as_ptr()
}

/// Frees a request that was never made, is owned, or has lost its connection.
///
/// # Safety
/// `req` is a live request, and is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_request_free(req: *mut Request) {
    // SAFETY: the caller vouches for `req`.
    unsafe { Shared::retain(req) }.free();
}

/// Makes the request the caller's to free, so that it outlasts its completion callback or its
/// connection. A server's request is still freed with its reply.
///
/// # Safety
/// `req` is a live request.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_request_own(req: *mut Request) {
    // SAFETY: the caller vouches for `req`.
    unsafe { &*req }.own();
}

/// Returns 1 after evhttp_request_own(), and otherwise 0.
///
/// # Safety
/// `req` is a live request.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_request_is_owned(req: *mut Request) -> c_int {
    // SAFETY: the caller vouches for `req`.
    unsafe { &*req }.is_owned().into()
}

/// Calls `cb` when the headers of each response are in, interim ones included. A negative result
/// fails the request with `EVREQ_HTTP_EOF`.
///
/// # Safety
/// `req` is a live request.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_request_set_header_cb(req: *mut Request, cb: HttpVerdictFn) {
    // SAFETY: the caller vouches for both.
    unsafe { (*req).fields.borrow_mut().on_headers = Foreign::new(cb) };
}

/// Calls `cb` with the body as it arrives: for each whole chunk if it is chunked, and otherwise
/// for each read. The input buffer is emptied after each call, except that a call which takes 4096
/// bytes or more of a read is followed by another for the rest.
///
/// # Safety
/// `req` is a live request.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_request_set_chunked_cb(
    req: *mut Request,
    cb: HttpRequestFn,
) {
    // SAFETY: the caller vouches for both.
    unsafe { (*req).fields.borrow_mut().on_chunk = Foreign::new(cb) };
}

/// Calls `cb` with the cause of a failure, just before the completion callback gets NULL. It does
/// not run for a connect that was refused or timed out.
///
/// # Safety
/// `req` is a live request.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_request_set_error_cb(
    req: *mut Request,
    cb: Option<unsafe extern "C-unwind" fn(evhttp_request_error, *mut c_void)>,
) {
    // SAFETY: the caller vouches for both.
    unsafe { (*req).fields.borrow_mut().on_error = Foreign::new(cb) };
}

/// Calls `cb` when all of a server's reply has been written, just before the request is freed. It
/// does not run if the connection is lost first.
///
/// # Safety
/// `req` is a live request.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_request_set_on_complete_cb(
    req: *mut Request,
    cb: HttpRequestFn,
    cb_arg: *mut c_void,
) {
    // SAFETY: the caller vouches for all three.
    let (mut fields, callback) = unsafe { ((*req).fields.borrow_mut(), Foreign::new(cb)) };
    (fields.on_complete, fields.on_complete_argument) = (callback, cb_arg);
}

/// Returns the request's connection. It is NULL in a client's completion callback, and on a server
/// once the connection is lost.
///
/// # Safety
/// `req` is a live request.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_request_get_connection(
    req: *mut Request,
) -> *mut Connection {
    // SAFETY: the caller vouches for `req`.
    object_pointer(&unsafe { fields(req) }.connection)
}

/// Returns the request's method.
///
/// # Safety
/// `req` is a live request.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_request_get_command(req: *const Request) -> evhttp_cmd_type {
    // SAFETY: the caller vouches for `req`.
    unsafe { fields(req) }.method
}

/// Returns the request's target, as it was received or given.
///
/// # Safety
/// `req` is a live request.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_request_get_uri(req: *const Request) -> *const c_char {
    // SAFETY: the caller vouches for `req`.
    text_pointer(&unsafe { fields(req) }.target)
}

/// Returns the parsed target of a server's request, or NULL for a client's. The request owns it.
///
/// # Safety
/// `req` is a live request.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_request_get_evhttp_uri(req: *const Request) -> *const Uri {
    // SAFETY: the caller vouches for `req`.
    unsafe { fields(req) }.parsed_target.as_deref().map_or(ptr::null(), ptr::from_ref)
}

/// Returns the host in the request's target, or else its Host header without the port, or NULL.
///
/// # Safety
/// `req` is a live request.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_request_get_host(req: *mut Request) -> *const c_char {
    // SAFETY: the caller vouches for `req`.
    unsafe { &*req }.host().map_or(ptr::null(), |host| host.as_ptr())
}

/// Returns the status code that was received or sent, or 0.
///
/// # Safety
/// `req` is a live request.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_request_get_response_code(req: *const Request) -> c_int {
    // SAFETY: the caller vouches for `req`.
    unsafe { fields(req) }.response_code
}

/// Returns the reason phrase that was received or sent, or NULL.
///
/// # Safety
/// `req` is a live request.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_request_get_response_code_line(
    req: *const Request,
) -> *const c_char {
    // SAFETY: the caller vouches for `req`.
    text_pointer(&unsafe { fields(req) }.reason)
}

/// Returns the headers that were received. The request owns the list.
///
/// # Safety
/// `req` is a live request.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_request_get_input_headers(
    req: *mut Request,
) -> *mut HeaderList {
    // SAFETY: the caller vouches for `req`.
    unsafe { &raw mut *(*req.cast::<Fields>()).input_headers }
}

/// Returns the headers to send. The request owns the list.
///
/// # Safety
/// `req` is a live request.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_request_get_output_headers(
    req: *mut Request,
) -> *mut HeaderList {
    // SAFETY: the caller vouches for `req`.
    unsafe { &raw mut *(*req.cast::<Fields>()).output_headers }
}

/// Returns the body that was received. The request owns the buffer.
///
/// # Safety
/// `req` is a live request.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_request_get_input_buffer(req: *mut Request) -> *mut Buffer {
    // SAFETY: the caller vouches for `req`.
    object_pointer(&unsafe { fields(req) }.input_buffer)
}

/// Returns the body to send. The request owns the buffer.
///
/// # Safety
/// `req` is a live request.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_request_get_output_buffer(req: *mut Request) -> *mut Buffer {
    // SAFETY: the caller vouches for `req`.
    object_pointer(&unsafe { fields(req) }.output_buffer)
}
