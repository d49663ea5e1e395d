//! Keeping a base's [`Page`], and listing it where `eventide top` looks.
//!
//! A page is ordinary memory, which the reader gets at as a debugger would. So it needs no file or
//! descriptor, a child of `fork` has its own, and no change of user or root can cut it off.

use std::array;
use std::ffi::CStr;
use std::ptr;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed, Ordering::Release};

use super::page::{self, Activity, Directory, Histogram, Page, Tally, Word};

/// How far from its place in the hash table a function may be.
const LONGEST_SEARCH: usize = 16;

#[used]
static DIRECTORY: Directory<AtomicU64> =
    Directory { magic: page::DIRECTORY_MAGIC, version: page::VERSION, pages: AtomicU64::new(0) };
static PAGES: [AtomicU64; page::MOST_BASES] = [const { AtomicU64::new(0) }; page::MOST_BASES];

pub type Counters = Page<AtomicU64>;

impl Word for AtomicU64 {
    fn get(&self) -> u64 {
        self.load(Relaxed)
    }
}

/// For a word that only one thread changes, so this need not be one atomic step.
#[inline]
pub fn add(word: &AtomicU64, amount: u64) {
    word.store(word.get().wrapping_add(amount), Relaxed);
}

fn raise(word: &AtomicU64, value: u64) {
    word.store(word.get().max(value), Relaxed);
}

fn address_of<T>(object: &T) -> u64 {
    ptr::from_ref(object).expose_provenance() as u64
}

pub fn open_directory() {
    DIRECTORY.pages.store(address_of(&PAGES), Relaxed);
}

impl Counters {
    pub fn new(method: &CStr) -> Self {
        static BASES: AtomicU64 = AtomicU64::new(0);
        Self {
            magic: AtomicU64::new(page::PAGE_MAGIC),
            number: BASES.fetch_add(1, Relaxed) + 1,
            method: array::from_fn(|index| method.to_bytes().get(index).copied().unwrap_or(0)),
            time: Default::default(),
            running: Default::default(),
            load: Default::default(),
            lateness: Histogram::new(),
            callbacks: array::from_fn(|_| Tally::default()),
        }
    }

    /// The page must stay in place until [`Self::unlist`].
    pub fn list(&self) {
        PAGES
            .iter()
            .any(|slot| slot.compare_exchange(0, address_of(self), Release, Relaxed).is_ok());
    }

    pub fn unlist(&self) {
        PAGES
            .iter()
            .filter(|slot| slot.get() == address_of(self))
            .for_each(|slot| slot.store(0, Relaxed));
        self.magic.store(0, Release);
    }

    pub fn enter(&self, activity: Activity, now: u64) {
        let time = &self.time;
        time.waiting.store(time.spent(Activity::Waiting, now), Relaxed);
        time.busy.store(time.spent(Activity::Busy, now), Relaxed);
        time.since.store(now, Relaxed);
        time.activity.store(activity as u64, Relaxed);
        add(&time.turns, u64::from(activity == Activity::Waiting));
    }

    #[inline]
    pub fn count_callback(&self, function: u64, time: u64) {
        // The first entry is kept for the functions that find no other.
        let start =
            (function.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize % page::MOST_CALLBACKS;
        let mut nearby = self.callbacks[start.max(1)..].iter().take(LONGEST_SEARCH);
        let found = nearby.find(|tally| [function, page::NOTHING].contains(&tally.function.get()));
        let tally = found.unwrap_or(&self.callbacks[0]);
        tally.function.store(if found.is_some() { function } else { page::OTHERS }, Relaxed);
        add(&tally.calls, 1);
        add(&tally.total, time);
        raise(&tally.worst, time);
    }
}

impl Histogram<AtomicU64> {
    fn new() -> Self {
        Self { bins: array::from_fn(|_| AtomicU64::new(0)), total: 0.into(), worst: 0.into() }
    }

    pub fn add(&self, time: u64) {
        add(&self.bins[page::bin_of(time)], 1);
        add(&self.total, time);
        raise(&self.worst, time);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_at_most_a_sixteenth_high() {
        let histogram = Histogram::new();
        (1..=100_000).for_each(|time| histogram.add(time));
        for percent in [1, 50, 99, 100] {
            let exact = percent * 1000;
            assert!((exact..=exact + exact / 16).contains(&histogram.percentile(percent)));
        }
    }

    #[test]
    fn extreme_times_have_a_bin() {
        let histogram = Histogram::new();
        [0, 0, u64::MAX].into_iter().for_each(|time| histogram.add(time));
        assert_eq!((histogram.percentile(50), histogram.percentile(99)), (0, u64::MAX));
    }

    #[test]
    fn no_call_is_lost_when_the_table_is_full() {
        let counters = Counters::new(c"test");
        (1..=2000).for_each(|function| counters.count_callback(function * 16, 1));
        assert_eq!(counters.callbacks.iter().map(|tally| tally.calls.get()).sum::<u64>(), 2000);
        assert_eq!(counters.callbacks[0].function.get(), page::OTHERS);
    }
}
