//! The loop's side of the diagnostics.

use super::base::{Base, Locked};
use super::handle::TaskRef;
use super::{registry, wheel};
use crate::abi::event_layout::Kind;
use crate::diagnostics::{self, Activity, Cause, Load, Stopwatch};
use crate::sys::clock::Micros;
use crate::sys::{at_load, at_unload};

extern "C" fn read_environment() {
    diagnostics::read_environment();
}
at_load!(read_environment);

extern "C" fn report_live_bases() {
    if diagnostics::stats_are_on() {
        registry::for_each_live(|base| base.probe.iter().for_each(|probe| probe.report()));
    }
    diagnostics::finish();
}
at_unload!(report_live_bases);

impl Base {
    /// Whether `eventide top` shows it.
    #[inline]
    pub fn is_watched(&self) -> bool {
        self.probe.as_ref().is_some_and(|probe| probe.is_watched())
    }

    /// See [`diagnostics::Probe::change_load`].
    #[inline]
    pub fn change_load(&self, load: Load, before: usize, after: usize) {
        self.probe.iter().for_each(|probe| probe.change_load(load, before, after));
    }
}

impl Locked<'_> {
    #[inline]
    pub fn note_activity(&self, activity: Activity) {
        if let Some(probe) = &self.base.probe {
            probe.enter(activity, self.added_count.get());
        }
    }

    /// Runs `work`, which makes a callback, under the base's probe if it has one.
    #[inline(always)]
    pub fn observed(
        &mut self,
        stopwatch: &mut Stopwatch,
        cause: Cause,
        lateness: Option<Micros>,
        work: impl FnOnce(&mut Self),
    ) {
        let Some(probe) = self.base.probe.as_deref() else { return work(self) };
        if let Some(stall) = probe.observe(
            stopwatch,
            cause,
            lateness,
            #[inline(always)]
            || work(self),
        ) {
            self.unlocked(|| stall.report());
        }
    }

    /// [`Self::observed`] for `work` that runs a task.
    #[inline(always)]
    pub fn observed_task(
        &mut self,
        stopwatch: &mut Stopwatch,
        task: TaskRef,
        work: impl FnOnce(&mut Self),
    ) {
        if self.base.probe.is_none() {
            return work(self);
        }
        let (cause, lateness) = self.explain(task);
        self.observed(stopwatch, cause, lateness, work);
    }

    /// Why a task is about to run, and for a timer that expired, how long ago.
    #[inline]
    fn explain(&mut self, task: TaskRef) -> (Cause, Option<Micros>) {
        let event = match task.kind.get() {
            Kind::Deferred | Kind::Teardown => return (Cause::Deferred, None),
            Kind::Finalizer | Kind::FreeingFinalizer => return (Cause::Finalizer, None),
            _ => task.as_event(),
        };
        let lateness = wheel::take_expired(event).then(|| self.clock.read() - event.deadline());
        let (fd, what) = (event.fd.get(), event.result.get());
        (if event.is_signal() { Cause::Signal(fd) } else { Cause::Event { fd, what } }, lateness)
    }
}
