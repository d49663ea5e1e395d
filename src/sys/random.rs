//! The kernel's random number generator.

use std::ffi::{c_uint, c_void};

use super::{Errno, fd};

// A cancellation point, so `pthread_cancel` unwinds out of it.
unsafe extern "C-unwind" {
    fn getrandom(into: *mut c_void, len: usize, flags: c_uint) -> isize;
}

/// Fills `bytes` from the kernel. Nothing is kept in the process, so a fork repeats nothing.
pub fn fill(bytes: &mut [u8]) -> Result<(), Errno> {
    let from_kernel = |into: &mut [u8]| {
        // SAFETY: the pointer and length describe `into`.
        let count = unsafe { getrandom(into.as_mut_ptr().cast(), into.len(), 0) };
        Errno::result(count).map(isize::cast_unsigned)
    };
    fill_with(bytes, from_kernel).or_else(|_| {
        // An old kernel, or a sandbox that predates the call.
        let device = fd::open_for_reading(c"/dev/urandom")?;
        fill_with(bytes, |into| fd::read(device.raw(), into))
    })
}

fn fill_with(
    mut bytes: &mut [u8],
    read: impl Fn(&mut [u8]) -> Result<usize, Errno>,
) -> Result<(), Errno> {
    while !bytes.is_empty() {
        match read(bytes) {
            Ok(0) => return Err(Errno::EIO),
            Ok(filled) => bytes = &mut bytes[filled..],
            Err(Errno::EINTR) => {}
            Err(errno) => return Err(errno),
        }
    }
    Ok(())
}
