//! Opening and inspecting files. Otherwise they are descriptors like any other.

use std::ffi::{CStr, c_char, c_int, c_uint};

use super::fd::OwnedFd;
pub use super::fd::{close, read, write};
use super::{Errno, FileFd};

// A cancellation point, so `pthread_cancel` unwinds out of it.
unsafe extern "C-unwind" {
    #[link_name = "open"]
    fn cancellable_open(path: *const c_char, flags: c_int, ...) -> c_int;
}

pub const STDERR: FileFd = libc::STDERR_FILENO;

pub fn open_for_reading(path: &CStr) -> Result<OwnedFd, Errno> {
    open(path, libc::O_RDONLY)
}

/// Creates the file if there is none.
pub fn open_for_appending(path: &CStr) -> Result<OwnedFd, Errno> {
    open(path, libc::O_WRONLY | libc::O_CREAT | libc::O_APPEND)
}

pub(super) fn open(path: &CStr, flags: c_int) -> Result<OwnedFd, Errno> {
    const MODE: c_uint = 0o644;
    const ALWAYS: c_int = cfg_select! {
        // Or a 32-bit process could not open a file of 2 GiB.
        target_os = "linux" => libc::O_CLOEXEC | libc::O_LARGEFILE,
        _ => libc::O_CLOEXEC,
    };
    // SAFETY: `path` is a C string.
    OwnedFd::from_result(unsafe { cancellable_open(path.as_ptr(), flags | ALWAYS, MODE) })
}

/// What `fstat` says of a file.
pub struct Status {
    pub size: u64,
    /// Only a regular file ends where its size says.
    pub is_regular: bool,
    /// The device and the inode.
    pub identity: (u64, u64),
}

#[allow(clippy::unnecessary_cast)]
pub fn status(fd: FileFd) -> Result<Status, Errno> {
    let status = cfg_select! {
        // The plain call fails on a large file or inode number.
        all(target_env = "gnu", target_pointer_width = "32") => {{
            let mut status = std::mem::MaybeUninit::uninit();
            // SAFETY: `status` has room for the result.
            Errno::result(unsafe { libc::fstat64(fd, status.as_mut_ptr()) })?;
            // SAFETY: the call succeeded.
            unsafe { status.assume_init() }
        }}
        _ => nix::sys::stat::fstat(super::fd::borrow(fd)?)?,
    };
    Ok(Status {
        size: status.st_size.cast_unsigned(),
        is_regular: status.st_mode & libc::S_IFMT == libc::S_IFREG,
        identity: (status.st_dev as u64, status.st_ino as u64),
    })
}
