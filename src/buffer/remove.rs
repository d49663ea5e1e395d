//! Looking at a buffer's bytes, and taking them out.

use std::ptr::NonNull;

use super::chain::FILE_WINDOW;
use super::storage::{Bytes, Cursor, Extent, SPARSE};
use super::{Buffer, End, Eol, Error, Flags, Result, Room};
use crate::mem::{CText, OutOfMemory, Text};

/// A block of this size is not worth shrinking, however little the buffer holds.
const SMALL_BLOCK: usize = 8 * 1024;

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
            self.take_front(len.min(self.len.get()), |_| ());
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

    #[inline(always)]
    pub fn remove_into(&self, mut out: Room<'_>) -> Result<usize> {
        self.try_remove(&mut out).map_or_else(|| self.remove_from_extents(out), Ok)
    }

    #[inline(never)]
    fn remove_from_extents(&self, mut out: Room<'_>) -> Result<usize> {
        let _entered = self.enter();
        let count = out.remaining().min(self.len.get());
        if count > 0 {
            self.check_thawed(End::Front)?;
            if self.has(Flags::FILE_DATA) {
                return self.remove_from_files(count, out);
            }
            self.take_front(
                count,
                #[inline(always)]
                |bytes| out.put(bytes),
            );
        }
        Ok(count)
    }

    #[cold]
    fn remove_from_files(&self, count: usize, out: Room<'_>) -> Result<usize> {
        if count < FILE_WINDOW {
            self.load(count)?;
        }
        self.inspect(|contents| contents.start().copy_to(out))?;
        self.discard(count);
        Ok(count)
    }

    /// Brings the first `len` bytes into memory, if some were left in a file.
    #[inline]
    fn load(&self, len: usize) -> Result<()> {
        if self.has(Flags::FILE_DATA) { self.load_from_files(len) } else { Ok(()) }
    }

    #[cold]
    fn load_from_files(&self, len: usize) -> Result<()> {
        let _lock = self.lock();
        self.note_new_front();
        self.chain().load(len)
    }

    /// Removes a line and its terminator.
    #[inline(always)]
    pub fn read_line(&self, style: Eol) -> Option<Line> {
        self.try_read_line(style).or_else(|| self.read_line_from_extents(style))
    }

    #[inline(never)]
    fn read_line_from_extents(&self, style: Eol) -> Option<Line> {
        let _entered = self.enter();
        self.check_thawed(End::Front).ok()?;
        // If this fails, the line may still end before the file does.
        let _ = self.load(FILE_WINDOW);
        let (line, terminator) = self.inspect(|contents| {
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
        if self.load(1).is_err() {
            return Bytes::default();
        }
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
            None => self.join_front(len).and_then(|()| long_enough().ok_or(Error::Invalid))?,
        };
        Ok(front.narrow(|bytes| &bytes[..len]))
    }

    /// Makes the first `len` bytes contiguous for the program, and gives their address unless there
    /// are none.
    #[inline]
    pub fn make_contiguous(&self, len: usize) -> Result<Option<NonNull<u8>>> {
        let _entered = self.enter();
        self.join_front(len)?;
        self.inspect(|contents| {
            let Some(first) = contents.extents.first().filter(|_| len > 0) else { return Ok(None) };
            first.fix_in_place();
            Ok(Some(NonNull::from(first.bytes()?).cast()))
        })
    }

    /// Changes nothing if the bytes are contiguous already, unless they begin a far larger file.
    #[inline]
    fn join_front(&self, len: usize) -> Result<()> {
        let is_ready = |first: &Extent| {
            let beyond = first.len().checked_sub(len);
            beyond.is_some_and(|beyond| beyond <= FILE_WINDOW || first.on_disk().is_none())
        };
        if len == 0 || self.inspect(|contents| contents.extents.first().is_some_and(is_ready)) {
            return Ok(());
        }
        let _entered = self.enter();
        if len > self.len.get() {
            return Err(Error::Invalid);
        }
        self.load(len)?;
        if len > self.front_len() {
            let released = self.chain().pull_up(len)?;
            self.note_new_front();
            drop(released);
        }
        Ok(())
    }

    /// How much can be drained before the block of `first` is out of proportion to the buffer.
    #[inline(always)]
    pub(super) fn drainable_before_shrinking(&self, first: &Extent) -> usize {
        (self.len.get() + SMALL_BLOCK / SPARSE).saturating_sub(first.sparse_below())
    }

    /// Follows a removal, which has put marks out of date already.
    #[inline]
    pub(super) fn shrink_if_sparse(&self) {
        let mut chain = self.chain();
        if chain.data.first().is_some_and(|first| self.drainable_before_shrinking(first) == 0) {
            chain.data.shrink_front();
        }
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
        self.shrink_if_sparse();
        drop(released);
        self.announce(change);
    }
}

impl Cursor<'_> {
    /// Fills `out` from here, as far as the bytes go. Files are read straight into it.
    pub fn copy_to(mut self, mut out: Room<'_>) -> Result<usize> {
        while let Some((extent, within)) = self.place().filter(|_| out.remaining() > 0) {
            match extent.on_disk() {
                None => out.put(&extent.bytes()?[within..]),
                Some(place) => {
                    let read =
                        |room: &mut Room<'_>| place.segment.read(place.offset + within, room);
                    out.lend(extent.len() - within, read).map_err(|_| Error::Invalid)?;
                }
            }
            self = self.next_extent();
        }
        Ok(out.filled())
    }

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
