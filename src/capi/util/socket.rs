//! Making and setting up sockets.

use std::ffi::c_int;

use crate::capi::convert::{status, store};
use crate::capi::event::evutil_socket_t;
use crate::sys::net::{self, SocketOption};
use crate::sys::{Errno, fd};
use crate::util::log::{ErrorText, warning};

/// Makes two connected sockets, exactly as socketpair() does. Returns 0, or -1 and sets `errno`.
///
/// On Windows `family` is AF_INET or AF_UNIX, and either gives sockets on the loopback interface.
///
/// # Safety
/// `sv` has room for two descriptors.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evutil_socketpair(
    family: c_int,
    kind: c_int,
    protocol: c_int,
    sv: *mut evutil_socket_t,
) -> c_int {
    let pair =
        if sv.is_null() { Err(Errno::EFAULT) } else { net::socket_pair(family, kind, protocol) };
    // SAFETY: the caller vouches for `sv`.
    status(pair.map(|pair| unsafe { store(sv.cast(), pair) }).map_err(Errno::set))
}

/// Closes a socket. Returns 0, or -1 and sets `errno`.
#[unsafe(no_mangle)]
pub extern "C-unwind" fn evutil_closesocket(sock: evutil_socket_t) -> c_int {
    status(fd::close(sock))
}

/// Sets `O_NONBLOCK` on any descriptor. Returns 0, or warns and returns -1.
#[unsafe(no_mangle)]
pub extern "C-unwind" fn evutil_make_socket_nonblocking(sock: evutil_socket_t) -> c_int {
    status(
        fd::set_nonblocking(sock, true)
            .inspect_err(|&errno| warn_of_flag(sock, "O_NONBLOCK", errno)),
    )
}

/// Sets `FD_CLOEXEC` on any descriptor. Returns 0, or warns and returns -1.
#[unsafe(no_mangle)]
pub extern "C-unwind" fn evutil_make_socket_closeonexec(sock: evutil_socket_t) -> c_int {
    status(
        fd::set_close_on_exec(sock).inspect_err(|&errno| warn_of_flag(sock, "FD_CLOEXEC", errno)),
    )
}

fn warn_of_flag(sock: evutil_socket_t, flag: &str, errno: Errno) {
    warning!("cannot set {flag} on fd {sock}: {}", ErrorText(errno));
}

/// Lets a listener bind an address that one before it has just left (`SO_REUSEADDR`).
/// Windows needs no option for that, so there it does nothing.
///
/// Returns 0, or -1 and sets `errno`.
#[unsafe(no_mangle)]
pub extern "C-unwind" fn evutil_make_listen_socket_reuseable(sock: evutil_socket_t) -> c_int {
    status(SocketOption::REUSE_ADDRESS.set(sock, 1))
}

/// Lets several listeners bind one port and share its connections (`SO_REUSEPORT`).
///
/// Returns 0, or -1 and sets `errno`.
#[unsafe(no_mangle)]
pub extern "C-unwind" fn evutil_make_listen_socket_reuseable_port(sock: evutil_socket_t) -> c_int {
    status(SocketOption::REUSE_PORT.set(sock, 1))
}

/// Makes an IPv6 listener leave IPv4 connections to another socket (`IPV6_V6ONLY`).
///
/// Returns 0, or -1 and sets `errno`.
#[unsafe(no_mangle)]
pub extern "C-unwind" fn evutil_make_listen_socket_ipv6only(sock: evutil_socket_t) -> c_int {
    status(SocketOption::IPV6_ONLY.set(sock, 1))
}

/// Makes an IPv6 listener accept IPv4 connections too. New in libevent 2.2.
///
/// Returns 0, or -1 and sets `errno`.
#[unsafe(no_mangle)]
pub extern "C-unwind" fn evutil_make_listen_socket_not_ipv6only(sock: evutil_socket_t) -> c_int {
    status(SocketOption::IPV6_ONLY.set(sock, 0))
}

/// Makes a TCP listener hold each connection back until the client has sent data.
///
/// Returns 0, or -1 and sets `errno`.
#[unsafe(no_mangle)]
pub extern "C-unwind" fn evutil_make_tcp_listen_socket_deferred(sock: evutil_socket_t) -> c_int {
    status(SocketOption::DEFER_ACCEPT.set(sock, 1))
}

/// Turns TCP keep-alive on or off. New in libevent 2.2.
///
/// Probes start after `timeout` idle seconds, and three that go unanswered over as long again end
/// the connection. With a `timeout` of 0 or less nothing changes, even if `on` is 0.
///
/// Returns 0, or -1 and sets `errno`.
#[unsafe(no_mangle)]
pub extern "C-unwind" fn evutil_set_tcp_keepalive(
    sock: evutil_socket_t,
    on: c_int,
    timeout: c_int,
) -> c_int {
    match (on, timeout) {
        (_, ..=0) => 0,
        (0, _) => status(SocketOption::KEEP_ALIVE.set(sock, 0)),
        _ => status(net::keep_alive(sock, timeout)),
    }
}

/// Returns the error of the last call on `sock`: this thread's last error or, if that is
/// `WSAEWOULDBLOCK` and the socket has an error of its own, that one.
#[cfg(winapi)]
#[unsafe(no_mangle)]
pub extern "C-unwind" fn evutil_socket_geterror(sock: evutil_socket_t) -> c_int {
    let (last, would_block) = (Errno::last_raw(), Errno::last() == Errno::EAGAIN);
    let own = (would_block && sock >= 0).then(|| SocketOption::ERROR.get(sock).ok()).flatten();
    own.filter(|&error| error != 0).unwrap_or(last)
}

/// Describes a socket error. The string is static.
#[cfg(winapi)]
#[unsafe(no_mangle)]
pub extern "C-unwind" fn evutil_socket_error_to_string(errcode: c_int) -> *const std::ffi::c_char {
    crate::sys::errno::text(Errno::from_raw(errcode)).as_ptr()
}
