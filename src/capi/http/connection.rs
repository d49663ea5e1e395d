//! What the connections of both servers and clients can do.

use std::ffi::{CStr, c_int, c_void};
use std::ptr;

use libc::{sockaddr, timeval};

use super::{HttpConnectionFn, custom_methods, evhttp_ext_method_cb, size_limit, whole_seconds};
use crate::abi::Callback;
use crate::abi::http_settings::PeerText;
use crate::bufferevent::BufferEvent;
use crate::capi::convert::store;
use crate::event::Base;
use crate::http::{Connection, Server, Wait};
use crate::mem::Shared;

/// Closes and frees a connection, and discards what it has not written. Any callback may call it.
///
/// The close callback runs if it was connected. Its requests are freed, unless they are owned,
/// with no other callback.
///
/// # Safety
/// `evcon` is a live connection, and is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_connection_free(evcon: *mut Connection) {
    // SAFETY: the caller vouches for `evcon`.
    unsafe { Shared::retain(evcon) }.free();
}

/// Calls `cb` just before each time that the connection's socket is closed, if it was connected.
///
/// # Safety
/// `evcon` is a live connection.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_connection_set_closecb(
    evcon: *mut Connection,
    cb: HttpConnectionFn,
    arg: *mut c_void,
) {
    // SAFETY: the caller vouches for all three.
    unsafe { (*evcon).set_close_callback(Callback::new(cb, arg)) };
}

/// Returns the connection's bufferevent, which is freed with it.
///
/// A handler may take it over, as for a tunnel, by setting its callbacks and enabling it; it then
/// ends with evhttp_connection_free(), or with a send call, which takes the callbacks back.
///
/// # Safety
/// `evcon` is a live connection.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_connection_get_bufferevent(
    evcon: *mut Connection,
) -> *mut BufferEvent {
    // SAFETY: the caller vouches for `evcon`.
    unsafe { &*evcon }.transport().as_ptr()
}

/// Returns the server that accepted the connection, or NULL for a client's.
///
/// # Safety
/// `evcon` is a live connection.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_connection_get_server(
    evcon: *mut Connection,
) -> *mut Server {
    // SAFETY: the caller vouches for `evcon`.
    unsafe { &*evcon }.server().map_or(ptr::null_mut(), Shared::as_ptr)
}

/// Returns the connection's base, or NULL for a client's that was not given one.
///
/// # Safety
/// `evcon` is a live connection.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_connection_get_base(evcon: *mut Connection) -> *mut Base {
    // SAFETY: the caller vouches for `evcon`.
    unsafe { Shared::retain(evcon) }.base().map_or(ptr::null_mut(), |base| base.as_ptr())
}

/// Stores the peer's host and port: as a client was given them, or in numbers on a server. The
/// string lasts as long as the connection.
///
/// # Safety
/// `evcon` is a live connection, and the others are writable.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_connection_get_peer(
    evcon: *mut Connection,
    address: *mut PeerText,
    port: *mut u16,
) {
    // SAFETY: the caller vouches for all three.
    unsafe {
        let (host, number) = (*evcon).peer();
        store(address, host.map_or(ptr::null(), CStr::as_ptr) as PeerText);
        store(port, number);
    }
}

/// Returns the peer's socket address, whose family is 0 until a client has looked one up.
///
/// # Safety
/// `evcon` is a live connection.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_connection_get_addr(
    evcon: *mut Connection,
) -> *const sockaddr {
    // SAFETY: the caller vouches for `evcon`.
    unsafe { &*evcon }.peer_address()
}

/// Limits the first line, headers and trailers of each message received. The default is 1 MiB, or
/// the server's; negative is no limit.
///
/// # Safety
/// `evcon` is a live connection.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_connection_set_max_headers_size(
    evcon: *mut Connection,
    new_max_headers_size: isize,
) {
    // SAFETY: the caller vouches for `evcon`.
    unsafe { &*evcon }.set_head_limit(size_limit(new_max_headers_size));
}

/// Limits the body of each message received. Negative, a client's default, is no limit.
///
/// # Safety
/// `evcon` is a live connection.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_connection_set_max_body_size(
    evcon: *mut Connection,
    new_max_body_size: isize,
) {
    // SAFETY: the caller vouches for `evcon`.
    unsafe { &*evcon }.set_body_limit(size_limit(new_max_body_size));
}

/// Sets the callback for methods that are not built in.
///
/// # Safety
/// `evcon` is a live connection.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_connection_set_ext_method_cmp(
    evcon: *mut Connection,
    cmp: evhttp_ext_method_cb,
) {
    // SAFETY: the caller vouches for both.
    unsafe { (*evcon).set_custom_methods(custom_methods(cmp)) };
}

/// Like evhttp_connection_set_timeout_tv(), in seconds; -1 restores the defaults.
///
/// # Safety
/// `evcon` is a live connection.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_connection_set_timeout(
    evcon: *mut Connection,
    timeout_in_secs: c_int,
) {
    // SAFETY: the caller vouches for `evcon`.
    unsafe { Shared::retain(evcon) }.set_timeout(whole_seconds(timeout_in_secs));
}

/// Sets how long the connection may be inactive when reading or writing, and with 2.1's interface
/// when connecting too.
///
/// NULL restores the defaults: 45 s to connect, and 50 s each way. Zero is no timeout on the open
/// socket, and the defaults from the next connect.
///
/// # Safety
/// `evcon` is a live connection, and `tv` is NULL or readable.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_connection_set_timeout_tv(
    evcon: *mut Connection,
    tv: *const timeval,
) {
    // SAFETY: the caller vouches for both.
    unsafe { Shared::retain(evcon).set_timeout(tv.as_ref().copied()) };
}

/// Sets the timeout for connecting, with any TLS handshake, at once. NULL is none.
///
/// # Safety
/// `evcon` is a live connection, and `tv` is NULL or readable.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_connection_set_connect_timeout_tv(
    evcon: *mut Connection,
    tv: *const timeval,
) {
    // SAFETY: the caller vouches for both.
    unsafe { Shared::retain(evcon).set_phase_timeout(Wait::Connect, tv.as_ref().copied()) };
}

/// Sets the timeout for reading, at once. NULL is none.
///
/// # Safety
/// `evcon` is a live connection, and `tv` is NULL or readable.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_connection_set_read_timeout_tv(
    evcon: *mut Connection,
    tv: *const timeval,
) {
    // SAFETY: the caller vouches for both.
    unsafe { Shared::retain(evcon).set_phase_timeout(Wait::Read, tv.as_ref().copied()) };
}

/// Sets the timeout for writing, at once. NULL is none.
///
/// # Safety
/// `evcon` is a live connection, and `tv` is NULL or readable.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_connection_set_write_timeout_tv(
    evcon: *mut Connection,
    tv: *const timeval,
) {
    // SAFETY: the caller vouches for both.
    unsafe { Shared::retain(evcon).set_phase_timeout(Wait::Write, tv.as_ref().copied()) };
}
