//! The loop.

use std::ffi::{c_int, c_ulong};
use std::sync::atomic::Ordering::Relaxed;

use bitflags::bitflags;

use super::base::{Base, Locked};
use super::error::AddError;
use super::state::LoopState;
use super::watchers::{CheckInfo, PrepareInfo, WatcherCallback};
use crate::abi::event_layout::Kind;
use crate::backend::Report;
use crate::diagnostics::{Activity, Cause, Stopwatch};
use crate::error::Failed;
use crate::mem::large;
use crate::sync;
use crate::sys::Errno;
use crate::sys::clock::Micros;
use crate::util::log::{ErrorText, debug, warning};

bitflags! {
    #[derive(Clone, Copy)]
    pub struct LoopFlags: c_int {
        const ONCE = 0x01;
        const NONBLOCK = 0x02;
        const NO_EXIT_ON_EMPTY = 0x04;
    }
}

/// Why a loop returned.
pub enum Outcome {
    Stopped = 0,
    Empty = 1,
}

impl Base {
    pub fn run(&self, flags: LoopFlags) -> Result<Outcome, Failed> {
        let keeps_running = !flags.intersects(LoopFlags::ONCE | LoopFlags::NONBLOCK);
        let _spare_blocks = keeps_running.then(large::Keeper::begin);
        self.run_as_loop(|running| running.run_turns(flags))
    }

    /// The poll waits for no longer than `limit`, even if nothing is pending.
    pub fn run_one_turn(&self, limit: Option<Micros>) -> Result<(), Failed> {
        self.run_as_loop(|running| running.run_turn(limit).map(drop))
    }

    fn run_as_loop<T>(
        &self,
        work: impl FnOnce(&mut Loop<'_>) -> Result<T, Errno>,
    ) -> Result<T, Failed> {
        let base = self.lock();
        if !matches!(base.loop_state, LoopState::Stopped) {
            drop(base);
            warning!("event_base_loop: reentrant invocation. Only one loop can run on a base.");
            return Err(Failed);
        }
        let result = work(&mut Loop::enter(base));
        let method = || self.method_name().to_string_lossy();
        Ok(result.inspect_err(|&errno| warning!("{}: {}", method(), ErrorText(errno)))?)
    }

    /// Ends the loop when the current callback returns.
    pub fn break_loop(&self) {
        self.got_break.store(true, Relaxed);
        // Programs call this from signal handlers, which is safe while it touches only the flag.
        if self.is_notifiable.load(Relaxed) {
            self.lock().wake();
        }
    }

    /// Makes the loop poll when the current callback returns.
    pub fn continue_loop(&self) {
        let mut base = self.lock();
        base.running.ends_turn = true;
        base.wake();
    }

    pub fn got_break(&self) -> bool {
        self.got_break.load(Relaxed)
    }

    pub fn got_exit(&self) -> bool {
        self.got_exit.load(Relaxed)
    }
}

/// A running loop. The base is left usable even if a callback unwinds out of it.
struct Loop<'a> {
    base: Locked<'a>,
    thread: c_ulong,
}

impl Drop for Loop<'_> {
    fn drop(&mut self) {
        self.base.note_callback_returned();
        self.base.running.priority = 0;
        self.base.clock.clear_cache();
        self.base.loop_state = LoopState::Stopped;
        self.base.note_activity(Activity::Stopped);
    }
}

impl<'a> Loop<'a> {
    fn enter(mut base: Locked<'a>) -> Self {
        let thread = sync::thread_id();
        base.loop_state = LoopState::Awake { thread };
        base.base.got_break.store(false, Relaxed);
        base.base.got_exit.store(false, Relaxed);
        base.backend.prefer_for_signals();
        base.note_activity(Activity::Busy);
        Self { base, thread }
    }

    fn run_turns(&mut self, flags: LoopFlags) -> Result<Outcome, Errno> {
        let base = self.base.base;
        while !base.got_break() && !base.got_exit() {
            let is_empty = self.base.added_count.get() == 0 && self.base.active_count.get() == 0;
            if is_empty && !flags.contains(LoopFlags::NO_EXIT_ON_EMPTY) {
                return Ok(Outcome::Empty);
            }
            let is_done = match self.run_turn(flags.contains(LoopFlags::NONBLOCK).then_some(0))? {
                true => flags.contains(LoopFlags::ONCE) && self.base.active_count.get() == 0,
                false => flags.contains(LoopFlags::NONBLOCK),
            };
            if is_done {
                break;
            }
        }
        Ok(Outcome::Stopped)
    }

    /// Says whether any callback ran.
    fn run_turn(&mut self, limit: Option<Micros>) -> Result<bool, Errno> {
        self.base.enqueue_postponed();
        let limit = self.longest_wait(limit);
        if limit != Some(0) {
            self.base.loop_state = LoopState::Waiting { thread: self.thread };
        }
        self.run_watchers(Some(&PrepareInfo { limit }));
        self.base.clock.clear_cache();
        self.poll(limit)?;
        let now = self.base.clock.fill_cache();
        self.run_watchers(None);
        self.base.activate_timers(now);
        Ok(self.base.run_most_urgent_queue())
    }

    fn longest_wait(&mut self, limit: Option<Micros>) -> Option<Micros> {
        if self.base.active_count.get() > 0 || limit == Some(0) {
            return Some(0);
        }
        let Some(time) = self.base.next_timer_work() else { return limit };
        Some(time.saturating_sub(self.base.clock.read()).min(limit.unwrap_or(Micros::MAX)).max(0))
    }

    /// Waits without the lock, and activates what the back end reports.
    fn poll(&mut self, limit: Option<Micros>) -> Result<(), Errno> {
        let Self { base, thread } = self;
        let wait = base.base.backend.prepare_wait()?;
        let (added, active) = (base.added_count.get(), base.active_count.get());
        base.note_activity(Activity::Waiting);
        let result = base.unlocked(|| {
            debug!("polling with {added} added, {active} active, and a wait of {limit:?} us");
            wait.refused.map(|(fd, errno)| AddError::Descriptor(fd, errno).report());
            wait.block(limit)
        });
        base.loop_state = LoopState::Awake { thread: *thread };
        base.note_activity(Activity::Busy);

        let state = &mut **base;
        wait.collect(
            #[inline(always)]
            |report| match report {
                Report::Descriptor(fd, ready) => state.activate_fd(fd, ready),
                Report::Signals => state.enqueue_internal(Kind::ActivateSignals),
            },
        );
        if result == Err(Errno::EINTR) { Ok(()) } else { result }
    }

    /// Calls the prepare watchers if there is information for them, or else the check watchers.
    #[inline]
    fn run_watchers(&mut self, prepare: Option<&PrepareInfo>) {
        let mut position = 0;
        while let Some(watcher) = self.base.watchers.next(&mut position) {
            let mut run = |call: &dyn Fn()| {
                self.base.observed(&mut Stopwatch::default(), Cause::Watcher, None, |base| {
                    base.unlocked(call)
                });
            };
            match (watcher.callback, prepare) {
                (WatcherCallback::Prepare(callback), Some(info)) => {
                    run(&|| callback.call(watcher.as_ptr(), info));
                }
                (WatcherCallback::Check(callback), None) => {
                    run(&|| callback.call(watcher.as_ptr(), &CheckInfo));
                }
                _ => {}
            }
        }
    }
}
