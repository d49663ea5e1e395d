//! Reading a buffer's bytes across its extents.

use std::ptr;

use super::{Extent, Queue};
use crate::abi::buffer::Mark;
use crate::buffer::Buffer;

impl Buffer {
    /// Lets `look` read the bytes. This changes nothing, so threads may do it at once without a lock.
    ///
    /// # Safety
    /// `look` does not change the buffer.
    #[inline]
    pub unsafe fn inspect_unchecked<R>(&self, look: impl FnOnce(Contents<'_>) -> R) -> R {
        let _lock = self.lock();
        // SAFETY: nothing writes to the cell until `look` returns.
        let extents = unsafe { &*self.data.as_ptr() };
        look(Contents { extents, len: self.len.get(), epoch: self.epoch.get() })
    }

    /// The same for a closure that cannot have captured a buffer, since it is `Send`.
    #[inline]
    pub(in crate::buffer) fn inspect<R>(&self, look: impl FnOnce(Contents<'_>) -> R + Send) -> R {
        // SAFETY: `look` cannot reach the buffer.
        unsafe { self.inspect_unchecked(look) }
    }
}

/// All of a buffer's bytes, borrowed.
#[derive(Clone, Copy)]
pub struct Contents<'a> {
    pub(in crate::buffer) extents: &'a Queue,
    pub(in crate::buffer) len: usize,
    pub(in crate::buffer) epoch: u32,
}

impl<'a> Contents<'a> {
    #[inline]
    pub fn start(self) -> Cursor<'a> {
        Cursor { extents: self.extents, extent: self.extents.first(), within: 0, offset: 0 }
    }

    /// `None` beyond the length. A scan resumes near the end, which takes constant time.
    #[inline]
    pub fn at(self, offset: usize) -> Option<Cursor<'a>> {
        let from_end = self.len.checked_sub(offset)?;
        match self.extents.last() {
            Some(last) if (1..=last.len()).contains(&from_end) => {
                let within = last.len() - from_end;
                Some(Cursor { extents: self.extents, extent: Some(last), within, offset })
            }
            _ if from_end == 0 => Some(Cursor { extent: None, offset, ..self.start() }),
            _ => self.start().skip(offset),
        }
    }

    /// Where a cursor is, in a form that can outlive the borrow.
    pub fn mark(self, cursor: Option<Cursor<'_>>) -> Mark {
        let Some(cursor) = cursor else { return Mark::NOT_FOUND };
        let extent = cursor.extent.map_or(ptr::null(), ptr::from_ref);
        Mark::new(cursor.offset, extent.cast(), cursor.within, self.epoch)
    }

    /// Goes back to a mark. If the buffer's front has changed since, only its offset counts.
    ///
    /// # Safety
    /// [`Self::mark`] made it, for this buffer.
    pub unsafe fn resume(self, mark: &Mark) -> Option<Cursor<'a>> {
        let offset = usize::try_from(mark.offset).ok()?;
        let Some(within) = mark.within(self.epoch) else { return self.at(offset) };
        // SAFETY: no extent has left the buffer during this epoch.
        let extent = Some(unsafe { &*mark.extent.cast() });
        Some(Cursor { extents: self.extents, extent, within, offset })
    }
}

/// A place in a buffer: at one of its bytes, or at its end.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    extents: &'a Queue,
    /// `None` at the end.
    extent: Option<&'a Extent>,
    within: usize,
    offset: usize,
}

impl<'a> Cursor<'a> {
    #[inline]
    pub fn offset(self) -> usize {
        self.offset
    }

    /// The extent here and the offset within it, unless this is the end.
    #[inline]
    pub(in crate::buffer) fn place(self) -> Option<(&'a Extent, usize)> {
        Some((self.extent?, self.within))
    }

    /// The bytes from here to the end of this extent. `None` at the end, or if they are in a file
    /// that cannot be read.
    #[inline]
    pub fn slice(self) -> Option<&'a [u8]> {
        self.extent?.bytes().ok()?.get(self.within..)
    }

    /// Keeps the extent here where it is, for a program that has been given its address.
    #[inline]
    pub fn fix_in_place(self) {
        self.extent.inspect(|extent| extent.fix_in_place());
    }

    /// The contiguous slices from here on, each with its place.
    #[inline]
    pub fn slices(self) -> impl Iterator<Item = (Self, &'a [u8])> {
        self.slices_before(usize::MAX)
    }

    /// Only the slices that start before the offset `end`, so that no file beyond it is loaded.
    #[inline]
    pub fn slices_before(mut self, end: usize) -> impl Iterator<Item = (Self, &'a [u8])> {
        std::iter::from_fn(move || {
            let here = Some(self).filter(|here| here.offset < end)?;
            let slice = here.slice()?;
            self = self.next_extent();
            Some((here, slice))
        })
    }

    /// The place `count` bytes on, or `None` if that is beyond the end.
    #[inline]
    pub fn skip(mut self, mut count: usize) -> Option<Self> {
        while let Some(extent) = self.extent {
            let left = extent.len() - self.within;
            if count < left {
                let (within, offset) = (self.within + count, self.offset + count);
                return Some(Self { within, offset, ..self });
            }
            count -= left;
            self = self.next_extent();
        }
        (count == 0).then_some(self)
    }

    #[inline]
    pub(in crate::buffer) fn next_extent(self) -> Self {
        let Some(extent) = self.extent else { return self };
        let offset = self.offset + (extent.len() - self.within);
        // SAFETY: a cursor's extent is in its queue.
        Self { extent: unsafe { self.extents.after(extent) }, within: 0, offset, ..self }
    }
}
