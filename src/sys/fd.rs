//! Calls that work on any descriptor.

use std::ffi::{CStr, c_char, c_int, c_void};

use super::{Errno, Fd};

// These are cancellation points, so `pthread_cancel` unwinds out of them.
mod cancellable {
    use super::{c_char, c_int, c_void};

    unsafe extern "C-unwind" {
        pub fn open(path: *const c_char, flags: c_int, ...) -> c_int;
        pub fn read(fd: c_int, into: *mut c_void, len: usize) -> isize;
        pub fn write(fd: c_int, from: *const c_void, len: usize) -> isize;
        pub fn close(fd: c_int) -> c_int;
    }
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

/// A descriptor of the library's own, closed on drop without disturbing `errno`.
///
/// Unlike the standard library's, it does not mind if the program has closed it already, as
/// daemons do that close every descriptor after a fork.
#[derive(Debug)]
pub struct OwnedFd(Fd);

impl OwnedFd {
    /// Takes over the result of a call that returns a new descriptor or -1.
    pub fn from_result(result: c_int) -> Result<Self, Errno> {
        Errno::result(result).map(Self)
    }

    pub fn raw(&self) -> Fd {
        self.0
    }

    /// Gives the descriptor away, still open.
    pub fn into_raw(self) -> Fd {
        std::mem::ManuallyDrop::new(self).0
    }
}

impl Drop for OwnedFd {
    fn drop(&mut self) {
        let errno = Errno::last_raw();
        let _ = close(self.0);
        Errno::set_raw(errno);
    }
}

pub fn open_for_reading(path: &CStr) -> Result<OwnedFd, Errno> {
    open(path, libc::O_RDONLY)
}

/// Creates the file if there is none.
pub fn open_for_appending(path: &CStr) -> Result<OwnedFd, Errno> {
    open(path, libc::O_WRONLY | libc::O_CREAT | libc::O_APPEND)
}

fn open(path: &CStr, flags: c_int) -> Result<OwnedFd, Errno> {
    const MODE: libc::mode_t = 0o644;
    // SAFETY: `path` is a C string.
    OwnedFd::from_result(unsafe { cancellable::open(path.as_ptr(), flags | libc::O_CLOEXEC, MODE) })
}

/// A non-blocking, close-on-exec pipe: the end to read, then the end to write.
pub fn pipe() -> Result<(OwnedFd, OwnedFd), Errno> {
    let mut ends = [-1; 2];
    // SAFETY: `ends` has room for two descriptors.
    Errno::result(unsafe { libc::pipe2(ends.as_mut_ptr(), libc::O_NONBLOCK | libc::O_CLOEXEC) })?;
    Ok((OwnedFd(ends[0]), OwnedFd(ends[1])))
}

/// A non-blocking, close-on-exec counter that is readable while it is not zero.
pub fn eventfd() -> Result<OwnedFd, Errno> {
    // SAFETY: no memory is involved.
    OwnedFd::from_result(unsafe { libc::eventfd(0, libc::EFD_NONBLOCK | libc::EFD_CLOEXEC) })
}
