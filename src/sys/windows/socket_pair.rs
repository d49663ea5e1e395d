//! `socketpair`, which Winsock lacks: two sockets that are connected over the loopback interface.

use std::ffi::c_int;
use std::net::{Ipv4Addr, SocketAddr};

use super::errno::fail;
use super::fd::{self, OwnedFd};
use super::net::{self, SOCK_CLOEXEC, SOCK_NONBLOCK, SocketAddress, SocketOption};
use super::{Errno, Fd, c};

/// Makes two sockets that are connected to each other. `AF_UNIX` gives `AF_INET`, as in libevent.
pub fn socket_pair(family: c_int, kind: c_int, protocol: c_int) -> Result<[Fd; 2], Errno> {
    if !matches!(family, c::AF_INET | c::AF_UNIX) || protocol != 0 {
        return fail(Errno::EAFNOSUPPORT);
    }
    let pair = connect(kind & !SOCK_NONBLOCK)?;
    if kind & SOCK_NONBLOCK != 0 {
        pair.iter().try_for_each(|end| fd::set_nonblocking(end.raw(), true))?;
    }
    Ok(pair.map(OwnedFd::into_raw))
}

/// `kind` may include `SOCK_CLOEXEC`.
pub(super) fn connect(kind: c_int) -> Result<[OwnedFd; 2], Errno> {
    let (client, client_address) = on_loopback(kind)?;
    let (server, server_address) = on_loopback(kind)?;
    if kind & !SOCK_CLOEXEC == c::SOCK_DGRAM {
        net::connect(client.raw(), &server_address)?;
        net::connect(server.raw(), &client_address)?;
        return Ok([client, server]);
    }
    net::listen(server.raw(), 1)?;
    net::connect(client.raw(), &server_address)?;
    let (accepted, peer) = net::accept(server.raw(), kind & SOCK_CLOEXEC)?;
    // Any process could have connected first.
    if peer.inet() != client_address.inet() {
        return fail(Errno::ECONNABORTED);
    }
    // A local pair has no reason to hold small writes back.
    SocketOption::NO_DELAY.set(client.raw(), 1)?;
    SocketOption::NO_DELAY.set(accepted.raw(), 1)?;
    Ok([client, accepted])
}

fn on_loopback(kind: c_int) -> Result<(OwnedFd, SocketAddress), Errno> {
    let socket = net::socket(c::AF_INET, kind)?;
    net::bind(socket.raw(), &SocketAddr::from((Ipv4Addr::LOCALHOST, 0)).into())?;
    let address = net::local_address(socket.raw())?;
    Ok((socket, address))
}
