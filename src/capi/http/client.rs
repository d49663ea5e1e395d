//! The connections of clients, and making requests on them.

use std::ffi::{c_char, c_int};
use std::ptr;

use libc::timeval;

use super::{duration, evhttp_cmd_type};
use crate::bufferevent::BufferEvent;
use crate::capi::convert::{c_bytes, c_str, status};
use crate::dns::Resolver;
use crate::event::Base;
use crate::http::{Client, ClientFlags, Connection, Destination, Request, Verb};
use crate::mem::{CText, Shared};
use crate::util::log::{self, warning};

/// Connect to the last address again, instead of looking the host up each time.
pub const EVHTTP_CON_REUSE_CONNECTED_ADDR: c_int = 0x0008;
/// Deliver the response of a server that closes before it has read the whole request.
pub const EVHTTP_CON_READ_ON_WRITE_ERROR: c_int = 0x0010;
/// Cannot be set on a connection; see `EVHTTP_SERVER_LINGERING_CLOSE`.
pub const EVHTTP_CON_LINGERING_CLOSE: c_int = 0x0020;
/// All `EVHTTP_CON_*` flags are below this.
pub const EVHTTP_CON_PUBLIC_FLAGS_END: c_int = 0x10_0000;

/// # Safety
/// `base` is null or a live base, and `bev` is null or a live bufferevent.
unsafe fn new_client(
    destination: Option<Destination<'_>>,
    base: *mut Base,
    bev: *mut BufferEvent,
) -> *mut Connection {
    // SAFETY: the caller vouches for both.
    let (base, transport) =
        unsafe { (Shared::retain_optional(base), Shared::retain_optional(bev)) };
    destination
        .and_then(|destination| Connection::client_of(destination, base.as_ref(), transport).ok())
        .map_or(ptr::null_mut(), |connection| connection.as_ptr())
}

/// Runs `action`, unless the connection is a server's.
///
/// # Safety
/// `evcon` is a live connection.
pub(in crate::capi) unsafe fn with_client<R>(
    evcon: *mut Connection,
    action: impl FnOnce(Client<'_>) -> R,
) -> Option<R> {
    // SAFETY: the caller vouches for `evcon`.
    unsafe { Shared::retain(evcon) }.client().map(action)
}

/// Like [`with_client`], for a setting that cannot apply to an open socket.
///
/// # Safety
/// `evcon` is a live connection.
unsafe fn set_local_end(evcon: *mut Connection, set: impl FnOnce(Client<'_>)) {
    // SAFETY: the caller vouches for `evcon`.
    if unsafe { with_client(evcon, |client| client.is_disconnected().then(|| set(client))) }
        != Some(Some(()))
    {
        log::abort(format_args!("cannot change the local end of an open HTTP connection"));
    }
}

/// Like evhttp_connection_base_bufferevent_new() with a plain socket.
///
/// # Safety
/// `base` and `dnsbase` are NULL or outlast the connection, and `address` is a string.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_connection_base_new(
    base: *mut Base,
    dnsbase: *mut Resolver,
    address: *const c_char,
    port: u16,
) -> *mut Connection {
    // SAFETY: the caller vouches for all three pointers.
    unsafe { evhttp_connection_base_bufferevent_new(base, dnsbase, ptr::null_mut(), address, port) }
}

/// Makes a connection to the host `address`, or returns NULL. Nothing happens until a request is made.
///
/// The host is looked up at each connect, which blocks if `dnsbase` is NULL. `bev` is NULL for a
/// plain socket, or a bufferevent with no descriptor, such as a TLS one; the connection frees it.
///
/// # Safety
/// `base` and `dnsbase` are NULL or outlast the connection, and `address` is a string.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_connection_base_bufferevent_new(
    base: *mut Base,
    dnsbase: *mut Resolver,
    bev: *mut BufferEvent,
    address: *const c_char,
    port: u16,
) -> *mut Connection {
    // SAFETY: the caller vouches for all four pointers.
    unsafe {
        let resolver = Shared::retain_optional(dnsbase);
        new_client(c_str(address).map(|name| Destination::Host { name, port, resolver }), base, bev)
    }
}

/// Like evhttp_connection_base_bufferevent_new(), to the Unix socket at `path`. Returns NULL if
/// the path is too long for a socket address.
///
/// # Safety
/// `base` is NULL or outlasts the connection, and `path` is a string.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_connection_base_bufferevent_unix_new(
    base: *mut Base,
    bev: *mut BufferEvent,
    path: *const c_char,
) -> *mut Connection {
    // SAFETY: the caller vouches for all three.
    unsafe { new_client(c_str(path).map(Destination::Unix), base, bev) }
}

/// Makes a connection over `bev`, which is connected already, and which the connection frees.
///
/// It has nowhere to reconnect to, so `dnsbase` is not used, and requests fail once `bev` has
/// closed. Returns NULL if `bev` is NULL.
///
/// # Safety
/// `base` is NULL or outlasts the connection, and `bev` is NULL or a live bufferevent.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_connection_base_bufferevent_reuse_new(
    base: *mut Base,
    #[allow(unused_variables, reason = "the header shows the name")] dnsbase: *mut Resolver,
    bev: *mut BufferEvent,
) -> *mut Connection {
    // SAFETY: the caller vouches for both.
    unsafe { new_client((!bev.is_null()).then_some(Destination::Connected), base, bev) }
}

/// Queues a request for the target `uri`, and takes charge of it unless it is owned.
///
/// Only Content-Length is added to its headers, so the caller must add Host. If connecting fails
/// at once, its callbacks run before this returns 0. Returns -1, with no callback, if `uri` holds
/// a CR or an LF or memory runs out, which frees the request unless it is owned; or if the local
/// address cannot be bound, which leaves it to the caller.
///
/// # Safety
/// `evcon` is a client's live connection, `req` is a request that is not queued, and `uri` is a string.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_make_request(
    evcon: *mut Connection,
    req: *mut Request,
    r#type: evhttp_cmd_type,
    uri: *const c_char,
) -> c_int {
    // SAFETY: the caller vouches for all three pointers.
    unsafe {
        let (request, target) = (Shared::retain(req), c_str(uri).unwrap_or_default());
        with_client(evcon, |client| client.make_request(&request, Verb(r#type), target))
            .map_or(-1, status)
    }
}

/// Gives up on a request, and frees it unless it is owned. Its completion callback does not run.
///
/// If it is the first in its queue, the socket is closed and its error callback gets
/// `EVREQ_HTTP_REQUEST_CANCEL`. Its own header and chunk callbacks may call this.
///
/// # Safety
/// `req` is a request whose completion callback has not run.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_cancel_request(req: *mut Request) {
    // SAFETY: the caller vouches for `req`.
    unsafe { Shared::retain(req) }.cancel();
}

/// Replaces the `EVHTTP_CON_REUSE_CONNECTED_ADDR` and `EVHTTP_CON_READ_ON_WRITE_ERROR` flags.
///
/// Returns 0, or 1 for any other flag.
///
/// # Safety
/// `evcon` is a live connection.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_connection_set_flags(
    evcon: *mut Connection,
    flags: c_int,
) -> c_int {
    let Some(flags) = ClientFlags::from_bits(flags) else { return 1 };
    // SAFETY: the caller vouches for `evcon`.
    unsafe { with_client(evcon, |client| client.set_flags(flags)) };
    0
}

/// Makes the connection free itself once it has no request queued and its socket has closed.
///
/// # Safety
/// `evcon` is a live connection.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_connection_free_on_completion(evcon: *mut Connection) {
    // SAFETY: the caller vouches for `evcon`.
    unsafe { with_client(evcon, |client| client.free_on_completion()) };
}

/// Sets the family of the addresses to look up. The default is `AF_UNSPEC`.
///
/// # Safety
/// `evcon` is a live connection.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_connection_set_family(
    evcon: *mut Connection,
    family: c_int,
) {
    // SAFETY: the caller vouches for `evcon`.
    unsafe { with_client(evcon, |client| client.set_family(family)) };
}

/// Sets the local address to connect from. Aborts if the connection has a socket.
///
/// # Safety
/// `evcon` is a live connection, and `address` is a string.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_connection_set_local_address(
    evcon: *mut Connection,
    address: *const c_char,
) {
    // SAFETY: the caller vouches for `address`.
    match unsafe { c_bytes(address) }.map(CText::new).transpose() {
        // SAFETY: the caller vouches for `evcon`.
        Ok(host) => unsafe { set_local_end(evcon, |client| client.set_local_host(host)) },
        Err(_) => warning!("no memory for the local address of an HTTP connection"),
    }
}

/// Sets the local port to connect from. Aborts if the connection has a socket.
///
/// # Safety
/// `evcon` is a live connection.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_connection_set_local_port(
    evcon: *mut Connection,
    port: u16,
) {
    // SAFETY: the caller vouches for `evcon`.
    unsafe { set_local_end(evcon, |client| client.set_local_port(port)) };
}

/// Sets how often a connect that was refused or timed out is tried again. The default is 0;
/// negative is without end.
///
/// # Safety
/// `evcon` is a live connection.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_connection_set_retries(
    evcon: *mut Connection,
    retry_max: c_int,
) {
    // SAFETY: the caller vouches for `evcon`.
    unsafe { with_client(evcon, |client| client.set_retries(retry_max.try_into().ok())) };
}

/// Sets the delay before the first retry. It doubles with each further one, up to an hour. NULL
/// restores the default of 2 s.
///
/// # Safety
/// `evcon` is a live connection, and `tv` is NULL or readable.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_connection_set_initial_retry_tv(
    evcon: *mut Connection,
    tv: *const timeval,
) {
    // SAFETY: the caller vouches for both.
    unsafe { with_client(evcon, |client| client.set_first_retry_delay(duration(tv))) };
}
