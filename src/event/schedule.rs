//! Moving an event between idle, pending and active.

use std::ffi::{c_int, c_short};

use super::debug;
use super::error::AddError;
use super::handle::Handle;
use super::state::{LoopState, State};
use super::timeout::{Delay, Timeout};
use super::wheel::Wheel;
use crate::abi::event_layout::{Kind, Status, What};
use crate::backend::Readiness;
use crate::mem::OutOfMemory;
use crate::sys::Fd;
use crate::sys::clock::{self, Micros};

impl State {
    /// On failure the event is as it was.
    #[inline(always)]
    pub fn add(&mut self, event: Handle, timeout: Option<Timeout>) -> Result<(), AddError> {
        if event.has(Status::FINALIZING) {
            return Err(AddError::Finalizing);
        }
        let timeout = timeout.map(|timeout| (timeout, self.tokens.decode(timeout)));
        if let Some((_, delay)) = timeout {
            self.reserve_timer(event, delay)?;
        }
        // As in libevent, an event that is active does not start to wait for its descriptor.
        if !event.has(Status::ACTIVE) {
            self.insert(event, Readiness::Unknown)?;
        }
        if let Some((timeout, delay)) = timeout {
            if event.task.kind.get() == Kind::Persistent {
                event.interval.set(timeout.0);
            }
            if event.has(Status::ACTIVE) && event.result.get().contains(What::TIMEOUT) {
                self.dequeue(event.as_task());
            }
            let now = self.clock.now();
            self.start_timer(event, now, now + delay.length, delay);
        }
        debug::note_status(event);
        Ok(())
    }

    /// Starts a persistent event's next period, just before its callback.
    pub fn repeat(&mut self, event: Handle) -> Result<(), AddError> {
        let (now, delay) = (self.clock.now(), self.tokens.decode(event.interval.get().into()));
        // Counting from the old deadline avoids drift, but periods that were missed are dropped.
        let on_schedule = event.deadline().saturating_add(delay.length);
        let keeps_schedule = event.result.get().contains(What::TIMEOUT) && on_schedule >= now;
        let deadline = if keeps_schedule { on_schedule } else { now + delay.length };
        self.reserve_timer(event, delay)?;
        self.insert(event, Readiness::Unknown)?;
        self.start_timer(event, now, deadline, delay);
        debug::note_status(event);
        Ok(())
    }

    /// Makes the event idle.
    #[inline(always)]
    pub fn delete(&mut self, event: Handle) {
        self.stop_waiting(event);
        self.dequeue(event.as_task());
        if self.running.event == Some(event) {
            self.running.deliveries_left = 0;
        }
        self.wake_if_empty();
    }

    /// Stops the timeout and forgets the interval, but leaves the rest of the event pending.
    pub fn remove_timer(&mut self, event: Handle) {
        self.stop_timer(event);
        if !event.is_signal() {
            event.interval.set(clock::to_timeval(0));
        }
        debug::note_status(event);
        self.wake_if_empty();
    }

    /// Stops waiting for the timeout, descriptor or signal, and leaves an activation alone.
    #[inline(always)]
    pub fn stop_waiting(&mut self, event: Handle) {
        self.stop_timer(event);
        if event.has(Status::INSERTED) {
            self.unlist(event);
        }
        debug::note_status(event);
    }

    /// The loop has to notice that nothing is left, and return.
    #[inline]
    fn wake_if_empty(&mut self) {
        if self.added_count.get() == 0 {
            self.wake();
        }
    }
}

/// Descriptors and signals.
impl State {
    /// Starts waiting for the event's descriptor or signal, if it has one and does not wait yet.
    #[inline(always)]
    pub fn insert(&mut self, event: Handle, readiness: Readiness) -> Result<(), AddError> {
        let has_source = event.events.get().intersects(What::IO | What::SIGNAL);
        if has_source && !event.has(Status::INSERTED) {
            self.list(event, readiness)
        } else {
            Ok(())
        }
    }

    fn list(&mut self, event: Handle, readiness: Readiness) -> Result<(), AddError> {
        if event.is_signal() {
            let result = self.signals.insert(event, &self.backend);
            result.map_err(|errno| AddError::Signal(event.fd.get(), errno))?;
            self.wake();
        } else if self.descriptors.insert(event, &self.backend, readiness)? {
            self.wake();
        }
        event.set(Status::INSERTED, true);
        self.added_count.increment();
        Ok(())
    }

    #[inline(never)]
    fn unlist(&mut self, event: Handle) {
        event.set(Status::INSERTED, false);
        self.added_count.decrement();
        if event.is_signal() {
            self.signals.remove(event, &self.backend);
        } else if self.descriptors.remove(event, &self.backend) {
            self.wake();
        }
    }
}

/// Timers.
impl State {
    /// When the timers next need the loop, if there are any.
    #[inline]
    pub fn next_timer_work(&mut self) -> Option<Micros> {
        self.timers.settle();
        self.common_timers.settle();
        let time = self.timers.next_work().min(self.common_timers.next_work());
        (time != Micros::MAX).then_some(time)
    }

    #[inline(always)]
    fn wheel(&mut self, is_common: bool) -> &mut Wheel {
        if is_common { &mut self.common_timers } else { &mut self.timers }
    }

    #[inline(always)]
    fn reserve_timer(&mut self, event: Handle, delay: Delay) -> Result<(), OutOfMemory> {
        let has_room = event.has(Status::TIMING) && event.has_common_timeout() == delay.is_common();
        if has_room { Ok(()) } else { self.wheel(delay.is_common()).reserve() }
    }

    /// Starts or restarts a timer for which room has been reserved.
    #[inline(always)]
    fn start_timer(&mut self, event: Handle, now: Micros, deadline: Micros, delay: Delay) {
        let deadline = deadline.clamp(0, Micros::MAX - 1);
        if event.has(Status::TIMING) && self.push_back(event, deadline, delay) {
            return;
        }
        let planned =
            matches!(self.loop_state, LoopState::Waiting { .. }).then(|| self.next_timer_work());
        self.stop_timer(event);
        self.insert_timer(event, now, deadline, delay);
        if planned.is_some_and(|planned| planned != self.next_timer_work()) {
            self.wake();
        }
    }

    #[inline(always)]
    pub fn push_back(&mut self, event: Handle, deadline: Micros, delay: Delay) -> bool {
        let stays = event.has_common_timeout() == delay.is_common()
            && self.wheel(delay.is_common()).try_push_back(event, deadline);
        if stays {
            event.set_deadline(deadline, delay);
            event.mark_if_simple(delay);
        }
        stays
    }

    #[inline(always)]
    pub fn insert_timer(&mut self, event: Handle, now: Micros, deadline: Micros, delay: Delay) {
        event.set_deadline(deadline, delay);
        event.set(Status::TIMING, true);
        event.mark_if_simple(delay);
        self.added_count.increment();
        self.wheel(delay.is_common()).insert(event, now, deadline);
    }

    #[inline(always)]
    fn stop_timer(&mut self, event: Handle) {
        if event.has(Status::TIMING) {
            self.note_timer_gone(event);
            self.wheel(event.has_common_timeout()).remove(event);
        }
    }

    #[inline(always)]
    pub fn note_timer_gone(&mut self, event: Handle) {
        event.set(Status::TIMING, false);
        event.unmark();
        self.added_count.decrement();
    }
}

/// Activation.
impl State {
    /// `deliveries` is the number of callbacks for a signal event. Others get one.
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
            event.unmark();
        }
        event.result.set(result);
        if event.task.kind.get() == Kind::Signal {
            std::hint::cold_path();
            event.set_deliveries(deliveries);
        }
        if event.task.priority.get() < self.running.priority {
            std::hint::cold_path();
            self.running.ends_turn = true;
        }
        self.enqueue(event.as_task());
    }

    /// Activates the events on `fd` that wait for any of `ready`.
    #[inline(always)]
    pub fn activate_fd(&mut self, fd: Fd, ready: What) {
        for event in self.descriptors.events_on(fd).iter() {
            let result = event.events.get() & ready;
            if result.intersects(What::IO) {
                self.activate(event, result, 1);
            }
        }
    }

    pub fn activate_signal(&mut self, number: c_int, deliveries: c_short) {
        for event in self.signals.events_on(number).iter() {
            self.activate(event, What::SIGNAL, deliveries);
        }
    }

    /// Activates the timers that are due. As in libevent, those with a common timeout are left to
    /// an internal task, which takes the place of the first of them in the queue.
    #[inline]
    pub fn activate_timers(&mut self, now: Micros) {
        if self.common_timers.advance(now) {
            self.expire_timers(self.common_timers.next_work(), false);
            self.enqueue_internal(Kind::ActivateCommonTimeouts);
        }
        if self.timers.advance(now) {
            self.expire_timers(now, false);
        }
    }

    pub fn run_internal(&mut self, kind: Kind) {
        if kind == Kind::ActivateCommonTimeouts {
            let now = self.clock.now();
            return self.expire_timers(now, true);
        }
        for (number, count) in (0..).zip(self.backend.take_signals()) {
            if count > 0 {
                self.activate_signal(number, count);
            }
        }
    }

    #[inline(never)]
    fn expire_timers(&mut self, now: Micros, common: bool) {
        while let Some(event) = self.wheel(common).pop_expired(now) {
            self.note_timer_gone(event);
            self.stop_waiting(event);
            self.activate(event, What::TIMEOUT, 1);
        }
    }
}
