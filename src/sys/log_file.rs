//! A file that we append to behind the program's back.

use std::ffi::CStr;

use super::fd::{self, OwnedFd};
use super::{Errno, Fd};

pub struct LogFile {
    fd: Fd,
    identity: (libc::dev_t, libc::ino_t),
}

impl LogFile {
    /// It stays open for the life of the process.
    pub fn open(path: &CStr) -> Result<Self, Errno> {
        let file = fd::open_for_appending(path)?;
        // The lowest numbers are the ones that daemons reopen on /dev/null.
        // SAFETY: no memory is involved.
        let file =
            OwnedFd::from_result(unsafe { libc::fcntl(file.raw(), libc::F_DUPFD_CLOEXEC, 3) })?;
        Ok(Self { identity: identity(file.raw())?, fd: file.into_raw() })
    }

    /// Whether our descriptor is still this file. Some daemons close all that they did not open.
    pub fn is_intact(&self) -> bool {
        identity(self.fd) == Ok(self.identity)
    }

    pub fn append(&self, bytes: &[u8]) {
        // A full disk is no reason to disturb the program.
        let _ = fd::write(self.fd, bytes);
    }
}

fn identity(fd: Fd) -> Result<(libc::dev_t, libc::ino_t), Errno> {
    // SAFETY: all zeroes is a valid `stat`.
    let mut status: libc::stat = unsafe { std::mem::zeroed() };
    // SAFETY: `status` is writable.
    Errno::result(unsafe { libc::fstat(fd, &mut status) })?;
    Ok((status.st_dev, status.st_ino))
}
