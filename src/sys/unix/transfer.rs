//! The calls that move a buffer's bytes to and from a descriptor.

use std::ffi::{c_int, c_void};
use std::io::IoSlice;

use super::net::SocketOption;
use super::{Errno, Fd, FileFd, Room, sendfile, sigpipe};
pub use crate::sys::FdKind;

// These are cancellation points, so `pthread_cancel` unwinds out of them.
mod cancellable {
    use super::{c_int, c_void};

    unsafe extern "C-unwind" {
        pub fn read(fd: c_int, into: *mut c_void, len: usize) -> isize;
        pub fn recv(fd: c_int, into: *mut c_void, len: usize, flags: c_int) -> isize;
        #[cfg_attr(target_os = "illumos", link_name = "__xnet_recvmsg")]
        pub fn recvmsg(fd: c_int, message: *mut libc::msghdr, flags: c_int) -> isize;
        pub fn send(fd: c_int, from: *const c_void, len: usize, flags: c_int) -> isize;
        pub fn writev(fd: c_int, parts: *const libc::iovec, count: c_int) -> isize;
        #[cfg_attr(target_os = "illumos", link_name = "__xnet_sendmsg")]
        pub fn sendmsg(fd: c_int, message: *const libc::msghdr, flags: c_int) -> isize;
    }
}

/// Reads once into `room`. At end of file nothing is added.
#[inline(always)]
pub fn receive(fd: Fd, kind: FdKind, room: &mut Room<'_>) -> Result<(), Errno> {
    let (into, len) = (room.as_mut_ptr().cast(), room.remaining());
    let count = counted(match kind {
        // SAFETY: the pointer and length describe what remains of `room`.
        FdKind::Socket => unsafe { cancellable::recv(fd, into, len, libc::MSG_DONTWAIT) },
        // SAFETY: as above.
        FdKind::Other | FdKind::Unknown => unsafe { cancellable::read(fd, into, len) },
    })?;
    // SAFETY: the kernel wrote that many bytes there.
    unsafe { room.advance(count) };
    Ok(())
}

/// Reads one message into `room` without blocking. One that does not fit is lost, with `EMSGSIZE`.
pub fn receive_datagram(fd: Fd, room: &mut Room<'_>) -> Result<(), Errno> {
    let mut vector = libc::iovec { iov_base: room.as_mut_ptr().cast(), iov_len: room.remaining() };
    // SAFETY: all zeros is a message with no address, data or ancillary data.
    let mut message: libc::msghdr = unsafe { std::mem::zeroed() };
    message.msg_iov = &raw mut vector;
    message.msg_iovlen = 1;
    // SAFETY: the message describes what remains of `room`.
    let count = counted(unsafe { cancellable::recvmsg(fd, &raw mut message, libc::MSG_DONTWAIT) })?;
    if message.msg_flags & libc::MSG_TRUNC != 0 {
        return Err(Errno::EMSGSIZE);
    }
    // SAFETY: the kernel wrote that many bytes there.
    unsafe { room.advance(count) };
    Ok(())
}

#[inline(always)]
pub fn send(fd: Fd, kind: FdKind, bytes: &[u8]) -> Result<usize, Errno> {
    // SAFETY: the pointer and length describe `bytes`.
    let send = |flags| unsafe { cancellable::send(fd, bytes.as_ptr().cast(), bytes.len(), flags) };
    send_or_write(kind, send, || super::fd::write(fd, bytes))
}

pub fn send_parts(fd: Fd, kind: FdKind, parts: &[IoSlice<'_>]) -> Result<usize, Errno> {
    let vectors = parts.as_ptr().cast::<libc::iovec>();
    // SAFETY: all zeros is a message with no address, data or ancillary data.
    let mut message: libc::msghdr = unsafe { std::mem::zeroed() };
    message.msg_iov = vectors.cast_mut();
    message.msg_iovlen = parts.len() as _;
    // SAFETY: the message describes `parts`, which the kernel only reads.
    let send = |flags| unsafe { cancellable::sendmsg(fd, &message, flags) };
    // SAFETY: an `IoSlice` is an `iovec`.
    let write = || counted(unsafe { cancellable::writev(fd, vectors, parts.len() as c_int) });
    send_or_write(kind, send, write)
}

/// `send` is given its flags.
#[inline(always)]
fn send_or_write(
    kind: FdKind,
    send: impl FnOnce(c_int) -> isize,
    write: impl FnOnce() -> Result<usize, Errno>,
) -> Result<usize, Errno> {
    match kind {
        FdKind::Socket => counted(send(libc::MSG_DONTWAIT | libc::MSG_NOSIGNAL)),
        FdKind::Other => write(),
        FdKind::Unknown => {
            let errno = Errno::last_raw();
            match counted(send(libc::MSG_NOSIGNAL)) {
                Err(Errno::ENOTSOCK) => Errno::set_raw(errno),
                result => return result,
            }
            write()
        }
    }
}

/// Sends part of `file` without moving its position. This blocks if `fd` does.
pub fn send_file(
    fd: Fd,
    kind: FdKind,
    file: FileFd,
    offset: u64,
    len: usize,
) -> Result<usize, Errno> {
    let is_socket = match kind {
        FdKind::Unknown => SocketOption::TYPE.get(fd).is_ok(),
        known => known == FdKind::Socket,
    };
    let send = || sendfile::send(fd, is_socket, file, offset, len);
    if is_socket { sigpipe::suppressed(send) } else { send() }
}

#[inline]
fn counted(result: isize) -> Result<usize, Errno> {
    Errno::result(result).map(isize::cast_unsigned)
}
