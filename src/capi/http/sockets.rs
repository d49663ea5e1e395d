//! The sockets that a server listens on.

use std::ffi::{c_char, c_int, c_void};
use std::ptr;

use crate::abi::Callback;
use crate::abi::http_settings::Returned;
use crate::bufferevent::BufferEvent;
use crate::capi::convert::c_str;
use crate::capi::event::evutil_socket_t;
use crate::error::Failed;
use crate::event::Base;
use crate::http::{BoundSocket, Server};
use crate::listener::Listener;
use crate::mem::Shared;

pub type HttpTransportFn =
    Option<unsafe extern "C-unwind" fn(*mut Base, *mut c_void) -> Returned<BufferEvent>>;
pub type BoundSocketVisitor = Option<unsafe extern "C-unwind" fn(*mut BoundSocket, *mut c_void)>;

/// The server keeps the socket alive.
fn handle(bound: Result<Shared<BoundSocket>, Failed>) -> *mut BoundSocket {
    bound.map_or(ptr::null_mut(), |socket| socket.as_ptr())
}

/// Like evhttp_bind_socket_with_handle(), but returns 0 or -1.
///
/// # Safety
/// `http` is a live server, and `address` is NULL or a string.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_bind_socket(
    http: *mut Server,
    address: *const c_char,
    port: u16,
) -> c_int {
    // SAFETY: the caller vouches for both.
    if unsafe { evhttp_bind_socket_with_handle(http, address, port) }.is_null() { -1 } else { 0 }
}

/// Listens on the first address of the host `address`, or with NULL on the wildcard address. Port
/// 0 picks a free port. Looking a name up blocks.
///
/// Returns a handle that the server owns, or NULL; errno tells why a bind failed.
///
/// # Safety
/// `http` is a live server, and `address` is NULL or a string.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_bind_socket_with_handle(
    http: *mut Server,
    address: *const c_char,
    port: u16,
) -> *mut BoundSocket {
    // SAFETY: the caller vouches for both.
    handle(unsafe { Shared::retain(http).bind(c_str(address), port) })
}

/// Like evhttp_accept_socket_with_handle(), but returns 0 or -1.
///
/// # Safety
/// `http` is a live server.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_accept_socket(
    http: *mut Server,
    fd: evutil_socket_t,
) -> c_int {
    // SAFETY: the caller vouches for `http`.
    if unsafe { evhttp_accept_socket_with_handle(http, fd) }.is_null() { -1 } else { 0 }
}

/// Accepts connections on `fd`, which must be listening and non-blocking. The server closes it.
///
/// Returns a handle that the server owns, or NULL.
///
/// # Safety
/// `http` is a live server.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_accept_socket_with_handle(
    http: *mut Server,
    fd: evutil_socket_t,
) -> *mut BoundSocket {
    // SAFETY: the caller vouches for `http`.
    handle(unsafe { Shared::retain(http) }.bind_socket(fd))
}

/// Accepts connections through `listener`, replacing its callback. The server frees it.
///
/// Returns a handle that the server owns, or NULL, in which case the listener is still the caller's.
///
/// # Safety
/// `http` is a live server, and `listener` a live listener.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_bind_listener(
    http: *mut Server,
    listener: *mut Listener,
) -> *mut BoundSocket {
    // SAFETY: the caller vouches for both, and on success gives up its count on the listener.
    unsafe {
        let bound = Shared::retain(http).bind_listener(&Shared::retain(listener));
        handle(bound.inspect(|_| drop(Shared::from_raw(listener))))
    }
}

/// Stops accepting on a socket and closes it, or frees its listener. Its connections go on.
///
/// # Safety
/// `bound_socket` is a handle of `http`'s, and is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_del_accept_socket(
    http: *mut Server,
    bound_socket: *mut BoundSocket,
) {
    // SAFETY: the caller vouches for both.
    unsafe { (*http).unbind(&Shared::retain(bound_socket)) };
}

/// Calls `function` for each of the server's sockets, oldest first.
///
/// # Safety
/// `http` is a live server.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_foreach_bound_socket(
    http: *mut Server,
    function: BoundSocketVisitor,
    argument: *mut c_void,
) {
    // SAFETY: the caller vouches for all three.
    let (server, visit) = unsafe { (Shared::retain(http), Callback::new(function, argument)) };
    visit.inspect(|visit| server.sockets().for_each(|socket| visit.call(socket.as_ptr())));
}

/// Returns a socket's descriptor.
///
/// # Safety
/// `bound_socket` is a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_bound_socket_get_fd(
    bound_socket: *mut BoundSocket,
) -> evutil_socket_t {
    // SAFETY: the caller vouches for `bound_socket`.
    unsafe { &*bound_socket }.listener.fd()
}

/// Returns a socket's listener, which stays the server's.
///
/// # Safety
/// `bound` is a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_bound_socket_get_listener(
    bound: *mut BoundSocket,
) -> *mut Listener {
    // SAFETY: the caller vouches for `bound`.
    unsafe { &*bound }.listener.as_ptr()
}

/// Lets `cb` make the bufferevent of each accepted connection, as TLS needs.
///
/// `cb` returns one with no descriptor, or NULL for a plain socket. The server gives it the
/// descriptor and its callbacks, frees it with the connection, and has the descriptor closed once.
///
/// # Safety
/// `http` is a live server.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_set_bevcb(
    http: *mut Server,
    cb: HttpTransportFn,
    arg: *mut c_void,
) {
    // SAFETY: the caller vouches for all three.
    unsafe { (*http).settings.make_transport.set(Callback::new(cb, arg)) };
}

/// Like evhttp_set_bevcb(), for one socket. If `cb` returns NULL, the server's callback is tried.
///
/// # Safety
/// `bound` is a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_bound_set_bevcb(
    bound: *mut BoundSocket,
    cb: HttpTransportFn,
    arg: *mut c_void,
) {
    // SAFETY: the caller vouches for all three.
    unsafe { (*bound).make_transport.set(Callback::new(cb, arg)) };
}
