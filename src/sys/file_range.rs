//! Getting at part of a file without moving the descriptor's position.

use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;
use std::ops::Deref;
use std::{ptr, slice};

use super::{Errno, Fd};

/// What `fstat` says of a file's length.
pub struct FileSize {
    pub bytes: u64,
    /// Only a regular file ends where its size says.
    pub is_regular: bool,
}

pub fn size(file: Fd) -> Result<FileSize, Errno> {
    let mut status = MaybeUninit::uninit();
    // SAFETY: `status` has room for the result.
    Errno::result(unsafe { libc::fstat(file, status.as_mut_ptr()) })?;
    // SAFETY: the call succeeded.
    let status = unsafe { status.assume_init() };
    let is_regular = status.st_mode & libc::S_IFMT == libc::S_IFREG;
    Ok(FileSize { bytes: status.st_size.cast_unsigned(), is_regular })
}

/// Fills `into` from `offset`. A file that ends too soon gives `ENODATA`.
///
/// This seeks there and back, since a seccomp filter written for libevent need not allow `pread`.
pub fn read_exactly(file: Fd, offset: u64, into: &mut [u8]) -> Result<(), Errno> {
    let position = seek(file, 0, libc::SEEK_CUR)?;
    seek(file, offset.cast_signed(), libc::SEEK_SET)?;
    let result = read_all(file, into);
    seek(file, position, libc::SEEK_SET)?;
    result
}

fn seek(file: Fd, offset: i64, whence: c_int) -> Result<i64, Errno> {
    // SAFETY: no memory is involved.
    Errno::result(unsafe { libc::lseek(file, offset, whence) })
}

fn read_all(file: Fd, mut into: &mut [u8]) -> Result<(), Errno> {
    while !into.is_empty() {
        match super::fd::read(file, into) {
            Ok(0) => return Err(Errno::ENODATA),
            Ok(count) => into = &mut into[count..],
            Err(Errno::EINTR) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

/// Part of a file, mapped for reading.
pub struct Mapping {
    pages: *mut c_void,
    size: usize,
    /// The bytes between the page boundary and the offset that was asked for.
    lead: usize,
}

impl Mapping {
    pub fn new(file: Fd, offset: u64, len: usize) -> Result<Self, Errno> {
        // SAFETY: no memory is involved.
        let lead = offset % unsafe { libc::sysconf(libc::_SC_PAGESIZE) }.cast_unsigned();
        let (start, lead) = ((offset - lead).cast_signed(), lead as usize);
        let size = len.checked_add(lead).ok_or(Errno::ENOMEM)?;
        // SAFETY: the kernel chooses an unused address.
        let pages = unsafe {
            libc::mmap(ptr::null_mut(), size, libc::PROT_READ, libc::MAP_PRIVATE, file, start)
        };
        if pages == libc::MAP_FAILED { Err(Errno::last()) } else { Ok(Self { pages, size, lead }) }
    }
}

impl Deref for Mapping {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        // SAFETY: the pages stay mapped until we are dropped.
        unsafe { &slice::from_raw_parts(self.pages.cast(), self.size)[self.lead..] }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the pages are ours, and no borrow of them is left.
        unsafe { libc::munmap(self.pages, self.size) };
    }
}
