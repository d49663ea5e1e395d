//! The kernel's random number generator.

use super::{Errno, file};

/// Fills `bytes` from the kernel. Nothing is kept in the process, so a fork repeats nothing.
pub fn fill(bytes: &mut [u8]) -> Result<(), Errno> {
    fill_with(bytes, from_kernel).or_else(|_| {
        // An old kernel, or a sandbox that predates the call.
        let device = file::open_for_reading(c"/dev/urandom")?;
        fill_with(bytes, |into| file::read(device.raw(), into))
    })
}

#[cfg(target_os = "linux")]
fn from_kernel(into: &mut [u8]) -> Result<usize, Errno> {
    // A cancellation point, so `pthread_cancel` unwinds out of it.
    unsafe extern "C-unwind" {
        fn getrandom(into: *mut u8, len: usize, flags: std::ffi::c_uint) -> isize;
    }
    // SAFETY: the pointer and length describe `into`.
    Errno::result(unsafe { getrandom(into.as_mut_ptr(), into.len(), 0) }).map(isize::cast_unsigned)
}

/// libc's generator, which the kernel seeds, and seeds again after a fork.
#[cfg(not(target_os = "linux"))]
fn from_kernel(into: &mut [u8]) -> Result<usize, Errno> {
    // SAFETY: the pointer and length describe `into`.
    unsafe { libc::arc4random_buf(into.as_mut_ptr().cast(), into.len()) };
    Ok(into.len())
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
