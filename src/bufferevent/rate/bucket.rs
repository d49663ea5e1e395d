//! Token buckets: the arithmetic of rate limits.

use std::cell::Cell;
use std::ffi::c_int;

use libc::timeval;

use crate::bufferevent::{Direction, Failed, Result};
use crate::sys::clock::{self, Micros, to_timeval};

/// `struct ev_token_bucket_cfg`.
#[derive(Clone, Copy)]
pub struct BucketConfig {
    rates: [isize; 2],
    bursts: [isize; 2],
    tick: timeval,
    tick_millis: i64,
}

impl BucketConfig {
    /// The rates and bursts are for reading, then for writing. The tick defaults to a second.
    pub fn new(rates: [usize; 2], bursts: [usize; 2], tick: Option<timeval>) -> Result<Self> {
        /// Above these bits, `tv_usec` may mark a common timeout.
        const MICROS_MASK: i64 = 0xf_ffff;

        let tick = tick.unwrap_or(to_timeval(1_000_000));
        let (seconds, micros) = clock::fields(tick);
        let fits = |direction| {
            (1..=bursts[direction]).contains(&rates[direction])
                && isize::try_from(bursts[direction]).is_ok()
        };
        if !Direction::BOTH.into_iter().all(fits)
            || !(0..=i64::from(c_int::MAX / 1000)).contains(&seconds)
        {
            return Err(Failed);
        }
        let tick_millis = seconds * 1000 + (micros & MICROS_MASK) / 1000;
        let [rates, bursts] = [rates, bursts].map(|sizes| sizes.map(usize::cast_signed));
        (tick_millis > 0).then_some(Self { rates, bursts, tick, tick_millis }).ok_or(Failed)
    }

    pub(super) fn tick(&self) -> timeval {
        self.tick
    }

    pub(super) fn lower_rate(&self) -> isize {
        self.rates[Direction::Read].min(self.rates[Direction::Write])
    }

    /// Ticks are counted from 1970, so all buckets with one tick length refill together.
    pub(super) fn tick_at(&self, wall_time: Micros) -> i64 {
        wall_time / 1000 / self.tick_millis
    }
}

/// The bytes that may be read and written now. A level below zero is a debt.
#[derive(Default)]
pub(super) struct Bucket {
    levels: [Cell<isize>; 2],
    last_tick: Cell<i64>,
}

impl Bucket {
    pub(super) fn level(&self, direction: Direction) -> isize {
        self.levels[direction].get()
    }

    /// Starts with one tick's worth.
    pub(super) fn start(&self, config: &BucketConfig, wall_time: Micros) {
        self.last_tick.set(config.tick_at(wall_time));
        self.set_levels(config, |direction| config.rates[direction]);
    }

    /// Keeps the levels as far as `new` allows. Ticks of another length are counted from now on.
    pub(super) fn reconfigure(&self, old: &BucketConfig, new: &BucketConfig, wall_time: Micros) {
        if old.tick_millis != new.tick_millis {
            self.last_tick.set(new.tick_at(wall_time));
        }
        self.set_levels(new, |direction| self.level(direction));
    }

    pub(super) fn refill(&self, config: &BucketConfig, wall_time: Micros) {
        let now = config.tick_at(wall_time);
        // If the clock was set back, counting starts afresh from there.
        let ticks = now - self.last_tick.replace(now);
        if ticks > 0 {
            self.set_levels(config, |direction| {
                let gain = config.rates[direction] as i128 * i128::from(ticks);
                (self.level(direction) as i128 + gain).try_into().unwrap_or(isize::MAX)
            });
        }
    }

    /// Takes tokens, or gives some if `amount` is negative. Returns whether any are left.
    pub(super) fn take(&self, direction: Direction, amount: isize) -> bool {
        self.levels[direction].set(self.level(direction).saturating_sub(amount));
        self.level(direction) > 0
    }

    fn set_levels(&self, config: &BucketConfig, level: impl Fn(Direction) -> isize) {
        for direction in Direction::BOTH {
            self.levels[direction].set(level(direction).min(config.bursts[direction]));
        }
    }
}
