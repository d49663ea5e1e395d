//! The system's random number generator.

use std::ptr;

use windows_sys::Win32::Security::Cryptography::{
    BCRYPT_USE_SYSTEM_PREFERRED_RNG, BCryptGenRandom,
};

use super::Errno;

pub fn fill(bytes: &mut [u8]) -> Result<(), Errno> {
    bytes.chunks_mut(u32::MAX as usize).try_for_each(|part| {
        let (into, len) = (part.as_mut_ptr(), part.len() as u32);
        // SAFETY: the pointer and length describe `part`, and the flag stands for an algorithm.
        let status =
            unsafe { BCryptGenRandom(ptr::null_mut(), into, len, BCRYPT_USE_SYSTEM_PREFERRED_RNG) };
        if status < 0 { Err(Errno::EIO) } else { Ok(()) }
    })
}
