//! A base's time: monotonic, cached while callbacks run, and convertible to wall time.

use crate::sys::clock::{self, Micros};

#[derive(Default)]
pub(super) struct Clock {
    caching: bool,
    cached: Option<Micros>,
    /// Set if the system has no monotonic clock.
    fallback: Option<WallFallback>,
    /// Wall time less our time, and whether that has been checked since the cache was filled.
    wall_offset: Micros,
    wall_offset_is_fresh: bool,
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

    pub fn read(&mut self) -> Micros {
        match &mut self.fallback {
            None => clock::monotonic().unwrap_or_default(),
            Some(fallback) => fallback.timeout_correct(clock::wall()),
        }
    }

    pub fn fill_cache(&mut self) -> Micros {
        let now = self.read();
        self.cached = self.caching.then_some(now);
        self.wall_offset_is_fresh = false;
        now
    }

    pub fn clear_cache(&mut self) {
        self.cached = None;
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
