//! libevent 1.4's HTTP calls, which use the base from event_init().

use std::ffi::c_char;
use std::ptr;

use crate::capi::convert::c_str;
use crate::capi::http::client::{evhttp_connection_base_new, with_client};
use crate::event::Base;
use crate::http::{Connection, Server};
use crate::mem::Shared;
use crate::util::log;

/// Makes a server on the current base and binds it as evhttp_bind_socket() does, or returns NULL.
///
/// # Safety
/// `address` is NULL or a string.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_start(address: *const c_char, port: u16) -> *mut Server {
    let Ok(server) = Server::new(None) else { return ptr::null_mut() };
    // SAFETY: the caller vouches for `address`.
    let bound = server.bind(unsafe { c_str(address) }, port).inspect_err(|_| server.free());
    bound.map_or(ptr::null_mut(), |_| server.as_ptr())
}

/// Like evhttp_connection_base_new() on the current base, with blocking lookups. If there is no
/// current base, evhttp_connection_set_base() must follow.
///
/// # Safety
/// `address` is a string.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_connection_new(
    address: *const c_char,
    port: u16,
) -> *mut Connection {
    // SAFETY: the caller vouches for `address`.
    unsafe { evhttp_connection_base_new(ptr::null_mut(), ptr::null_mut(), address, port) }
}

/// Moves a connection from evhttp_connection_new() to `base`.
///
/// Aborts if it has a socket, or has been given a base before.
///
/// # Safety
/// `evcon` is a live connection, and `base` outlasts it.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_connection_set_base(
    evcon: *mut Connection,
    base: *mut Base,
) {
    // SAFETY: the caller vouches for both.
    let moved = unsafe {
        with_client(evcon, |client| {
            client.base().is_none() && client.set_base(&Shared::retain(base)).is_ok()
        })
    };
    if moved != Some(true) {
        log::abort(format_args!(
            "cannot give a base to an HTTP connection that has one or is open"
        ));
    }
}
