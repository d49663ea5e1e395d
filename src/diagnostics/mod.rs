//! Showing an operator what holds a loop up, in a program that knows nothing of it.
//!
//! A base has a [`Probe`] only if the environment asks for one.

mod counters;
pub mod leaks;
mod output;
mod page;
mod settings;
mod stalls;
mod stats;

use std::ffi::CStr;
use std::fmt;
use std::sync::atomic::Ordering::{Relaxed, Release};

pub use page::Activity;
pub use settings::{read_environment, stats_are_on};

use crate::abi::event_layout::What;
use crate::abi::trace;
use crate::mem::{OutOfMemory, try_box};
use crate::sys::Fd;
use crate::sys::clock::{self, Micros};
use crate::sys::thread::has_threads;
use crate::util::finally::finally;
use counters::Counters;
use settings::Settings;
use stalls::Stall;

pub struct Probe {
    settings: Settings,
    counters: Counters,
}

/// Why a callback was made.
#[derive(Clone, Copy)]
pub enum Cause {
    Event { fd: Fd, what: What },
    Signal(Fd),
    Deferred,
    Finalizer,
    Watcher,
}

/// What a base's bufferevents add up to.
#[derive(Clone, Copy)]
pub enum Load {
    Connections,
    Input,
    Output,
}

impl Load {
    pub const ALL: [Self; 3] = [Self::Connections, Self::Input, Self::Output];
}

/// When the last callback ended, if the loop has done nothing since but take the next from its queue.
/// Reading the clock is the larger part of timing a callback, and this saves one reading in two.
#[derive(Default)]
pub struct Stopwatch(Option<Micros>);

impl Probe {
    /// `None` unless diagnostics are switched on.
    pub fn new(method: &'static CStr) -> Result<Option<Box<Self>>, OutOfMemory> {
        let settings = settings::get();
        if settings.stall_threshold.is_none() && !settings.stats && !settings.watch {
            return Ok(None);
        }
        Self::start(settings, method).map(Some)
    }

    /// Not inlined, or every process would touch the pages of its large frame.
    #[inline(never)]
    fn start(settings: Settings, method: &'static CStr) -> Result<Box<Self>, OutOfMemory> {
        trace::enable();
        let probe = try_box(Self { settings, counters: Counters::new(method) })?;
        if settings.watch {
            probe.counters.list();
        }
        Ok(probe)
    }

    pub fn is_watched(&self) -> bool {
        self.settings.watch
    }

    /// Times a callback. `lateness` is how long ago its timer expired, if that is the cause. A stall
    /// is for the caller to report, once it holds no lock.
    #[inline(always)]
    pub fn observe(
        &self,
        stopwatch: &mut Stopwatch,
        cause: Cause,
        lateness: Option<Micros>,
        callback: impl FnOnce(),
    ) -> Option<Stall> {
        let (running, start) = (&self.counters.running, stopwatch.0.unwrap_or_else(clock::steady));
        lateness.inspect(|&lateness| self.counters.lateness.add(unsigned(lateness)));
        running.since.store(unsigned(start), Relaxed);
        running.function.store(page::LIBRARY, Release);
        let (seen, end) = finally(
            #[inline(always)]
            || trace::during(&running.function, start, callback),
            || running.function.store(page::NOTHING, Relaxed),
        );
        let function = seen.function.map_or(page::LIBRARY, |function| function as u64);
        let (duration, descriptor) = (unsigned(end - start), seen.descriptor);
        self.counters.count_callback(function, duration);
        let is_stall = self.settings.stall_threshold.is_some_and(|limit| end - start > limit);
        stopwatch.0 = (!is_stall).then_some(end);
        is_stall.then_some(Stall { cause, function, descriptor, duration })
    }

    pub fn enter(&self, activity: Activity, pending_events: usize) {
        self.counters.enter(activity, unsigned(clock::steady()));
        self.counters.load.events.store(pending_events as u64, Relaxed);
    }

    /// A bufferevent's share has changed, on any thread.
    #[inline]
    pub fn change_load(&self, load: Load, before: usize, after: usize) {
        let page::Load { connections, input, output, .. } = &self.counters.load;
        let total = [connections, input, output][load as usize];
        let change = (after as u64).wrapping_sub(before as u64);
        if has_threads() {
            total.fetch_add(change, Relaxed);
        } else {
            counters::add(total, change);
        }
    }

    /// Prints the table, if one was asked for.
    pub fn report(&self) {
        if self.settings.stats
            && let Ok(table) = stats::table(&self.counters, unsigned(clock::steady()))
        {
            output::write(&table);
        }
    }

    /// The base has been freed, though other objects may keep its memory.
    pub fn close(&self) {
        self.counters.unlist();
        self.report();
    }
}

impl Drop for Probe {
    fn drop(&mut self) {
        self.counters.unlist();
    }
}

/// The process is exiting, or the library is being unloaded.
pub fn finish() {
    if leaks::is_enabled() {
        leaks::report();
    }
    output::close_log();
}

fn unsigned(time: Micros) -> u64 {
    time.max(0).cast_unsigned()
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
