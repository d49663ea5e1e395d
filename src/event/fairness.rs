//! Keeping bulk transfers from holding up the small exchanges that share their loop.
//!
//! A large read or write costs little per byte, but everything else waits while it lasts. So for a
//! while after one connection has answered a small request, the others move their bytes in slices.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI32, AtomicU8};

use crate::sys::Fd;

/// The size of libevent's largest write.
const SLICE: usize = 16384;
/// Enough to last until a prompt peer's next request; few enough to cost little if none comes.
const SLICES_PER_EXCHANGE: u8 = 32;

/// Only a hint, so a lost update does no harm.
#[derive(Default)]
pub struct Fairness {
    slices_left: AtomicU8,
    /// Where the last exchange was. A connection need not make way for itself.
    favoured: AtomicI32,
}

impl Fairness {
    #[inline]
    pub fn note_small_exchange(&self, fd: Fd) {
        self.favoured.store(fd, Relaxed);
        self.slices_left.store(SLICES_PER_EXCHANGE, Relaxed);
    }

    /// Whether a transfer is too short ever to be cut.
    #[inline]
    pub fn is_brief(len: usize) -> bool {
        len <= SLICE
    }

    /// How much `fd` may move now, of a transfer of `len` bytes.
    pub fn share(&self, fd: Fd, len: usize) -> usize {
        let left = self.slices_left.load(Relaxed);
        if left == 0 || self.favoured.load(Relaxed) == fd {
            return len;
        }
        self.slices_left.store(left - 1, Relaxed);
        len.min(SLICE)
    }
}
