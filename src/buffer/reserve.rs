//! Letting others write straight into a buffer's memory.

use std::mem::MaybeUninit;
use std::slice;

use super::chain::Chain;
use super::storage::{Extent, FIRST_CAPACITY, OwnedExtent, Queue, Written};
use super::{Buffer, End, Error, Result, Room};
use crate::mem::{OutOfMemory, SpareBlock};
use crate::sys::c::iovec;

/// The least room that is worth trying to print into.
const SHORT_TEXT: usize = 64;

/// A read that fills less than half of its block is copied, if it is no longer than this.
const WORTH_PACKING: usize = 16 * 1024;

impl Buffer {
    /// Sets aside contiguous room, so that appending `len` bytes needs no more memory.
    pub fn expand(&self, len: usize) -> Result<()> {
        let _lock = self.lock();
        self.check_growth(len)?;
        if len > 0 {
            self.chain().make_contiguous_room(len)?.fix_in_place();
        }
        Ok(())
    }

    /// Lends `len` bytes of room to `fill`, appends what it writes, and gives their number.
    ///
    /// This is for the buffer's owner, so freezing does not stop it. The room is not part of the
    /// buffer yet, so `fill` may do anything.
    #[inline(always)]
    pub fn fill<E: From<OutOfMemory>>(
        &self,
        len: usize,
        fill: impl FnOnce(&mut Room<'_>) -> Result<(), E>,
    ) -> Result<usize, E> {
        self.fill_reusing(&SpareBlock::default(), len, fill)
    }

    /// The same, with a block that goes back to `spare` if so little comes that it is copied.
    #[inline(always)]
    pub fn fill_reusing<E: From<OutOfMemory>>(
        &self,
        spare: &SpareBlock,
        len: usize,
        fill: impl FnOnce(&mut Room<'_>) -> Result<(), E>,
    ) -> Result<usize, E> {
        let _entered = self.enter();
        let mut extent = OwnedExtent::reusing(spare, len)?;
        extent.fill(len, fill)?;
        let count = extent.len();
        self.check_growth(count)?;
        if count > 0 {
            self.chain().adopt(extent, spare);
            self.announce(self.note_added(count));
        }
        Ok(count)
    }

    /// Appends text whose length is not known until it has been written, and gives that length.
    ///
    /// `print` gets contiguous room. It gives what it wrote there, or else the room that it needs
    /// for another try, or `None` to give up.
    #[inline(always)]
    pub fn append_printed(
        &self,
        print: impl Fn(iovec) -> Result<Written, Option<usize>>,
    ) -> Result<usize> {
        let mut wanted = Some(SHORT_TEXT);
        let in_place = self.try_add(
            #[inline(always)]
            |last| {
                let room = Some(last.reservation()).filter(|room| room.iov_len >= SHORT_TEXT)?;
                let text = print(room).map_err(|needed| wanted = needed).ok()?;
                last.commit(&text).then_some(text.len())
            },
        );
        in_place.map_or_else(|| self.print_into_new_room(wanted, &print), Ok)
    }

    #[inline(never)]
    fn print_into_new_room(
        &self,
        mut wanted: Option<usize>,
        print: &dyn Fn(iovec) -> Result<Written, Option<usize>>,
    ) -> Result<usize> {
        let _entered = self.enter();
        loop {
            match print(self.reserve_contiguous(wanted.ok_or(Error::Invalid)?, |_| ())?) {
                Ok(text) => return self.commit(slice::from_ref(&text)).map(|()| text.len()),
                Err(needed) => wanted = needed,
            }
        }
    }

    fn reserve_contiguous(&self, len: usize, note: impl FnOnce(&Extent)) -> Result<iovec> {
        let _lock = self.lock();
        self.check_thawed(End::Back)?;
        self.check_growth(len)?;
        self.chain()
            .make_contiguous_room(len)
            .inspect(|extent| note(extent))
            .map(Extent::reservation)
    }

    /// Describes at least `len` bytes of room in `vectors`, and gives the number that it took.
    pub fn reserve(&self, len: usize, vectors: &mut [MaybeUninit<iovec>]) -> Result<usize> {
        match vectors {
            [] => return Err(Error::Invalid),
            [only] => {
                return self
                    .reserve_contiguous(len, Extent::fix_in_place)
                    .map(|room| only.write(room))
                    .and(Ok(1));
            }
            _ => {}
        }
        let _lock = self.lock();
        self.check_thawed(End::Back)?;
        self.check_growth(len)?;
        let mut chain = self.chain();
        chain.make_room_in(vectors.len(), len)?;
        let (mut count, mut room) = (0, 0);
        for (vector, extent) in vectors.iter_mut().zip(chain.open_extents()) {
            if room >= len {
                break;
            }
            extent.fix_in_place();
            room += vector.write(extent.reservation()).iov_len;
            count += 1;
        }
        Ok(count)
    }

    /// Appends reserved room that has been written to.
    #[inline]
    pub fn commit(&self, vectors: &[Written]) -> Result<()> {
        let _entered = self.enter();
        self.check_thawed(End::Back)?;
        let len = vectors.iter().fold(0, |len, vector| vector.len().saturating_add(len));
        self.check_growth(len)?;
        if !vectors.is_empty() {
            self.chain().commit(vectors)?;
            self.announce(self.note_added(len));
        }
        Ok(())
    }
}

impl Chain {
    /// Appends a freshly filled extent, or a copy if it is nearly empty: otherwise a peer that
    /// sends one byte at a time would tie up a whole extent with each.
    #[inline(always)]
    fn adopt(&mut self, extent: OwnedExtent, spare: &SpareBlock) {
        let is_sparse = extent.is_sparse()
            || extent.len() <= extent.room().clamp(FIRST_CAPACITY, WORTH_PACKING);
        if is_sparse && extent.bytes().is_ok_and(|bytes| self.append(bytes).is_ok()) {
            extent.leave_in(spare);
        } else {
            self.data.push_back(extent);
        }
    }

    /// Makes sure that the first `most` open extents have room for `len` bytes between them.
    fn make_room_in(&mut self, most: usize, len: usize) -> Result<(), OutOfMemory> {
        let (mut count, mut room) = (0, 0);
        for extent in self.open_extents().take(most) {
            count += 1;
            room += extent.room();
        }
        if room >= len {
            return Ok(());
        }
        if count < most {
            self.spare.push_back(OwnedExtent::with_room(len - room)?);
        } else {
            let kept = self.open_extent().map_or(0, Extent::room);
            self.spare = OwnedExtent::with_room(len - kept)?.into();
        }
        Ok(())
    }

    #[inline]
    fn commit(&mut self, mut vectors: &[Written]) -> Result<()> {
        // A contiguous reservation passes over the room after the data if that is too small.
        let after_data = self.open_extent().zip(vectors.first());
        let after_data = after_data.filter(|(last, first)| last.reserved(first));
        vectors = &vectors[usize::from(after_data.is_some())..];
        let matching = self.spare.iter().zip(vectors).filter(|(spare, it)| spare.reserved(it));
        if matching.count() < vectors.len() {
            return Err(Error::Invalid);
        }

        after_data.inspect(|(last, first)| _ = last.commit(first));
        let mut unused = Queue::new();
        for vector in vectors {
            let Some(extent) = self.spare.pop_front() else { break };
            extent.commit(vector);
            if extent.is_empty() { &mut unused } else { &mut self.data }.push_back(extent);
        }
        self.spare.prepend(unused);
        Ok(())
    }
}
