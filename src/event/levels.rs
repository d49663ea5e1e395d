//! The timer wheel's geometry: which bucket a time falls in.
//!
//! Level 0 has a bucket for each tick of 256 microseconds, and reaches a quarter of a second ahead.
//! A bucket of level 1 spans 256 ticks, and those of each further level 16 times as long. A timer that
//! is beyond level 0 goes to the level on which it is 2 to 32 buckets away.

use std::ops::Range;

use crate::sys::clock::Micros;

pub(super) const TICK_BITS: u32 = 8;
const TICKS: usize = 1024;
/// A tick short of a full round, so that the latest timers do not share a bucket with the earliest.
const REACH_OF_TICKS: Micros = (TICKS as Micros - 1) << TICK_BITS;

const LEVEL_1_BITS: u32 = TICK_BITS + 8;
const STEP_BITS: u32 = 4;
const WORD: usize = u64::BITS as usize;
const LEVELS: usize = 7;
/// How far the top level reaches: 25 days. A later timer waits at this distance, and goes round.
const HORIZON: Micros = (32 << Level(LEVELS - 1).span_bits()) - 1;

/// The last bucket, which stands for no span of time. It is alone on a level above the others.
pub(super) const UNSORTED: usize = Level::UNSORTED.buckets().start;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Level(usize);

impl Level {
    pub const TICKS: Self = Self(0);
    pub const UNSORTED: Self = Self(LEVELS);

    #[inline]
    pub fn of(bucket: usize) -> Self {
        Self(bucket.saturating_sub(TICKS - WORD) / WORD)
    }

    /// A bucket spans 2 to this power, in microseconds.
    #[inline]
    pub const fn span_bits(self) -> u32 {
        match self.0 {
            0 => TICK_BITS,
            level => LEVEL_1_BITS + STEP_BITS * (level as u32 - 1),
        }
    }

    #[inline]
    const fn buckets(self) -> Range<usize> {
        match self.0 {
            0 => 0..TICKS,
            level => TICKS + (level - 1) * WORD..TICKS + level * WORD,
        }
    }

    #[inline]
    fn bucket_at(self, time: Micros) -> usize {
        let buckets = self.buckets();
        buckets.start + ((time >> self.span_bits()) as usize & (buckets.len() - 1))
    }
}

/// The bucket for a deadline, and the time that it counts as there.
#[inline]
pub(super) fn bucket_for(deadline: Micros, cursor: Micros) -> (usize, Micros) {
    let distance = (deadline - cursor).clamp(0, HORIZON);
    let time = cursor + distance;
    if distance < REACH_OF_TICKS {
        return (Level::TICKS.bucket_at(time), time);
    }
    let steps = ((distance >> (LEVEL_1_BITS + 1)) as u64 | 1).ilog2() / STEP_BITS;
    (Level(1 + steps as usize).bucket_at(time), time)
}

/// A bit for each bucket.
#[derive(Clone, Copy, Default)]
pub(super) struct BucketSet([u64; UNSORTED / WORD + 1]);

impl BucketSet {
    #[inline]
    pub fn insert(&mut self, bucket: usize) {
        self.0[bucket / WORD] |= 1 << (bucket % WORD);
    }

    #[inline]
    pub fn remove(&mut self, bucket: usize) {
        self.0[bucket / WORD] &= !(1 << (bucket % WORD));
    }

    /// The members above level 0.
    pub fn above_ticks(&self) -> impl Iterator<Item = usize> {
        let from = |start| self.first_in(start..UNSORTED + 1);
        std::iter::successors(from(TICKS), move |bucket| from(bucket + 1))
    }

    /// The first member on each level, going round from `cursor`.
    pub fn first_on_each_level(&self, cursor: Micros) -> impl Iterator<Item = usize> {
        (0..=LEVELS).map(Level).filter_map(move |level| {
            let buckets = level.buckets();
            let first = self.first_in(buckets.clone())?;
            Some(self.first_in(level.bucket_at(cursor)..buckets.end).unwrap_or(first))
        })
    }

    /// The range ends where a word does, or at the last bucket.
    #[inline(always)]
    fn first_in(&self, Range { mut start, end }: Range<usize>) -> Option<usize> {
        while start < end {
            match self.0[start / WORD] >> (start % WORD) {
                0 => start = (start / WORD + 1) * WORD,
                bits => return Some(start + bits.trailing_zeros() as usize),
            }
        }
        None
    }
}
