//! A base's time: monotonic, cached while callbacks run, and convertible to wall time.

use libc::timeval;

use super::timeout::Timeout;
use crate::sys::clock::{self, MICROS_PER_SECOND, Micros};

#[derive(Default)]
pub(super) struct Clock {
    caching: bool,
    cached: Option<Micros>,
    split: Split,
    /// Set if the system has no monotonic clock.
    fallback: Option<WallFallback>,
    /// Wall time less our time, and whether that has been checked since the cache was filled.
    wall_offset: Micros,
    wall_offset_is_fresh: bool,
}

/// The cached time, in a form to which a `timeval` can be added without dividing.
#[derive(Default)]
struct Split {
    seconds: i64,
    /// Less one second, so that adding to it carries when a second is full.
    micros: u64,
    /// A timeout must have fewer microseconds. With no cached time it is 0, and none has.
    micros_limit: u64,
}

#[derive(Default)]
struct WallFallback {
    latest: Micros,
    correction: Micros,
}

impl WallFallback {
    /// Keeps every pending deadline right when the wall clock is set back.
    ///
    /// Moving all deadlines back is the same as moving our time forward, which takes one addition.
    fn timeout_correct(&mut self, wall: Micros) -> Micros {
        self.correction = self.correction.max(self.latest - wall);
        self.latest = wall + self.correction;
        self.latest
    }
}

impl Clock {
    pub fn new(caching: bool) -> Self {
        let fallback = clock::monotonic().is_none().then(WallFallback::default);
        Self { caching, fallback, ..Self::default() }
    }

    #[inline]
    pub fn cached(&self) -> Option<Micros> {
        self.cached
    }

    #[inline]
    pub fn now(&mut self) -> Micros {
        match self.cached {
            Some(now) => now,
            None => self.read(),
        }
    }

    /// The cached time plus `timeout`, if that is in normal form and has at least `least_seconds`.
    #[inline(always)]
    pub fn after(&self, timeout: Timeout, least_seconds: i64) -> Option<timeval> {
        let (seconds, micros) = clock::fields(timeout.0);
        if micros as u64 >= self.split.micros_limit
            || seconds < least_seconds
            || seconds > i32::MAX.into()
        {
            return None;
        }
        let (micros, carries) = (micros as u64).overflowing_add(self.split.micros);
        let micros = std::hint::select_unpredictable(
            carries,
            micros,
            micros.wrapping_add(MICROS_PER_SECOND as u64),
        );
        Some(clock::from_fields(
            self.split.seconds + seconds + i64::from(carries),
            micros as Micros,
        ))
    }

    pub fn read(&mut self) -> Micros {
        match &mut self.fallback {
            None => clock::monotonic().unwrap_or_default(),
            Some(fallback) => fallback.timeout_correct(clock::wall()),
        }
    }

    pub fn fill_cache(&mut self) -> Micros {
        let now = self.read();
        self.cached = self.caching.then_some(now);
        self.split = Split {
            seconds: now / MICROS_PER_SECOND,
            micros: (now % MICROS_PER_SECOND - MICROS_PER_SECOND) as u64,
            micros_limit: if self.caching && now >= 0 { MICROS_PER_SECOND as u64 } else { 0 },
        };
        self.wall_offset_is_fresh = false;
        now
    }

    pub fn clear_cache(&mut self) {
        self.cached = None;
        self.split.micros_limit = 0;
        self.wall_offset_is_fresh = false;
    }

    /// Refills the cache, if there is one.
    pub fn refresh(&mut self) {
        if self.cached.is_some() {
            self.fill_cache();
        }
    }

    pub fn wall_now(&mut self) -> Micros {
        self.cached.map_or_else(clock::wall, |now| self.wall_time_of(now))
    }

    /// It errs on the early side, so that a timer never seems to have more left than its timeout.
    pub fn wall_time_of(&mut self, time: Micros) -> Micros {
        if !self.wall_offset_is_fresh {
            // Reading two clocks takes time, so the offset is only known to lie in a range. Keeping
            // the old one while it fits gives the same answer for the same deadline.
            let (before, wall) = (self.read(), clock::wall());
            let after = clock::monotonic_rounded_up().unwrap_or_else(|| self.read());
            if !(wall - after - 2..=wall - before).contains(&self.wall_offset) {
                self.wall_offset = wall - after;
            }
            self.wall_offset_is_fresh = self.cached.is_some();
        }
        time.saturating_add(self.wall_offset)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(clock: &Clock, seconds: i64, micros: Micros) -> Option<(i64, Micros)> {
        clock.after(clock::from_fields(seconds, micros).into(), 1).map(clock::fields)
    }

    #[test]
    fn a_deadline_is_the_cached_time_plus_any_microseconds() {
        let mut clock = Clock::new(true);
        let now = clock.fill_cache();
        for micros in 0..MICROS_PER_SECOND {
            let expected = clock::to_timeval(now + 7 * MICROS_PER_SECOND + micros);
            assert_eq!(after(&clock, 7, micros), Some(clock::fields(expected)));
        }
    }

    #[test]
    fn there_is_no_deadline_without_a_cached_time_or_a_normal_timeout() {
        let (mut clock, mut uncached) = (Clock::new(true), Clock::new(false));
        clock.fill_cache();
        uncached.fill_cache();
        for (seconds, micros) in [(0, 5), (-1, 0), (1, -1), (1, MICROS_PER_SECOND)] {
            assert_eq!(after(&clock, seconds, micros), None);
        }
        clock.clear_cache();
        assert_eq!((after(&clock, 1, 0), after(&uncached, 1, 0)), (None, None));
    }
}
