//! The loop.

use std::ffi::c_int;
use std::sync::atomic::Ordering::Relaxed;

use bitflags::bitflags;

use super::base::{Base, Locked};
use super::schedule::Refusal;
use super::watch::Phase;
use crate::diagnostics::Activity;
use crate::error::Failed;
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
        self.run_as_loop(|base| base.run_turns(flags))
    }

    /// The poll waits for no longer than `limit`, even if nothing is pending.
    pub fn run_one_turn(&self, limit: Option<Micros>) -> Result<(), Failed> {
        self.run_as_loop(|base| base.run_turn(limit).map(drop))
    }

    fn run_as_loop<T>(
        &self,
        work: impl FnOnce(&mut Locked<'_>) -> Result<T, Errno>,
    ) -> Result<T, Failed> {
        let base = self.lock();
        if base.loop_thread.is_some() {
            drop(base);
            warning!("event_base_loop: reentrant invocation. Only one loop can run on a base.");
            return Err(Failed);
        }
        let result = work(&mut Loop::enter(base).0);
        let method = || self.method_name.to_string_lossy();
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
        base.running.cut_short = true;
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
struct Loop<'a>(Locked<'a>);

impl<'a> Loop<'a> {
    fn enter(mut base: Locked<'a>) -> Self {
        base.loop_thread = Some(sync::thread_id());
        base.base.got_break.store(false, Relaxed);
        base.base.got_exit.store(false, Relaxed);
        base.signals.renew_claims();
        base.note_activity(Activity::Busy);
        Self(base)
    }
}

impl Drop for Loop<'_> {
    fn drop(&mut self) {
        self.0.finish_callback();
        self.0.clock.clear_cache();
        self.0.wakeup.needed = false;
        self.0.loop_thread = None;
        self.0.note_activity(Activity::Stopped);
    }
}

impl Locked<'_> {
    fn run_turns(&mut self, flags: LoopFlags) -> Result<Outcome, Errno> {
        while !self.is_told_to_stop() {
            if self.added.now == 0 && !flags.contains(LoopFlags::NO_EXIT_ON_EMPTY) {
                return Ok(Outcome::Empty);
            }
            let worked = self.run_turn(flags.contains(LoopFlags::NONBLOCK).then_some(0))?;
            if (flags.contains(LoopFlags::NONBLOCK) && !worked)
                || (flags.contains(LoopFlags::ONCE) && worked && self.active.now == 0)
            {
                break;
            }
        }
        Ok(Outcome::Stopped)
    }

    /// Says whether any callback ran.
    fn run_turn(&mut self, limit: Option<Micros>) -> Result<bool, Errno> {
        self.resume_postponed();
        let limit = self.longest_wait(limit);
        let signalled = self.poll(limit)?;
        let now = self.clock.fill_cache();
        self.run_watchers(Phase::Check);
        self.activate_due(now, signalled);
        Ok(self.run_most_urgent_queue())
    }

    fn is_told_to_stop(&self) -> bool {
        self.base.got_break() || self.base.got_exit()
    }

    fn longest_wait(&mut self, limit: Option<Micros>) -> Option<Micros> {
        if self.active.now > 0 || limit == Some(0) {
            return Some(0);
        }
        let Some(deadline) = self.timers.earliest() else { return limit };
        Some(deadline.saturating_sub(self.clock.read()).clamp(0, limit.unwrap_or(Micros::MAX)))
    }

    /// Waits, activates the events whose descriptors are ready, and says whether signals arrived.
    fn poll(&mut self, limit: Option<Micros>) -> Result<bool, Errno> {
        self.wakeup.needed = limit != Some(0);
        self.run_watchers(Phase::Prepare(limit));
        self.clock.clear_cache();

        let backend = self.base.backend.borrow();
        let backend = backend.as_deref().ok_or(Errno::EBADF)?;
        let refused = backend.prepare();
        let (added, active) = (self.added.now, self.active.now);
        self.note_activity(Activity::Waiting);
        let waited = self.unlocked(|| {
            debug!("polling with {added} added, {active} active, and a wait of {limit:?} us");
            refused.map(|(fd, errno)| Refusal::Watch(fd, errno).report());
            backend.wait(limit)
        });
        self.wakeup.needed = false;
        self.note_activity(Activity::Busy);

        let (signal_fd, wakeup_fd) = (self.signals.fd(), self.wakeup.fd());
        let mut signalled = false;
        backend.collect(&mut |fd, ready| match Some(fd) {
            ours if ours == signal_fd => signalled = true,
            ours if ours == wakeup_fd => self.acknowledge_wakeup(fd),
            _ => self.activate_fd(fd, ready),
        });
        match waited {
            Ok(()) | Err(Errno::EINTR) => Ok(signalled),
            Err(errno) => Err(errno),
        }
    }
}
