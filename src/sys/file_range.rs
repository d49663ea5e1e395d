//! Getting at part of a file without moving the descriptor's position.

use std::ffi::c_void;
use std::ops::Deref;
use std::{ptr, slice};

use nix::unistd::{SysconfVar, Whence, sysconf};

use super::{Errno, Fd, fd};

cfg_select! {
    // On 32 bits, glibc's plain calls take offsets below 2 GiB.
    target_env = "gnu" => {
        use {libc::mmap64 as mmap, nix::unistd::lseek64 as lseek};
    }
    _ => {
        use {libc::mmap, nix::unistd::lseek};
    }
}

/// The error for a file that ends too soon.
const TOO_SHORT: Errno = cfg_select! {
    target_os = "freebsd" => Errno::EIO,
    _ => Errno::ENODATA,
};

/// Fills `into` from `offset`.
///
/// This seeks there and back, since a seccomp filter written for libevent need not allow `pread`.
pub fn read_exactly(file: Fd, offset: u64, into: &mut [u8]) -> Result<(), Errno> {
    let borrowed = fd::borrow(file)?;
    let position = lseek(borrowed, 0, Whence::SeekCur)?;
    lseek(borrowed, offset.cast_signed(), Whence::SeekSet)?;
    let result = read_all(file, into);
    lseek(borrowed, position, Whence::SeekSet)?;
    result
}

fn read_all(file: Fd, mut into: &mut [u8]) -> Result<(), Errno> {
    while !into.is_empty() {
        match fd::read(file, into) {
            Ok(0) => return Err(TOO_SHORT),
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
        let lead = offset % sysconf(SysconfVar::PAGE_SIZE)?.ok_or(Errno::EINVAL)? as u64;
        let (start, lead) = ((offset - lead).cast_signed(), lead as usize);
        let size = len.checked_add(lead).ok_or(Errno::ENOMEM)?;
        // SAFETY: the kernel chooses an unused address.
        let pages =
            unsafe { mmap(ptr::null_mut(), size, libc::PROT_READ, libc::MAP_PRIVATE, file, start) };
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
