//! Memory that is waiting to be filled, and need not be initialised first.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use super::Errno;

/// A stretch of memory that fills from its start.
pub struct Room<'a> {
    start: *mut u8,
    size: usize,
    filled: usize,
    memory: PhantomData<&'a mut [u8]>,
}

// SAFETY: it stands for a `&mut [u8]`.
unsafe impl Send for Room<'_> {}

impl<'a> Room<'a> {
    #[inline]
    pub fn new(memory: &'a mut [u8]) -> Self {
        // SAFETY: the slice is borrowed for `'a`.
        unsafe { Self::from_raw(memory.as_mut_ptr(), memory.len()) }
    }

    #[inline]
    pub fn uninit(memory: &'a mut [MaybeUninit<u8>]) -> Self {
        // SAFETY: the slice is borrowed for `'a`.
        unsafe { Self::from_raw(memory.as_mut_ptr().cast(), memory.len()) }
    }

    /// # Safety
    /// For `'a`, as many of the `size` bytes as get written are writable and not otherwise used.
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

    #[inline]
    pub fn filled_bytes(&self) -> &[u8] {
        // SAFETY: that much has been written.
        unsafe { std::slice::from_raw_parts(self.start, self.filled) }
    }

    /// Lets `fill` fill up to `len` more bytes.
    #[inline(always)]
    pub fn lend<R>(&mut self, len: usize, fill: impl FnOnce(&mut Room<'_>) -> R) -> R {
        let start = self.as_mut_ptr();
        // SAFETY: nothing else can reach what remains while we are borrowed.
        let mut part = unsafe { Room::from_raw(start, len.min(self.remaining())) };
        let result = fill(&mut part);
        // Had `fill` swapped the room for another, the count would not be about ours.
        if part.start == start {
            self.filled += part.filled;
        }
        result
    }

    /// Adds `byte`, if there is room.
    #[inline(always)]
    pub fn push(&mut self, byte: u8) -> Option<()> {
        self.push_start_of([byte], 1)
    }

    /// Adds the first `count` of `bytes`, if there is room for all. The others are written too.
    #[inline(always)]
    pub fn push_start_of<const N: usize>(&mut self, bytes: [u8; N], count: usize) -> Option<()> {
        (self.remaining() >= N).then(|| {
            // SAFETY: there is room for `N` bytes, and nothing else uses it.
            unsafe { self.as_mut_ptr().cast::<[u8; N]>().write(bytes) };
            self.filled += count.min(N);
        })
    }

    /// Copies as much of `bytes` as fits.
    #[inline(always)]
    pub fn put(&mut self, bytes: &[u8]) {
        let count = bytes.len().min(self.remaining());
        // SAFETY: there is room for `count` bytes, and nothing else uses it.
        unsafe { self.as_mut_ptr().copy_from_nonoverlapping(bytes.as_ptr(), count) };
        self.filled += count;
    }
}

/// A vector of `len` bytes at most, which `fill` writes.
pub fn filled_vec(
    len: usize,
    fill: impl FnOnce(&mut Room<'_>) -> Result<(), Errno>,
) -> Result<Vec<u8>, Errno> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(len).map_err(|_| Errno::ENOMEM)?;
    let mut room = Room::uninit(bytes.spare_capacity_mut());
    room.lend(len, fill)?;
    let filled = room.filled();
    // SAFETY: that many bytes have been written.
    unsafe { bytes.set_len(filled) };
    Ok(bytes)
}
