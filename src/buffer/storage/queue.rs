//! A queue of extents in one word: a ring, held by its last member.

use std::ptr::{self, NonNull};

use super::{Extent, OwnedExtent};

#[derive(Default)]
pub struct Queue {
    last: Option<NonNull<Extent>>,
}

impl Queue {
    pub const fn new() -> Self {
        Self { last: None }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.last.is_none()
    }

    #[inline]
    pub fn last(&self) -> Option<&Extent> {
        // SAFETY: the queue owns its extents.
        self.last.map(|last| unsafe { last.as_ref() })
    }

    #[inline]
    pub fn first(&self) -> Option<&Extent> {
        // SAFETY: the queue owns its extents.
        self.last().map(|last| unsafe { last.next.get().as_ref() })
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = &Extent> {
        // SAFETY: each extent comes from this queue.
        std::iter::successors(self.first(), |extent| unsafe { self.after(extent) })
    }

    /// # Safety
    /// `extent` is in this queue.
    #[inline]
    pub(super) unsafe fn after(&self, extent: &Extent) -> Option<&Extent> {
        // SAFETY: the next extent is in the same ring.
        (!ptr::eq(extent, self.last()?)).then(|| unsafe { extent.next.get().as_ref() })
    }

    #[inline]
    pub fn push_back(&mut self, extent: OwnedExtent) {
        self.append(extent.into());
    }

    #[inline]
    pub fn pop_front(&mut self) -> Option<OwnedExtent> {
        let last = self.last()?;
        let first = last.next.get();
        // SAFETY: the queue owned the extent, and unlinks it below.
        let extent = unsafe { OwnedExtent::from_raw(first) };
        if self.last == Some(first) {
            self.last = None;
        } else {
            last.next.set(extent.next.get());
        }
        Some(extent)
    }

    #[inline]
    pub fn append(&mut self, mut other: Self) {
        if let (Some(ours), Some(theirs)) = (self.last(), other.last()) {
            ours.next.swap(&theirs.next);
        }
        self.last = other.last.take().or(self.last);
    }

    #[inline]
    pub fn prepend(&mut self, mut other: Self) {
        other.append(self.take());
        self.last = other.last.take();
    }

    /// Appends `other`. Draining can shrink only a buffer's first extents, so sparse ones must not
    /// get in behind others.
    #[inline(always)]
    pub fn join(&mut self, mut other: Self) {
        if let Some(first) = other.first().filter(|_| !self.is_empty()) {
            // SAFETY: the queue owns its extents. In a ring of one, the next is the first again.
            let second = unsafe { first.next.get().as_ref() };
            if first.is_sparse() || second.is_sparse() {
                other.shrink_front();
            }
        }
        self.append(other);
    }

    /// Replaces the first two extents by smaller copies, if they are sparse and there is memory.
    ///
    /// Later ones need no look: each has been through here, or got its size from the one before it.
    #[inline(never)]
    pub fn shrink_front(&mut self) {
        let mut front = Self::new();
        for extent in std::iter::from_fn(|| self.pop_front()).take(2) {
            let sparse = extent.resident_bytes().filter(|_| extent.is_sparse());
            let copy = sparse.and_then(|bytes| OwnedExtent::tight_copy_of(bytes).ok());
            front.push_back(copy.unwrap_or(extent));
        }
        self.prepend(front);
    }

    #[inline]
    #[must_use]
    pub fn take(&mut self) -> Self {
        Self { last: self.last.take() }
    }

    /// Puts all of `bytes` at the start of the first extent, or says that it cannot.
    pub fn prepend_in_place(&mut self, bytes: &[u8]) -> bool {
        // SAFETY: borrowing the queue mutably has ended every borrow of its extents.
        self.first().is_some_and(|first| unsafe { first.prepend(bytes) })
    }

    #[inline(never)]
    fn drop_extents(&mut self) {
        while self.pop_front().is_some() {}
    }
}

impl From<OwnedExtent> for Queue {
    #[inline]
    fn from(extent: OwnedExtent) -> Self {
        let only = extent.into_raw();
        // SAFETY: the extent is ours now.
        unsafe { only.as_ref() }.next.set(only);
        Self { last: Some(only) }
    }
}

impl Drop for Queue {
    #[inline]
    fn drop(&mut self) {
        if !self.is_empty() {
            self.drop_extents();
        }
    }
}
