//! A buffer's extents, and the ways to rearrange them.
//!
//! Nothing here locks or calls the program. A function that fails has changed nothing.

use super::storage::{Extent, OnDisk, OwnedExtent, Queue};
use super::{Error, Result};
use crate::mem::OutOfMemory;

/// Small appends get extents that grow from the one size to the other.
const SMALLEST_STEP: usize = 192;
const LARGEST_STEP: usize = 16 * 1024;

/// A large file is brought into memory this much at a time, where that is enough.
pub const FILE_WINDOW: usize = 64 * 1024;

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
            // With the room that is passed over added, the next such request is likely to fit. So
            // reserving much and using little does not cost an extent each time.
            let passed_over = self.open_extent().map_or(0, Extent::room);
            self.spare = self.new_extent(len.saturating_add(passed_over))?.into();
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
            self.put_in_front(OwnedExtent::for_prepending(bytes)?.into());
        }
        Ok(())
    }

    pub fn put_in_front(&mut self, mut extents: Queue) {
        extents.join(self.data.take());
        self.data = extents;
    }

    /// Brings the first `len` bytes into memory, and little more. The extents may change even if it
    /// fails, though the bytes do not.
    pub fn load(&mut self, mut len: usize) -> Result<()> {
        let mut loaded = Queue::new();
        let mut result = Ok(());
        while len > 0 && !self.data.is_empty() && result.is_ok() {
            result = self.pop_loaded(len.max(FILE_WINDOW)).map(|extent| {
                len = len.saturating_sub(extent.len());
                loaded.push_back(extent);
            });
        }
        self.data.prepend(loaded);
        result
    }

    /// Takes the first extent, or a copy of its first `len` bytes if it is a much larger file.
    fn pop_loaded(&mut self, len: usize) -> Result<OwnedExtent> {
        let first = self.data.first().ok_or(Error::Invalid)?;
        let is_large = first.len().saturating_sub(len) > FILE_WINDOW;
        if let Some(place) = first.on_disk().filter(|_| is_large) {
            let piece = read_from_file(place, len)?;
            first.skip(len);
            return Ok(piece);
        }
        first.bytes()?;
        self.data.pop_front().ok_or(Error::Invalid)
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
        target.data.join(whole.data);
        Ok(())
    }

    /// Makes the first `len` bytes contiguous. They are loaded, and the first extent holds fewer.
    pub fn pull_up(&mut self, len: usize) -> Result<Released> {
        // The extra byte is for a NUL, since programs read formatted text as a C string.
        let has_room = self.data.first().is_some_and(|first| first.len() + first.room() > len);
        let reused = has_room.then(|| self.data.pop_front()).flatten();
        let joined = reused.map_or_else(|| OwnedExtent::with_room(len + 1), Ok)?;
        let released = self.drain(len - joined.len(), |bytes| _ = joined.append(bytes));
        joined.terminate();
        self.put_in_front(joined.into());
        Ok(released)
    }

    /// An empty extent to follow the data, with room for at least `len` bytes.
    #[inline]
    pub fn new_extent(&self, len: usize) -> Result<OwnedExtent, OutOfMemory> {
        let Some(last) = self.data.last() else { return OwnedExtent::with_room(len) };
        let step = if last.is_foreign() { 0 } else { (2 * last.len()).min(LARGEST_STEP) };
        match len.max(step) {
            ..=SMALLEST_STEP => OwnedExtent::with_capacity(SMALLEST_STEP),
            len => OwnedExtent::with_room(len),
        }
    }

    #[inline]
    fn append_start_of(&mut self, extent: &Extent, len: usize) -> Result<()> {
        match extent.on_disk() {
            Some(place) if place.by_sendfile => {
                self.data.push_back(OwnedExtent::of_file(place, len)?)
            }
            // Sharing the segment would put its cleanup off.
            Some(place) => self.data.push_back(read_from_file(place, len)?),
            None if self.data.is_empty() => {
                self.data.push_back(OwnedExtent::tight_copy_of(&extent.bytes()?[..len])?);
            }
            None => self.append(&extent.bytes()?[..len])?,
        }
        Ok(())
    }
}

fn read_from_file(OnDisk { segment, offset, .. }: OnDisk<'_>, len: usize) -> Result<OwnedExtent> {
    let mut piece = OwnedExtent::with_capacity(len)?;
    piece.fill(len, |room| segment.read(offset, room)).map_err(|_| Error::Invalid)?;
    Ok(piece)
}
