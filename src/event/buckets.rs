//! The timer wheel's memory: unordered sets of events, at 8.5 bytes an event.
//!
//! Each bucket is a stack of chunks from one pool. So a timer that has been given room can move to
//! any bucket without allocating, and what one bucket gives up the next can use.

use super::handle::Handle;
use crate::mem::{OutOfMemory, TryGrowVec, prefetch};
use crate::sys::clock::Micros;

pub(super) const SLOTS_PER_CHUNK: usize = 16;

#[derive(Default)]
pub(super) struct Pool {
    /// The chunks, end to end. An event's `timer_slot` is its index here.
    slots: Vec<Option<Handle>>,
    chunks: Vec<Chunk>,
    /// The top of the stack of unused chunks, and its height.
    free: u32,
    free_count: usize,
}

#[derive(Clone, Copy)]
struct Chunk {
    bucket: u32,
    /// The next chunk down in the same stack.
    below: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Bucket {
    /// No timer here is due before this.
    pub earliest: Micros,
    len: u32,
    /// The one chunk that may be partly filled.
    top: u32,
}

impl Default for Bucket {
    fn default() -> Self {
        Self { earliest: Micros::MAX, len: 0, top: 0 }
    }
}

impl Bucket {
    #[inline]
    pub fn len(&self) -> usize {
        self.len as usize
    }

    /// Where the next event goes, or the last one went.
    #[inline]
    fn next_slot(&self) -> usize {
        slot_in(self.top as usize, self.len())
    }
}

/// The slot for a position in a bucket, given the chunk that holds it.
#[inline(always)]
fn slot_in(chunk: usize, position: usize) -> usize {
    chunk * SLOTS_PER_CHUNK + position % SLOTS_PER_CHUNK
}

impl Pool {
    /// Makes room for `events`, however they are spread over `buckets`.
    pub fn reserve(&mut self, events: usize, buckets: usize) -> Result<(), OutOfMemory> {
        u32::try_from(events).map_err(|_| OutOfMemory)?;
        let more = events / SLOTS_PER_CHUNK + buckets.min(events) - self.chunks.len();
        self.chunks.try_reserve_exact(more)?;
        Ok(self.slots.try_reserve_exact(more * SLOTS_PER_CHUNK)?)
    }

    /// The number that the slot's bucket was given in [`Self::push`].
    #[inline(always)]
    pub fn bucket_of(&self, slot: usize) -> Option<usize> {
        Some(self.chunks.get(slot / SLOTS_PER_CHUNK)?.bucket as usize)
    }

    #[inline(always)]
    pub fn push(&mut self, bucket: &mut Bucket, number: usize, event: Handle) {
        if bucket.len().is_multiple_of(SLOTS_PER_CHUNK) {
            bucket.top = self.take_chunk(Chunk { bucket: number as u32, below: bucket.top });
        }
        self.fill(bucket.next_slot(), event);
        bucket.len += 1;
    }

    #[inline(always)]
    pub fn pop(&mut self, bucket: &mut Bucket) -> Option<Handle> {
        bucket.len = bucket.len.checked_sub(1)?;
        let event = self.slots[bucket.next_slot()];
        if bucket.len().is_multiple_of(SLOTS_PER_CHUNK) {
            let emptied = bucket.top;
            bucket.top = std::mem::replace(&mut self.chunks[emptied as usize].below, self.free);
            self.free = emptied;
            self.free_count += 1;
        }
        event
    }

    /// The bucket's last event takes the slot of the one that goes, which may have been freed.
    #[inline(always)]
    pub fn remove(&mut self, bucket: &mut Bucket, slot: usize) {
        let last_slot = self.slots(bucket).next();
        if let Some(last) = self.pop(bucket).filter(|_| last_slot != Some(slot)) {
            self.fill(slot, last);
        }
    }

    /// The event that is a chunk's length from the top: a scan will need its memory soon.
    #[inline(always)]
    pub fn upcoming(&self, bucket: &Bucket) -> Option<Handle> {
        let depth = bucket.len().checked_sub(SLOTS_PER_CHUNK + 1)?;
        let chunk = self.chunks[bucket.top as usize].below as usize;
        let further = self.chunks[chunk].below as usize;
        prefetch(self.slots.as_ptr().wrapping_add(slot_in(further, depth)));
        prefetch(self.chunks.as_ptr().wrapping_add(further));
        self.slots[slot_in(chunk, depth)]
    }

    /// The bucket's slots, from the last one down.
    #[inline]
    pub fn slots(&self, bucket: &Bucket) -> impl Iterator<Item = usize> {
        let mut chunk = bucket.top as usize;
        (0..bucket.len()).rev().map(move |position| {
            let slot = slot_in(chunk, position);
            if position.is_multiple_of(SLOTS_PER_CHUNK) {
                chunk = self.chunks[chunk].below as usize;
            }
            slot
        })
    }

    pub fn event_in(&self, slot: usize) -> Option<Handle> {
        self.slots[slot]
    }

    #[inline(always)]
    fn fill(&mut self, slot: usize, event: Handle) {
        self.slots[slot] = Some(event);
        event.timer_slot.set(slot);
    }

    #[inline(never)]
    fn take_chunk(&mut self, chunk: Chunk) -> u32 {
        if self.free_count > 0 {
            let taken = self.free;
            self.free = std::mem::replace(&mut self.chunks[taken as usize], chunk).below;
            self.free_count -= 1;
            return taken;
        }
        let grown = self.slots.try_grow_to(self.slots.len() + SLOTS_PER_CHUNK).ok();
        grown.and(self.chunks.push_within_room(chunk)).expect("room was reserved") as u32
    }
}
