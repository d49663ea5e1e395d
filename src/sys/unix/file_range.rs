//! Getting at part of a file without moving the descriptor's position.

use std::ffi::c_void;
use std::ops::Deref;
use std::{ptr, slice};

use nix::unistd::{SysconfVar, sysconf};

use super::transfer::{self, FdKind};
use super::{Errno, Fd, Room, fd};

cfg_select! {
    // On 32 bits, glibc's plain calls take offsets below 2 GiB.
    target_env = "gnu" => {
        use libc::mmap64 as mmap;
    }
    _ => {
        use libc::mmap;
    }
}

// A cancellation point, so `pthread_cancel` unwinds out of it.
unsafe extern "C-unwind" {
    #[cfg_attr(target_env = "gnu", link_name = "pread64")]
    fn pread(fd: Fd, into: *mut c_void, len: usize, offset: i64) -> isize;
}

/// The error for a file that ends too soon.
pub const TOO_SHORT: Errno = cfg_select! {
    target_os = "freebsd" => Errno::EIO,
    _ => Errno::ENODATA,
};

/// Fills `into` from `offset`.
pub fn read_exactly(file: Fd, mut offset: u64, into: &mut Room<'_>) -> Result<(), Errno> {
    while into.remaining() > 0 {
        // SAFETY: the pointer and length describe what remains of `into`.
        let count = unsafe {
            pread(file, into.as_mut_ptr().cast(), into.remaining(), offset.cast_signed())
        };
        match Errno::result(count).map(isize::cast_unsigned) {
            Ok(0) => return Err(TOO_SHORT),
            Ok(count) => {
                // SAFETY: the kernel wrote that many bytes there.
                unsafe { into.advance(count) };
                offset += count as u64;
            }
            Err(Errno::EINTR) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

/// Copies part of a [`Mapping`] without touching it, by way of a pipe.
pub fn copy_mapped(mut mapped: &[u8], into: &mut Room<'_>) -> Result<(), Errno> {
    let (reader, writer) = fd::pipe()?;
    while !mapped.is_empty() {
        mapped = &mapped[fd::write(writer.raw(), mapped)?..];
        transfer::receive(reader.raw(), FdKind::Other, into)?;
    }
    Ok(())
}

/// Part of a file, mapped for reading. If the file shrinks, touching the lost pages raises `SIGBUS`,
/// whereas a system call that is given them fails with `EFAULT`.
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
