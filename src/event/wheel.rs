//! The timer store: a hierarchical wheel that is exact to the microsecond.
//!
//! Write a deadline and the wheel's `cursor` in base 64. The highest digit in which they differ
//! is the deadline's level, and that digit of the deadline is its slot. So buckets hold ever
//! longer, ever later spans, and adding or removing a timer takes constant time. When the cursor
//! enters a bucket, its timers fire or move to a lower level.
//!
//! Most timeouts are pushed back many times and never fire. A timer may therefore sit in a bucket
//! that is too early for it: pushing it back only rewrites the event, and the move is made when
//! the bucket comes up. For the same reason a long timeout is not sorted at all to begin with: it
//! goes on a pile, which is dealt out to the buckets when its earliest deadline comes.

use super::Handle;
use crate::mem::{OutOfMemory, TryGrowVec};
use crate::sys::clock::{MICROS_PER_SECOND, Micros};

const DIGIT_BITS: u32 = 6;
const SLOTS: usize = 1 << DIGIT_BITS;
const LEVELS: usize = Micros::BITS.div_ceil(DIGIT_BITS) as usize;

/// No later deadline has this bucket, so it takes those that have passed. It always has room for
/// every timer, so it also takes those whose own bucket could not grow.
const STRAYS: usize = 0;

/// No deadline has this bucket either. It takes new timers that are due in `FAR` or more.
const PILE: usize = SLOTS;
const FAR: Micros = MICROS_PER_SECOND;

/// An emptied bucket keeps no more room than this, or a crowd would leave its size in every one.
const SPARE_ROOM: usize = 256;

/// How many events ahead a scan asks for their memory.
const LOOKAHEAD: usize = 16;

#[derive(Default)]
pub(super) struct Wheel {
    cursor: Micros,
    /// Grows a level at a time.
    buckets: Vec<Bucket>,
    /// For each level, a bit for each bucket that has timers. The strays and the pile have none.
    occupied: [u64; LEVELS],
    len: usize,
    /// How many timers `due` and the strays have room for.
    room: usize,
    next_sequence: u64,
    /// The timers of the last expiry. They may have been freed since.
    due: Vec<Due>,
    /// How many of those have been fetched for their callbacks.
    fetched: usize,
}

struct Bucket {
    timers: Vec<Handle>,
    /// No timer here is due before this.
    earliest: Micros,
}

impl Default for Bucket {
    fn default() -> Self {
        Self { timers: Vec::new(), earliest: Micros::MAX }
    }
}

/// A timer with a copy of what it is sorted by, so that sorting stays within the cache.
#[derive(Clone, Copy)]
pub(super) struct Due {
    deadline: Micros,
    sequence: u64,
    pub event: Handle,
}

impl Wheel {
    /// Makes sure that one more [`Self::insert`] cannot fail.
    #[inline]
    pub fn reserve(&mut self) -> Result<(), OutOfMemory> {
        if self.len < self.room { Ok(()) } else { self.grow() }
    }

    #[cold]
    fn grow(&mut self) -> Result<(), OutOfMemory> {
        let room = (self.room * 2).max(8);
        self.buckets.try_grow_to(PILE + 1)?;
        let strays = &mut self.buckets[STRAYS].timers;
        strays.try_reserve_exact(room - strays.len())?;
        // It is only a hint between expiries, so nothing needs to be copied.
        let mut due = Vec::new();
        due.try_reserve_exact(room)?;
        (self.due, self.room) = (due, room);
        Ok(())
    }

    #[inline(always)]
    pub fn insert(&mut self, event: Handle, now: Micros, deadline: Micros) {
        self.len += 1;
        self.stamp(event, deadline);
        self.place(self.first_bucket(now, deadline), event, deadline);
    }

    /// Inserts a timer if that needs no memory, and says whether it did.
    #[inline(always)]
    pub fn insert_within_room(&mut self, event: Handle, now: Micros, deadline: Micros) -> bool {
        let index = self.first_bucket(now, deadline);
        let placed = self.len < self.room && self.place_within_room(index, event, deadline);
        if placed {
            self.len += 1;
            self.stamp(event, deadline);
        }
        placed
    }

    #[inline]
    pub fn reschedule(&mut self, event: Handle, now: Micros, deadline: Micros) {
        if !self.push_back(event, deadline) {
            self.remove(event);
            self.insert(event, now, deadline);
        }
    }

    /// Reschedules a timer if it can stay in its bucket, and says whether it could.
    #[inline(always)]
    pub fn push_back(&mut self, event: Handle, deadline: Micros) -> bool {
        let index = usize::from(event.timer_bucket.get());
        let fits = |bucket: &Bucket| index != STRAYS && deadline >= bucket.earliest;
        let can_stay = self.buckets.get(index).is_some_and(fits);
        if can_stay {
            self.stamp(event, deadline);
        }
        can_stay
    }

    #[inline(always)]
    pub fn remove(&mut self, event: Handle) {
        self.len -= 1;
        self.unplace(event);
    }

    /// A time before which nothing is due. Timers that were removed or pushed back make it early.
    #[inline]
    pub fn earliest(&self) -> Option<Micros> {
        if self.len == 0 {
            return None;
        }
        let first = self.first_occupied().map_or(Micros::MAX, |index| self.buckets[index].earliest);
        Some(first.min(self.buckets[STRAYS].earliest).min(self.buckets[PILE].earliest))
    }

    pub fn any(&self) -> Option<Handle> {
        let candidates = [self.first_occupied().unwrap_or(STRAYS), PILE];
        candidates.iter().find_map(|&index| self.buckets.get(index)?.timers.last().copied())
    }

    pub fn events(&self) -> impl Iterator<Item = Handle> {
        self.buckets.iter().flat_map(|bucket| &bucket.timers).copied()
    }

    /// Removes the timers that are due, and gives them in order. Pass the list to
    /// [`Self::recycle`] before adding another timer.
    pub fn take_due(&mut self, now: Micros) -> Vec<Due> {
        let now = now.max(self.cursor);
        let (top_level, top_slot) = position(self.cursor, now);
        self.cursor = now;
        self.due.clear();
        self.sweep_strays();
        for level in 0..=top_level {
            let passed = if level < top_level { u64::MAX } else { u64::MAX >> (63 - top_slot) };
            let mut slots = self.occupied[level] & passed;
            while slots != 0 {
                self.sweep(level * SLOTS + slots.trailing_zeros() as usize);
                slots &= slots - 1;
            }
        }
        if self.buckets.get(PILE).is_some_and(|pile| pile.earliest <= now) {
            self.sweep(PILE);
        }
        self.len -= self.due.len();
        let mut due = std::mem::take(&mut self.due);
        due.sort_unstable_by_key(|due| i128::from(due.deadline) << 64 | i128::from(due.sequence));
        due
    }

    pub fn recycle(&mut self, due: Vec<Due>) {
        (self.due, self.fetched) = (due, LOOKAHEAD);
    }

    /// Asks for the memory of a timer whose callback is some way off. The active queue is a list,
    /// so by itself it would meet a crowd of timers one cache miss at a time.
    #[inline(always)]
    pub fn prefetch_expired(&mut self) {
        if let Some(timer) = self.due.get(self.fetched) {
            timer.event.prefetch();
            self.fetched += 1;
        }
    }

    fn first_occupied(&self) -> Option<usize> {
        let level = self.occupied.iter().position(|&slots| slots != 0)?;
        Some(level * SLOTS + self.occupied[level].trailing_zeros() as usize)
    }

    #[inline]
    fn stamp(&mut self, event: Handle, deadline: Micros) {
        event.deadline.set(deadline);
        event.sequence.set(self.next_sequence);
        self.next_sequence += 1;
    }

    #[inline(always)]
    fn first_bucket(&self, now: Micros, deadline: Micros) -> usize {
        if deadline - now >= FAR { PILE } else { self.bucket_for(deadline) }
    }

    #[inline(always)]
    fn bucket_for(&self, deadline: Micros) -> usize {
        let (level, slot) = position(self.cursor, deadline);
        if deadline > self.cursor { level * SLOTS + slot } else { STRAYS }
    }

    #[inline(always)]
    fn place(&mut self, index: usize, event: Handle, deadline: Micros) {
        if !self.place_within_room(index, event, deadline) {
            self.place_in_more_room(index, event, deadline);
        }
    }

    #[inline(always)]
    fn place_within_room(&mut self, index: usize, event: Handle, deadline: Micros) -> bool {
        let Some(bucket) = self.buckets.get_mut(index) else { return false };
        let Some(place) = bucket.timers.push_within_room(event) else { return false };
        if deadline < bucket.earliest {
            bucket.earliest = deadline;
            if let Some(slots) = self.occupied.get_mut(index / SLOTS) {
                *slots |= 1 << (index % SLOTS) & !1;
            }
        }
        event.timer_bucket.set(index as u16);
        event.timer_index.set(place as u32);
        true
    }

    #[cold]
    fn place_in_more_room(&mut self, index: usize, event: Handle, deadline: Micros) {
        let index = self.make_room(index).map_or(STRAYS, |()| index);
        let placed = self.place_within_room(index, event, deadline);
        debug_assert!(placed, "the strays have room");
    }

    fn make_room(&mut self, index: usize) -> Result<(), OutOfMemory> {
        self.buckets.try_grow_to((index + 1).next_multiple_of(SLOTS))?;
        Ok(self.buckets[index].timers.try_reserve(1)?)
    }

    #[inline(always)]
    fn unplace(&mut self, event: Handle) {
        let (index, place) = (usize::from(event.timer_bucket.get()), event.timer_index.get());
        let timers = &mut self.buckets[index].timers;
        let Some(last) = timers.pop() else { return };
        if let Some(hole) = timers.get_mut(place as usize) {
            *hole = last;
            last.timer_index.set(place);
        } else if timers.is_empty() {
            self.note_empty(index);
        }
    }

    #[inline(never)]
    fn note_empty(&mut self, index: usize) {
        let timers = self.vacate(index);
        self.keep_room(index, timers);
    }

    fn vacate(&mut self, index: usize) -> Vec<Handle> {
        self.occupied[index / SLOTS] &= !(1 << (index % SLOTS));
        std::mem::take(&mut self.buckets[index]).timers
    }

    fn keep_room(&mut self, index: usize, mut timers: Vec<Handle>) {
        let bucket = &mut self.buckets[index];
        if bucket.timers.is_empty() && (index == STRAYS || timers.capacity() <= SPARE_ROOM) {
            timers.clear();
            bucket.timers = timers;
        }
    }

    fn sweep(&mut self, index: usize) {
        let timers = self.vacate(index);
        timers.iter().take(LOOKAHEAD).for_each(|event| event.prefetch());
        for (place, &event) in timers.iter().enumerate() {
            if let Some(upcoming) = timers.get(place + LOOKAHEAD) {
                upcoming.prefetch();
            }
            if !collect_if_due(&mut self.due, event, self.cursor) {
                let deadline = event.deadline.get();
                self.place(self.bucket_for(deadline), event, deadline);
            }
        }
        self.keep_room(index, timers);
    }

    fn sweep_strays(&mut self) {
        let Some(Bucket { timers, earliest }) = self.buckets.get_mut(STRAYS) else { return };
        timers.retain(|&event| !collect_if_due(&mut self.due, event, self.cursor));
        *earliest = timers.iter().map(|event| event.deadline.get()).min().unwrap_or(Micros::MAX);
        (0..).zip(timers).for_each(|(place, event)| event.timer_index.set(place));
    }
}

/// Visits due timers in order, fetching each event's memory in good time.
pub(super) fn prefetching(due: &[Due]) -> impl Iterator<Item = Handle> {
    due.iter().enumerate().map(|(place, timer)| {
        if let Some(upcoming) = due.get(place + LOOKAHEAD) {
            upcoming.event.prefetch();
        }
        timer.event
    })
}

#[inline]
fn collect_if_due(due: &mut Vec<Due>, event: Handle, now: Micros) -> bool {
    let deadline = event.deadline.get();
    deadline <= now
        && due.push_within_room(Due { deadline, sequence: event.sequence.get(), event }).is_some()
}

/// The level and slot of a time that is later than the cursor.
#[inline]
fn position(cursor: Micros, time: Micros) -> (usize, usize) {
    let level = ((cursor ^ time) as u64 | 1).ilog2() / DIGIT_BITS;
    (level as usize, (time >> (level * DIGIT_BITS)) as usize % SLOTS)
}
