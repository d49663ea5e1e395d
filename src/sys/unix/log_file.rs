//! A file that we append to behind the program's back.
//!
//! The program may close our descriptor, change its user or its root, and have its logs rotated.

use std::cell::Cell;
use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use nix::fcntl::{FcntlArg, fcntl};
use nix::sys::stat::stat;

use super::fd::{self, OwnedFd};
use super::{Errno, Fd, file};

/// The device and the inode.
type Identity = (u64, u64);

pub struct LogFile {
    /// In place, since it is stored before the program's allocator is known.
    path: [u8; 1024],
    folder: Option<Identity>,
    /// The descriptor, and the file that it was opened on.
    opened: Cell<(Fd, Identity)>,
}

impl LogFile {
    pub fn open(name: &CStr) -> Result<Self, Errno> {
        let (mut path, bytes) = ([0; _], name.to_bytes_with_nul());
        path.get_mut(..bytes.len()).ok_or(Errno::ENAMETOOLONG)?.copy_from_slice(bytes);
        Ok(Self { path, folder: folder_of(name), opened: Cell::new(open(name)?) })
    }

    pub fn close(&self) {
        if let Some(fd) = self.intact_fd() {
            let _ = fd::close(fd);
        }
    }

    /// Writes to the file that has the path now, or failing that to the one that had it.
    pub fn append(&self, bytes: &[u8]) {
        let path = CStr::from_bytes_until_nul(&self.path).unwrap_or_default();
        let intact = self.intact_fd();
        let is_current = intact.is_some() && identity_of(path) == Some(self.opened.get().1);
        // After a change of root or of working directory, the path means another place.
        if !is_current
            && folder_of(path) == self.folder
            && let Ok(reopened) = open(path)
        {
            let _ = intact.map(fd::close);
            self.opened.set(reopened);
        }
        // A full disk is no reason to disturb the program.
        let _ = self.intact_fd().map(|fd| fd::write(fd, bytes));
    }

    /// Some daemons close all descriptors that they did not open, and then reuse the numbers.
    fn intact_fd(&self) -> Option<Fd> {
        let (fd, identity) = self.opened.get();
        file::status(fd).is_ok_and(|status| status.identity == identity).then_some(fd)
    }
}

fn open(path: &CStr) -> Result<(Fd, Identity), Errno> {
    let file = file::open_for_appending(path)?;
    // The lowest numbers are the ones that daemons reopen on /dev/null.
    let fd = fcntl(fd::borrow(file.raw())?, FcntlArg::F_DUPFD_CLOEXEC(3));
    let file = OwnedFd::from_result(fd?)?;
    let identity = file::status(file.raw())?.identity;
    Ok((file.into_raw(), identity))
}

fn folder_of(path: &CStr) -> Option<Identity> {
    let folder = Path::new(OsStr::from_bytes(path.to_bytes())).parent()?;
    identity_of(if folder.as_os_str().is_empty() { Path::new(".") } else { folder })
}

#[allow(clippy::unnecessary_cast)]
fn identity_of(path: &(impl nix::NixPath + ?Sized)) -> Option<Identity> {
    stat(path).ok().map(|status| (status.st_dev as u64, status.st_ino as u64))
}
