//! Running the active queues.
//!
//! A callback may free its own event or assign it anew, so everything that the call needs is
//! copied out first, and the event is not touched once it has begun.

use std::ffi::c_short;
use std::sync::atomic::Ordering::Relaxed;

use super::base::{Base, Locked};
use super::deferred::{self, Fate};
use super::queue::TaskRef;
use super::{FinalizeFn, Finalizers, Handle, What};
use crate::abi::Callback;
use crate::abi::event_layout::{Kind, Marks, Status};
use crate::sys::clock::Micros;

/// What the loop is in the middle of.
#[derive(Default)]
pub(super) struct Running {
    /// The event whose callback is running. It is only compared, as it may have been freed.
    event: Option<Handle>,
    /// The queue being run; 0 if none is, since nothing is more urgent than that.
    priority: u8,
    /// Poll again after this callback.
    pub cut_short: bool,
    /// Calls still to be made for a signal event.
    deliveries_left: c_short,
    /// Whether any thread waits for this callback, and how many such waits have ended.
    awaited: bool,
    awaited_so_far: u64,
}

impl Running {
    #[inline]
    pub fn note_activation(&mut self, priority: u8) {
        if priority < self.priority {
            self.cut_short = true;
        }
    }

    #[inline]
    pub fn cancel_deliveries(&mut self, event: Handle) {
        if self.event == Some(event) {
            self.deliveries_left = 0;
        }
    }
}

/// What is left of a queue's share of this turn.
struct Allowance {
    callbacks: usize,
    until: Option<Micros>,
}

impl Base {
    /// The event whose callback this thread is in.
    pub fn running_event(&self) -> Option<Handle> {
        let base = self.lock();
        base.running.event.filter(|_| base.is_loop_thread())
    }
}

impl Locked<'_> {
    /// Runs the most urgent queue that has anything, and says whether there was one.
    pub fn run_most_urgent_queue(&mut self) -> bool {
        let Some(priority) = self.queues.most_urgent() else { return false };
        self.running.priority = priority;
        self.running.cut_short = false;
        if self.base.limits.is_none() && self.base.probe.is_none() {
            self.specialised(
                #[inline(always)]
                |base| {
                    base.run_queue(
                        priority,
                        None,
                        #[inline(always)]
                        |base, task| base.run(task),
                    )
                },
            )
        } else {
            let allowance = self.allowance(priority);
            self.run_queue(priority, allowance, |base, task| {
                let (cause, lateness) = base.explain(task);
                base.observed(cause, lateness, |base| base.run(task))
            })
        }
        self.running.priority = 0;
        true
    }

    #[inline(always)]
    fn run_queue(
        &mut self,
        priority: u8,
        mut allowance: Option<Allowance>,
        run: impl Fn(&mut Self, TaskRef),
    ) {
        while let Some(task) = self.take_next_active(priority) {
            self.timers.prefetch_expired();
            run(self, task);
            self.finish_callback();
            if self.running.cut_short
                || self.base.got_break.load(Relaxed)
                || allowance.as_mut().is_some_and(|allowance| self.spend(allowance))
            {
                break;
            }
        }
    }

    fn allowance(&mut self, priority: u8) -> Option<Allowance> {
        let limits = self.base.limits.filter(|limits| limits.from_priority <= priority.into())?;
        let until = limits.interval.map(|span| self.clock.fill_cache().saturating_add(span));
        Some(Allowance { callbacks: limits.callbacks.unwrap_or(usize::MAX), until })
    }

    /// Accounts for one callback, and says whether the allowance is used up.
    fn spend(&mut self, allowance: &mut Allowance) -> bool {
        allowance.callbacks = allowance.callbacks.saturating_sub(1);
        allowance.callbacks == 0
            || allowance.until.is_some_and(|end| self.clock.fill_cache() >= end)
    }

    #[inline(always)]
    fn run(&mut self, task: TaskRef) {
        let event = Handle(task.0.cast());
        let needs_only_calling = match task.kind.get() {
            Kind::Plain => !event.has(Status::TIMING | Status::INSERTED),
            Kind::Persistent => !event.is_marked(Marks::REPEATS),
            Kind::Deferred => return deferred::finish(self, task, Fate::Run),
            _ => false,
        };
        if needs_only_calling { self.call(event) } else { self.run_in_general(task) }
    }

    #[inline(never)]
    fn run_in_general(&mut self, task: TaskRef) {
        let event = Handle(task.0.cast());
        match task.kind.get() {
            Kind::Plain => {
                self.withdraw(event);
                self.call(event);
            }
            Kind::Persistent => self.run_repeating(event),
            Kind::Signal => self.run_signal(event),
            Kind::Once => self.run_once(event),
            Kind::Finalizer | Kind::FreeingFinalizer => self.run_finalizer(event),
            Kind::Deferred | Kind::Teardown => deferred::finish(self, task, Fate::Run),
        }
    }

    #[inline(always)]
    fn call(&mut self, event: Handle) {
        let (fd, result) = (event.fd.get(), event.result.get().bits());
        self.running.event = Some(event);
        if let Some(callback) = event.callback() {
            self.unlocked(|| callback.call(fd, result));
        }
    }

    fn run_repeating(&mut self, event: Handle) {
        let repeated = self.repeat(event);
        self.call(event);
        if let Err(refusal) = repeated {
            self.unlocked(|| refusal.report());
        }
    }

    fn run_signal(&mut self, event: Handle) {
        if !event.events.get().contains(What::PERSIST) {
            self.withdraw(event);
        }
        let (signal, result) = (event.fd.get(), event.result.get().bits());
        let Some(callback) = event.callback() else { return };
        self.running.event = Some(event);
        self.running.deliveries_left = event.deliveries.get();
        while self.running.deliveries_left > 0 {
            self.running.deliveries_left -= 1;
            self.unlocked(|| callback.call(signal, result));
            if self.base.got_break.load(Relaxed) {
                break;
            }
        }
    }

    fn run_once(&mut self, event: Handle) {
        let _block = OwnedBlock(event);
        self.withdraw(event);
        self.call(event);
    }

    fn run_finalizer(&mut self, event: Handle) {
        let _block = (event.task.kind.get() == Kind::FreeingFinalizer).then(|| OwnedBlock(event));
        // SAFETY: `Handle::finalize` stored a finalizer, and its caller vouched for it.
        let finalizer = unsafe {
            let function =
                std::mem::transmute::<*const (), Option<FinalizeFn>>(event.task.function.get());
            Callback::new(function, event.task.argument.get())
        };
        if let Some(finalizer) = finalizer {
            self.unlocked(|| finalizer.call(event.as_ptr()));
        }
    }

    #[inline(always)]
    pub fn finish_callback(&mut self) {
        self.running.event = None;
        if self.running.awaited {
            std::hint::cold_path();
            self.running.awaited = false;
            self.running.awaited_so_far += 1;
            self.base.callback_done.as_ref().inspect(|condition| condition.broadcast());
        }
    }

    /// Waits until the event's callback has returned, if another thread is in it.
    #[inline]
    pub fn await_callback(&mut self, event: Handle) {
        if self.running.event == Some(event) {
            self.await_running_callback();
        }
    }

    fn await_running_callback(&mut self) {
        let Some(condition) = &self.base.callback_done else { return };
        if self.is_loop_thread() {
            return;
        }
        self.running.awaited = true;
        let ended_before = self.running.awaited_so_far;
        while self.running.awaited_so_far == ended_before {
            self.wait(condition);
        }
    }

    /// Makes an event idle because its base is going, and frees it if it is the base's own.
    pub fn abandon(&mut self, event: Handle) {
        self.delete(event);
        if event.task.kind.get() == Kind::Once {
            drop(OwnedBlock(event));
        }
    }

    /// Empties one place in the queues of a base that is going; false if there was none.
    pub fn discard_next_task(&mut self, finalizers: Finalizers) -> bool {
        let active =
            self.queues.most_urgent().and_then(|priority| self.queues.at(priority).first());
        let waiting = self.queues.postponed.first().or(self.queues.at_close.first());
        let Some(task) = active.or(waiting) else { return false };
        self.dequeue(task);
        match (task.kind.get(), finalizers) {
            (Kind::Finalizer | Kind::FreeingFinalizer | Kind::Teardown, Finalizers::Run) => {
                self.run(task);
            }
            (Kind::Deferred | Kind::Teardown, _) => deferred::finish(self, task, Fate::Drop),
            _ => self.abandon(Handle(task.0.cast())),
        }
        true
    }
}

/// An event whose block is ours to free, which happens even if its callback unwinds.
struct OwnedBlock(Handle);

impl Drop for OwnedBlock {
    fn drop(&mut self) {
        // SAFETY: the event's kind says that its block is ours, and it is in no list.
        unsafe { self.0.release() }
    }
}
