//! A descriptor, or on Windows a socket, that is ours to close.

use super::{Errno, Fd, fd};

/// Closed on drop, without disturbing `errno`.
///
/// Unlike the standard library's, it does not mind if the program has closed it already, as
/// daemons do that close every descriptor after a fork.
#[derive(Debug)]
pub struct OwnedFd(Fd);

impl OwnedFd {
    /// Takes over an open descriptor.
    pub fn adopt(fd: Fd) -> Self {
        Self(fd)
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
        let _ = fd::close(self.0);
        Errno::set_raw(errno);
    }
}
