//! The calls that move a buffer's bytes to and from a socket.

use std::ffi::c_int;
use std::io::IoSlice;
use std::mem::MaybeUninit;
use std::ptr;

use windows_sys::Win32::Networking::WinSock as ws;

use super::errno::{counted, fail};
use super::{Errno, Fd, FileFd, Room, fd, file_range};
pub use crate::sys::FdKind;

/// Winsock's lengths are `int`s. A call that is given less moves less, which any call may.
pub(super) fn at_most_int(len: usize) -> c_int {
    len.try_into().unwrap_or(c_int::MAX)
}

/// Reads once into `room`. At the end of the stream nothing is added.
pub fn receive(fd: Fd, _: FdKind, room: &mut Room<'_>) -> Result<(), Errno> {
    match recv(fd, room) {
        // A write met a peer that had closed. libevent takes this for the end of the stream.
        Err(Errno::ECONNABORTED) => Ok(()),
        result => result,
    }
}

/// Reads one message into `room`. One that does not fit is lost, with `EMSGSIZE`.
pub fn receive_datagram(fd: Fd, room: &mut Room<'_>) -> Result<(), Errno> {
    match recv(fd, room) {
        // An earlier datagram met a closed port.
        Err(Errno::ECONNRESET) => fail(Errno::ECONNREFUSED),
        result => result,
    }
}

fn recv(fd: Fd, room: &mut Room<'_>) -> Result<(), Errno> {
    let (into, len) = (room.as_mut_ptr(), at_most_int(room.remaining()));
    // SAFETY: the pointer and length describe what remains of `room`.
    let count = counted(|| unsafe { ws::recv(fd::socket(fd), into, len, 0) })?;
    // SAFETY: the kernel wrote that many bytes there.
    unsafe { room.advance(count) };
    Ok(())
}

pub fn send(fd: Fd, _: FdKind, bytes: &[u8]) -> Result<usize, Errno> {
    // SAFETY: the pointer and length describe `bytes`.
    counted(|| unsafe { ws::send(fd::socket(fd), bytes.as_ptr(), at_most_int(bytes.len()), 0) })
}

pub fn send_parts(fd: Fd, _: FdKind, parts: &[IoSlice<'_>]) -> Result<usize, Errno> {
    let (buffers, count, mut sent) = (parts.as_ptr().cast(), parts.len() as u32, 0);
    // SAFETY: an `IoSlice` is a `WSABUF`, and the call is not overlapped.
    counted(|| unsafe {
        ws::WSASend(fd::socket(fd), buffers, count, &mut sent, 0, ptr::null_mut(), None)
    })?;
    Ok(sent as usize)
}

/// Sends part of `file` through memory: `TransmitFile` cannot take only as much as the socket will.
pub fn send_file(
    fd: Fd,
    kind: FdKind,
    file: FileFd,
    offset: u64,
    len: usize,
) -> Result<usize, Errno> {
    const PIECE: usize = 16384;
    let mut memory = [MaybeUninit::uninit(); PIECE];
    let mut piece = Room::uninit(&mut memory[..len.min(PIECE)]);
    match file_range::read_exactly(file, offset, &mut piece) {
        Err(errno) if piece.filled() == 0 => fail(errno),
        // As `sendfile` does, it sends what there is of a file that ends too soon.
        _ => send(fd, kind, piece.filled_bytes()),
    }
}
