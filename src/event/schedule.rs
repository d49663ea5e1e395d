//! Moving an event between idle, pending and active.

use std::ffi::{c_int, c_short};

use super::base::Locked;
use super::timeout::Span;
use super::{Handle, Timeout, What, debug, wheel};
use crate::abi::event_layout::{Kind, Marks, Status};
use crate::error::{Failed, OutOfMemory};
use crate::sys::clock::Micros;
use crate::sys::{Errno, Fd};
use crate::util::log::{ErrorText, warning};

/// Whether deleting an event waits for its callback to return on another thread.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wait {
    Always,
    Never,
    /// Unless the event has `EV_FINALIZE`.
    Usually,
}

/// Why something could not be done. It is logged once the base is unlocked.
#[derive(Clone, Copy)]
pub(super) enum Refusal {
    Finalizing,
    OutOfMemory,
    Watch(Fd, Errno),
    Crowded(Fd),
    MixedModes(Fd),
    Signal(c_int, Errno),
    Reopen(Errno),
}

impl From<OutOfMemory> for Refusal {
    fn from(_: OutOfMemory) -> Self {
        Self::OutOfMemory
    }
}

impl Refusal {
    #[cold]
    pub fn report(self) -> Failed {
        match self {
            Self::Finalizing => {}
            Self::OutOfMemory => Errno::ENOMEM.set(),
            Self::Watch(fd, errno) => warning!("cannot watch fd {fd}: {}", ErrorText(errno)),
            Self::Crowded(fd) => warning!("too many events on fd {fd}"),
            Self::MixedModes(fd) => warning!("edge- and level-triggered events mixed on fd {fd}"),
            Self::Signal(n, errno) => warning!("cannot catch signal {n}: {}", ErrorText(errno)),
            Self::Reopen(errno) => warning!("event_reinit: {}", ErrorText(errno)),
        }
        match self {
            Self::Watch(_, errno) | Self::Signal(_, errno) | Self::Reopen(errno) => errno.into(),
            _ => Failed,
        }
    }
}

impl Locked<'_> {
    /// On failure the event is as it was.
    #[inline(always)]
    pub fn add(&mut self, event: Handle, timeout: Option<Timeout>) -> Result<(), Refusal> {
        if event.has(Status::FINALIZING) {
            return Err(Refusal::Finalizing);
        }
        if timeout.is_some() && !event.has(Status::TIMING) {
            self.timers.reserve()?;
        }
        // As in libevent, an event that is active does not start to wait for its descriptor.
        if !event.has(Status::INSERTED | Status::ACTIVE) {
            self.insert(event)?;
        }
        if let Some(timeout) = timeout {
            self.set_timeout(event, timeout);
        }
        debug::note_status(event);
        Ok(())
    }

    /// The commonest add of all: a timer that is only timing gets a deadline that needs no move.
    /// Says whether that was the case. Like the next two, it is kept short so that the cache misses
    /// of successive calls overlap.
    #[inline(always)]
    pub fn push_back(&mut self, event: Handle, timeout: Timeout) -> bool {
        let Some(now) = self.clock.cached() else { return false };
        let length = match (event.is_marked(Marks::ONLY_TIMING), event.is_marked(Marks::COMMON)) {
            (true, false) => timeout.ordinary_length(),
            (true, true) => self.common_timeouts.length_of(timeout),
            (false, _) => None,
        };
        length.is_some_and(|length| self.timers.push_back(event, now + length))
    }

    /// Starts an idle event that is no more than a timer, and says whether it was one.
    #[inline(always)]
    pub fn start_bare_timer(&mut self, event: Handle, timeout: Timeout) -> bool {
        let Some(now) = self.clock.cached() else { return false };
        let Span { length, is_common } = self.common_timeouts.decode(timeout);
        let started = event.task.status.get() == Status::INITIALIZED
            && event.is_bare()
            && self.timers.insert_within_room(event, now, now + length);
        if started {
            event.mark(Marks::COMMON, is_common);
            self.note_timer_started(event, true);
        }
        started
    }

    /// Deletes an event that is only timing, and says whether it was.
    #[inline(always)]
    pub fn stop_bare_timer(&mut self, event: Handle) -> bool {
        let is_only_timing = event.is_marked(Marks::ONLY_TIMING);
        if is_only_timing {
            self.note_timer_gone(event);
            self.timers.remove(event);
        }
        is_only_timing
    }

    /// Starts waiting for the event's descriptor or signal, if it has one.
    #[inline]
    pub fn insert(&mut self, event: Handle) -> Result<(), Refusal> {
        if event.events.get().intersects(What::IO | What::SIGNAL) {
            self.list(event)?;
            event.set(Status::INSERTED, true);
            self.added.increment();
        }
        Ok(())
    }

    fn list(&mut self, event: Handle) -> Result<(), Refusal> {
        if event.is_signal() {
            return self.list_signal(event).map_err(|errno| Refusal::Signal(event.fd.get(), errno));
        }
        self.list_io(event)?;
        self.watch_io(event).inspect_err(|_| self.unlist_io(event))
    }

    #[inline(always)]
    fn set_timeout(&mut self, event: Handle, timeout: Timeout) {
        let Span { length, is_common } = self.common_timeouts.decode(timeout);
        event.mark(Marks::COMMON, is_common);
        if event.task.kind.get() == Kind::Persistent {
            event.interval.set(length);
            event.mark(Marks::REPEATS, !timeout.is_zero());
        }
        if event.has(Status::ACTIVE) && event.result.get().contains(What::TIMEOUT) {
            self.dequeue(event.as_task());
        }
        let now = self.clock.now();
        self.start_timer(event, now, now + length);
    }

    /// The wheel must have room.
    #[inline(always)]
    fn start_timer(&mut self, event: Handle, now: Micros, deadline: Micros) {
        if self.wakeup.needed && self.timers.earliest().is_none_or(|first| deadline < first) {
            self.wake();
        }
        if event.has(Status::TIMING) {
            self.timers.reschedule(event, now, deadline);
        } else {
            self.timers.insert(event, now, deadline);
            self.note_timer_started(event, event.is_bare() && !event.has(Status::ACTIVE));
        }
    }

    #[inline(always)]
    fn note_timer_started(&mut self, event: Handle, is_only_timing: bool) {
        event.mark(Marks::ONLY_TIMING, is_only_timing);
        event.set(Status::TIMING, true);
        self.added.increment();
    }

    /// Starts a persistent event's next period, just before its callback.
    pub fn repeat(&mut self, event: Handle) -> Result<(), Refusal> {
        let (now, interval) = (self.clock.now(), event.interval.get());
        // Counting from the old deadline avoids drift, but periods that were missed are dropped.
        let on_schedule = event.deadline.get().saturating_add(interval);
        let timed_out = event.result.get().contains(What::TIMEOUT);
        let deadline = if timed_out && on_schedule >= now {
            on_schedule
        } else {
            now.saturating_add(interval)
        };
        if !event.has(Status::TIMING) {
            self.timers.reserve()?;
        }
        if !event.has(Status::INSERTED) {
            self.insert(event)?;
        }
        self.start_timer(event, now, deadline);
        debug::note_status(event);
        Ok(())
    }

    #[inline(always)]
    pub fn stop_timer(&mut self, event: Handle) {
        if event.has(Status::TIMING) {
            self.timers.remove(event);
            self.note_timer_gone(event);
        }
    }

    #[inline(always)]
    fn note_timer_gone(&mut self, event: Handle) {
        event.mark(Marks::ONLY_TIMING, false);
        event.set(Status::TIMING, false);
        self.added.decrement();
    }

    /// Stops all waiting, and leaves an activation alone.
    #[inline(always)]
    pub fn withdraw(&mut self, event: Handle) {
        self.stop_timer(event);
        if event.has(Status::INSERTED) {
            self.unlist(event);
        }
        debug::note_status(event);
    }

    #[inline(never)]
    fn unlist(&mut self, event: Handle) {
        event.set(Status::INSERTED, false);
        self.added.decrement();
        if event.is_signal() { self.unlist_signal(event) } else { self.unlist_io(event) }
    }

    /// Makes the event idle.
    #[inline(always)]
    pub fn delete(&mut self, event: Handle) {
        self.withdraw(event);
        self.dequeue(event.as_task());
        self.running.cancel_deliveries(event);
        self.wake_if_empty();
    }

    /// The loop has to notice that nothing is left, and return.
    #[inline]
    pub fn wake_if_empty(&mut self) {
        if self.added.now == 0 {
            self.wake();
        }
    }

    #[inline(always)]
    pub fn activate(&mut self, event: Handle, result: What, deliveries: c_short) {
        if event.has(Status::FINALIZING | Status::ACTIVE | Status::TIMING) {
            std::hint::cold_path();
            if event.has(Status::FINALIZING) {
                return;
            }
            if event.has(Status::ACTIVE) {
                return event.result.set(event.result.get() | result);
            }
            event.mark(Marks::ONLY_TIMING, false);
        }
        event.result.set(result);
        event.deliveries.set(deliveries);
        self.running.note_activation(event.task.priority.get());
        self.enqueue(event.as_task());
    }

    /// Activates what the clock and the signal source have made due, in libevent's order: plain
    /// timers, signals, then timers with a common timeout.
    #[inline]
    pub fn activate_due(&mut self, now: Micros, signalled: bool) {
        if signalled || self.timers.earliest().is_some_and(|earliest| earliest <= now) {
            self.expire(now, signalled);
        }
    }

    fn expire(&mut self, now: Micros, signalled: bool) {
        let due = self.timers.take_due(now);
        let mut any_common = false;
        for event in wheel::prefetching(&due) {
            match event.is_marked(Marks::COMMON) {
                true => any_common = true,
                false => self.time_out(event),
            }
        }
        if signalled {
            self.activate_arrived_signals();
        }
        if any_common {
            let common = wheel::prefetching(&due).filter(|event| event.is_marked(Marks::COMMON));
            common.for_each(|event| self.time_out(event));
        }
        self.timers.recycle(due);
    }

    /// Activates an event that the wheel has just given up.
    #[inline(always)]
    fn time_out(&mut self, event: Handle) {
        self.note_timer_gone(event);
        self.withdraw(event);
        event.mark(Marks::EXPIRED, true);
        self.activate(event, What::TIMEOUT, 1);
    }
}
