//! Reaching a base's events without having kept hold of them.

use std::ffi::c_int;
use std::fmt::{self, Write};

use super::base::{Base, Locked, State};
use super::{Handle, What};
use crate::abi::event_layout::{Kind, Status};
use crate::mem::{OutOfMemory, try_collect};
use crate::sys::Fd;
use crate::sys::clock;

impl State {
    /// Each pending or active event once: by descriptor, by signal, timers, then the rest.
    fn events(&self) -> impl Iterator<Item = Handle> {
        let timers = self.timers.events().filter(|event| !event.has(Status::INSERTED));
        let only_active = self
            .queues
            .active_tasks()
            .filter(|task| !matches!(task.kind.get(), Kind::Deferred | Kind::Teardown))
            .filter(|task| !task.has(Status::INSERTED | Status::TIMING))
            .map(|task| Handle(task.0.cast()));
        self.descriptors.events().chain(self.signals.events()).chain(timers).chain(only_active)
    }
}

impl Base {
    /// Calls `visit` until it gives something other than 0. It must not change the base.
    pub fn for_each_event(&self, visit: impl FnMut(Handle) -> c_int) -> Result<c_int, OutOfMemory> {
        let mut base = self.lock();
        let events = try_collect(base.events())?;
        Ok(base.lend(|| events.into_iter().map(visit).find(|&result| result != 0)).unwrap_or(0))
    }

    pub fn dump_events(&self, output: &mut impl Write) -> fmt::Result {
        let mut base = self.lock();
        let wall_offset = base.clock.wall_time_of(0);
        writeln!(output, "Inserted events:")?;
        for event in base.events().filter(|event| event.has(Status::INSERTED | Status::TIMING)) {
            write!(output, "  {:p} [{} {}]", event.0, source(event), event.fd.get())?;
            describe(output, event.events.get() - What::TIMEOUT)?;
            if event.has(Status::TIMING) {
                let deadline = clock::to_timeval(event.deadline.get().saturating_add(wall_offset));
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
            base.time_out_fd(fd);
        } else if fd >= 0 {
            base.activate_fd(fd, what & What::IO);
        }
    }

    pub fn activate_by_signal(&self, signal: c_int) {
        self.lock().activate_signal(signal, 1);
    }
}

impl Locked<'_> {
    fn time_out_fd(&mut self, fd: Fd) {
        // Without memory nothing is activated: the call has no way to report it.
        let timers = try_collect(self.timers.events().filter(|event| event.fd.get() == fd));
        for event in timers.unwrap_or_default() {
            self.activate(event, What::TIMEOUT, 1);
        }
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
