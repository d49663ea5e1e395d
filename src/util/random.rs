//! Random numbers that an attacker cannot predict.

use super::log::{self, ErrorText};
use crate::sys;

/// Fills `bytes` in one system call. Ends the program rather than hand out predictable ones.
pub fn fill(bytes: &mut [u8]) {
    if let Err(errno) = sys::random::fill(bytes) {
        log::abort(format_args!("no source of random numbers: {}", ErrorText(errno)));
    }
}

/// `N` random bytes, as for `u16::from_ne_bytes(random::array())`.
pub fn array<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    fill(&mut bytes);
    bytes
}
