//! Entries of finished requests, kept for the headers of the next ones.
//!
//! A header takes three blocks, and a busy server has far more in use than malloc keeps at hand. Clients
//! send much the same headers each time, so an entry is kept with both its strings, and found again by
//! their lengths. Each remains a block of its own, which the program may free or replace.

use std::ptr::{self, NonNull};

use super::{Entry, HeaderList, Link};
use crate::mem::{CText, OutOfMemory, hooks, prefetch, try_box};

const BINS: usize = 256;
/// Entries that the program adds come here too, but it never takes one out.
const MOST_IN_A_BIN: usize = 256;
/// With more than this, many are of lengths that no longer occur, and all are freed.
const MOST_IN_ALL: usize = 4096;
/// The longest name and value, together, that are kept.
const LONGEST: usize = 255;

/// A stack of entries, linked through `next`. Their `back` holds their [`Lengths`].
#[derive(Clone, Copy, Default)]
struct Bin {
    top: Link,
    depth: usize,
}

/// The lengths of an entry's strings, which is all that is known of the room in their blocks.
#[derive(Clone, Copy)]
struct Lengths {
    key: usize,
    value: usize,
}

impl Lengths {
    fn bin(self) -> usize {
        self.key.wrapping_mul(37).wrapping_add(self.value) % BINS
    }

    fn pack(self) -> *mut Link {
        ptr::without_provenance_mut(self.key << 8 | self.value)
    }

    fn unpack(packed: *mut Link) -> Self {
        Self { key: packed.addr() >> 8, value: packed.addr() & 0xff }
    }
}

#[derive(Default)]
pub struct SpareEntries {
    bins: Option<Box<[Bin; BINS]>>,
    count: usize,
}

impl SpareEntries {
    /// Empties `list`. A program with allocation hooks may be counting, so then nothing is kept.
    pub fn collect(&mut self, list: &mut HeaderList) {
        if self.count >= MOST_IN_ALL {
            self.clear();
        }
        if self.bins.is_none() && hooks::are_libc() {
            self.bins = try_box([Bin::default(); BINS]).ok();
        }
        let Some(bins) = &mut self.bins else { return list.clear() };
        list.take_entries(|mut entry| {
            let (Some(key), Some(value)) = (&entry.key, &entry.value) else { return };
            let lengths = Lengths { key: key.count_bytes(), value: value.count_bytes() };
            let bin = &mut bins[lengths.bin()];
            if lengths.key + lengths.value <= LONGEST && bin.depth < MOST_IN_A_BIN {
                (entry.next, entry.back) = (bin.top, lengths.pack());
                *bin = Bin { top: Some(NonNull::from(Box::leak(entry))), depth: bin.depth + 1 };
                self.count += 1;
            }
        });
    }

    /// Appends a copy of any pair to `list`, in a spare entry if there is one.
    #[inline]
    pub fn push_to(
        &mut self,
        list: &mut HeaderList,
        key: &[u8],
        value: &[u8],
    ) -> Result<(), OutOfMemory> {
        let Some(mut entry) = self.pop(Lengths { key: key.len(), value: value.len() }.bin()) else {
            return list.push(key, value);
        };
        let room = Lengths::unpack(entry.back);
        // SAFETY: `collect` measured both strings, and nobody has had them since.
        unsafe {
            overwrite(&mut entry.key, room.key, key)?;
            overwrite(&mut entry.value, room.value, value)?;
        }
        list.push_entry(entry);
        Ok(())
    }

    #[inline]
    fn pop(&mut self, bin: usize) -> Option<Box<Entry>> {
        let bin = &mut self.bins.as_mut()?[bin];
        // SAFETY: each entry of a bin is a box that the bin owns.
        let entry = unsafe { Box::from_raw(bin.top?.as_ptr()) };
        *bin = Bin { top: entry.next, depth: bin.depth - 1 };
        self.count -= 1;
        // The next request is likely to take the next entry, which has long left the cache.
        // SAFETY: as above.
        if let Some(next) = entry.next.map(|next| unsafe { next.as_ref() }) {
            next.next.inspect(|after| prefetch(after.as_ptr()));
            [&next.key, &next.value].into_iter().flatten().for_each(|text| prefetch(text.as_ptr()));
        }
        Some(entry)
    }

    fn clear(&mut self) {
        (0..BINS).for_each(|bin| while self.pop(bin).is_some() {});
    }
}

impl Drop for SpareEntries {
    fn drop(&mut self) {
        self.clear();
    }
}

/// # Safety
/// The block of `text` has room for `room` bytes and a terminator.
#[inline]
unsafe fn overwrite(
    text: &mut Option<CText>,
    room: usize,
    bytes: &[u8],
) -> Result<(), OutOfMemory> {
    match text {
        // SAFETY: we own the block, and the caller vouches for its size.
        Some(text) if bytes.len() <= room => unsafe {
            let block = text.as_ptr().cast_mut().cast::<u8>();
            block.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            block.add(bytes.len()).write(0);
        },
        _ => *text = Some(CText::new(bytes)?),
    }
    Ok(())
}
