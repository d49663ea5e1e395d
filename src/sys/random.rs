//! The kernel's random number generator.

use std::ffi::{c_uint, c_void};
use std::fs::File;
use std::io::Read;

use super::Errno;

// A cancellation point, so `pthread_cancel` unwinds out of it.
unsafe extern "C-unwind" {
    fn getrandom(into: *mut c_void, len: usize, flags: c_uint) -> isize;
}

/// Fills `bytes` from the kernel. Nothing is kept in the process, so a fork repeats nothing.
pub fn fill(mut bytes: &mut [u8]) -> Result<(), Errno> {
    while !bytes.is_empty() {
        // SAFETY: the pointer and length describe `bytes`.
        match Errno::result(unsafe { getrandom(bytes.as_mut_ptr().cast(), bytes.len(), 0) }) {
            Ok(filled) => bytes = &mut bytes[filled.cast_unsigned()..],
            Err(Errno::EINTR) => {}
            // An old kernel, or a sandbox that predates the call.
            Err(_) => return fill_from_device(bytes),
        }
    }
    Ok(())
}

fn fill_from_device(bytes: &mut [u8]) -> Result<(), Errno> {
    File::open("/dev/urandom")
        .and_then(|mut device| device.read_exact(bytes))
        .map_err(|error| error.raw_os_error().map_or(Errno::EIO, Errno::from_raw))
}
