//! Showing an operator what holds a loop up, in a program that knows nothing of it.
//!
//! A base has a [`Probe`] only if the environment asks for one.

mod histogram;
mod output;
mod settings;
mod stalls;
mod stats;

use std::ffi::{CStr, c_int};
use std::fmt;

pub use output::close_log;
pub use settings::{read_environment, stats_are_on};
pub use stats::Activity;

use crate::abi::event_layout::What;
use crate::abi::trace;
use crate::mem::{OutOfMemory, try_box};
use crate::sync::Global;
use crate::sys::Fd;
use crate::sys::clock::{self, Micros};
use stats::Stats;

pub struct Probe {
    stall_threshold: Option<Micros>,
    /// Locked because the table may be printed at exit, while the loop's thread is still running.
    stats: Global<Option<Stats>>,
}

/// Why a callback was made.
#[derive(Clone, Copy)]
pub enum Cause {
    Event { fd: Fd, what: What },
    Signal(c_int),
    Deferred,
    Finalizer,
    Watcher,
}

impl Probe {
    /// `None` unless diagnostics are switched on.
    pub fn new(method: &'static CStr) -> Result<Option<Box<Self>>, OutOfMemory> {
        let settings = settings::get();
        if settings.stall_threshold.is_none() && !settings.stats {
            return Ok(None);
        }
        trace::enable();
        let stats = Global::new(settings.stats.then(|| Stats::new(method)));
        try_box(Self { stall_threshold: settings.stall_threshold, stats }).map(Some)
    }

    /// Times a callback. `lateness` is how long ago its timer expired, if that is the cause.
    pub fn observe<R>(
        &self,
        cause: Cause,
        lateness: Option<Micros>,
        callback: impl FnOnce() -> R,
    ) -> Observation<R> {
        let start = clock::steady();
        let (result, seen) = trace::during(callback);
        let duration = clock::steady() - start;
        self.with_stats(|stats| stats.count_callback(seen.function, duration, lateness));
        let stalled = self.stall_threshold.is_some_and(|threshold| duration > threshold);
        Observation { result, stall: stalled.then_some(stalls::Stall { cause, seen, duration }) }
    }

    pub fn enter(&self, activity: Activity) {
        self.with_stats(|stats| stats.enter(activity));
    }

    /// Prints the table, if one was asked for.
    pub fn report(&self) {
        // Exit may have been called from a signal handler that interrupted the lock's holder.
        if let Some(mut guard) = (0..1_000_000).find_map(|_| self.stats.try_lock())
            && let Some(stats) = guard.edit()
        {
            stats.print();
        }
    }

    fn with_stats(&self, update: impl FnOnce(&mut Stats)) {
        if let Some(stats) = self.stats.lock().edit() {
            update(stats);
        }
    }
}

/// A callback's result, and a stall for the caller to report once it holds no lock.
pub struct Observation<R> {
    pub result: R,
    pub stall: Option<stalls::Stall>,
}

impl fmt::Display for Cause {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        const NAMES: [(What, &str); 4] = [
            (What::READ, "read"),
            (What::WRITE, "write"),
            (What::CLOSED, "close"),
            (What::TIMEOUT, "timeout"),
        ];
        match *self {
            Self::Signal(number) => write!(formatter, "signal {number}"),
            Self::Deferred => formatter.write_str("deferred callback"),
            Self::Finalizer => formatter.write_str("finalizer"),
            Self::Watcher => formatter.write_str("watcher"),
            Self::Event { fd: ..0, what: What::TIMEOUT } => formatter.write_str("timer"),
            Self::Event { fd, what } => {
                let mut names = NAMES.iter().filter(|(bit, _)| what.contains(*bit));
                formatter.write_str(names.next().map_or("activation", |(_, name)| name))?;
                names.try_for_each(|(_, name)| write!(formatter, " and {name}"))?;
                if fd < 0 { Ok(()) } else { write!(formatter, " on fd {fd}") }
            }
        }
    }
}
