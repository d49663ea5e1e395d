//! Handlers, virtual hosts and aliases.

use std::ffi::{c_char, c_int, c_void};

use super::HttpRequestFn;
use crate::abi::Callback;
use crate::capi::convert::{c_bytes, status};
use crate::http::{Handler, RouteError, Server};
use crate::mem::Shared;

/// Sets the handler of one path. A request's path is percent-decoded, and must then match exactly.
///
/// Returns 0, -1 if the path has a handler already, or -2 on any other failure.
///
/// # Safety
/// `http` is a live server, and `path` is a string.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_set_cb(
    http: *mut Server,
    path: *const c_char,
    cb: HttpRequestFn,
    cb_arg: *mut c_void,
) -> c_int {
    // SAFETY: the caller vouches for all four.
    let (server, route) = unsafe { (&*http, c_bytes(path).zip(Callback::new(cb, cb_arg))) };
    match route.map(|(path, callback)| server.route(path, Handler::Program(callback))) {
        Some(Ok(())) => 0,
        Some(Err(RouteError::Taken)) => -1,
        Some(Err(RouteError::OutOfMemory)) | None => -2,
    }
}

/// Removes the handler of a path. Returns 0, or -1 if it has none.
///
/// # Safety
/// `http` is a live server, and `path` is a string.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_del_cb(http: *mut Server, path: *const c_char) -> c_int {
    // SAFETY: the caller vouches for both.
    let (server, path) = unsafe { (&*http, c_bytes(path)) };
    if path.is_some_and(|path| server.unroute(path)) { 0 } else { -1 }
}

/// Sets the handler of all paths that have none of their own. With NULL they get 404.
///
/// # Safety
/// `http` is a live server.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_set_gencb(
    http: *mut Server,
    cb: HttpRequestFn,
    arg: *mut c_void,
) {
    // SAFETY: the caller vouches for all three.
    unsafe { (*http).set_fallback(Callback::new(cb, arg).map(Handler::Program)) };
}

/// Gives `vhost`'s handlers the requests whose host matches `pattern`, in any case and with `*`
/// for any run of characters. The first match wins, and its own virtual hosts are tried next.
///
/// `vhost` is then freed with `http`, whose settings apply to it. Returns 0, or -1 if it has
/// sockets, is a virtual host already, or has `http` among its own.
///
/// # Safety
/// Both servers are live, and `pattern` is a string.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_add_virtual_host(
    http: *mut Server,
    pattern: *const c_char,
    vhost: *mut Server,
) -> c_int {
    // SAFETY: the caller vouches for all three.
    let (server, pattern, host) =
        unsafe { (Shared::retain(http), c_bytes(pattern), Shared::retain(vhost)) };
    pattern.map_or(-1, |pattern| status(server.add_virtual_host(pattern, &host)))
}

/// Hands a virtual host back to the caller, unfreed. Returns 0, or -1 if it is not one of `http`'s.
///
/// # Safety
/// Both servers are live.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_remove_virtual_host(
    http: *mut Server,
    vhost: *mut Server,
) -> c_int {
    // SAFETY: the caller vouches for both.
    status(unsafe { (*http).remove_virtual_host(&Shared::retain(vhost)) })
}

/// Adds an exact host name to a server or virtual host. Aliases come before all patterns.
///
/// Returns 0 or -1.
///
/// # Safety
/// `http` is a live server, and `alias` is a string.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_add_server_alias(
    http: *mut Server,
    alias: *const c_char,
) -> c_int {
    // SAFETY: the caller vouches for both.
    let (server, alias) = unsafe { (&*http, c_bytes(alias)) };
    alias.map_or(-1, |alias| status(server.add_alias(alias)))
}

/// Removes an alias, given in any case. Returns 0, or -1 if there is no such alias.
///
/// # Safety
/// `http` is a live server, and `alias` is a string.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_remove_server_alias(
    http: *mut Server,
    alias: *const c_char,
) -> c_int {
    // SAFETY: the caller vouches for both.
    let (server, alias) = unsafe { (&*http, c_bytes(alias)) };
    alias.map_or(-1, |alias| status(server.remove_alias(alias)))
}
