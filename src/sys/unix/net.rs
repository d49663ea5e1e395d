//! The system calls on sockets.

use std::ffi::c_int;
use std::ptr;

use libc::{sockaddr, socklen_t};

use super::fd::{self, OwnedFd};
use super::{Errno, Fd};
pub use crate::sys::address::SocketAddress;

// These are cancellation points, so `pthread_cancel` unwinds out of them.
mod cancellable {
    use std::ffi::{c_int, c_void};

    use libc::{sockaddr, socklen_t};

    unsafe extern "C-unwind" {
        #[cfg_attr(target_os = "illumos", link_name = "__xnet_connect")]
        pub fn connect(fd: c_int, to: *const sockaddr, len: socklen_t) -> c_int;
        #[cfg(target_vendor = "apple")]
        pub fn accept(fd: c_int, peer: *mut sockaddr, len: *mut socklen_t) -> c_int;
        #[cfg(not(target_vendor = "apple"))]
        pub fn accept4(fd: c_int, peer: *mut sockaddr, len: *mut socklen_t, flags: c_int) -> c_int;
        #[cfg_attr(target_os = "illumos", link_name = "__xnet_sendto")]
        pub fn sendto(
            fd: c_int,
            data: *const c_void,
            size: usize,
            flags: c_int,
            to: *const sockaddr,
            len: socklen_t,
        ) -> isize;
        pub fn recvfrom(
            fd: c_int,
            into: *mut c_void,
            size: usize,
            flags: c_int,
            from: *mut sockaddr,
            len: *mut socklen_t,
        ) -> isize;
    }
}

cfg_select! {
    // macOS has no such flags, so `socket` and `accept` apply them with further calls.
    target_vendor = "apple" => {
        pub const SOCK_NONBLOCK: c_int = 1 << 29;
        pub const SOCK_CLOEXEC: c_int = 1 << 28;
    }
    _ => {
        pub use libc::{SOCK_CLOEXEC, SOCK_NONBLOCK};
    }
}

/// Makes a socket. `kind` may include `SOCK_NONBLOCK` and `SOCK_CLOEXEC`.
pub fn socket(family: c_int, kind: c_int) -> Result<OwnedFd, Errno> {
    socket_for(family, kind, 0)
}

/// Makes a non-blocking, close-on-exec TCP socket. It names the protocol, as tor's sandbox demands.
pub fn tcp_socket(family: c_int) -> Result<OwnedFd, Errno> {
    socket_for(family, libc::SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, libc::IPPROTO_TCP)
}

fn socket_for(family: c_int, kind: c_int, protocol: c_int) -> Result<OwnedFd, Errno> {
    let unknown = if cfg!(target_vendor = "apple") { SOCK_NONBLOCK | SOCK_CLOEXEC } else { 0 };
    // SAFETY: the call takes no pointer.
    with_flags(unsafe { libc::socket(family, kind & !unknown, protocol) }, kind)
}

/// Takes over a new socket, and gives it `flags` where the call that made it could not.
fn with_flags(result: c_int, flags: c_int) -> Result<OwnedFd, Errno> {
    let socket = OwnedFd::from_result(result)?;
    if cfg!(target_vendor = "apple") {
        // An accepted socket starts with its listener's setting.
        fd::set_nonblocking(socket.raw(), flags & SOCK_NONBLOCK != 0)?;
        if flags & SOCK_CLOEXEC != 0 {
            fd::set_close_on_exec(socket.raw())?;
        }
    }
    Ok(socket)
}

/// Makes two sockets that are connected to each other.
pub fn socket_pair(family: c_int, kind: c_int, protocol: c_int) -> Result<[Fd; 2], Errno> {
    let mut pair = [-1; 2];
    // SAFETY: `pair` has room for both.
    Errno::result(unsafe { libc::socketpair(family, kind, protocol, pair.as_mut_ptr()) })?;
    Ok(pair)
}

/// Gives a socket its local address.
pub fn bind(fd: Fd, address: &SocketAddress) -> Result<(), Errno> {
    // SAFETY: the pointer and length describe `address`.
    Errno::result(unsafe { libc::bind(fd, address.as_ptr(), address.socklen()) }).map(drop)
}

/// Connects a socket, or starts to (`EINPROGRESS`) if it does not block.
pub fn connect(fd: Fd, address: &SocketAddress) -> Result<(), Errno> {
    // SAFETY: the pointer and length describe `address`.
    Errno::result(unsafe { cancellable::connect(fd, address.as_ptr(), address.socklen()) })
        .map(drop)
}

/// Undoes [`connect`] on a datagram socket. Linux also lets a TCP socket connect anew after this.
pub fn disconnect(fd: Fd) -> Result<(), Errno> {
    connect(fd, &SocketAddress::of_family::<sockaddr>(libc::AF_UNSPEC))
}

/// The address that a socket is bound to.
pub fn local_address(fd: Fd) -> Result<SocketAddress, Errno> {
    let reported = SocketAddress::reported_by(|address, len| {
        // SAFETY: `address` has room for `*len` bytes.
        Errno::result(unsafe { libc::getsockname(fd, address, len) })
    });
    reported.map(|(_, address)| address)
}

/// Starts queueing connections.
pub fn listen(fd: Fd, backlog: c_int) -> Result<(), Errno> {
    // SAFETY: the call takes no pointer.
    Errno::result(unsafe { libc::listen(fd, backlog) }).map(drop)
}

/// Takes a connection and its peer's address. `flags` are `SOCK_NONBLOCK` and `SOCK_CLOEXEC`.
pub fn accept(fd: Fd, flags: c_int) -> Result<(OwnedFd, SocketAddress), Errno> {
    SocketAddress::reported_by(|address, len| {
        // SAFETY: `address` has room for `*len` bytes.
        let result = unsafe {
            cfg_select! {
                target_vendor = "apple" => cancellable::accept(fd, address, len),
                _ => cancellable::accept4(fd, address, len, flags),
            }
        };
        with_flags(result, flags)
    })
}

/// Whether an error from [`accept`] on `fd` was one connection's, which failed while it waited.
pub fn is_lost_connection(fd: Fd, error: Errno) -> bool {
    match error {
        Errno::ECONNABORTED | Errno::EPROTO | Errno::ENOPROTOOPT => true,
        Errno::ENETDOWN | Errno::ENETUNREACH | Errno::EHOSTDOWN | Errno::EHOSTUNREACH => true,
        #[cfg(target_os = "linux")]
        Errno::ENONET => true,
        // It is also the error for a socket of the wrong type.
        Errno::EOPNOTSUPP => SocketOption::TYPE.get(fd) == Ok(libc::SOCK_STREAM),
        _ => false,
    }
}

/// Tells the peer that nothing more will be sent.
pub fn shut_down_writing(fd: Fd) -> Result<(), Errno> {
    nix::sys::socket::shutdown(fd, nix::sys::socket::Shutdown::Write)
}

/// Whether the peer's system has taken all that was written to a socket which is now shut down.
pub fn has_delivered_all(fd: Fd) -> Result<bool, Errno> {
    unacknowledged(fd).map(|count| count == 0)
}

fn unacknowledged(fd: Fd) -> Result<c_int, Errno> {
    cfg_select! {
        target_vendor = "apple" => SocketOption::new(libc::SOL_SOCKET, libc::SO_NWRITE).get(fd),
        target_os = "illumos" => fd::borrow(fd).and(Err(Errno::ENOTSUP)),
        _ => {
            let request = cfg_select! {
                // Sockets know it as `SIOCOUTQ`.
                target_os = "linux" => libc::TIOCOUTQ,
                _ => libc::FIONWRITE,
            };
            let mut count: c_int = 0;
            // SAFETY: the request stores one `int`.
            Errno::result(unsafe { libc::ioctl(fd, request, &raw mut count) }).map(|_| count)
        }
    }
}

/// Sends one datagram.
pub fn send_to(fd: Fd, data: &[u8], to: &SocketAddress) -> Result<usize, Errno> {
    loop {
        // SAFETY: the pointers and lengths describe `data` and `to`.
        let sent = unsafe {
            cancellable::sendto(fd, data.as_ptr().cast(), data.len(), 0, to.as_ptr(), to.socklen())
        };
        match Errno::result(sent) {
            // A program's socket may block, and then a signal must not cost the datagram.
            Err(Errno::EINTR) => {}
            result => return result.map(isize::cast_unsigned),
        }
    }
}

/// Writes to a connection. If the peer has closed it, that is an error and no `SIGPIPE`.
pub fn send_without_signal(fd: Fd, data: &[u8]) -> Result<usize, Errno> {
    // SAFETY: the pointer and length describe `data`, and a connection needs no address.
    let sent = unsafe {
        cancellable::sendto(
            fd,
            data.as_ptr().cast(),
            data.len(),
            libc::MSG_NOSIGNAL,
            ptr::null(),
            0,
        )
    };
    Errno::result(sent).map(isize::cast_unsigned)
}

/// Receives one datagram, cut to fit `room`, and tells its length and sender.
pub fn receive_from(fd: Fd, room: &mut [u8]) -> Result<(usize, SocketAddress), Errno> {
    SocketAddress::reported_by(|address, len| {
        // SAFETY: `room` is writable, and `address` has room for `*len` bytes.
        let received = unsafe {
            cancellable::recvfrom(fd, room.as_mut_ptr().cast(), room.len(), 0, address, len)
        };
        Errno::result(received).map(isize::cast_unsigned)
    })
}

/// A socket option whose value is an `int`. `nix` gives each its own type, and lacks several.
#[derive(Clone, Copy)]
pub struct SocketOption {
    level: c_int,
    name: c_int,
}

impl SocketOption {
    /// The socket's pending error, which reading clears.
    pub const ERROR: Self = Self::new(libc::SOL_SOCKET, libc::SO_ERROR);
    /// `SOCK_STREAM`, `SOCK_DGRAM` or the like.
    pub const TYPE: Self = Self::new(libc::SOL_SOCKET, libc::SO_TYPE);
    /// Bind although connections of an earlier listener linger.
    pub const REUSE_ADDRESS: Self = Self::new(libc::SOL_SOCKET, libc::SO_REUSEADDR);
    /// Share the port with other listeners.
    pub const REUSE_PORT: Self = cfg_select! {
        target_os = "illumos" => Self::ABSENT,
        _ => Self::new(libc::SOL_SOCKET, libc::SO_REUSEPORT),
    };
    /// Probe an idle connection.
    pub const KEEP_ALIVE: Self = Self::new(libc::SOL_SOCKET, libc::SO_KEEPALIVE);
    /// Bytes that the kernel may hold for reading.
    pub const RECEIVE_BUFFER: Self = Self::new(libc::SOL_SOCKET, libc::SO_RCVBUF);
    /// Bytes that the kernel may hold for sending.
    pub const SEND_BUFFER: Self = Self::new(libc::SOL_SOCKET, libc::SO_SNDBUF);
    /// Refuse IPv4 on an IPv6 socket.
    pub const IPV6_ONLY: Self = Self::new(libc::IPPROTO_IPV6, libc::IPV6_V6ONLY);
    /// Report a connection only once it has data.
    pub const DEFER_ACCEPT: Self = cfg_select! {
        target_os = "linux" => Self::new(libc::IPPROTO_TCP, libc::TCP_DEFER_ACCEPT),
        _ => Self::ABSENT,
    };
    const KEEP_ALIVE_IDLE: Self = cfg_select! {
        target_vendor = "apple" => Self::new(libc::IPPROTO_TCP, libc::TCP_KEEPALIVE),
        _ => Self::new(libc::IPPROTO_TCP, libc::TCP_KEEPIDLE),
    };
    const KEEP_ALIVE_INTERVAL: Self = Self::new(libc::IPPROTO_TCP, libc::TCP_KEEPINTVL);
    const KEEP_ALIVE_PROBES: Self = Self::new(libc::IPPROTO_TCP, libc::TCP_KEEPCNT);

    /// An option that this system lacks. As in libevent, setting it succeeds and does nothing.
    const ABSENT: Self = Self::new(-1, -1);

    const SIZE: socklen_t = size_of::<c_int>() as socklen_t;

    const fn new(level: c_int, name: c_int) -> Self {
        Self { level, name }
    }

    /// Sets the option on `fd`.
    pub fn set(self, fd: Fd, value: c_int) -> Result<(), Errno> {
        if self.name == Self::ABSENT.name {
            return Ok(());
        }
        // SAFETY: the pointer and length describe `value`.
        let result = unsafe {
            libc::setsockopt(fd, self.level, self.name, (&raw const value).cast(), Self::SIZE)
        };
        Errno::result(result).map(drop)
    }

    /// Reads the option from `fd`.
    pub fn get(self, fd: Fd) -> Result<c_int, Errno> {
        let (mut value, mut len): (c_int, _) = (0, Self::SIZE);
        // SAFETY: the pointer and length describe `value`.
        let result = unsafe {
            libc::getsockopt(fd, self.level, self.name, (&raw mut value).cast(), &raw mut len)
        };
        Errno::result(result).map(|_| value)
    }
}

/// Probes a connection after `idle_seconds` of silence, and drops it after as long again.
pub fn keep_alive(fd: Fd, idle_seconds: c_int) -> Result<(), Errno> {
    const PROBES: c_int = 3;
    SocketOption::KEEP_ALIVE.set(fd, 1)?;
    SocketOption::KEEP_ALIVE_IDLE.set(fd, idle_seconds)?;
    SocketOption::KEEP_ALIVE_INTERVAL.set(fd, (idle_seconds / PROBES).max(1))?;
    SocketOption::KEEP_ALIVE_PROBES.set(fd, PROBES)
}
