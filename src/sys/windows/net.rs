//! Winsock's calls, made to answer as those of POSIX do.

use std::ffi::c_int;
use std::mem::MaybeUninit;
use std::ptr;

use libc::sockaddr;
use windows_sys::Win32::Networking::WinSock as ws;

use super::errno::{counted, fail};
use super::fd::{self, OwnedFd};
pub use super::socket_pair::socket_pair;
use super::transfer::at_most_int;
use super::{Errno, Fd, c, select};
pub use crate::sys::address::SocketAddress;
use crate::sys::fork::Once;

// Winsock has no such flags, and the numbers are those of libevent's `EVUTIL_SOCK_*`.
pub const SOCK_NONBLOCK: c_int = 0x0400_0000;
pub const SOCK_CLOEXEC: c_int = 0x8000_0000_u32.cast_signed();

/// A base needs sockets even in a program that has only timers, and so no reason to start Winsock.
/// We never stop it, since that is not allowed while a library is being unloaded.
pub(super) fn start_winsock() -> Result<(), Errno> {
    const VERSION_2_2: u16 = 0x0202;
    static STARTED: Once<()> = Once::new();
    if STARTED.get().is_none() {
        // SAFETY: there is room for the result.
        match unsafe { ws::WSAStartup(VERSION_2_2, MaybeUninit::uninit().as_mut_ptr()) } {
            0 => _ = STARTED.get_or_init(|| ()),
            error => return fail(Errno::from_raw(error)),
        }
    }
    Ok(())
}

/// Makes a socket. `kind` may include `SOCK_NONBLOCK` and `SOCK_CLOEXEC`.
pub fn socket(family: c_int, kind: c_int) -> Result<OwnedFd, Errno> {
    let inheritance = if kind & SOCK_CLOEXEC != 0 { ws::WSA_FLAG_NO_HANDLE_INHERIT } else { 0 };
    let (plain, flags) =
        (kind & !(SOCK_NONBLOCK | SOCK_CLOEXEC), ws::WSA_FLAG_OVERLAPPED | inheritance);
    // SAFETY: the one pointer may be null.
    let socket =
        OwnedFd::made_by(|| unsafe { ws::WSASocketW(family, plain, 0, ptr::null(), 0, flags) })?;
    if kind & SOCK_NONBLOCK != 0 {
        fd::set_nonblocking(socket.raw(), true)?;
    }
    Ok(socket)
}

/// Makes a non-blocking TCP socket that no child inherits.
pub fn tcp_socket(family: c_int) -> Result<OwnedFd, Errno> {
    socket(family, c::SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC)
}

/// Gives a socket its local address.
pub fn bind(fd: Fd, address: &SocketAddress) -> Result<(), Errno> {
    // SAFETY: the pointer and length describe `address`.
    counted(|| unsafe { ws::bind(fd::socket(fd), address.as_ptr().cast(), address.socklen()) })
        .map(drop)
}

/// Connects a socket, or starts to (`EINPROGRESS`) if it does not block.
pub fn connect(fd: Fd, address: &SocketAddress) -> Result<(), Errno> {
    let (socket, to, len) = (fd::socket(fd), address.as_ptr().cast(), address.socklen());
    // SAFETY: the pointer and length describe `address`.
    let connect = || counted(|| unsafe { ws::connect(socket, to, len) }).map(drop);
    // Under Wine, the first call after a connect that failed only clears that failure away.
    match connect()
        .or_else(|errno| if errno == Errno::ECONNABORTED { connect() } else { Err(errno) })
    {
        Err(Errno::EAGAIN) => Err(Errno::EINPROGRESS),
        result => result,
    }
}

/// Lets a socket [`connect`] anew. A datagram socket always can, and a TCP socket after a failure.
pub fn disconnect(fd: Fd) -> Result<(), Errno> {
    let is_stream = SocketOption::TYPE.get(fd)? == c::SOCK_STREAM;
    if is_stream && !select::has_failed_to_connect(fd) { fail(Errno::EALREADY) } else { Ok(()) }
}

/// The address that a socket is bound to, which until then is its family's unspecified one.
pub fn local_address(fd: Fd) -> Result<SocketAddress, Errno> {
    let reported = SocketAddress::reported_by(|address, len| {
        // SAFETY: `address` has room for `*len` bytes.
        counted(|| unsafe { ws::getsockname(fd::socket(fd), address.cast(), len) })
    });
    match reported {
        Err(Errno::EINVAL) => {
            // SAFETY: that is the type of this option.
            let protocol: ws::WSAPROTOCOL_INFOW = unsafe { SocketOption::PROTOCOL.get_as(fd) }?;
            Ok(match protocol.iAddressFamily {
                c::AF_INET => SocketAddress::of_family::<c::sockaddr_in>(c::AF_INET),
                c::AF_INET6 => SocketAddress::of_family::<c::sockaddr_in6>(c::AF_INET6),
                family => SocketAddress::of_family::<sockaddr>(family),
            })
        }
        reported => reported.map(|(_, address)| address),
    }
}

pub(super) fn peer_address(fd: Fd) -> Result<SocketAddress, Errno> {
    let reported = SocketAddress::reported_by(|address, len| {
        // SAFETY: `address` has room for `*len` bytes.
        counted(|| unsafe { ws::getpeername(fd::socket(fd), address.cast(), len) })
    });
    reported.map(|(_, address)| address)
}

/// Starts queueing connections.
pub fn listen(fd: Fd, backlog: c_int) -> Result<(), Errno> {
    // SAFETY: the call takes no pointer.
    counted(|| unsafe { ws::listen(fd::socket(fd), backlog) }).map(drop)
}

/// Takes a connection and its peer's address. `flags` are `SOCK_NONBLOCK` and `SOCK_CLOEXEC`.
pub fn accept(fd: Fd, flags: c_int) -> Result<(OwnedFd, SocketAddress), Errno> {
    let (socket, peer) = SocketAddress::reported_by(|address, len| {
        // SAFETY: `address` has room for `*len` bytes.
        OwnedFd::made_by(|| unsafe { ws::accept(fd::socket(fd), address.cast(), len) })
    })?;
    // It starts with its listener's setting.
    fd::set_nonblocking(socket.raw(), flags & SOCK_NONBLOCK != 0)?;
    if flags & SOCK_CLOEXEC != 0 {
        fd::set_close_on_exec(socket.raw())?;
    }
    Ok((socket, peer))
}

/// Whether an error from [`accept`] was one connection's, which failed while it waited.
pub fn is_lost_connection(_: Fd, error: Errno) -> bool {
    matches!(error, Errno::ECONNRESET | Errno::ECONNABORTED)
}

/// Tells the peer that nothing more will be sent.
pub fn shut_down_writing(fd: Fd) -> Result<(), Errno> {
    // SAFETY: the call takes no pointer.
    counted(|| unsafe { ws::shutdown(fd::socket(fd), ws::SD_SEND) }).map(drop)
}

/// Sends one datagram.
pub fn send_to(fd: Fd, data: &[u8], to: &SocketAddress) -> Result<usize, Errno> {
    let (socket, len) = (fd::socket(fd), at_most_int(data.len()));
    // SAFETY: the pointers and lengths describe `data` and `to`.
    counted(|| unsafe {
        ws::sendto(socket, data.as_ptr(), len, 0, to.as_ptr().cast(), to.socklen())
    })
}

/// Writes to a connection.
pub fn send_without_signal(fd: Fd, data: &[u8]) -> Result<usize, Errno> {
    fd::write(fd, data)
}

/// Receives one datagram, cut to fit `room`, and tells its length and sender.
pub fn receive_from(fd: Fd, room: &mut [u8]) -> Result<(usize, SocketAddress), Errno> {
    let (socket, into, size) = (fd::socket(fd), room.as_mut_ptr(), at_most_int(room.len()));
    loop {
        let received = SocketAddress::reported_by(|address, len| {
            // SAFETY: `room` is writable, and `address` has room for `*len` bytes.
            match counted(|| unsafe { ws::recvfrom(socket, into, size, 0, address.cast(), len) }) {
                Err(Errno::EMSGSIZE) => Ok(size as usize),
                result => result,
            }
        });
        // An earlier datagram met a closed port. POSIX tells only a connected socket of that.
        match received {
            Err(Errno::ECONNRESET) if peer_address(fd).is_ok() => return fail(Errno::ECONNREFUSED),
            Err(Errno::ECONNRESET) => {}
            received => return received,
        }
    }
}

/// A socket option, whose value is an `int` unless it says otherwise.
#[derive(Clone, Copy)]
pub struct SocketOption {
    level: c_int,
    name: c_int,
}

impl SocketOption {
    /// The socket's pending error.
    pub const ERROR: Self = Self::new(ws::SOL_SOCKET, ws::SO_ERROR);
    /// `SOCK_STREAM`, `SOCK_DGRAM` or the like.
    pub const TYPE: Self = Self::new(ws::SOL_SOCKET, ws::SO_TYPE);
    /// Lingering connections never block a port here, and `SO_REUSEADDR` would let others take it.
    pub const REUSE_ADDRESS: Self = Self::ABSENT;
    pub const REUSE_PORT: Self = Self::ABSENT;
    pub const DEFER_ACCEPT: Self = Self::ABSENT;
    /// Probe an idle connection.
    pub const KEEP_ALIVE: Self = Self::new(ws::SOL_SOCKET, ws::SO_KEEPALIVE);
    /// Bytes that the kernel may hold for reading.
    pub const RECEIVE_BUFFER: Self = Self::new(ws::SOL_SOCKET, ws::SO_RCVBUF);
    /// Bytes that the kernel may hold for sending.
    pub const SEND_BUFFER: Self = Self::new(ws::SOL_SOCKET, ws::SO_SNDBUF);
    /// Refuse IPv4 on an IPv6 socket.
    pub const IPV6_ONLY: Self = Self::new(ws::IPPROTO_IPV6, ws::IPV6_V6ONLY);
    pub(super) const NO_DELAY: Self = Self::new(ws::IPPROTO_TCP, ws::TCP_NODELAY);
    /// A `WSAPROTOCOL_INFOW`.
    const PROTOCOL: Self = Self::new(ws::SOL_SOCKET, ws::SO_PROTOCOL_INFOW);

    /// An option that this system lacks. As in libevent, setting it succeeds and does nothing.
    const ABSENT: Self = Self::new(-1, -1);

    const fn new(level: c_int, name: c_int) -> Self {
        Self { level, name }
    }

    /// Sets the option on `fd`.
    pub fn set(self, fd: Fd, value: c_int) -> Result<(), Errno> {
        if self.name == Self::ABSENT.name {
            return Ok(());
        }
        let (from, len) = ((&raw const value).cast(), size_of_val(&value) as c_int);
        // SAFETY: the pointer and length describe `value`.
        counted(|| unsafe { ws::setsockopt(fd::socket(fd), self.level, self.name, from, len) })
            .map(drop)
    }

    /// Reads the option from `fd`.
    pub fn get(self, fd: Fd) -> Result<c_int, Errno> {
        // SAFETY: any bytes are an `int`.
        unsafe { self.get_as(fd) }
    }

    /// # Safety
    /// The option's value is a `T`.
    unsafe fn get_as<T: Default>(self, fd: Fd) -> Result<T, Errno> {
        let mut value = T::default();
        let (into, mut len) = ((&raw mut value).cast(), size_of::<T>() as c_int);
        // SAFETY: the pointer and length describe `value`.
        counted(|| unsafe {
            ws::getsockopt(fd::socket(fd), self.level, self.name, into, &mut len)
        })?;
        Ok(value)
    }
}

/// Probes a connection after `idle_seconds` of silence, and drops it after as long again.
pub fn keep_alive(fd: Fd, idle_seconds: c_int) -> Result<(), Errno> {
    /// Only the later versions of Windows let this be changed.
    const PROBES: u32 = 10;
    let idle = idle_seconds.cast_unsigned().saturating_mul(1000);
    let times = ws::tcp_keepalive {
        onoff: 1,
        keepalivetime: idle,
        keepaliveinterval: (idle / PROBES).max(1000),
    };
    SocketOption::KEEP_ALIVE.set(fd, 1)?;
    // SAFETY: that is what this request takes, and it gives nothing.
    unsafe { control(fd, ws::SIO_KEEPALIVE_VALS, &times, &mut ()) }
}

/// Whether the peer's system has taken all that was written to a socket which is now shut down.
///
/// Winsock does not count the bytes that the peer has yet to acknowledge. But the FIN comes after
/// them all, and the connection's state tells whether that has been acknowledged.
pub fn has_delivered_all(fd: Fd) -> Result<bool, Errno> {
    const VERSION: u32 = 0;
    const DONE: [ws::TCPSTATE; 3] =
        [ws::TCPSTATE_FIN_WAIT_2, ws::TCPSTATE_TIME_WAIT, ws::TCPSTATE_CLOSED];
    let mut info = ws::TCP_INFO_v0::default();
    // SAFETY: the request takes a version, and gives that version's structure.
    match unsafe { control(fd, ws::SIO_TCP_INFO, &VERSION, &mut info) } {
        Ok(()) => Ok(DONE.contains(&info.State)),
        // The socket is not TCP's, or this is Wine.
        Err(Errno::EOPNOTSUPP) => Ok(true),
        Err(errno) => Err(errno),
    }
}

/// `WSAIoctl`, with `()` for an input or output that the request lacks.
///
/// # Safety
/// The types suit `request`.
pub(super) unsafe fn control<In, Out>(
    fd: Fd,
    request: u32,
    input: &In,
    output: &mut Out,
) -> Result<(), Errno> {
    let (from_len, into_len) = (size_of::<In>() as u32, size_of::<Out>() as u32);
    let from = if from_len == 0 { ptr::null() } else { ptr::from_ref(input).cast() };
    let into = if into_len == 0 { ptr::null_mut() } else { ptr::from_mut(output).cast() };
    // SAFETY: the pointers and lengths describe `input` and `output`, and the call is not overlapped.
    let call = || unsafe {
        ws::WSAIoctl(
            fd::socket(fd),
            request,
            from,
            from_len,
            into,
            into_len,
            &mut 0,
            ptr::null_mut(),
            None,
        )
    };
    counted(call).map(drop)
}
