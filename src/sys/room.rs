//! Memory that is waiting to be filled, and need not be initialised first.

use std::marker::PhantomData;

/// A stretch of memory that fills from its start.
pub struct Room<'a> {
    start: *mut u8,
    size: usize,
    filled: usize,
    memory: PhantomData<&'a mut [u8]>,
}

impl<'a> Room<'a> {
    #[inline]
    pub fn new(memory: &'a mut [u8]) -> Self {
        // SAFETY: the slice is borrowed for `'a`.
        unsafe { Self::from_raw(memory.as_mut_ptr(), memory.len()) }
    }

    /// # Safety
    /// For `'a`, as many of the `size` bytes as get filled are writable and not otherwise used.
    #[inline]
    pub unsafe fn from_raw(start: *mut u8, size: usize) -> Self {
        Self { start, size, filled: 0, memory: PhantomData }
    }

    #[inline]
    pub fn filled(&self) -> usize {
        self.filled
    }

    #[inline]
    pub fn remaining(&self) -> usize {
        self.size - self.filled
    }

    /// Where the next byte goes.
    #[inline]
    pub fn as_mut_ptr(&mut self) -> *mut u8 {
        self.start.wrapping_add(self.filled)
    }

    /// # Safety
    /// `count` is at most [`Self::remaining`], and that many bytes were written at
    /// [`Self::as_mut_ptr`].
    #[inline]
    pub unsafe fn advance(&mut self, count: usize) {
        self.filled += count;
    }

    /// Copies as much of `bytes` as fits.
    #[inline(always)]
    pub fn put(&mut self, bytes: &[u8]) {
        let count = bytes.len().min(self.remaining());
        // SAFETY: there is room for `count` bytes, and nothing else uses it.
        unsafe { super::bytes::copy(bytes.as_ptr(), self.as_mut_ptr(), count) };
        self.filled += count;
    }
}
