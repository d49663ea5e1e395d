//! The timer store: a hierarchical wheel. Adding and removing a timer take constant time.
//!
//! When a bucket's earliest deadline comes, its timers move to lower levels; those of level 0 are
//! sorted, and so expire in exact order. `levels.rs` says which bucket stands for which time.
//!
//! Most timeouts are cancelled or pushed back, and never expire. So pushing one back leaves it in
//! its bucket, to be moved when that comes up, and all long timeouts start in one unsorted bucket.
//!
//! Moving a million timers at once would stall the loop. A crowded bucket is therefore emptied
//! ahead of time, a slice in each turn.

use std::cmp::Reverse;

use super::buckets::{Bucket, Pool, SLOTS_PER_CHUNK};
use super::handle::Handle;
use super::levels::{self, BucketSet, Level, TICK_BITS, UNSORTED};
use super::tick::{self, Due};
use crate::abi::event_layout::Event;
use crate::mem::{self, OutOfMemory, TryGrow, TryGrowVec};
use crate::sys::clock::{MICROS_PER_SECOND, Micros};

/// A new timeout of this length or more goes to the unsorted bucket.
const LONG: Micros = MICROS_PER_SECOND;

/// A bucket is crowded if it has more timers than this, and one turn moves at most `LARGEST_SLICE`.
const CROWD: usize = 4096;
const LARGEST_SLICE: usize = 4 * CROWD;

/// How many timers of one tick can be sorted even if no more memory can be had.
const SORTING_RESERVE: usize = 1024;

/// The `timer_slot` of an event that has expired. Its `timer_order` is then the address of an event
/// that expired a little later, whose memory is worth fetching.
const EXPIRED: usize = usize::MAX;
const LOOKAHEAD: usize = 12;

#[derive(Default)]
pub(super) struct Wheel {
    /// The time from which distances are measured. No bucket lies wholly before it.
    cursor: Micros,
    /// When [`Self::pop_expired`] next has something to do.
    next_work: Micros,
    /// No bucket's earliest deadline is later than this, and that of no sorted bucket than the second.
    latest_start: Micros,
    latest_sorted_start: Micros,
    /// How far off `latest_start` was at the last look, in seconds and rounded up.
    least_seconds: i64,
    len: usize,
    capacity: usize,
    /// Counts additions, so that timers with equal deadlines expire in the order added.
    next_order: usize,
    pool: Pool,
    buckets: Vec<Bucket>,
    /// The buckets that have timers, and those that may be crowded.
    occupied: BucketSet,
    crowded: BucketSet,
    vacated: Option<Vacated>,
    /// The timers of the tick that is expiring, latest first.
    expiring: Vec<(Due, Handle)>,
}

/// The timer that was removed last. It keeps its slot for now, since programs so often delete a timer
/// only to add it again. The event may have been freed, so it is only compared.
#[derive(Clone, Copy)]
struct Vacated {
    event: Handle,
    slot: usize,
}

impl Wheel {
    pub fn new(now: Micros) -> Self {
        Self { cursor: now, next_work: Micros::MAX, ..Self::default() }
    }

    #[inline]
    pub fn has_room(&self) -> bool {
        self.len < self.capacity
    }

    /// Makes room for one more timer.
    #[inline]
    pub fn reserve(&mut self) -> Result<(), OutOfMemory> {
        if self.has_room() { Ok(()) } else { self.grow() }
    }

    #[cold]
    fn grow(&mut self) -> Result<(), OutOfMemory> {
        let capacity = self.capacity + self.capacity / 4 + 8;
        self.buckets.try_grow_to(UNSORTED + 1)?;
        // One slot can be vacated, and a bucket that is being emptied can be filling again.
        self.pool.reserve(capacity + 1, self.buckets.len() + 1)?;
        self.expiring.try_reserve_exact(capacity.min(SORTING_RESERVE))?;
        self.capacity = capacity;
        Ok(())
    }

    /// There must be room. The caller stores the deadline in the event.
    #[inline(always)]
    pub fn insert(&mut self, event: Handle, now: Micros, deadline: Micros) {
        match self.slot_left_by(event).filter(|&slot| self.can_stay(|| slot, deadline)) {
            Some(slot) => self.put_back(event, slot),
            None => self.insert_anew(event, now, deadline),
        }
    }

    /// The slot of the timer that was removed last, if that is `event`. A lone timer is not given it,
    /// or the loop would wake for its old deadline.
    #[inline(always)]
    pub fn slot_left_by(&self, event: Handle) -> Option<usize> {
        self.vacated.filter(|it| it.event == event && self.len > 0).map(|it| it.slot)
    }

    /// There must be room, and the new deadline must let the timer stay.
    #[inline(always)]
    pub fn put_back(&mut self, event: Handle, slot: usize) {
        self.vacated = None;
        self.len += 1;
        self.stamp(event);
        event.timer_slot.set(slot);
    }

    /// A timer that is given a timeout of this many seconds or more can stay in its bucket.
    #[inline(always)]
    pub fn least_seconds(&self) -> i64 {
        self.least_seconds
    }

    #[inline]
    fn work_out_least_seconds(&mut self, now: Micros) {
        let distance = self.latest_start.saturating_sub(now).max(0) as u64;
        self.least_seconds = distance.div_ceil(MICROS_PER_SECOND as u64) as i64;
    }

    #[inline(never)]
    fn insert_anew(&mut self, event: Handle, now: Micros, deadline: Micros) {
        self.len += 1;
        self.stamp(event);
        match deadline - now {
            LONG.. => self.push(UNSORTED, event, deadline),
            _ => self.place(event, deadline),
        }
    }

    /// Accepts a new deadline if the timer can stay in its bucket, and says whether it could.
    #[inline(always)]
    pub fn try_push_back(&mut self, event: Handle, deadline: Micros) -> bool {
        let can_stay = self.can_stay(|| event.timer_slot.get(), deadline);
        if can_stay {
            self.stamp(event);
        }
        can_stay
    }

    /// The event is not touched after this call.
    #[inline(always)]
    pub fn remove(&mut self, event: Handle) {
        self.len -= 1;
        self.settle();
        self.vacated = Some(Vacated { event, slot: event.timer_slot.get() });
    }

    /// Whether the last removal is finished.
    #[inline(always)]
    pub fn is_settled(&self) -> bool {
        self.vacated.is_none()
    }

    /// Finishes the last removal.
    #[inline]
    pub fn settle(&mut self) {
        if let Some(vacated) = self.vacated.take() {
            self.close_gap(vacated.slot);
        }
    }

    #[inline(never)]
    fn close_gap(&mut self, slot: usize) {
        let Some(number) = self.pool.bucket_of(slot) else { return };
        let bucket = &mut self.buckets[number];
        self.pool.remove(bucket, slot);
        if bucket.len() == 0 {
            self.note_emptied(number);
        }
    }

    /// Whether the bucket of `slot` comes up no later than `deadline`. Mostly all buckets do.
    #[inline(always)]
    fn can_stay(&self, slot: impl FnOnce() -> usize, deadline: Micros) -> bool {
        if deadline >= self.latest_start {
            return true;
        }
        std::hint::cold_path();
        let bucket = self.pool.bucket_of(slot()).and_then(|number| self.buckets.get(number));
        bucket.is_some_and(|bucket| deadline >= bucket.earliest)
    }

    #[inline(never)]
    fn note_emptied(&mut self, number: usize) {
        self.detach(number);
        self.plan_next_work();
    }

    /// Nothing expires before this, which is `Micros::MAX` if there are no timers. It is early if
    /// timers have been removed or pushed back, or a crowd has to be moved.
    #[inline]
    pub fn next_work(&self) -> Micros {
        self.next_work
    }

    /// Notes that time has passed, and says whether [`Self::pop_expired`] has to be called.
    #[inline]
    pub fn advance(&mut self, now: Micros) -> bool {
        self.settle();
        self.work_out_least_seconds(now);
        if self.next_work > now {
            self.cursor = self.cursor.max(now);
        }
        self.next_work <= now
    }

    /// Removes the next timer that is due. Call it until there is none, and add no timer meanwhile.
    #[inline]
    pub fn pop_expired(&mut self, now: Micros) -> Option<Handle> {
        if self.expiring.is_empty() {
            self.expire_next_tick(now);
        }
        let (_, event) = self.expiring.pop()?;
        let upcoming = self.expiring.get(self.expiring.len().wrapping_sub(LOOKAHEAD));
        event.timer_slot.set(EXPIRED);
        event.timer_order.set(upcoming.map_or(event, |&(_, it)| it).as_ptr().addr());
        prefetch_upcoming(event);
        self.len -= 1;
        Some(event)
    }

    pub fn any(&mut self) -> Option<Handle> {
        self.settle();
        let mut slots = self.first_buckets().flat_map(|it| self.pool.slots(&self.buckets[it]));
        self.pool.event_in(slots.next()?)
    }

    pub fn events(&self) -> impl Iterator<Item = Handle> {
        let slots = self.buckets.iter().flat_map(|bucket| self.pool.slots(bucket));
        let is_in_use = |&slot: &usize| self.vacated.is_none_or(|it| it.slot != slot);
        slots.filter(is_in_use).filter_map(|slot| self.pool.event_in(slot))
    }

    /// Makes the timer the last of those with its deadline.
    #[inline(always)]
    pub fn stamp(&mut self, event: Handle) {
        event.timer_order.set(self.next_order);
        self.next_order = self.next_order.wrapping_add(1);
    }

    #[inline(always)]
    fn place(&mut self, event: Handle, deadline: Micros) {
        let (number, time) = levels::bucket_for(deadline, self.cursor);
        self.push(number, event, time);
    }

    #[inline(always)]
    fn push(&mut self, number: usize, event: Handle, time: Micros) {
        let bucket = &mut self.buckets[number];
        self.pool.push(bucket, number, event);
        if time < bucket.earliest || bucket.len().is_multiple_of(CROWD) {
            self.note_more_work(number, time);
        }
    }

    /// A bucket has gained an earlier timer, or many.
    #[inline(never)]
    fn note_more_work(&mut self, number: usize, time: Micros) {
        let bucket = &mut self.buckets[number];
        bucket.earliest = bucket.earliest.min(time);
        self.occupied.insert(number);
        if Level::of(number) != Level::TICKS && bucket.len() >= CROWD {
            self.crowded.insert(number);
        }
        if number == UNSORTED {
            self.latest_start = self.latest_sorted_start.max(bucket.earliest);
        } else {
            self.latest_sorted_start = self.latest_sorted_start.max(bucket.earliest);
            self.latest_start = self.latest_start.max(bucket.earliest);
        }
        self.work_out_least_seconds(self.cursor);
        self.next_work = self.next_work.min(self.work_time(number));
    }

    /// When a bucket is due or, if it is crowded, when its next slice is. Slices are timed to move
    /// a timer a microsecond, which takes a few percent of the processor.
    fn work_time(&self, number: usize) -> Micros {
        let (bucket, level) = (&self.buckets[number], Level::of(number));
        let paced = bucket.earliest - bucket.len().saturating_sub(CROWD) as Micros;
        let span = 1 << level.span_bits();
        match level {
            Level::TICKS => bucket.earliest,
            Level::UNSORTED => paced,
            // Until the bucket is the next of its level, its timers would only fall back into it.
            _ => paced.max((bucket.earliest & -span) - span),
        }
    }

    fn plan_next_work(&mut self) {
        let candidates = self.first_buckets().chain(self.crowded.above_ticks());
        self.next_work = candidates.map(|it| self.work_time(it)).min().unwrap_or(Micros::MAX);
    }

    fn first_buckets(&self) -> impl Iterator<Item = usize> {
        self.occupied.first_on_each_level(self.cursor)
    }

    /// Takes a bucket's contents out of the wheel.
    fn detach(&mut self, number: usize) -> Bucket {
        self.occupied.remove(number);
        self.crowded.remove(number);
        std::mem::take(&mut self.buckets[number])
    }

    /// Fills `expiring` from the first tick that has timers due, or else finishes this turn's work.
    fn expire_next_tick(&mut self, now: Micros) {
        self.settle();
        while let Some(number) = self.next_due_bucket(now) {
            let mut bucket = self.detach(number);
            self.cursor = self.cursor.max(bucket.earliest);
            let end_of_tick = self.cursor | ((1 << TICK_BITS) - 1);
            let due_by = if Level::of(number) == Level::TICKS { now.min(end_of_tick) } else { -1 };
            prefetch_topmost(&self.pool, &bucket);
            while let Some(event) = pop_with_prefetch(&mut self.pool, &mut bucket) {
                let deadline = event.deadline();
                let entry = (self.due(event, deadline), event);
                if deadline > due_by || self.expiring.try_push(entry).is_err() {
                    self.place(event, deadline);
                }
            }
            if !self.expiring.is_empty() {
                return tick::sort(&mut self.expiring);
            }
        }
        self.cursor = self.cursor.max(now);
        self.move_slice(now);
        self.plan_next_work();
        self.shrink_expiring();
    }

    /// Within a tick, level 0 comes last, since the others may have timers to give it.
    fn next_due_bucket(&self, now: Micros) -> Option<usize> {
        let earliest = |number: usize| self.buckets[number].earliest;
        let due = self.first_buckets().filter(|&number| earliest(number) <= now);
        due.min_by_key(|&number| (earliest(number) >> TICK_BITS, Reverse(number)))
    }

    #[inline(always)]
    fn due(&self, event: Handle, deadline: Micros) -> Due {
        let order = event.timer_order.get().wrapping_sub(self.next_order);
        Due::new(deadline - self.cursor, order as u32)
    }

    /// Moves timers out of the crowded bucket that is furthest behind its pace.
    fn move_slice(&mut self, now: Micros) {
        let behind = self.crowded.above_ticks().filter(|&number| self.work_time(number) <= now);
        let Some(number) = behind.min_by_key(|&number| self.work_time(number)) else { return };
        let Bucket { earliest, .. } = self.buckets[number];
        let len = self.buckets[number].len();
        // One timer stays, so the bucket is still occupied: it is not due yet.
        let excess = len.saturating_sub((earliest - now) as usize);
        for _ in 0..excess.min(LARGEST_SLICE) {
            if let Some(event) = pop_with_prefetch(&mut self.pool, &mut self.buckets[number]) {
                self.place(event, event.deadline());
            }
        }
    }

    fn shrink_expiring(&mut self) {
        let mut smaller = Vec::new();
        if self.expiring.capacity() > LARGEST_SLICE
            && smaller.try_reserve_exact(SORTING_RESERVE).is_ok()
        {
            self.expiring = smaller;
        }
    }
}

/// Asks for the events that [`pop_with_prefetch`] starts with.
fn prefetch_topmost(pool: &Pool, bucket: &Bucket) {
    let events = pool.slots(bucket).take(SLOTS_PER_CHUNK).filter_map(|slot| pool.event_in(slot));
    events.for_each(|event| prefetch_event(event.as_ptr()));
}

#[inline(always)]
fn pop_with_prefetch(pool: &mut Pool, bucket: &mut Bucket) -> Option<Handle> {
    if let Some(upcoming) = pool.upcoming(bucket) {
        prefetch_event(upcoming.as_ptr());
    }
    pool.pop(bucket)
}

/// An event lies in two or three cache lines.
#[inline(always)]
fn prefetch_event(event: *const Event) {
    mem::prefetch(event);
    mem::prefetch(event.wrapping_byte_add(size_of::<Event>() / 2));
    mem::prefetch(event.wrapping_byte_add(size_of::<Event>() - 1));
}

/// Whether the event's timeout has expired since the last call.
pub(super) fn take_expired(event: Handle) -> bool {
    let has_expired = event.timer_slot.get() == EXPIRED;
    if has_expired {
        event.timer_slot.set(0);
    }
    has_expired
}

/// If `event` has expired, asks for the memory of one whose callback will follow. An active queue
/// is a list, so by itself it would meet a crowd of timers one cache miss at a time.
#[inline(always)]
pub(super) fn prefetch_upcoming(event: Handle) {
    if event.timer_slot.get() == EXPIRED {
        std::hint::cold_path();
        prefetch_event(std::ptr::without_provenance(event.timer_order.get()));
    }
}
