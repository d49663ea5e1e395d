//! The options of a listener, and the socket that they describe.

use std::ffi::{c_int, c_uint};

use crate::abi::listener::{KEEP_ALIVE_IDLE, UNIX_SOCKETS_MAY_REUSE};
use crate::sys::fd::OwnedFd;
use crate::sys::net::{self, SocketAddress, SocketOption};
use crate::sys::{Errno, c};

bitflags::bitflags! {
    /// The `LEV_OPT_*` flags.
    #[derive(Clone, Copy)]
    pub struct Options: c_uint {
        const LEAVE_SOCKETS_BLOCKING = 1 << 0;
        const CLOSE_ON_FREE = 1 << 1;
        const CLOSE_ON_EXEC = 1 << 2;
        const REUSEABLE = 1 << 3;
        const THREADSAFE = 1 << 4;
        const DISABLED = 1 << 5;
        const DEFERRED_ACCEPT = 1 << 6;
        const REUSEABLE_PORT = 1 << 7;
        const BIND_IPV6ONLY = 1 << 8;
        const BIND_IPV4_AND_IPV6 = 1 << 9;
    }
}

impl Options {
    /// The `SOCK_*` flags of an accepted socket.
    pub(super) fn socket_flags(self) -> c_int {
        let blocking = self.contains(Self::LEAVE_SOCKETS_BLOCKING);
        let close_on_exec = self.contains(Self::CLOSE_ON_EXEC);
        (if blocking { 0 } else { net::SOCK_NONBLOCK })
            | (if close_on_exec { net::SOCK_CLOEXEC } else { 0 })
    }
}

/// What each option sets on the listening socket, in order.
const SETTINGS: [(Options, SocketOption, c_int); 5] = [
    (Options::REUSEABLE, SocketOption::REUSE_ADDRESS, 1),
    (Options::REUSEABLE_PORT, SocketOption::REUSE_PORT, 1),
    (Options::DEFERRED_ACCEPT, SocketOption::DEFER_ACCEPT, 1),
    (Options::BIND_IPV6ONLY, SocketOption::IPV6_ONLY, 1),
    (Options::BIND_IPV4_AND_IPV6, SocketOption::IPV6_ONLY, 0),
];

/// A non-blocking stream socket bound to `address`.
pub(super) fn bind(address: &SocketAddress, options: Options) -> Result<OwnedFd, Errno> {
    let is_unix = address.family() == c::AF_UNIX;
    let reuses = options.intersects(Options::REUSEABLE | Options::REUSEABLE_PORT);
    if is_unix && reuses && !UNIX_SOCKETS_MAY_REUSE {
        return Err(Errno::EOPNOTSUPP);
    }
    let kind = c::SOCK_STREAM | net::SOCK_NONBLOCK | options.socket_flags();
    let socket = net::socket(address.family(), kind)?;
    match KEEP_ALIVE_IDLE {
        None => SocketOption::KEEP_ALIVE.set(socket.raw(), 1)?,
        Some(_) if is_unix => {}
        Some(seconds) => net::keep_alive(socket.raw(), seconds)?,
    }
    for (option, setting, value) in SETTINGS {
        if options.contains(option) {
            setting.set(socket.raw(), value)?;
        }
    }
    net::bind(socket.raw(), address)?;
    Ok(socket)
}
