//! Adding bytes to a buffer.

use std::mem::ManuallyDrop;

use super::storage::{OwnedExtent, Reference};
use super::{Buffer, End, Flags, Result};
use crate::mem::OutOfMemory;

impl Buffer {
    #[inline]
    pub fn append(&self, bytes: &[u8]) -> Result<()> {
        self.try_append(bytes).map_or_else(|| self.append_past_last_extent(bytes), Ok)
    }

    #[inline(never)]
    fn append_past_last_extent(&self, bytes: &[u8]) -> Result<()> {
        self.try_append_to_empty(bytes).map_or_else(|| self.append_all(&[bytes]), Ok)
    }

    /// Appends all the parts or none, as one change.
    #[inline(never)]
    pub fn append_all(&self, parts: &[&[u8]]) -> Result<()> {
        let _entered = self.enter();
        self.check_thawed(End::Back)?;
        let len = parts.iter().fold(0, |len, part| part.len().saturating_add(len));
        self.check_growth(len)?;
        let mut chain = self.chain();
        chain.make_room(len)?;
        parts.iter().for_each(|part| chain.write(part));
        drop(chain);
        self.announce(self.note_added(len));
        Ok(())
    }

    /// Appends each part as a change of its own, and gives the number of bytes that were added.
    pub fn append_each<'a>(&self, parts: impl Iterator<Item = &'a [u8]> + Clone) -> usize {
        let _entered = self.enter();
        let len = parts.clone().fold(0, |len, part| part.len().saturating_add(len));
        if self.is_frozen(End::Back) || self.chain().make_room(len).is_err() {
            return 0;
        }
        parts.map_while(|part| self.append(part).ok().map(|()| part.len())).sum()
    }

    pub fn prepend(&self, bytes: &[u8]) -> Result<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        let _entered = self.enter();
        self.check_thawed(End::Front)?;
        self.check_growth(bytes.len())?;
        self.chain().prepend(bytes)?;
        self.note_new_front();
        self.announce(self.note_added(bytes.len()));
        Ok(())
    }

    /// Appends the program's own memory. On failure its cleanup does not run.
    pub fn append_reference(&self, reference: ManuallyDrop<Reference>) -> Result<()> {
        self.append_foreign(reference.len(), || OwnedExtent::referring_to(reference))
    }

    /// Appends an extent of `len` bytes, which is made only once nothing else can fail.
    pub(super) fn append_foreign(
        &self,
        len: usize,
        make: impl FnOnce() -> Result<OwnedExtent, OutOfMemory>,
    ) -> Result<()> {
        let _entered = self.enter();
        self.check_thawed(End::Back)?;
        self.check_growth(len)?;
        self.set(Flags::FOREIGN_DATA, true);
        if len == 0 {
            let waiting = &self.extras()?.empty_extents;
            let extent = make()?;
            let mut extents = waiting.take();
            extents.push_back(extent);
            waiting.set(extents);
            self.announce(self.note_added(0));
            return Ok(());
        }
        let extent = make()?;
        self.chain().data.push_back(extent);
        self.announce(self.note_added(len));
        Ok(())
    }
}
