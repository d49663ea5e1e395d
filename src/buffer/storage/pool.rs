//! Blocks for extents, recycled by each thread.
//!
//! An empty buffer keeps no extent, so a busy one takes and returns a block for every message.
//! Only libc's blocks are pooled. A program that installs allocation hooks sees every block come
//! and go, and the pool has nothing to do when the hooks change.

use std::cell::Cell;
use std::ptr::NonNull;

use super::extent::Extent;
use crate::mem::{OutOfMemory, hooks};

/// The capacity of the smallest extent. It is libevent's, which programs can observe.
pub const SMALLEST: usize = 976;

/// The other classes hold 2 KiB, 4 KiB and so on, up to 2 MiB.
const CLASSES: usize = 12;
const MOST_BLOCKS_OF_A_CLASS: u8 = 128;
const MOST_BYTES: usize = 8 << 20;

/// One of the capacities that are pooled, or any other.
#[derive(Clone, Copy)]
pub struct Class(u8);

impl Class {
    pub const UNPOOLED: Self = Self(CLASSES as u8);

    #[inline]
    fn holding(len: usize) -> Self {
        if len <= SMALLEST {
            return Self(0);
        }
        Self((((len - 1) | 1024).ilog2() - 9).min(CLASSES as u32) as u8)
    }

    #[inline]
    fn capacity(self) -> usize {
        if self.0 == 0 { SMALLEST } else { 1024 << self.0 }
    }
}

/// Memory for an [`Extent`] and the `capacity` bytes that follow it.
pub struct Block {
    pub start: NonNull<Extent>,
    pub capacity: usize,
    pub class: Class,
}

/// A free block, whose first word leads to the next.
type FreeBlock = Option<NonNull<Extent>>;

struct Pool {
    free: [Cell<FreeBlock>; CLASSES],
    counts: [Cell<u8>; CLASSES],
    bytes: Cell<usize>,
}

thread_local! {
    static POOL: Pool = const {
        Pool {
            free: [const { Cell::new(None) }; CLASSES],
            counts: [const { Cell::new(0) }; CLASSES],
            bytes: Cell::new(0),
        }
    };
}

impl Pool {
    #[inline]
    fn pop(&self, class: Class) -> FreeBlock {
        let index = usize::from(class.0);
        let block = self.free.get(index)?.get()?;
        // SAFETY: `push` wrote the link.
        self.free[index].set(unsafe { block.cast::<FreeBlock>().read() });
        self.counts[index].update(|count| count - 1);
        self.bytes.update(|bytes| bytes - class.capacity());
        Some(block)
    }

    /// # Safety
    /// As for [`release`], and the block is libc's.
    #[inline]
    unsafe fn push(&self, block: NonNull<Extent>, class: Class) -> bool {
        let index = usize::from(class.0);
        if self.counts.get(index).is_none_or(|count| count.get() == MOST_BLOCKS_OF_A_CLASS) {
            return false;
        }
        // Starting afresh keeps sizes that are no longer used from crowding out those that are.
        if self.bytes.get() + class.capacity() > MOST_BYTES {
            self.clear();
        }
        // SAFETY: the block is ours, and larger than a link.
        unsafe { block.cast::<FreeBlock>().write(self.free[index].replace(Some(block))) };
        self.counts[index].update(|count| count + 1);
        self.bytes.update(|bytes| bytes + class.capacity());
        true
    }

    #[cold]
    fn clear(&self) {
        for class in (0..CLASSES as u8).map(Class) {
            while let Some(block) = self.pop(class) {
                // SAFETY: pooled blocks are libc's, whatever the hooks are now.
                unsafe { libc::free(block.as_ptr().cast()) };
            }
        }
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.clear();
    }
}

/// A block with a capacity of at least `len`.
#[inline(always)]
pub fn allocate(len: usize) -> Result<Block, OutOfMemory> {
    let class = Class::holding(len);
    if hooks::are_libc()
        && let Ok(Some(start)) = POOL.try_with(|pool| pool.pop(class))
    {
        return Ok(Block { start, capacity: class.capacity(), class });
    }
    allocate_new(len, class)
}

#[inline(never)]
fn allocate_new(len: usize, class: Class) -> Result<Block, OutOfMemory> {
    if len > isize::MAX.cast_unsigned() / 2 {
        return Err(OutOfMemory);
    }
    let capacity = if class.0 == Class::UNPOOLED.0 {
        // Rounding up in proportion keeps a buffer that grows and is pulled up in turn linear.
        len.next_multiple_of(1 << (len.ilog2() - 3))
    } else {
        class.capacity()
    };
    Ok(Block { start: hooks::allocate(size_of::<Extent>() + capacity)?.cast(), capacity, class })
}

/// # Safety
/// `block` is not used again. It came from [`allocate`] with this class, or from the hooks if the
/// class is [`Class::UNPOOLED`].
#[inline]
pub unsafe fn release(block: NonNull<Extent>, class: Class) {
    // SAFETY: the caller vouches for the block, which is for the present hooks to free.
    unsafe {
        if !(hooks::are_libc() && POOL.try_with(|pool| pool.push(block, class)) == Ok(true)) {
            hooks::release(block);
        }
    }
}

/// Frees the blocks that this thread holds in reserve. Other threads free theirs as they end.
pub fn release_pool() {
    let _ = POOL.try_with(Pool::clear);
}
