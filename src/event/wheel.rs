//! The timer store: a hierarchical wheel that is exact to the microsecond.
//!
//! Write a deadline and the wheel's `cursor` in base 64. The highest digit in which they differ
//! is the deadline's level, and that digit of the deadline is its slot. So buckets hold ever
//! longer, ever later spans, and adding or removing a timer takes constant time. When the cursor
//! enters a bucket, its timers fire or move to a lower level.
//!
//! Most timeouts are pushed back many times and never fire. A timer may therefore sit in a bucket
//! that is too early for it: pushing it back only rewrites the event, and the move is made when
//! the bucket comes up.

use super::Handle;
use crate::mem::{OutOfMemory, TryGrow, TryGrowVec};
use crate::sys::clock::Micros;

const DIGIT_BITS: u32 = 6;
const SLOTS: usize = 1 << DIGIT_BITS;
const LEVELS: usize = Micros::BITS.div_ceil(DIGIT_BITS) as usize;

/// No later deadline has this bucket, so it takes those that have passed. It always has room for
/// every timer, so it also takes those whose own bucket could not grow.
const STRAYS: usize = 0;

/// An emptied bucket keeps no more room than this, or a crowd would leave its size in every one.
const SPARE_ROOM: usize = 256;

/// How many events ahead a scan asks for their memory.
const LOOKAHEAD: usize = 16;

#[derive(Default)]
pub(super) struct Wheel {
    cursor: Micros,
    /// Grows a level at a time.
    buckets: Vec<Bucket>,
    /// For each level, a bit for each bucket that has timers. The strays have none.
    occupied: [u64; LEVELS],
    len: usize,
    /// How many timers `due` and the strays have room for.
    room: usize,
    next_sequence: u64,
    due: Vec<Due>,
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
        self.buckets.try_grow_to(SLOTS)?;
        let strays = &mut self.buckets[STRAYS].timers;
        strays.try_reserve_exact(room - strays.len())?;
        // It is empty between expiries, so nothing needs to be copied.
        let mut due = Vec::new();
        due.try_reserve_exact(room)?;
        (self.due, self.room) = (due, room);
        Ok(())
    }

    #[inline(always)]
    pub fn insert(&mut self, event: Handle, deadline: Micros) {
        self.len += 1;
        self.stamp(event, deadline);
        self.place(event, deadline);
    }

    #[inline]
    pub fn reschedule(&mut self, event: Handle, deadline: Micros) {
        if !self.push_back(event, deadline) {
            self.remove(event);
            self.insert(event, deadline);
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
        Some(first.min(self.buckets[STRAYS].earliest))
    }

    pub fn any(&self) -> Option<Handle> {
        self.buckets.get(self.first_occupied().unwrap_or(STRAYS))?.timers.last().copied()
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
        self.sweep_strays();
        for level in 0..=top_level {
            let passed = if level < top_level { u64::MAX } else { u64::MAX >> (63 - top_slot) };
            let mut slots = self.occupied[level] & passed;
            while slots != 0 {
                self.sweep(level * SLOTS + slots.trailing_zeros() as usize);
                slots &= slots - 1;
            }
        }
        self.len -= self.due.len();
        let mut due = std::mem::take(&mut self.due);
        due.sort_unstable_by_key(|due| i128::from(due.deadline) << 64 | i128::from(due.sequence));
        due
    }

    pub fn recycle(&mut self, mut due: Vec<Due>) {
        due.clear();
        self.due = due;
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
    fn place(&mut self, event: Handle, deadline: Micros) {
        let (level, slot) = position(self.cursor, deadline);
        let index = level * SLOTS + slot;
        let has_room = |bucket: &Bucket| bucket.timers.len() < bucket.timers.capacity();
        let index = match deadline <= self.cursor {
            true => STRAYS,
            false if self.buckets.get(index).is_some_and(has_room) => index,
            false => self.make_room(index).map_or(STRAYS, |()| index),
        };
        let bucket = &mut self.buckets[index];
        event.timer_bucket.set(index as u16);
        event.timer_index.set(bucket.timers.len() as u32);
        bucket.earliest = bucket.earliest.min(deadline);
        let pushed = bucket.timers.try_push(event);
        debug_assert!(pushed.is_ok(), "there is room");
        self.occupied[index / SLOTS] |= u64::from(index != STRAYS) << (index % SLOTS);
    }

    #[cold]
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
            let timers = self.vacate(index);
            self.keep_room(index, timers);
        }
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
                self.place(event, event.deadline.get());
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
    deadline <= now && due.try_push(Due { deadline, sequence: event.sequence.get(), event }).is_ok()
}

/// The level and slot of a time that is later than the cursor.
#[inline]
fn position(cursor: Micros, time: Micros) -> (usize, usize) {
    let level = ((cursor ^ time) as u64 | 1).ilog2() / DIGIT_BITS;
    (level as usize, (time >> (level * DIGIT_BITS)) as usize % SLOTS)
}
