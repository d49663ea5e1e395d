//! Making a base, renewing it after a fork, and freeing it.

use std::cell::{RefCell, UnsafeCell};
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering::Relaxed};

use super::base::{Base, Locked};
use super::clock::Clock;
use super::config::{BaseFlags, Config};
use super::deferred::{self, Ending};
use super::dispatch::FreeOnDrop;
use super::error::AddError;
use super::handle::{Handle, TaskRef};
use super::registry;
use super::state::State;
use crate::abi::event_layout::Kind;
use crate::backend::{Backend, Method};
use crate::diagnostics::{Probe, leaks};
use crate::error::Failed;
use crate::mem::{Shared, SpareBlock};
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
        let backend = Shared::new(open_backend(config)?)?;
        let clock = Clock::new(!config.flags.contains(BaseFlags::NO_CACHE_TIME));
        let is_locked = sync::locks_available() && !config.flags.contains(BaseFlags::NO_LOCK);
        let base = Shared::new(Self {
            lock: Lock::default(),
            state: UnsafeCell::new(State::new(backend.clone(), clock)?),
            is_borrowed: AtomicBool::new(false),
            allows_short_cuts: !is_locked && !super::debug::is_enabled() && !leaks::is_enabled(),
            is_notifiable: AtomicBool::new(false),
            got_break: AtomicBool::new(false),
            got_exit: AtomicBool::new(false),
            priority_count: AtomicU8::new(1),
            probe: if config.heeds_env() { Probe::new(backend.name())? } else { None },
            backend,
            limits: config.limits,
            callback_returned: if is_locked { Condition::new()? } else { None },
            tuning: config.tuning(),
            spare_block: SpareBlock::default(),
            attachment: RefCell::new(None),
        })?;
        if is_locked {
            base.lock.enable(LockKind::Plain)?;
            base.make_notifiable()?;
        }
        registry::register(&base)?;
        let name = base.method_name().to_string_lossy();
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
        let base = self.lock();
        let reopened = base.backend.reopen().map(|()| base.descriptors.watch_all(&base.backend));
        drop(base);
        let watched = reopened.inspect_err(|&errno| warning!("event_reinit: {}", ErrorText(errno)));
        watched?.map_err(AddError::report)
    }

    /// Leaves every event idle and closes the base's descriptors. The memory goes with the last
    /// count, so objects that outlive their base can still be freed.
    pub fn close(&self, finalizers: Finalizers) {
        registry::forget_as_current(self);
        self.got_break.store(true, Relaxed);
        let mut base = self.lock();
        // A finalizer may add events and queue others.
        loop {
            base.abandon_pending();
            let Some(task) = base.any_queued_task() else { break };
            base.dequeue(task);
            base.abandon_task(task, finalizers);
        }
        base.is_closed = true;
        base.watchers = Default::default();
        base.backend.close();
        drop(base);
        self.attachment.take();
        let _count = registry::unregister(self);
        self.probe.iter().for_each(|probe| probe.close());
    }
}

/// The best back end that is allowed and works.
fn open_backend(config: &Config) -> Result<Backend, Failed> {
    let options = config.backend_options();
    let open = |method: &'static Method| {
        let warn = |&errno: &Errno| {
            warning!("cannot start {}: {}", method.name.to_string_lossy(), ErrorText(errno));
        };
        Backend::open(method, options).inspect_err(warn).ok()
    };
    config.methods().find_map(open).ok_or_else(|| {
        warning!("event_base_new_with_config: no event mechanism available");
        Failed
    })
}

impl Locked<'_> {
    fn abandon_pending(&mut self) {
        // With the table gone, the kernel is not told: after a fork its set may be the parent's.
        for event in std::mem::take(&mut self.descriptors).events() {
            self.abandon(event);
        }
        while let Some(event) = self.any_signal_or_timer() {
            self.abandon(event);
        }
    }

    fn any_signal_or_timer(&mut self) -> Option<Handle> {
        self.timers
            .any()
            .or_else(|| self.common_timers.any())
            .or_else(|| self.signals.events().next())
    }

    fn any_queued_task(&mut self) -> Option<TaskRef> {
        self.active.tasks().next().or(self.postponed.first()).or(self.at_close.first())
    }

    fn abandon_task(&mut self, task: TaskRef, finalizers: Finalizers) {
        match (task.kind.get(), finalizers) {
            (Kind::Finalizer | Kind::FreeingFinalizer | Kind::Teardown, Finalizers::Run) => {
                self.run(task);
            }
            (Kind::Deferred | Kind::Teardown, _) => deferred::finish(self, task, Ending::Discard),
            (kind, _) if kind.is_internal() => {}
            _ => self.abandon(task.as_event()),
        }
    }

    /// Makes an event idle, and frees it if it is the base's own.
    fn abandon(&mut self, event: Handle) {
        self.delete(event);
        if event.task.kind.get() == Kind::Once {
            drop(FreeOnDrop(event));
        }
    }
}
