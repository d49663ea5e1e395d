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
const MOST_KIB: usize = 8 << 10;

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
        Self(((len - 1) | 1024).ilog2().min(9 + CLASSES as u32) as u8 - 9)
    }

    #[inline]
    fn capacity(self) -> usize {
        if self.0 == 0 { SMALLEST } else { self.kib() * 1024 }
    }

    #[inline]
    fn kib(self) -> usize {
        1 << self.0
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
    /// How many more blocks of each class it takes: none, unless the keeper is there.
    vacancies: [Cell<u8>; CLASSES],
    kib: Cell<usize>,
}

/// Opens a thread's pool, and empties it when the thread ends. Were the pool to do that itself,
/// every use would have to ask whether it is still there.
struct Keeper;

thread_local! {
    static POOL: Pool = const {
        Pool {
            free: [const { Cell::new(None) }; CLASSES],
            vacancies: [const { Cell::new(0) }; CLASSES],
            kib: Cell::new(0),
        }
    };
    static KEEPER: Keeper = {
        POOL.with(|pool| pool.reset(MOST_BLOCKS_OF_A_CLASS));
        Keeper
    };
}

impl Drop for Keeper {
    fn drop(&mut self) {
        POOL.with(|pool| pool.reset(0));
    }
}

impl Pool {
    /// This thread's pool, which lasts as long as the thread and cannot be sent to another.
    #[inline(always)]
    fn current<'a>() -> &'a Self {
        // SAFETY: the pool has no destructor, so only the end of the thread releases it.
        unsafe { &*POOL.with(std::ptr::from_ref) }
    }

    #[inline(always)]
    fn pop(&self, class: Class) -> FreeBlock {
        let index = usize::from(class.0);
        let block = self.free.get(index)?.get()?;
        // SAFETY: `push` wrote the link.
        self.free[index].set(unsafe { block.cast::<FreeBlock>().read() });
        self.vacancies[index].update(|count| count + 1);
        self.kib.update(|kib| kib - class.kib());
        Some(block)
    }

    /// # Safety
    /// As for [`release`], and the block is libc's.
    #[inline(always)]
    unsafe fn push(&self, block: NonNull<Extent>, class: Class) -> bool {
        let index = usize::from(class.0);
        let is_vacant = self.vacancies.get(index).is_some_and(|count| count.get() > 0);
        if !is_vacant || self.kib.get() + class.kib() > MOST_KIB {
            return false;
        }
        // SAFETY: the block is ours, and larger than a link.
        unsafe { block.cast::<FreeBlock>().write(self.free[index].replace(Some(block))) };
        self.vacancies[index].update(|count| count - 1);
        self.kib.update(|kib| kib + class.kib());
        true
    }

    fn reset(&self, vacancies: u8) {
        self.clear();
        self.vacancies.iter().for_each(|count| count.set(vacancies));
    }

    fn clear(&self) {
        for class in (0..CLASSES as u8).map(Class) {
            while let Some(block) = self.pop(class) {
                // SAFETY: pooled blocks are libc's, whatever the hooks are now.
                unsafe { libc::free(block.as_ptr().cast()) };
            }
        }
    }
}

/// A block with a capacity of at least `len`.
#[inline(always)]
pub fn allocate(len: usize) -> Result<Block, OutOfMemory> {
    let class = Class::holding(len);
    if hooks::are_libc()
        && let Some(start) = Pool::current().pop(class)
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
    if hooks::are_libc() {
        // This fails while the thread is ending, and the pool then stays closed.
        let _ = KEEPER.try_with(|_| ());
        // Starting afresh keeps sizes that are no longer used from crowding out those that are.
        if class.0 != Class::UNPOOLED.0 && Pool::current().kib.get() + class.kib() > MOST_KIB {
            release_pool();
        }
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
#[inline(always)]
pub unsafe fn release(block: NonNull<Extent>, class: Class) {
    // SAFETY: the caller vouches for the block, which is for the present hooks to free.
    unsafe {
        if !(hooks::are_libc() && Pool::current().push(block, class)) {
            hooks::release(block);
        }
    }
}

/// Frees the blocks that this thread holds in reserve. Other threads free theirs as they end.
pub fn release_pool() {
    Pool::current().clear();
}
