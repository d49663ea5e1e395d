//! Reaching a base's events without having kept hold of them.

use std::ffi::{c_int, c_uint};
use std::fmt::{self, Write};

use bitflags::bitflags;

use super::base::Base;
use super::handle::{Handle, TaskRef};
use super::queue::Count;
use super::state::State;
use crate::abi::event_layout::{Event, Status, What};
use crate::mem::{OutOfMemory, try_collect};
use crate::sys::Fd;
use crate::sys::clock;
use crate::sys::process::Stream;

bitflags! {
    /// Which counts to add up.
    #[derive(Clone, Copy)]
    pub struct Counted: c_uint {
        const ACTIVE = 1;
        const ADDED = 4;
    }
}

impl State {
    fn counts(&mut self, counted: Counted) -> impl Iterator<Item = &mut Count> {
        [(Counted::ACTIVE, &mut self.active_count), (Counted::ADDED, &mut self.added_count)]
            .into_iter()
            .filter_map(move |(kind, count)| counted.contains(kind).then_some(count))
    }

    fn timing_events(&self) -> impl Iterator<Item = Handle> {
        self.timers.events().chain(self.common_timers.events())
    }

    /// Each pending or active event once: by descriptor, by signal, timers, then the rest.
    fn events(&self) -> impl Iterator<Item = Handle> {
        let timers = self.timing_events().filter(|event| !event.has(Status::INSERTED));
        // Of all tasks, only events are marked as initialised.
        let is_only_active = |task: &TaskRef| {
            task.has(Status::INITIALIZED) && !task.has(Status::INSERTED | Status::TIMING)
        };
        let only_active = self.active.tasks().filter(is_only_active).map(TaskRef::as_event);
        self.descriptors.events().chain(self.signals.events()).chain(timers).chain(only_active)
    }
}

impl Base {
    pub fn count(&self, counted: Counted) -> usize {
        self.lock().counts(counted).map(|count| count.get()).sum()
    }

    pub fn peak_count(&self, counted: Counted, clear: bool) -> usize {
        self.lock().counts(counted).map(|count| count.peak(clear)).sum()
    }

    /// The event whose callback this thread is in. The callback may have freed it.
    pub fn running_event(&self) -> Option<*mut Event> {
        let base = self.lock();
        base.running.event.filter(|_| base.is_loop_thread()).map(Handle::as_ptr)
    }

    /// Calls `visit` until it gives something other than 0. Other threads are kept out meanwhile.
    pub fn for_each_event(
        &self,
        visit: impl FnMut(*mut Event) -> c_int,
    ) -> Result<c_int, OutOfMemory> {
        let mut base = self.lock();
        let mut results = try_collect(base.events().map(Handle::as_ptr))?.into_iter().map(visit);
        Ok(base.holding_lock(|| results.find(|&result| result != 0)).unwrap_or(0))
    }

    pub fn dump_events(&self, output: &mut Stream) -> fmt::Result {
        let mut base = self.lock();
        let wall_offset = base.clock.wall_time_of(0);
        writeln!(output, "Inserted events:")?;
        for event in base.events().filter(|event| event.has(Status::INSERTED | Status::TIMING)) {
            write!(output, "  {:p} [{} {}]", event.0, source(event), event.fd.get())?;
            describe(output, event.events.get() - What::TIMEOUT)?;
            if event.has(Status::TIMING) {
                let deadline = clock::to_timeval(event.deadline().saturating_add(wall_offset));
                write!(output, " Timeout={}.{:06}", deadline.tv_sec, deadline.tv_usec)?;
            }
            writeln!(output)?;
        }
        writeln!(output, "Active events:")?;
        for event in base.events().filter(|event| event.has(Status::ACTIVE)) {
            let (fd, priority) = (event.fd.get(), event.task.priority.get());
            write!(output, "  {:p} [{} {fd}, priority={priority}]", event.0, source(event))?;
            describe(output, event.result.get() - What::PERSIST - What::EDGE)?;
            writeln!(output, " active")?;
        }
        Ok(())
    }

    pub fn activate_by_fd(&self, fd: Fd, what: What) {
        let mut base = self.lock();
        if what.contains(What::TIMEOUT) {
            // Without memory nothing is activated: the call has no way to report it.
            let timers = try_collect(base.timing_events().filter(|event| event.fd.get() == fd));
            for event in timers.unwrap_or_default() {
                base.activate(event, What::TIMEOUT, 1);
            }
        } else if fd >= 0 {
            base.activate_fd(fd, what & What::IO);
        }
    }

    pub fn activate_by_signal(&self, signal: c_int) {
        self.lock().activate_signal(signal, 1);
    }
}

fn source(event: Handle) -> &'static str {
    if event.is_signal() { "sig" } else { "fd " }
}

fn describe(output: &mut impl Write, what: What) -> fmt::Result {
    const WORDS: [(What, &str); 7] = [
        (What::READ, " Read"),
        (What::WRITE, " Write"),
        (What::CLOSED, " EOF"),
        (What::SIGNAL, " Signal"),
        (What::PERSIST, " Persist"),
        (What::EDGE, " ET"),
        (What::TIMEOUT, " Timeout"),
    ];
    let mut present = WORDS.iter().filter(|(bit, _)| what.contains(*bit));
    present.try_for_each(|(_, word)| output.write_str(word))
}
