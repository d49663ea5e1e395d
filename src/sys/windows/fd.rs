//! Calls that work on any socket.

use windows_sys::Win32::Foundation::{HANDLE, HANDLE_FLAG_INHERIT, SetHandleInformation};
use windows_sys::Win32::Networking::WinSock as ws;

use super::errno::{checked, counted, fail, succeeded};
use super::transfer::{self, FdKind};
use super::{Errno, Fd, Room, c, net, socket_pair};
pub use crate::sys::owned_fd::OwnedFd;

/// The socket as Winsock takes it.
pub(super) fn socket(fd: Fd) -> ws::SOCKET {
    fd.cast_unsigned()
}

pub fn read(fd: Fd, into: &mut [u8]) -> Result<usize, Errno> {
    let mut room = Room::new(into);
    transfer::receive(fd, FdKind::Socket, &mut room).map(|()| room.filled())
}

pub fn write(fd: Fd, from: &[u8]) -> Result<usize, Errno> {
    transfer::send(fd, FdKind::Socket, from)
}

pub fn close(fd: Fd) -> Result<(), Errno> {
    // SAFETY: no memory is involved.
    counted(|| unsafe { ws::closesocket(socket(fd)) }).map(drop)
}

impl OwnedFd {
    /// Makes a call that gives a new socket or `INVALID_SOCKET`.
    pub(super) fn made_by(call: impl FnOnce() -> ws::SOCKET) -> Result<Self, Errno> {
        let made = checked(|| Some(call()).filter(|&socket| socket != ws::INVALID_SOCKET));
        made.map(|socket| Self::adopt(socket.cast_signed()))
    }
}

/// Non-blocking sockets that no child inherits: the end to read, then the end to write.
pub fn pipe() -> Result<(OwnedFd, OwnedFd), Errno> {
    net::start_winsock()?;
    let [reader, writer] = socket_pair::connect(c::SOCK_STREAM | net::SOCK_CLOEXEC)?;
    set_nonblocking(reader.raw(), true)?;
    set_nonblocking(writer.raw(), true)?;
    Ok((reader, writer))
}

pub fn set_nonblocking(fd: Fd, on: bool) -> Result<(), Errno> {
    let mut on = u32::from(on);
    // SAFETY: the request reads one `u_long`.
    counted(|| unsafe { ws::ioctlsocket(socket(fd), ws::FIONBIO, &mut on) }).map(drop)
}

/// Windows lets no one choose the number of a handle.
pub fn duplicate_from(_: Fd, _lowest: Fd) -> Result<OwnedFd, Errno> {
    fail(Errno::EOPNOTSUPP)
}

/// Keeps child processes from inheriting the socket.
pub fn set_close_on_exec(fd: Fd) -> Result<(), Errno> {
    // SAFETY: no memory is involved.
    succeeded(|| unsafe { SetHandleInformation(fd as HANDLE, HANDLE_FLAG_INHERIT, 0) })
}
