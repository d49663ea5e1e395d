//! Putting the timers of one tick in order.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use super::levels::TICK_BITS;
use crate::mem::try_copy;
use crate::sys::clock::Micros;

const MICROS_IN_A_TICK: usize = 1 << TICK_BITS;

/// Fewer are sorted sooner by comparing them, and more are not worth the memory for a copy.
const WORTH_COUNTING: RangeInclusive<usize> = 48..=16_384;

/// When a timer is due: first its microsecond, then its place among those added.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Due(i64);

impl Due {
    /// `offset` counts from a time within the tick. It is negative for a timer that is overdue.
    #[inline(always)]
    pub fn new(offset: Micros, order: u32) -> Self {
        Self(offset.max(i32::MIN.into()) << 32 | i64::from(order))
    }

    /// Numbers the microseconds of the tick from its end. Overdue timers share the first one.
    #[inline(always)]
    fn rank(self) -> usize {
        MICROS_IN_A_TICK - 1 - (self.0 >> 32).clamp(0, MICROS_IN_A_TICK as i64 - 1) as usize
    }
}

/// Sorts the latest first.
#[inline(never)]
pub(super) fn sort<T: Copy>(timers: &mut [(Due, T)]) {
    let compare = |timers: &mut [(Due, T)]| timers.sort_unstable_by_key(|&(due, _)| Reverse(due));
    let Some(Ok(copy)) = WORTH_COUNTING.contains(&timers.len()).then(|| try_copy(timers)) else {
        return compare(timers);
    };
    spread_by_microsecond(&copy, timers);
    // Those of one microsecond have kept their order, which is mostly the right one.
    if !timers.is_sorted_by_key(|&(due, _)| Reverse(due)) {
        timers.chunk_by_mut(|one, next| one.0.rank() == next.0.rank()).for_each(compare);
    }
}

/// A counting sort.
fn spread_by_microsecond<T: Copy>(timers: &[(Due, T)], into: &mut [(Due, T)]) {
    let mut places = [0_u32; MICROS_IN_A_TICK];
    for (due, _) in timers {
        places[due.rank()] += 1;
    }
    let mut total = 0;
    for place in &mut places {
        total += std::mem::replace(place, total);
    }
    for &(due, timer) in timers {
        let place = &mut places[due.rank()];
        into[*place as usize] = (due, timer);
        *place += 1;
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn timers_are_sorted_by_time_and_then_by_order(mut times in vec((-40..256_i64, any::<u32>()), 0..400)) {
            let timers = times.iter().map(|&(offset, order)| (Due::new(offset, order), (offset, order)));
            let mut timers = crate::mem::try_collect(timers).unwrap();
            sort(&mut timers);
            times.sort_unstable();
            assert!(timers.iter().rev().map(|&(_, time)| time).eq(times));
        }
    }
}
