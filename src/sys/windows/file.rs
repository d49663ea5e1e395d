//! Files, by their descriptors in the C runtime.

use std::ffi::{CStr, c_int, c_uint};

use windows_sys::Win32::Foundation::HANDLE;
use windows_sys::Win32::Storage::FileSystem::{
    BY_HANDLE_FILE_INFORMATION, FILE_TYPE_DISK, GetFileInformationByHandle, GetFileType,
};

use super::errno::{counted, fail, succeeded};
use super::transfer::at_most_int;
use super::{Errno, FileFd};

pub const STDERR: FileFd = 2;

/// A file of the library's own, closed on drop without disturbing the last error.
pub struct OwnedFile(FileFd);

impl OwnedFile {
    pub fn raw(&self) -> FileFd {
        self.0
    }
}

impl Drop for OwnedFile {
    fn drop(&mut self) {
        let _ = close(self.0);
    }
}

pub fn open_for_reading(path: &CStr) -> Result<OwnedFile, Errno> {
    const FLAGS: c_int = libc::O_RDONLY | libc::O_BINARY | libc::O_NOINHERIT;
    // SAFETY: `path` is a C string.
    counted(|| unsafe { libc::open(path.as_ptr(), FLAGS) }).map(|fd| OwnedFile(fd as FileFd))
}

pub fn read(fd: FileFd, into: &mut [u8]) -> Result<usize, Errno> {
    // SAFETY: the pointer and length describe `into`.
    counted(|| unsafe {
        libc::read(fd, into.as_mut_ptr().cast(), at_most_int(into.len()) as c_uint)
    })
}

pub fn write(fd: FileFd, from: &[u8]) -> Result<usize, Errno> {
    // SAFETY: the pointer and length describe `from`.
    counted(|| unsafe { libc::write(fd, from.as_ptr().cast(), at_most_int(from.len()) as c_uint) })
}

pub fn close(fd: FileFd) -> Result<(), Errno> {
    // SAFETY: no memory is involved.
    counted(|| unsafe { libc::close(fd) }).map(drop)
}

/// The handle behind a descriptor.
pub(super) fn handle(fd: FileFd) -> Result<HANDLE, Errno> {
    // SAFETY: no memory is involved. A negative descriptor might end the process.
    match (fd >= 0).then(|| unsafe { libc::get_osfhandle(fd) }) {
        Some(handle @ 0..) => Ok(handle as HANDLE),
        _ => fail(Errno::EBADF),
    }
}

/// What the system says of a file.
pub struct Status {
    pub size: u64,
    /// Only a regular file ends where its size says.
    pub is_regular: bool,
    /// The volume, and the file's number on it.
    pub identity: (u64, u64),
}

pub fn status(fd: FileFd) -> Result<Status, Errno> {
    let (handle, mut info) = (handle(fd)?, BY_HANDLE_FILE_INFORMATION::default());
    // SAFETY: no memory is involved.
    let is_regular = unsafe { GetFileType(handle) } == FILE_TYPE_DISK;
    if is_regular {
        // SAFETY: `info` is writable.
        succeeded(|| unsafe { GetFileInformationByHandle(handle, &mut info) })?;
    }
    let join = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
    Ok(Status {
        size: join(info.nFileSizeHigh, info.nFileSizeLow),
        is_regular,
        identity: (info.dwVolumeSerialNumber.into(), join(info.nFileIndexHigh, info.nFileIndexLow)),
    })
}
