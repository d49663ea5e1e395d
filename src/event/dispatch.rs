//! Running the active queues.
//!
//! A callback may free its own event or assign it anew, so everything that the call needs is
//! copied out first, and the event is not touched once it has begun.

use std::sync::atomic::Ordering::Relaxed;

use super::base::Locked;
use super::deferred::{self, Ending};
use super::handle::{FinalizeFn, Handle, TaskRef};
use super::timeout::Timeout;
use super::wheel;
use crate::abi::Callback;
use crate::abi::event_layout::{Kind, Status, What};
use crate::diagnostics::Stopwatch;
use crate::sys::clock::Micros;

/// What is left of a queue's share of this turn.
struct Allowance {
    callbacks: usize,
    until: Option<Micros>,
}

impl Locked<'_> {
    /// Runs the most urgent queue that has more than internal tasks, and says whether there was one.
    pub fn run_most_urgent_queue(&mut self) -> bool {
        let mut made_callback = false;
        while !made_callback
            && self.active_count.get() > 0
            && let Some(priority) = self.active.most_urgent()
        {
            self.running.priority = priority;
            self.running.ends_turn = false;
            made_callback = match self.base.limits.is_none() && self.base.probe.is_none() {
                true => self.specialised(
                    #[inline(always)]
                    |base| base.run_queue::<false>(priority),
                ),
                false => self.run_queue::<true>(priority),
            };
        }
        self.running.priority = 0;
        made_callback
    }

    /// Says whether any callback was made. `MEASURED` is for bases with limits or diagnostics.
    #[inline(always)]
    fn run_queue<const MEASURED: bool>(&mut self, priority: u8) -> bool {
        let mut allowance = if MEASURED { self.allowance(priority) } else { None };
        let (mut made_callback, mut stopwatch) = (false, Stopwatch::default());
        while let Some(task) = self.active.at(priority).pop() {
            if needs_only_calling(task) {
                self.count_out(task);
                match MEASURED {
                    true => self.observed_task(
                        &mut stopwatch,
                        task,
                        #[inline(always)]
                        |base| base.call(task.as_event()),
                    ),
                    false => self.call(task.as_event()),
                }
            } else if !self.run_in_general(task, &mut stopwatch) {
                continue;
            }
            self.note_callback_returned();
            made_callback = true;
            if self.running.ends_turn
                || self.base.got_break.load(Relaxed)
                || allowance.as_mut().is_some_and(|allowance| self.spend(allowance))
            {
                break;
            }
        }
        made_callback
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

    /// Says whether the task was more than an internal one.
    #[inline(never)]
    fn run_in_general(&mut self, task: TaskRef, stopwatch: &mut Stopwatch) -> bool {
        let is_internal = task.kind.get().is_internal();
        self.count_out(task);
        if is_internal {
            *stopwatch = Stopwatch::default();
            self.run(task);
        } else {
            self.observed_task(stopwatch, task, |base| base.run(task));
        }
        !is_internal
    }

    /// Runs a task that has left its queue.
    #[inline]
    pub fn run(&mut self, task: TaskRef) {
        let event = task.as_event();
        match task.kind.get() {
            Kind::Plain => {
                self.stop_waiting(event);
                self.call(event);
            }
            Kind::Persistent if needs_only_calling(task) => self.call(event),
            Kind::Persistent => self.run_repeating(event),
            Kind::Signal => self.run_signal(event),
            Kind::Once => self.run_once(event),
            Kind::Finalizer | Kind::FreeingFinalizer => self.run_finalizer(event),
            Kind::Deferred | Kind::Teardown => deferred::finish(self, task, Ending::Call),
            kind @ (Kind::ActivateSignals | Kind::ActivateCommonTimeouts) => {
                self.run_internal(kind)
            }
        }
    }

    #[inline(always)]
    fn call(&mut self, event: Handle) {
        wheel::prefetch_upcoming(event);
        let (fd, result) = (event.fd.get(), event.result.get().bits());
        self.running.event = Some(event);
        if let Some(callback) = event.callback() {
            self.unlocked(|| callback.call(fd, result));
        }
    }

    fn run_repeating(&mut self, event: Handle) {
        let repeated = self.repeat(event);
        self.call(event);
        if let Err(error) = repeated {
            self.unlocked(|| error.report());
        }
    }

    fn run_signal(&mut self, event: Handle) {
        if !event.events.get().contains(What::PERSIST) {
            self.stop_waiting(event);
        }
        let (signal, result) = (event.fd.get(), event.result.get().bits());
        let Some(callback) = event.callback() else { return };
        self.running.event = Some(event);
        self.running.deliveries_left = event.deliveries();
        while self.running.deliveries_left > 0 {
            self.running.deliveries_left -= 1;
            self.unlocked(|| callback.call(signal, result));
            if self.base.got_break.load(Relaxed) {
                break;
            }
        }
    }

    fn run_once(&mut self, event: Handle) {
        let _block = FreeOnDrop(event);
        self.stop_waiting(event);
        self.call(event);
    }

    fn run_finalizer(&mut self, event: Handle) {
        let _block = (event.task.kind.get() == Kind::FreeingFinalizer).then(|| FreeOnDrop(event));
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
}

/// Whether the task is an event that has nothing to stop or restart before its callback.
#[inline(always)]
fn needs_only_calling(task: TaskRef) -> bool {
    let kind = task.kind.get();
    if kind == Kind::Plain && !task.has(Status::TIMING | Status::INSERTED) {
        return true;
    }
    // A persistent event mostly comes with a system call, beside which a jump is nothing.
    std::hint::cold_path();
    kind == Kind::Persistent && Timeout(task.as_event().interval.get()).is_zero()
}

/// An event whose block is ours to free, which happens even if its callback unwinds.
pub(super) struct FreeOnDrop(pub Handle);

impl Drop for FreeOnDrop {
    fn drop(&mut self) {
        // SAFETY: the event's kind says that its block is ours, and it is in no list.
        unsafe { self.0.release() }
    }
}
