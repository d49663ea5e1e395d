//! Calls that work on any descriptor.

use std::ffi::{c_int, c_void};
use std::os::fd::{BorrowedFd, IntoRawFd};

use nix::fcntl::{FcntlArg, FdFlag, OFlag, fcntl};

use super::{Errno, Fd};
pub use crate::sys::owned_fd::OwnedFd;

// These are cancellation points, so `pthread_cancel` unwinds out of them.
mod cancellable {
    use super::{c_int, c_void};

    unsafe extern "C-unwind" {
        pub fn read(fd: c_int, into: *mut c_void, len: usize) -> isize;
        pub fn write(fd: c_int, from: *const c_void, len: usize) -> isize;
        pub fn close(fd: c_int) -> c_int;
    }
}

/// The descriptor as `nix` takes it. A negative one fails as it would in the kernel.
pub(super) fn borrow(fd: Fd) -> Result<BorrowedFd<'static>, Errno> {
    if fd < 0 {
        Errno::EBADF.set();
        return Err(Errno::EBADF);
    }
    // SAFETY: it is not -1, and it goes only to system calls, which fail if it is closed.
    Ok(unsafe { BorrowedFd::borrow_raw(fd) })
}

pub fn read(fd: Fd, into: &mut [u8]) -> Result<usize, Errno> {
    // SAFETY: the pointer and length describe `into`.
    let count = unsafe { cancellable::read(fd, into.as_mut_ptr().cast(), into.len()) };
    Errno::result(count).map(isize::cast_unsigned)
}

pub fn write(fd: Fd, from: &[u8]) -> Result<usize, Errno> {
    // SAFETY: the pointer and length describe `from`.
    let count = unsafe { cancellable::write(fd, from.as_ptr().cast(), from.len()) };
    Errno::result(count).map(isize::cast_unsigned)
}

pub fn close(fd: Fd) -> Result<(), Errno> {
    // SAFETY: no memory is involved.
    Errno::result(unsafe { cancellable::close(fd) }).map(drop)
}

impl OwnedFd {
    /// Takes over the result of a call that returns a new descriptor or -1.
    pub fn from_result(result: c_int) -> Result<Self, Errno> {
        Errno::result(result).map(Self::adopt)
    }
}

impl From<std::os::fd::OwnedFd> for OwnedFd {
    fn from(fd: std::os::fd::OwnedFd) -> Self {
        Self::adopt(fd.into_raw_fd())
    }
}

/// A non-blocking, close-on-exec pipe: the end to read, then the end to write.
pub fn pipe() -> Result<(OwnedFd, OwnedFd), Errno> {
    let (reader, writer) = cfg_select! {
        target_vendor = "apple" => nix::unistd::pipe()?,
        _ => nix::unistd::pipe2(OFlag::O_NONBLOCK | OFlag::O_CLOEXEC)?,
    };
    let (reader, writer) = (OwnedFd::from(reader), OwnedFd::from(writer));
    if cfg!(target_vendor = "apple") {
        for end in [reader.raw(), writer.raw()] {
            set_nonblocking(end, true)?;
            set_close_on_exec(end)?;
        }
    }
    Ok((reader, writer))
}

fn status_flags(fd: Fd) -> Result<OFlag, Errno> {
    fcntl(borrow(fd)?, FcntlArg::F_GETFL).map(OFlag::from_bits_retain)
}

pub fn is_open(fd: Fd) -> bool {
    status_flags(fd).is_ok()
}

/// Whether a descriptor is open and has `O_NONBLOCK`.
pub fn is_nonblocking(fd: Fd) -> bool {
    status_flags(fd).is_ok_and(|flags| flags.contains(OFlag::O_NONBLOCK))
}

pub fn set_nonblocking(fd: Fd, on: bool) -> Result<(), Errno> {
    let flags = status_flags(fd)?;
    if flags.contains(OFlag::O_NONBLOCK) != on {
        fcntl(borrow(fd)?, FcntlArg::F_SETFL(flags ^ OFlag::O_NONBLOCK))?;
    }
    Ok(())
}

/// Another descriptor for the same file, with the first free number from `lowest` on.
pub fn duplicate_from(fd: Fd, lowest: Fd) -> Result<OwnedFd, Errno> {
    OwnedFd::from_result(fcntl(borrow(fd)?, FcntlArg::F_DUPFD(lowest))?)
}

pub fn set_close_on_exec(fd: Fd) -> Result<(), Errno> {
    let fd = borrow(fd)?;
    let flags = FdFlag::from_bits_retain(fcntl(fd, FcntlArg::F_GETFD)?);
    if !flags.contains(FdFlag::FD_CLOEXEC) {
        fcntl(fd, FcntlArg::F_SETFD(flags | FdFlag::FD_CLOEXEC))?;
    }
    Ok(())
}

/// A non-blocking, close-on-exec counter that is readable while it is not zero.
#[cfg(eventfd)]
pub fn eventfd() -> Result<OwnedFd, Errno> {
    // SAFETY: no memory is involved.
    OwnedFd::from_result(unsafe { libc::eventfd(0, libc::EFD_NONBLOCK | libc::EFD_CLOEXEC) })
}
