//! A base's counters, laid out for another process to read.
//!
//! The launcher includes this file too. There a word `W` is a `u64`, and in the library an
//! `AtomicU64`, so the layout is the same for every word size. Times are microseconds.

/// How a reader finds the [`Directory`] among a process's data.
pub const DIRECTORY_MAGIC: [u8; 16] = *b"\x89Eventide\r\nwatch";
pub const PAGE_MAGIC: u64 = 0x6567_6170_7476_6589;
/// Changes with any layout in this file.
pub const VERSION: u64 = 1;

/// Bases beyond this many at once are not listed.
pub const MOST_BASES: usize = 1024;
/// A power of two. Callbacks that find no room are counted together.
pub const MOST_CALLBACKS: usize = 512;

/// Where a function's address would be: no function, the library's own work, and several functions.
pub const NOTHING: u64 = 0;
pub const LIBRARY: u64 = 1;
pub const OTHERS: u64 = 2;

pub trait Word {
    fn get(&self) -> u64;
}

#[repr(C, align(64))]
pub struct Directory<W> {
    pub magic: [u8; 16],
    pub version: u64,
    /// The address of [`MOST_BASES`] words, each a page's address or 0. It is 0 itself in a process
    /// that is not watched.
    pub pages: W,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Activity {
    Stopped,
    Waiting,
    Busy,
}

#[repr(C)]
pub struct Page<W> {
    pub magic: W,
    /// Bases are numbered from 1, as they are made.
    pub number: u64,
    /// The back end's name, padded with NULs.
    pub method: [u8; 32],
    pub time: LoopTime<W>,
    pub running: Running<W>,
    pub load: Load<W>,
    /// From each timer's deadline to the start of its callback.
    pub lateness: Histogram<W>,
    /// A hash table by function.
    pub callbacks: [Tally<W>; MOST_CALLBACKS],
}

#[derive(Default)]
#[repr(C)]
pub struct LoopTime<W> {
    pub turns: W,
    /// An [`Activity`], and when it began on `CLOCK_MONOTONIC`. The totals go up to then.
    pub activity: W,
    pub since: W,
    pub waiting: W,
    pub busy: W,
}

#[derive(Default)]
#[repr(C)]
pub struct Running<W> {
    /// The program's innermost function that the library has called, or one of the constants.
    pub function: W,
    /// When the loop began the callback that led there, on `CLOCK_MONOTONIC`.
    pub since: W,
}

#[derive(Default)]
#[repr(C)]
pub struct Load<W> {
    /// As `EVENT_BASE_COUNT_ADDED` counts them, at the last poll.
    pub events: W,
    /// Bufferevents that have a descriptor.
    pub connections: W,
    /// The bytes in the buffers of all bufferevents.
    pub input: W,
    pub output: W,
}

#[derive(Default)]
#[repr(C)]
pub struct Tally<W> {
    pub function: W,
    pub calls: W,
    pub total: W,
    pub worst: W,
}

/// Each power of two is split into 16 bins, so a percentile is at most 1/16 too high.
const FINE_BITS: u32 = 4;
/// Times from 19 hours up share the last bin.
pub const BINS: usize = 33 << FINE_BITS;

#[repr(C)]
pub struct Histogram<W> {
    pub bins: [W; BINS],
    pub total: W,
    pub worst: W,
}

pub fn bin_of(time: u64) -> usize {
    let shift = (time | 1).ilog2().saturating_sub(FINE_BITS);
    (((shift as usize) << FINE_BITS) + (time >> shift) as usize).min(BINS - 1)
}

impl<W: Word> LoopTime<W> {
    /// The time spent in `activity` up to `now`.
    pub fn spent(&self, activity: Activity, now: u64) -> u64 {
        let total = if activity == Activity::Busy { &self.busy } else { &self.waiting };
        let is_current = self.activity.get() == activity as u64;
        total.get().saturating_add(if is_current {
            now.saturating_sub(self.since.get())
        } else {
            0
        })
    }
}

impl<W: Word> Histogram<W> {
    /// How many times were added to the bins before `end`.
    pub fn count_before(&self, end: usize) -> u64 {
        self.bins[..end].iter().fold(0, |sum, bin| sum.saturating_add(bin.get()))
    }

    /// A time that at least `percent` of those added do not exceed.
    pub fn percentile(&self, percent: u64) -> u64 {
        let mut wanted = self.count_before(BINS).saturating_mul(percent).div_ceil(100);
        let reaches = |count: &W| {
            wanted = wanted.saturating_sub(count.get());
            wanted == 0
        };
        self.bins[..BINS - 1].iter().position(reaches).map_or(self.worst.get(), |bin| {
            let shift = (bin >> FINE_BITS).saturating_sub(1);
            let highest = (((bin - (shift << FINE_BITS)) as u64 + 1) << shift) - 1;
            self.worst.get().min(highest)
        })
    }
}
