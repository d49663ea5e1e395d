//! A buffer's extents, and the ways to rearrange them.
//!
//! Nothing here locks or calls the program. A function that fails has changed nothing.

use super::storage::{Extent, OwnedExtent, Queue};
use super::{Error, Result};
use crate::mem::OutOfMemory;

/// Small appends get extents of growing size, up to this.
const LARGEST_STEP: usize = 16 * 1024;

#[derive(Default)]
pub struct Chain {
    /// The bytes, in order. None of these extents is empty.
    pub data: Queue,
    /// Empty extents that were reserved for what comes next.
    pub spare: Queue,
}

/// Drained extents whose release calls the program, and so must wait until the buffer is in order.
#[derive(Default)]
#[must_use]
pub struct Released(Queue);

impl Chain {
    pub const fn new() -> Self {
        Self { data: Queue::new(), spare: Queue::new() }
    }

    /// The last extent with data, if it has room for more.
    #[inline]
    pub fn open_extent(&self) -> Option<&Extent> {
        self.data.last().filter(|last| last.room() > 0)
    }

    /// The extents that appended bytes go to, in order.
    #[inline]
    pub fn open_extents(&self) -> impl Iterator<Item = &Extent> {
        self.open_extent().into_iter().chain(self.spare.iter())
    }

    /// Makes sure that `len` more bytes can be written.
    #[inline]
    pub fn make_room(&mut self, len: usize) -> Result<(), OutOfMemory> {
        let mut room = self.data.last().map_or(0, Extent::room);
        for extent in self.spare.iter() {
            if room >= len {
                break;
            }
            room += extent.room();
        }
        if room < len {
            self.spare.push_back(self.new_extent(len - room)?);
        }
        Ok(())
    }

    /// Gives an extent with `len` bytes of room: the last with data, or the first without.
    #[inline]
    pub fn make_contiguous_room(&mut self, len: usize) -> Result<&Extent> {
        let fits = |extent: &&Extent| extent.room() >= len;
        if self.open_extent().filter(fits).is_some() {
            return self.data.last().ok_or(Error::Invalid);
        }
        if self.spare.first().filter(fits).is_none() {
            self.spare = self.new_extent(len)?.into();
        }
        self.spare.first().ok_or(Error::Invalid)
    }

    /// Appends bytes for which room has been made.
    #[inline]
    pub fn write(&mut self, bytes: &[u8]) {
        let mut rest = self.open_extent().map_or(bytes, |last| last.append(bytes));
        while !rest.is_empty()
            && let Some(extent) = self.spare.pop_front()
        {
            rest = extent.append(rest);
            self.data.push_back(extent);
        }
    }

    #[inline(always)]
    pub fn append(&mut self, bytes: &[u8]) -> Result<(), OutOfMemory> {
        if self.data.is_empty() && self.spare.is_empty() && !bytes.is_empty() {
            self.data.push_back(OwnedExtent::copy_of(bytes)?);
        } else {
            self.make_room(bytes.len())?;
            self.write(bytes);
        }
        Ok(())
    }

    pub fn prepend(&mut self, bytes: &[u8]) -> Result<(), OutOfMemory> {
        if !self.data.prepend_in_place(bytes) {
            self.data.prepend(OwnedExtent::for_prepending(bytes)?.into());
        }
        Ok(())
    }

    /// Makes sure that the first `len` bytes are in memory.
    pub fn load(&self, len: usize) -> Result<()> {
        let mut loaded = 0;
        for extent in self.data.iter() {
            if loaded >= len {
                break;
            }
            loaded += extent.bytes()?.len();
        }
        Ok(())
    }

    /// Removes `len` bytes, and shows `visit` those that are in memory.
    #[inline(always)]
    pub fn drain(&mut self, mut len: usize, mut visit: impl FnMut(&[u8])) -> Released {
        let mut released = Released::default();
        while let Some(first) = self.data.first() {
            if let Some(bytes) = first.loaded_bytes() {
                visit(&bytes[..len.min(bytes.len())]);
            }
            if len < first.len() {
                first.skip(len);
                break;
            }
            len -= first.len();
            match self.data.pop_front() {
                Some(foreign) if foreign.is_foreign() => released.0.push_back(foreign),
                own => drop(own),
            }
        }
        released
    }

    /// Moves `len` bytes, which is less than all: whole extents as they are, then a copy.
    #[inline]
    pub fn move_part_to(&mut self, target: &mut Self, mut len: usize) -> Result<()> {
        let mut whole = Self::new();
        while let Some(first) = self.data.first().filter(|first| first.len() <= len) {
            len -= first.len();
            whole.data.append(self.data.pop_front().map(Queue::from).unwrap_or_default());
        }
        if let Some(first) = self.data.first().filter(|_| len > 0) {
            let copy_to = if whole.data.is_empty() { &mut *target } else { &mut whole };
            if let Err(error) = copy_to.append_start_of(first, len) {
                self.data.prepend(whole.data);
                return Err(error);
            }
            first.skip(len);
        }
        target.data.append(whole.data);
        Ok(())
    }

    /// Makes the first `len` bytes contiguous. The first extent holds fewer, and all hold enough.
    pub fn pull_up(&mut self, len: usize) -> Result<Released> {
        self.load(len)?;
        // The extra byte is for a NUL, since programs read formatted text as a C string.
        let has_room = self.data.first().is_some_and(|first| first.len() + first.room() > len);
        let reused = has_room.then(|| self.data.pop_front()).flatten();
        let joined = reused.map_or_else(|| OwnedExtent::with_room(len + 1), Ok)?;
        let released = self.drain(len - joined.len(), |bytes| _ = joined.append(bytes));
        joined.terminate();
        self.data.prepend(joined.into());
        Ok(released)
    }

    /// An empty extent to follow the data, with room for at least `len` bytes.
    #[inline]
    pub fn new_extent(&self, len: usize) -> Result<OwnedExtent, OutOfMemory> {
        let own = self.data.last().filter(|last| !last.is_foreign());
        OwnedExtent::with_room(len.max(own.map_or(0, |last| (2 * last.len()).min(LARGEST_STEP))))
    }

    #[inline]
    fn append_start_of(&mut self, extent: &Extent, len: usize) -> Result<()> {
        match extent.unloaded() {
            Some((segment, at)) => self.data.push_back(OwnedExtent::of_file(segment, at, len)?),
            None => self.append(&extent.bytes()?[..len])?,
        }
        Ok(())
    }
}
