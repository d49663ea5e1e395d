//! Servers and their settings.

use std::ffi::{c_char, c_int, c_void};
use std::ptr;

use libc::timeval;

use super::{HttpVerdictFn, custom_methods, evhttp_ext_method_cb, size_limit, whole_seconds};
use crate::abi::Callback;
use crate::abi::http_settings::{KeptText, MethodMask};
use crate::buffer::Buffer;
use crate::event::Base;
use crate::http::{Request, Server};
use crate::mem::Shared;

/// Read a body whose Content-Length is over the limit to its end before answering 413, so that
/// the client is sure to see the answer.
pub const EVHTTP_SERVER_LINGERING_CLOSE: c_int = 0x0001;

/// Makes a server with no sockets and no handlers, or returns NULL.
///
/// With a NULL base it uses the one from event_init(); a virtual host needs none.
///
/// # Safety
/// `base` is NULL or a live base.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_new(base: *mut Base) -> *mut Server {
    // SAFETY: the caller vouches for `base`.
    let base = unsafe { Shared::retain_optional(base) };
    Server::new(base).map_or(ptr::null_mut(), |server| server.as_ptr())
}

/// Frees a server with its sockets, virtual hosts and connections, as evhttp_connection_free()
/// would free each of those. A handler may call it.
///
/// # Safety
/// `http` is a live server, and is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_free(http: *mut Server) {
    // SAFETY: the caller vouches for `http`.
    unsafe { Shared::retain(http) }.free();
}

/// Limits the request line, headers and trailers together, not counting line ends, for
/// connections accepted from now on. More gets 400. The default is 1 MiB; negative is no limit.
///
/// # Safety
/// `http` is a live server.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_set_max_headers_size(
    http: *mut Server,
    max_headers_size: isize,
) {
    // SAFETY: the caller vouches for `http`.
    unsafe { &*http }.settings.set_head_limit(size_limit(max_headers_size));
}

/// Limits request bodies on connections accepted from now on. More gets 413. Negative is no limit.
/// Until this is called, a body that would be held in memory is limited to 1 GiB.
///
/// # Safety
/// `http` is a live server.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_set_max_body_size(http: *mut Server, max_body_size: isize) {
    // SAFETY: the caller vouches for `http`.
    unsafe { &*http }.settings.set_body_limit(size_limit(max_body_size));
}

/// Answers 503 to each new connection while `max_connections` others are open. 0 or less is no limit.
///
/// # Safety
/// `http` is a live server.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_set_max_connections(
    http: *mut Server,
    max_connections: c_int,
) {
    let limit = usize::try_from(max_connections).ok().filter(|&limit| limit > 0);
    // SAFETY: the caller vouches for `http`.
    unsafe { &*http }.settings.max_connections.set(limit);
}

/// Returns the number of open connections, with WebSockets and those being refused.
///
/// # Safety
/// `http` is a live server.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_get_connection_count(http: *mut Server) -> c_int {
    // SAFETY: the caller vouches for `http`.
    unsafe { &*http }.connection_count().try_into().unwrap_or(c_int::MAX)
}

/// Sets the Content-Type of replies that have none; NULL adds none. The default is
/// "text/html; charset=ISO-8859-1".
///
/// # Safety
/// `http` is a live server. `content_type` is not copied, and must last while it is set.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_set_default_content_type(
    http: *mut Server,
    content_type: *const c_char,
) {
    // SAFETY: the caller vouches for both.
    unsafe { (*http).settings.default_content_type.set(KeptText::new(content_type)) };
}

/// Sets the methods that reach handlers, as a union of `EVHTTP_REQ_*` bits; the others get 501.
/// The default is GET, POST, HEAD, PUT and DELETE.
///
/// With 2.1's interface the top bit, `EVHTTP_REQ_MOVE`, also lets unknown methods through under
/// that value, unless evhttp_set_ext_method_cmp() has set a callback.
///
/// # Safety
/// `http` is a live server.
#[unsafe(no_mangle)]
#[allow(clippy::useless_conversion, reason = "the mask's width depends on the interface")]
pub unsafe extern "C-unwind" fn evhttp_set_allowed_methods(http: *mut Server, methods: MethodMask) {
    // SAFETY: the caller vouches for `http`.
    unsafe { &*http }.settings.allowed_methods.set(methods.into());
}

/// Sets the callback for methods that are not built in, on connections accepted from now on.
///
/// With 2.2's interface their bits must be allowed too; 2.1's mask has no room for them.
///
/// # Safety
/// `http` is a live server.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_set_ext_method_cmp(
    http: *mut Server,
    cmp: evhttp_ext_method_cb,
) {
    // SAFETY: the caller vouches for both.
    unsafe { (*http).settings.custom_methods.set(custom_methods(cmp)) };
}

/// Calls `cb` with an empty request whenever a connection is about to wait for one: after the
/// accept, and after each reply that keeps it open. If `cb` returns -1 the connection closes.
///
/// # Safety
/// `http` is a live server.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_set_newreqcb(
    http: *mut Server,
    cb: HttpVerdictFn,
    arg: *mut c_void,
) {
    // SAFETY: the caller vouches for all three.
    unsafe { (*http).settings.on_new_request.set(Callback::new(cb, arg)) };
}

/// Lets `cb` write the body of each error page, be it from evhttp_send_error() or the server's own.
///
/// It gets the request, an empty buffer, the status, and the reason if one was given. For a path
/// with no handler, the reason is a sentence of HTML that names it. If `cb`
/// returns a negative value or leaves the buffer empty, the usual page is sent.
///
/// # Safety
/// `http` is a live server.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_set_errorcb(
    http: *mut Server,
    cb: Option<
        unsafe extern "C-unwind" fn(
            *mut Request,
            *mut Buffer,
            c_int,
            *const c_char,
            *mut c_void,
        ) -> c_int,
    >,
    arg: *mut c_void,
) {
    // SAFETY: the caller vouches for all three.
    unsafe { (*http).settings.make_error_page.set(Callback::new(cb, arg)) };
}

/// Like evhttp_set_timeout_tv(), in seconds; 0 or -1 is no timeout.
///
/// # Safety
/// `http` is a live server.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_set_timeout(http: *mut Server, timeout_in_secs: c_int) {
    // SAFETY: the caller vouches for `http`.
    unsafe { &*http }.settings.set_timeout(whole_seconds(timeout_in_secs));
}

/// Closes each connection accepted from now on once it has been inactive for `tv`. The time that
/// a handler takes before it sends anything does not count. NULL, the default, is no timeout.
///
/// # Safety
/// `http` is a live server, and `tv` is NULL or readable.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_set_timeout_tv(http: *mut Server, tv: *const timeval) {
    // SAFETY: the caller vouches for both.
    unsafe { (*http).settings.set_timeout(tv.as_ref().copied()) };
}

/// Like evhttp_set_timeout_tv(), for reading alone.
///
/// # Safety
/// `http` is a live server, and `tv` is NULL or readable.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_set_read_timeout_tv(http: *mut Server, tv: *const timeval) {
    // SAFETY: the caller vouches for both.
    unsafe { (*http).settings.read_timeout.set(tv.as_ref().copied()) };
}

/// Like evhttp_set_timeout_tv(), for writing alone.
///
/// # Safety
/// `http` is a live server, and `tv` is NULL or readable.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_set_write_timeout_tv(http: *mut Server, tv: *const timeval) {
    // SAFETY: the caller vouches for both.
    unsafe { (*http).settings.write_timeout.set(tv.as_ref().copied()) };
}

/// Replaces the `EVHTTP_SERVER_*` flags of connections accepted from now on.
///
/// Returns 0, or 1 for an unknown flag.
///
/// # Safety
/// `http` is a live server.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_set_flags(http: *mut Server, flags: c_int) -> c_int {
    if flags & !EVHTTP_SERVER_LINGERING_CLOSE != 0 {
        return 1;
    }
    // SAFETY: the caller vouches for `http`.
    unsafe { &*http }.settings.lingers.set(flags != 0);
    0
}
