//! Socket addresses, and the system calls on sockets.

use std::ffi::c_int;
use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4, SocketAddrV6};
use std::{mem, ptr};

use libc::{sockaddr, sockaddr_in, sockaddr_in6, sockaddr_storage, sockaddr_un, socklen_t};

use super::fd::{self, OwnedFd};
use super::{Errno, Fd};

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

/// IANA's number, which not every system's headers have.
pub const IPPROTO_SCTP: c_int = 132;

/// A socket address of any family, as the kernel and C programs spell it.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
pub struct SocketAddress {
    /// Zero from `len` on, so any `sockaddr_*` can be read from the front.
    bytes: [u8; Self::CAPACITY],
    len: socklen_t,
}

impl SocketAddress {
    const CAPACITY: usize = size_of::<sockaddr_storage>();

    /// No address: `AF_UNSPEC`, of length 0.
    pub const EMPTY: Self = Self { bytes: [0; Self::CAPACITY], len: 0 };

    /// Copies `len` bytes of a C address. `None` if it is null or longer than any family's.
    ///
    /// # Safety
    /// `address` is null or readable for `len` bytes.
    pub unsafe fn from_raw(address: *const sockaddr, len: usize) -> Option<Self> {
        if address.is_null() || len > Self::CAPACITY {
            return None;
        }
        let mut copy = Self { len: len as socklen_t, ..Self::EMPTY };
        // SAFETY: the caller vouches for `len` bytes, and they fit.
        unsafe { ptr::copy_nonoverlapping(address.cast(), copy.bytes.as_mut_ptr(), len) };
        Some(copy)
    }

    /// Copies a C address that comes without a length. `None` unless it is IPv4 or IPv6.
    ///
    /// # Safety
    /// `address` is null or a whole address of the family that it names.
    pub unsafe fn from_raw_inet(address: *const sockaddr) -> Option<Self> {
        // SAFETY: every address is at least as long as its family field.
        let family =
            unsafe { Self::from_raw(address, mem::offset_of!(sockaddr, sa_data)) }?.family();
        let len = match family {
            libc::AF_INET => size_of::<sockaddr_in>(),
            libc::AF_INET6 => size_of::<sockaddr_in6>(),
            _ => return None,
        };
        // SAFETY: that is the length of the family's addresses.
        unsafe { Self::from_raw(address, len) }
    }

    /// The address of the Unix socket at `path`. `None` if the path and its NUL do not fit.
    pub fn unix(path: &[u8]) -> Option<Self> {
        let mut address = Self::of_family::<sockaddr_un>(libc::AF_UNIX);
        let room = &mut address.bytes
            [mem::offset_of!(sockaddr_un, sun_path)..size_of::<sockaddr_un>() - 1];
        room.get_mut(..path.len())?.copy_from_slice(path);
        Some(address)
    }

    /// The `AF_*` constant.
    pub fn family(&self) -> c_int {
        // SAFETY: the bytes are aligned and initialised, and a `sockaddr` is plain integers.
        c_int::from(unsafe { (*self.as_ptr()).sa_family })
    }

    /// The host and port, if this is a whole IPv4 or IPv6 address.
    pub fn inet(&self) -> Option<SocketAddr> {
        let len = self.as_bytes().len();
        match self.family() {
            libc::AF_INET if len >= size_of::<sockaddr_in>() => {
                // SAFETY: as in `family`.
                let v4 = unsafe { &*self.as_ptr().cast::<sockaddr_in>() };
                let ip = Ipv4Addr::from(v4.sin_addr.s_addr.to_ne_bytes());
                Some(SocketAddrV4::new(ip, u16::from_be(v4.sin_port)).into())
            }
            libc::AF_INET6 if len >= size_of::<sockaddr_in6>() => {
                // SAFETY: as in `family`.
                let v6 = unsafe { &*self.as_ptr().cast::<sockaddr_in6>() };
                let (ip, port) = (v6.sin6_addr.s6_addr.into(), u16::from_be(v6.sin6_port));
                Some(SocketAddrV6::new(ip, port, v6.sin6_flowinfo, v6.sin6_scope_id).into())
            }
            _ => None,
        }
    }

    /// The address's own bytes, without the unused storage after them.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.len as usize]
    }

    /// The address for C, valid while `self` stays where it is.
    pub fn as_ptr(&self) -> *const sockaddr {
        self.bytes.as_ptr().cast()
    }

    /// The length that goes with [`Self::as_ptr`].
    pub fn socklen(&self) -> socklen_t {
        self.len
    }

    /// Copies as much as fits into a C buffer, and returns the whole length.
    ///
    /// # Safety
    /// `out` is writable for `capacity` bytes.
    pub unsafe fn write_to(&self, out: *mut sockaddr, capacity: usize) -> usize {
        let bytes = self.as_bytes();
        // SAFETY: no more than `capacity` bytes are written.
        unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), out.cast(), bytes.len().min(capacity)) };
        bytes.len()
    }

    /// An all-zero `Layout` that names its family.
    fn of_family<Layout>(family: c_int) -> Self {
        let mut address = Self { len: size_of::<Layout>() as socklen_t, ..Self::EMPTY };
        #[cfg(any(target_os = "freebsd", target_os = "netbsd", target_vendor = "apple"))]
        address.put(mem::offset_of!(sockaddr, sa_len), &[size_of::<Layout>() as u8]);
        address.put(
            mem::offset_of!(sockaddr, sa_family),
            &(family as libc::sa_family_t).to_ne_bytes(),
        );
        address
    }

    fn put(&mut self, offset: usize, field: &[u8]) {
        self.bytes[offset..offset + field.len()].copy_from_slice(field);
    }

    /// Runs a system call that reports an address, and returns its result with that address.
    fn reported_by<T>(
        call: impl FnOnce(*mut sockaddr, *mut socklen_t) -> Result<T, Errno>,
    ) -> Result<(T, Self), Errno> {
        let mut address = Self { len: Self::CAPACITY as socklen_t, ..Self::EMPTY };
        let result = call(address.bytes.as_mut_ptr().cast(), &raw mut address.len)?;
        address.len = address.len.min(Self::CAPACITY as socklen_t);
        Ok((result, address))
    }
}

impl From<SocketAddr> for SocketAddress {
    fn from(inet: SocketAddr) -> Self {
        let port = inet.port().to_be_bytes();
        match inet {
            SocketAddr::V4(v4) => {
                let mut address = Self::of_family::<sockaddr_in>(libc::AF_INET);
                address.put(mem::offset_of!(sockaddr_in, sin_port), &port);
                address.put(mem::offset_of!(sockaddr_in, sin_addr), &v4.ip().octets());
                address
            }
            SocketAddr::V6(v6) => {
                let mut address = Self::of_family::<sockaddr_in6>(libc::AF_INET6);
                address.put(mem::offset_of!(sockaddr_in6, sin6_port), &port);
                address.put(
                    mem::offset_of!(sockaddr_in6, sin6_flowinfo),
                    &v6.flowinfo().to_ne_bytes(),
                );
                address.put(mem::offset_of!(sockaddr_in6, sin6_addr), &v6.ip().octets());
                address.put(
                    mem::offset_of!(sockaddr_in6, sin6_scope_id),
                    &v6.scope_id().to_ne_bytes(),
                );
                address
            }
        }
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

/// Gives a socket its local address.
pub fn bind(fd: Fd, address: &SocketAddress) -> Result<(), Errno> {
    // SAFETY: the pointer and length describe `address`.
    Errno::result(unsafe { libc::bind(fd, address.as_ptr(), address.len) }).map(drop)
}

/// Connects a socket, or starts to (`EINPROGRESS`) if it does not block.
pub fn connect(fd: Fd, address: &SocketAddress) -> Result<(), Errno> {
    // SAFETY: the pointer and length describe `address`.
    Errno::result(unsafe { cancellable::connect(fd, address.as_ptr(), address.len) }).map(drop)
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

/// How much of what was written to a socket the peer's system has not taken yet.
pub fn unacknowledged(fd: Fd) -> Result<c_int, Errno> {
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
            cancellable::sendto(fd, data.as_ptr().cast(), data.len(), 0, to.as_ptr(), to.len)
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
