//! Looking at a buffer's bytes, and taking them out.

use std::ptr::NonNull;

use super::storage::{Bytes, Cursor, Extent};
use super::{Buffer, End, Eol, Error, Result, Room};
use crate::mem::{OutOfMemory, TryGrow, TryGrowVec};

impl Buffer {
    /// Removes `len` bytes, or all if there are fewer.
    #[inline]
    pub fn drain(&self, len: usize) -> Result<()> {
        let _lock = self.lock();
        if self.len.get() > 0 {
            self.check_thawed(End::Front)?;
            self.discard(len);
        }
        Ok(())
    }

    /// Removes everything, even if the front is frozen.
    pub fn clear(&self) {
        let _lock = self.lock();
        self.discard(usize::MAX);
    }

    #[inline]
    pub fn remove(&self, out: &mut [u8]) -> Result<usize> {
        self.remove_into(Room::new(out))
    }

    #[inline]
    pub fn remove_into(&self, out: Room<'_>) -> Result<usize> {
        let _lock = self.lock();
        let count = self.inspect_locked(|contents| self.copy_from(contents.start(), out))?;
        self.discard(count);
        Ok(count)
    }

    pub fn copy_out(&self, offset: usize, out: &mut [u8]) -> Result<usize> {
        self.inspect(|all| all.at(offset).map_or(Ok(0), |at| self.copy_from(at, Room::new(out))))
    }

    /// Fills `out` from a place in this buffer, as far as the bytes go.
    #[inline]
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

    /// Removes a line and its terminator. Gives the line and a NUL, in a block that C can free.
    #[inline]
    pub fn read_line(&self, style: Eol) -> Option<Vec<u8>> {
        let _lock = self.lock();
        self.check_thawed(End::Front).ok()?;
        let (line, terminator) = self.inspect_locked(|contents| {
            let (end, terminator) = contents.start().find_eol(style)?;
            Some((terminated_copy(contents.start(), end.offset()).ok()?, terminator))
        })?;
        let len = line.len() - 1;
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

    /// Shows `visit` each contiguous slice in turn. It must not use the buffer.
    pub fn for_each_slice(&self, mut visit: impl FnMut(&[u8])) {
        self.inspect(|contents| contents.start().slices().for_each(|(_, slice)| visit(slice)));
    }

    /// The first `len` bytes, made contiguous. Fails if there are fewer.
    #[inline]
    pub fn pullup(&self, len: usize) -> Result<Bytes> {
        let _lock = self.lock();
        self.make_contiguous(len)?;
        // A cleanup may have changed the buffer meanwhile.
        let front = Some(self.front()).filter(|front| front.len() >= len).ok_or(Error::Invalid)?;
        Ok(front.narrow(|bytes| &bytes[..len]))
    }

    /// Makes the first `len` bytes contiguous, and gives their address unless there are none.
    #[inline]
    pub fn make_contiguous(&self, len: usize) -> Result<Option<NonNull<u8>>> {
        let _lock = self.lock();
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
            let released = self.chain().drain(len);
            let change = self.note_removed(len);
            drop(released);
            self.announce(change);
        }
    }
}

impl Cursor<'_> {
    #[inline]
    fn pin(self) -> Option<Bytes> {
        let (extent, within) = self.place()?;
        Some(extent.pin().ok()?.narrow(|bytes| &bytes[within..]))
    }
}

#[inline]
fn terminated_copy(start: Cursor<'_>, len: usize) -> Result<Vec<u8>, OutOfMemory> {
    let mut copy = Vec::new();
    copy.try_reserve_exact(len + 1)?;
    for (_, slice) in start.slices_before(len) {
        copy.try_extend_from_slice(&slice[..slice.len().min(len - copy.len())])?;
    }
    copy.try_push(0)?;
    Ok(copy)
}
