//! One block, kept for reuse.

use std::cell::Cell;
use std::ptr::NonNull;

use super::hooks;

/// The block and its size.
#[derive(Default)]
pub struct SpareBlock(Cell<Option<(NonNull<u8>, usize)>>);

impl SpareBlock {
    /// The block, if it has this size.
    #[inline]
    pub fn take(&self, size: usize) -> Option<NonNull<u8>> {
        let (block, _) = self.0.get().filter(|&(_, kept)| kept == size)?;
        self.0.set(None);
        Some(block)
    }

    /// Frees the block that it had. A program with allocation hooks may be counting, so then this
    /// one is freed too.
    ///
    /// # Safety
    /// `block` came from the hooks, has `size` bytes, and is not used again.
    #[inline]
    pub unsafe fn put(&self, block: NonNull<u8>, size: usize) {
        let given = Self(Cell::new(Some((block, size))));
        if hooks::are_libc() {
            self.0.swap(&given.0);
        }
    }
}

impl Drop for SpareBlock {
    #[inline]
    fn drop(&mut self) {
        if let Some((block, _)) = self.0.get() {
            // SAFETY: we own the block.
            unsafe { hooks::release(block) }
        }
    }
}
