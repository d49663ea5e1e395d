//! Looking at a buffer's bytes, and taking them out.

use std::ptr::NonNull;

use super::storage::{Bytes, Cursor, Extent};
use super::{Buffer, End, Eol, Error, Flags, Result, Room};
use crate::mem::{CText, OutOfMemory, Text};

/// A line without its terminator, in a block that C can free. It may contain NULs.
pub struct Line {
    pub text: CText,
    pub len: usize,
}

impl Buffer {
    /// Removes `len` bytes, or all if there are fewer.
    #[inline]
    pub fn drain(&self, len: usize) -> Result<()> {
        self.try_drain(len).map_or_else(|| self.drain_extents(len), Ok)
    }

    #[inline(never)]
    fn drain_extents(&self, len: usize) -> Result<()> {
        let _entered = self.enter();
        if self.len.get() > 0 {
            self.check_thawed(End::Front)?;
            self.discard(len);
        }
        Ok(())
    }

    /// Removes everything, even if the front is frozen.
    pub fn clear(&self) {
        let _entered = self.enter();
        self.discard(usize::MAX);
    }

    #[inline]
    pub fn remove(&self, out: &mut [u8]) -> Result<usize> {
        self.remove_into(Room::new(out))
    }

    #[inline]
    pub fn remove_into(&self, mut out: Room<'_>) -> Result<usize> {
        self.try_remove(&mut out).map_or_else(|| self.remove_from_extents(out), Ok)
    }

    #[inline(never)]
    fn remove_from_extents(&self, mut out: Room<'_>) -> Result<usize> {
        let _entered = self.enter();
        let count = out.remaining().min(self.len.get());
        if count > 0 {
            self.check_thawed(End::Front)?;
            if self.has(Flags::FOREIGN_DATA) {
                self.chain().load(count)?;
            }
            self.take_front(
                count,
                #[inline(always)]
                |bytes| out.put(bytes),
            );
        }
        Ok(count)
    }

    /// Fills `out` from a place in this buffer, as far as the bytes go.
    pub(crate) fn copy_from(&self, start: Cursor<'_>, mut out: Room<'_>) -> Result<usize> {
        let count = out.remaining().min(self.len.get() - start.offset());
        if count == 0 {
            return Ok(0);
        }
        self.check_thawed(End::Front)?;
        for (_, slice) in start.slices() {
            out.put(slice);
            if out.filled() == count {
                return Ok(count);
            }
        }
        Err(Error::Invalid)
    }

    /// Removes a line and its terminator.
    #[inline]
    pub fn read_line(&self, style: Eol) -> Option<Line> {
        self.try_read_line(style).or_else(|| self.read_line_from_extents(style))
    }

    #[inline(never)]
    fn read_line_from_extents(&self, style: Eol) -> Option<Line> {
        let _entered = self.enter();
        self.check_thawed(End::Front).ok()?;
        let (line, terminator) = self.inspect_locked(|contents| {
            let (end, terminator) = contents.start().find_eol(style)?;
            Some((Line::copy(contents.start(), end.offset()).ok()?, terminator))
        })?;
        let len = line.len;
        if self.extras.get().is_none() {
            self.discard(len + terminator);
        } else {
            // The program's callbacks hear of the two parts separately, as they do from libevent.
            self.discard(len);
            self.discard(terminator);
        }
        Some(line)
    }

    /// The bytes that are contiguous at the front.
    #[inline]
    pub fn front(&self) -> Bytes {
        self.inspect(|contents| contents.extents.first()?.pin().ok()).unwrap_or_default()
    }

    /// The bytes that are contiguous from `offset` on.
    #[inline]
    pub fn slice_at(&self, offset: usize) -> Bytes {
        self.inspect(|contents| contents.at(offset)?.pin()).unwrap_or_default()
    }

    /// The first `len` bytes, made contiguous. Fails if there are fewer.
    #[inline]
    pub fn pullup(&self, len: usize) -> Result<Bytes> {
        let long_enough = || Some(self.front()).filter(|front| front.len() >= len);
        let front = match long_enough() {
            Some(front) => front,
            None => self.make_contiguous(len).and_then(|_| long_enough().ok_or(Error::Invalid))?,
        };
        Ok(front.narrow(|bytes| &bytes[..len]))
    }

    /// Makes the first `len` bytes contiguous, and gives their address unless there are none.
    #[inline]
    pub fn make_contiguous(&self, len: usize) -> Result<Option<NonNull<u8>>> {
        let _entered = self.enter();
        if len > self.len.get() {
            return Err(Error::Invalid);
        }
        if len > self.front_len() {
            let released = self.chain().pull_up(len)?;
            self.note_new_front();
            drop(released);
        }
        let chain = self.chain();
        let front = chain.data.first().filter(|_| len > 0).map(Extent::bytes).transpose()?;
        Ok(front.map(|bytes| NonNull::from(bytes).cast()))
    }

    /// Removes up to `len` bytes, frozen or not, with the lock held.
    #[inline]
    pub(super) fn discard(&self, len: usize) {
        let len = len.min(self.len.get());
        if len > 0 {
            self.take_front(len, |_| ());
        }
    }

    #[inline(always)]
    fn take_front(&self, len: usize, visit: impl FnMut(&[u8])) {
        let mut chain = self.chain();
        let released = chain.drain(len, visit);
        if chain.data.is_empty() {
            drop(chain.spare.take());
        }
        drop(chain);
        let change = self.note_removed(len);
        drop(released);
        self.announce(change);
    }
}

impl Cursor<'_> {
    #[inline]
    fn pin(self) -> Option<Bytes> {
        let (extent, within) = self.place()?;
        Some(extent.pin().ok()?.narrow(|bytes| &bytes[within..]))
    }
}

impl Line {
    fn copy(start: Cursor<'_>, len: usize) -> Result<Self, OutOfMemory> {
        let mut text = Text::with_capacity(len + 1)?;
        for (here, slice) in start.slices_before(len) {
            text.append(&slice[..slice.len().min(len - here.offset())])?;
        }
        Ok(Self { text: text.into_c_text()?, len })
    }
}
