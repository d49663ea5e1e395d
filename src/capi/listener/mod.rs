//! Listeners: accept connections on a stream socket, and hand each one to a callback.

use std::ffi::{c_int, c_uint, c_void};
use std::ptr;

use libc::sockaddr;

use super::convert::status;
use super::event::{base_or_current, evutil_socket_t};
use crate::abi::Foreign;
use crate::event::Base;
use crate::listener::{Listener, Options};
use crate::mem::Shared;
use crate::sys::Errno;
use crate::sys::net::SocketAddress;

/// Accepted sockets block. By default they do not.
pub const LEV_OPT_LEAVE_SOCKETS_BLOCKING: c_uint = 1u32 << 0;
/// `evconnlistener_free` closes the listening socket.
pub const LEV_OPT_CLOSE_ON_FREE: c_uint = 1u32 << 1;
/// Every socket that the listener makes or accepts is closed on `exec`.
pub const LEV_OPT_CLOSE_ON_EXEC: c_uint = 1u32 << 2;
/// `evconnlistener_new_bind` sets `SO_REUSEADDR`, so a restarted server gets its port at once.
pub const LEV_OPT_REUSEABLE: c_uint = 1u32 << 3;
/// The listener may be used from several threads. Its lock is held during callbacks.
pub const LEV_OPT_THREADSAFE: c_uint = 1u32 << 4;
/// Nothing is accepted until `evconnlistener_enable`.
pub const LEV_OPT_DISABLED: c_uint = 1u32 << 5;
/// `evconnlistener_new_bind` has the kernel hold each connection back until the client sends
/// something. Not for protocols in which the server speaks first.
pub const LEV_OPT_DEFERRED_ACCEPT: c_uint = 1u32 << 6;
/// `evconnlistener_new_bind` sets `SO_REUSEPORT`: listeners on one port share its connections.
pub const LEV_OPT_REUSEABLE_PORT: c_uint = 1u32 << 7;
/// `evconnlistener_new_bind` keeps IPv4 clients off an IPv6 socket.
pub const LEV_OPT_BIND_IPV6ONLY: c_uint = 1u32 << 8;
/// `evconnlistener_new_bind` lets IPv4 clients reach an IPv6 socket, whatever the system's default.
pub const LEV_OPT_BIND_IPV4_AND_IPV6: c_uint = 1u32 << 9;

/// Receives a new connection, and owns `fd` from then on. `peer` lasts only for the call.
pub type evconnlistener_cb = Option<
    unsafe extern "C-unwind" fn(
        listener: *mut Listener,
        fd: evutil_socket_t,
        peer: *mut sockaddr,
        socklen: c_int,
        arg: *mut c_void,
    ),
>;

/// Hears that accepting failed; `errno` says why. `arg` is that of the accept callback.
pub type evconnlistener_errorcb =
    Option<unsafe extern "C-unwind" fn(listener: *mut Listener, arg: *mut c_void)>;

/// # Safety
/// `cb` may be called with `arg`.
unsafe fn hand_over(
    made: Result<Shared<Listener>, Errno>,
    cb: evconnlistener_cb,
    arg: *mut c_void,
) -> *mut Listener {
    let Ok(listener) = made.map_err(Errno::set) else { return ptr::null_mut() };
    // SAFETY: the caller vouches for the callback.
    listener.set_callback(unsafe { Foreign::new(cb) }, arg);
    listener.into_raw()
}

/// Accepts connections on `fd`, a bound, non-blocking socket. `flags` are `LEV_OPT_*`.
///
/// `backlog` goes to `listen`; -1 picks a default, and 0 says that the socket listens already.
/// If `cb` is NULL, nothing is accepted until `evconnlistener_set_cb`.
///
/// Returns a listener for `evconnlistener_free`, or NULL with `errno` set and `fd` still open.
///
/// # Safety
/// `base` is a live base.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evconnlistener_new(
    base: *mut Base,
    cb: evconnlistener_cb,
    arg: *mut c_void,
    flags: c_uint,
    backlog: c_int,
    fd: evutil_socket_t,
) -> *mut Listener {
    // SAFETY: the caller vouches for `base`.
    let base = unsafe { base_or_current(base) }.ok_or(Errno::EINVAL);
    let made =
        base.and_then(|base| Listener::new(&base, fd, Options::from_bits_retain(flags), backlog));
    // SAFETY: the caller vouches for the callback.
    unsafe { hand_over(made, cb, arg) }
}

/// Like `evconnlistener_new`, on a new socket that is bound to `address` and has `SO_KEEPALIVE`.
/// `backlog` must not be 0.
///
/// Returns NULL with `errno` set on failure, and leaves no socket behind.
///
/// # Safety
/// `base` is a live base, and `address` points to `socklen` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evconnlistener_new_bind(
    base: *mut Base,
    cb: evconnlistener_cb,
    arg: *mut c_void,
    flags: c_uint,
    backlog: c_int,
    address: *const sockaddr,
    socklen: c_int,
) -> *mut Listener {
    // SAFETY: the caller vouches for `base`.
    let base = unsafe { base_or_current(base) }.ok_or(Errno::EINVAL);
    // SAFETY: the caller vouches for the address; a negative length is refused as too long.
    let copy = unsafe { SocketAddress::from_raw(address, socklen as usize) };
    let copy = copy.ok_or(if address.is_null() { Errno::EAFNOSUPPORT } else { Errno::EINVAL });
    let made = base
        .and_then(|base| Listener::bind(&base, &copy?, Options::from_bits_retain(flags), backlog));
    // SAFETY: the caller vouches for the callback.
    unsafe { hand_over(made, cb, arg) }
}

/// Stops accepting and frees the listener. Its own callbacks may do this; with
/// `LEV_OPT_CLOSE_ON_FREE` the socket is then closed when the callback returns.
///
/// # Safety
/// `listener` is a live listener, and is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evconnlistener_free(listener: *mut Listener) {
    // SAFETY: the caller gives up its count.
    unsafe { Shared::from_raw(listener) }.close();
}

/// Starts accepting again. Returns 0, or -1 if the socket cannot be watched.
///
/// # Safety
/// `listener` is a live listener.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evconnlistener_enable(listener: *mut Listener) -> c_int {
    // SAFETY: the caller vouches for `listener`.
    status(unsafe { Shared::retain(listener) }.enable())
}

/// Stops accepting; new connections wait in the kernel's backlog. Returns 0.
///
/// # Safety
/// `listener` is a live listener.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evconnlistener_disable(listener: *mut Listener) -> c_int {
    // SAFETY: the caller vouches for `listener`.
    unsafe { Shared::retain(listener) }.disable();
    0
}

/// Returns the base whose loop runs the listener.
///
/// # Safety
/// `listener` is a live listener.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evconnlistener_get_base(listener: *mut Listener) -> *mut Base {
    // SAFETY: the caller vouches for `listener`.
    unsafe { &*listener }.base().as_ptr()
}

/// Returns the listening socket.
///
/// # Safety
/// `listener` is a live listener.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evconnlistener_get_fd(listener: *mut Listener) -> evutil_socket_t {
    // SAFETY: the caller vouches for `listener`.
    unsafe { &*listener }.fd()
}

/// Replaces the accept callback and its argument. An enabled listener that had none starts to
/// accept; one whose callback becomes NULL closes the connections that come.
///
/// # Safety
/// `listener` is a live listener.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evconnlistener_set_cb(
    listener: *mut Listener,
    cb: evconnlistener_cb,
    arg: *mut c_void,
) {
    // SAFETY: the caller vouches for `listener` and the callback.
    unsafe { Shared::retain(listener).set_callback(Foreign::new(cb), arg) }
}

/// Sets the callback for failures of `accept`, or removes it with NULL.
///
/// The listener stays enabled, so a lasting failure such as `EMFILE` calls back on every turn of
/// the loop until the callback disables it. With no callback, a listener that is out of
/// descriptors or memory warns once and tries again ten times a second.
///
/// # Safety
/// `listener` is a live listener.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evconnlistener_set_error_cb(
    listener: *mut Listener,
    errorcb: evconnlistener_errorcb,
) {
    // SAFETY: the caller vouches for `listener` and the callback.
    unsafe { (*listener).set_error_callback(Foreign::new(errorcb)) }
}
