//! A file that we append to behind the program's back.

use std::ffi::CStr;

use nix::fcntl::{FcntlArg, fcntl};

use super::fd::{self, OwnedFd};
use super::{Errno, Fd};

pub struct LogFile {
    fd: Fd,
    identity: (u64, u64),
}

impl LogFile {
    pub fn open(path: &CStr) -> Result<Self, Errno> {
        let file = fd::open_for_appending(path)?;
        // The lowest numbers are the ones that daemons reopen on /dev/null.
        let fd = fcntl(fd::borrow(file.raw())?, FcntlArg::F_DUPFD_CLOEXEC(3));
        let file = OwnedFd::from_result(fd?)?;
        Ok(Self { identity: fd::status(file.raw())?.identity, fd: file.into_raw() })
    }

    /// Whether our descriptor is still this file. Some daemons close all that they did not open.
    pub fn is_intact(&self) -> bool {
        fd::status(self.fd).is_ok_and(|status| status.identity == self.identity)
    }

    pub fn close(&self) {
        if self.is_intact() {
            let _ = fd::close(self.fd);
        }
    }

    pub fn append(&self, bytes: &[u8]) {
        // A full disk is no reason to disturb the program.
        let _ = fd::write(self.fd, bytes);
    }
}
