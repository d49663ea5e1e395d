//! Boxes and collections that report a failed allocation instead of aborting.

// Each banned method below follows a reservation that keeps it from allocating.
#![allow(clippy::disallowed_methods)]

use std::alloc::{Layout, alloc};
use std::collections::VecDeque;
use std::ptr::NonNull;

use super::OutOfMemory;

#[inline]
pub fn try_box<T>(value: T) -> Result<Box<T>, OutOfMemory> {
    if size_of::<T>() == 0 {
        return Ok(Box::new(value));
    }
    // SAFETY: the layout is not empty.
    let block = NonNull::new(unsafe { alloc(Layout::new::<T>()) }).ok_or(OutOfMemory)?.cast::<T>();
    // SAFETY: the block is the global allocator's and has the layout of `T`, as `Box` requires.
    unsafe {
        block.write(value);
        Ok(Box::from_raw(block.as_ptr()))
    }
}

pub fn try_copy<T: Copy>(items: &[T]) -> Result<Vec<T>, OutOfMemory> {
    let mut copy = Vec::new();
    copy.try_reserve_exact(items.len())?;
    copy.extend_from_slice(items);
    Ok(copy)
}

pub fn try_collect<T>(items: impl IntoIterator<Item = T>) -> Result<Vec<T>, OutOfMemory> {
    let mut all = Vec::new();
    for item in items {
        all.try_push(item)?;
    }
    Ok(all)
}

/// Adding to a sequence. On failure the sequence is unchanged and the item is dropped.
pub trait TryGrow<T> {
    /// Adds `item` at the end.
    fn try_push(&mut self, item: T) -> Result<(), OutOfMemory>;
    fn try_insert(&mut self, index: usize, item: T) -> Result<(), OutOfMemory>;
}

/// More ways to add to a vector. On failure it is unchanged.
pub trait TryGrowVec<T> {
    /// Adds `item` if there is room for it already, and gives its index.
    fn push_within_room(&mut self, item: T) -> Option<usize>;

    fn try_extend_from_slice(&mut self, items: &[T]) -> Result<(), OutOfMemory>
    where
        T: Copy;

    /// Adds default items until there are at least `len`.
    fn try_grow_to(&mut self, len: usize) -> Result<(), OutOfMemory>
    where
        T: Default;
}

impl<T> TryGrow<T> for Vec<T> {
    #[inline]
    fn try_push(&mut self, item: T) -> Result<(), OutOfMemory> {
        if self.len() == self.capacity() {
            self.try_reserve(1)?;
        }
        self.push(item);
        Ok(())
    }

    fn try_insert(&mut self, index: usize, item: T) -> Result<(), OutOfMemory> {
        self.try_reserve(1)?;
        self.insert(index, item);
        Ok(())
    }
}

impl<T> TryGrow<T> for VecDeque<T> {
    #[inline]
    fn try_push(&mut self, item: T) -> Result<(), OutOfMemory> {
        if self.len() == self.capacity() {
            self.try_reserve(1)?;
        }
        self.push_back(item);
        Ok(())
    }

    fn try_insert(&mut self, index: usize, item: T) -> Result<(), OutOfMemory> {
        self.try_reserve(1)?;
        self.insert(index, item);
        Ok(())
    }
}

impl<T> TryGrowVec<T> for Vec<T> {
    #[inline(always)]
    fn push_within_room(&mut self, item: T) -> Option<usize> {
        let index = self.len();
        (index != self.capacity()).then(|| self.push(item)).and(Some(index))
    }

    #[inline]
    fn try_extend_from_slice(&mut self, items: &[T]) -> Result<(), OutOfMemory>
    where
        T: Copy,
    {
        self.try_reserve(items.len())?;
        self.extend_from_slice(items);
        Ok(())
    }

    #[inline]
    fn try_grow_to(&mut self, len: usize) -> Result<(), OutOfMemory>
    where
        T: Default,
    {
        if len > self.len() {
            self.try_reserve(len - self.len())?;
            self.resize_with(len, T::default);
        }
        Ok(())
    }
}
