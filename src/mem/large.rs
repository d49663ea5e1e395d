//! Large blocks, a few of which are kept for reuse while a loop runs.
//!
//! When several are freed together, malloc gives their pages back to the kernel, and a busy server
//! then spends more time faulting them in again than moving their bytes. The spares belong to no
//! one base, because the buffers that a program makes belong to none.

use std::ptr::NonNull;

use super::{OutOfMemory, hooks};
use crate::sys::global::Global;

/// Smaller blocks are best left to malloc.
pub const LEAST_SIZE: usize = 64 * 1024;
const MOST_BLOCKS: usize = 32;
const MOST_BYTES: usize = 6 << 20;

#[derive(Clone, Copy)]
struct Block {
    start: NonNull<u8>,
    size: usize,
}

// SAFETY: a spare block is not in use on any thread.
unsafe impl Send for Block {}

#[derive(Default)]
struct Spares {
    keepers: usize,
    /// The most recently freed comes first, and the vacancies last.
    blocks: [Option<Block>; MOST_BLOCKS],
}

static SPARES: Global<Spares> = Global::new(Spares { keepers: 0, blocks: [None; MOST_BLOCKS] });

impl Spares {
    fn all(&self) -> impl Iterator<Item = Block> {
        self.blocks.iter().map_while(|block| *block)
    }

    fn bytes(&self) -> usize {
        self.all().map(|block| block.size).sum()
    }

    fn take(&mut self, index: usize) -> Option<Block> {
        self.blocks[index..].rotate_left(1);
        self.blocks[MOST_BLOCKS - 1].take()
    }

    fn free(&mut self, index: usize) {
        // SAFETY: only libc's blocks are kept, whatever the hooks are now.
        self.take(index).inspect(|block| unsafe { libc::free(block.start.as_ptr().cast()) });
    }

    fn add(&mut self, block: Block) {
        self.blocks[MOST_BLOCKS - 1] = Some(block);
        self.blocks.rotate_right(1);
        // A heap shrinks only from its top, so the highest blocks are the ones to give up.
        while self.blocks[MOST_BLOCKS - 1].is_some() || self.bytes() > MOST_BYTES {
            let highest = self.all().enumerate().max_by_key(|(_, block)| block.start);
            self.free(highest.map_or(0, |(index, _)| index));
        }
    }
}

/// Blocks are kept only while one of these exists.
pub struct Keeper(());

impl Keeper {
    pub fn begin() -> Self {
        SPARES.lock().edit().keepers += 1;
        Self(())
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        let mut guard = SPARES.lock();
        let spares = guard.edit();
        spares.keepers = spares.keepers.saturating_sub(1);
        while spares.keepers == 0 && spares.blocks[0].is_some() {
            spares.free(0);
        }
    }
}

/// [`hooks::allocate`] for a size that is asked for again and again.
#[inline(never)]
pub fn allocate(size: usize) -> Result<NonNull<u8>, OutOfMemory> {
    // A program that installs hooks sees every block come and go.
    if hooks::are_libc() {
        let mut guard = SPARES.lock();
        let spares = guard.edit();
        let found = spares.all().position(|block| block.size == size);
        if let Some(block) = found.and_then(|index| spares.take(index)) {
            return Ok(block.start);
        }
        // Sizes that are no longer wanted must not crowd out those that are.
        if spares.bytes() + size > MOST_BYTES {
            spares.free(spares.all().count().saturating_sub(1));
        }
    }
    hooks::allocate(size)
}

/// # Safety
/// The block came from [`allocate`] with this size, and is not used again.
#[inline(never)]
pub unsafe fn release(start: NonNull<u8>, size: usize) {
    if hooks::are_libc() && size <= MOST_BYTES / 2 {
        let mut spares = SPARES.lock();
        if spares.keepers > 0 {
            return spares.edit().add(Block { start, size });
        }
    }
    // SAFETY: the caller vouches for the block.
    unsafe { hooks::release(start) }
}
