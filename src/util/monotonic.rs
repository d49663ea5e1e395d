//! The clock behind `struct evutil_monotonic_timer`.

use crate::sys::clock::{self, Micros};

/// Where a timer reads the time.
#[derive(Clone, Copy, Default)]
pub enum Source {
    #[default]
    Coarse,
    Precise,
    Wall,
}

/// A clock that never runs backwards, even if its source does.
#[derive(Default)]
pub struct MonotonicTimer {
    source: Source,
    latest: Micros,
    /// The sum of the source's steps back.
    correction: Micros,
}

impl MonotonicTimer {
    pub fn new(source: Source) -> Self {
        Self { source, ..Self::default() }
    }

    pub fn now(&mut self) -> Micros {
        let monotonic = match self.source {
            Source::Coarse => clock::monotonic_coarse().or_else(clock::monotonic),
            Source::Precise => clock::monotonic(),
            Source::Wall => None,
        };
        let reading = monotonic.unwrap_or_else(clock::wall);
        self.correction = self.correction.max(self.latest - reading);
        self.latest = reading + self.correction;
        self.latest
    }
}
