//! Secure random numbers. They come straight from the kernel, so there is nothing to seed.

use std::ffi::{c_char, c_int, c_void};
use std::slice;

use crate::capi::convert::status;
use crate::sys;
use crate::util::random;

/// Fills `buf` with `n` random bytes fit for keys. It needs no set-up, and is safe across fork().
///
/// # Safety
/// `buf` has room for `n` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evutil_secure_rng_get_bytes(buf: *mut c_void, n: usize) {
    if n > 0 {
        // SAFETY: the caller vouches for the range, which is initialised before it is borrowed.
        random::fill(unsafe {
            buf.write_bytes(0, n);
            slice::from_raw_parts_mut(buf.cast(), n)
        });
    }
}

/// Checks that random numbers can be had. Returns 0, or -1 if the kernel refuses them.
#[unsafe(no_mangle)]
pub extern "C-unwind" fn evutil_secure_rng_init() -> c_int {
    status(sys::random::fill(&mut [0]))
}

/// Returns -1: the generator is the kernel's, and cannot be seeded from the file `fname`.
#[unsafe(no_mangle)]
pub extern "C-unwind" fn evutil_secure_rng_set_urandom_device_file(fname: *mut c_char) -> c_int {
    let _ = fname;
    -1
}

/// Does nothing: the kernel's generator needs no entropy from the program.
#[unsafe(no_mangle)]
pub extern "C-unwind" fn evutil_secure_rng_add_bytes(dat: *const c_char, datlen: usize) {
    let _ = (dat, datlen);
}
