//! Making a base, renewing it after a fork, and freeing it.

use std::cell::{RefCell, UnsafeCell};
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering::Relaxed};

use super::base::{Base, Locked, State};
use super::clock::Clock;
use super::config::{BaseFlags, Config};
use super::registry;
use super::schedule::Refusal;
use super::signals::Signals;
use crate::diagnostics::Probe;
use crate::error::Failed;
use crate::mem::Shared;
use crate::sync::{self, Condition, Lock, LockKind};
use crate::sys::{Errno, process};
use crate::util::log::{self, ErrorText, Severity, debug, warning};

/// What freeing a base does with the finalizers that are still queued.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Finalizers {
    Run,
    Drop,
}

impl Base {
    pub fn new(config: &Config) -> Result<Shared<Self>, Failed> {
        super::debug::note_new_base();
        let options = config.backend_options();
        let opened = config.methods().find_map(|method| {
            let complain = |&errno: &Errno| {
                warning!("cannot start {}: {}", method.name.to_string_lossy(), ErrorText(errno));
            };
            Some((method, (method.open)(options).inspect_err(complain).ok()?))
        });
        let Some((method, backend)) = opened else {
            warning!("event_base_new_with_config: no event mechanism available");
            return Err(Failed);
        };
        let signals = Signals::new(config.uses_signalfd()).inspect_err(|&errno| {
            warning!("cannot prepare for signals: {}", ErrorText(errno));
        })?;
        let clock = Clock::new(!config.flags.contains(BaseFlags::NO_CACHE_TIME));
        let locked = sync::locks_available() && !config.flags.contains(BaseFlags::NO_LOCK);

        let base = Shared::new(Self {
            lock: Lock::default(),
            is_plain: !locked && !super::debug::is_enabled(),
            state: UnsafeCell::new(State { signals, clock, ..State::default() }),
            busy: AtomicBool::new(false),
            is_notifiable: AtomicBool::new(false),
            got_break: AtomicBool::new(false),
            got_exit: AtomicBool::new(false),
            priority_count: AtomicU8::new(0),
            method,
            method_name: backend.name(),
            probe: if config.heeds_env() { Probe::new(backend.name())? } else { None },
            tuning: config.tuning(),
            attachment: RefCell::new(None),
            backend: RefCell::new(Some(backend)),
            options,
            limits: config.limits,
            callback_done: if locked { Condition::new()? } else { None },
        })?;
        base.set_priority_count(1)?;
        if locked {
            base.lock.enable(LockKind::Plain)?;
            base.make_notifiable()?;
        }
        registry::register(&base)?;
        let name = base.method_name.to_string_lossy();
        debug!("new base {:p} on {name}", base.as_ptr());
        if process::env_is_set(c"EVENT_SHOW_METHOD") {
            log::log(Severity::Message, format_args!("libevent using: {name}"));
        }
        Ok(base)
    }

    /// Replaces the kernel objects that a fork left shared with the parent.
    pub fn reinit(&self) -> Result<(), Failed> {
        // First: if the program has closed a descriptor of it, the number may be reused below.
        self.attachment.take();
        let result = self.lock().reopen();
        result.map_err(Refusal::report)
    }

    /// Leaves every event idle and closes the base's descriptors. The memory goes with the last
    /// count, so objects that outlive their base can still be freed.
    pub fn close(&self, finalizers: Finalizers) {
        registry::forget_as_current(self);
        self.got_break.store(true, Relaxed);
        let mut base = self.lock();
        // A finalizer may add events and queue others.
        loop {
            base.delete_pending();
            if !base.discard_next_task(finalizers) {
                break;
            }
        }
        base.closed = true;
        base.watchers = Default::default();
        base.signals = Default::default();
        base.wakeup = Default::default();
        if let Ok(mut backend) = self.backend.try_borrow_mut() {
            *backend = None;
        }
        drop(base);
        self.attachment.take();
        registry::unregister(self);
        self.probe.iter().for_each(|probe| probe.report());
    }

    /// Whether the base has been freed, so that nothing queued on it would ever run.
    pub fn is_closed(&self) -> bool {
        self.lock().closed
    }
}

impl Locked<'_> {
    fn reopen(&mut self) -> Result<(), Refusal> {
        let base = self.base;
        let mut backend =
            base.backend.try_borrow_mut().map_err(|_| Refusal::Reopen(Errno::EBUSY))?;
        // Closing first frees a descriptor, and leaves the parent's registrations alone.
        *backend = None;
        *backend = Some((base.method.open)(base.options).map_err(Refusal::Reopen)?);
        drop(backend);
        self.reopen_wakeup().map_err(Refusal::Reopen)?;
        self.reopen_signals().map_err(Refusal::Reopen)?;
        self.rewatch_descriptors()
    }

    fn delete_pending(&mut self) {
        if self.added.now == self.active.now {
            return;
        }
        // The kernel is not told: closing the back end does that, and spares a parent process.
        self.forget_descriptors();
        while let Some(event) = self.signals.any() {
            self.abandon(event);
        }
        while let Some(event) = self.timers.any() {
            self.abandon(event);
        }
    }
}
