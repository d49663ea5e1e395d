//! A base, its state, and the lock between them.

use std::any::Any;
use std::cell::{RefCell, UnsafeCell};
use std::ffi::{CStr, c_int, c_uint, c_ulong};
use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering::Relaxed};

use bitflags::bitflags;

use super::clock::Clock;
use super::config::{DispatchLimits, Tuning};
use super::dispatch::Running;
use super::io::Descriptors;
use super::queue::Queues;
use super::signals::Signals;
use super::timeout::CommonTimeouts;
use super::wakeup::Wakeup;
use super::watch::Watchers;
use super::wheel::Wheel;
use crate::backend::{self, Backend, Features, Method};
use crate::diagnostics::Probe;
use crate::error::Failed;
use crate::sync::{Condition, Guard, Lock};
use crate::sys::{Errno, Fd};

use super::What;

pub struct Base {
    pub(super) lock: Lock,
    /// It has no lock and is not in debug mode, so the hottest calls can take short cuts.
    pub(super) is_plain: bool,
    pub(super) state: UnsafeCell<State>,
    /// Whether a [`Locked`] is using `state`. Only debug builds keep track, to check themselves.
    pub(super) busy: AtomicBool,
    pub(super) is_notifiable: AtomicBool,
    pub(super) got_break: AtomicBool,
    pub(super) got_exit: AtomicBool,
    pub(super) priority_count: AtomicU8,
    /// Outside `state`, because the loop waits in it without the lock. `None` once freed.
    pub(super) backend: RefCell<Option<Box<dyn Backend>>>,
    pub(super) method: &'static Method,
    pub(super) method_name: &'static CStr,
    pub(super) options: backend::Options,
    pub(super) limits: Option<DispatchLimits>,
    pub tuning: Tuning,
    /// What a layer above keeps for this base, if it has no lock. Renewing or freeing it drops this.
    pub attachment: RefCell<Option<Box<dyn Any>>>,
    pub(super) probe: Option<Box<Probe>>,
    /// Signalled when a callback returns that another thread waits for.
    pub(super) callback_done: Option<Condition>,
}

#[derive(Default)]
pub(super) struct State {
    pub queues: Queues,
    /// Counts an event once for each of: inserted, timing, active.
    pub added: Tally,
    pub active: Tally,
    pub running: Running,
    pub clock: Clock,
    pub timers: Wheel,
    pub common_timeouts: CommonTimeouts,
    pub descriptors: Descriptors,
    pub signals: Signals,
    pub wakeup: Wakeup,
    pub watchers: Watchers,
    /// The thread that is running the loop, if one is.
    pub loop_thread: Option<c_ulong>,
    pub closed: bool,
}

#[derive(Default)]
pub(super) struct Tally {
    pub now: usize,
    peak: usize,
}

impl Tally {
    #[inline]
    pub fn increment(&mut self) {
        self.now += 1;
        if self.now > self.peak {
            std::hint::cold_path();
            self.peak = self.now;
        }
    }

    #[inline]
    pub fn decrement(&mut self) {
        self.now -= 1;
    }
}

bitflags! {
    /// Which tallies to add up.
    #[derive(Clone, Copy)]
    pub struct Counted: c_uint {
        const ACTIVE = 1;
        const ADDED = 4;
    }
}

impl Base {
    #[inline(always)]
    pub(super) fn lock(&self) -> Locked<'_> {
        let guard = self.lock.guard();
        self.set_busy(true);
        Locked { base: self, guard }
    }

    /// Like [`Self::lock`], for a base that is known to be plain.
    #[inline(always)]
    pub(super) fn lock_plain(&self) -> Locked<'_> {
        self.set_busy(true);
        Locked { base: self, guard: Guard::NONE }
    }

    #[inline(always)]
    fn set_busy(&self, busy: bool) {
        debug_assert!(self.busy.swap(busy, Relaxed) != busy, "a base was re-entered");
    }

    /// Has the back end watch `fd` for `directions`.
    pub(super) fn watch(&self, fd: Fd, directions: What) -> Result<(), Errno> {
        self.backend.borrow().as_ref().ok_or(Errno::EBADF)?.change(fd, directions)
    }

    pub(super) fn watch_usually_ready(&self, fd: Fd, directions: What) -> Result<(), Errno> {
        self.backend.borrow().as_ref().ok_or(Errno::EBADF)?.change_usually_ready(fd, directions)
    }

    /// Whether other threads may use this base.
    pub fn is_locked(&self) -> bool {
        self.lock.is_enabled()
    }

    pub fn method_name(&self) -> &'static CStr {
        self.method_name
    }

    pub fn features(&self) -> Features {
        self.method.features
    }

    #[inline]
    pub fn priority_count(&self) -> u8 {
        self.priority_count.load(Relaxed)
    }

    #[inline]
    pub fn default_priority(&self) -> u8 {
        self.priority_count() / 2
    }

    /// Fails while anything is active, and for a count outside 1 to 255.
    pub fn set_priority_count(&self, count: c_int) -> Result<(), Failed> {
        let count = u8::try_from(count).ok().filter(|&count| count > 0).ok_or(Failed)?;
        let mut base = self.lock();
        if base.active.now > 0 {
            return Err(Failed);
        }
        base.queues.set_priority_count(count)?;
        self.priority_count.store(count, Relaxed);
        Ok(())
    }

    pub fn count(&self, counted: Counted) -> usize {
        self.lock().tallies(counted).map(|tally| tally.now).sum()
    }

    pub fn peak_count(&self, counted: Counted, clear: bool) -> usize {
        let read =
            |tally: &mut Tally| if clear { std::mem::take(&mut tally.peak) } else { tally.peak };
        self.lock().tallies(counted).map(read).sum()
    }
}

impl State {
    fn tallies(&mut self, counted: Counted) -> impl Iterator<Item = &mut Tally> {
        [(Counted::ACTIVE, &mut self.active), (Counted::ADDED, &mut self.added)]
            .into_iter()
            .filter_map(move |(kind, tally)| counted.contains(kind).then_some(tally))
    }
}

/// A base whose state we may use: its lock is held, or it has none and so only one thread.
pub(super) struct Locked<'a> {
    pub base: &'a Base,
    guard: Guard<'a>,
}

impl Locked<'_> {
    /// Runs `work`, in code compiled twice: once knowing that there is no lock to release.
    #[inline(always)]
    pub fn specialised<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> R {
        if self.base.is_locked() {
            return work(self);
        }
        work(&mut ManuallyDrop::new(Self { base: self.base, guard: Guard::NONE }))
    }

    /// Runs `work`, which may call the program and so do anything to the base.
    #[inline(always)]
    pub fn unlocked<R>(&mut self, work: impl FnOnce() -> R) -> R {
        let base = self.base;
        base.set_busy(false);
        let _resume = Resume(base);
        self.guard.unlocked(work)
    }

    /// Runs `work`, which may call the program, but keeps other threads out.
    pub fn lend<R>(&mut self, work: impl FnOnce() -> R) -> R {
        self.base.set_busy(false);
        let _resume = Resume(self.base);
        work()
    }

    pub fn wait(&mut self, condition: &Condition) {
        self.base.set_busy(false);
        let _resume = Resume(self.base);
        condition.wait(&mut self.guard);
    }
}

struct Resume<'a>(&'a Base);

impl Drop for Resume<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.set_busy(true);
    }
}

impl Drop for Locked<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.base.set_busy(false);
    }
}

impl Deref for Locked<'_> {
    type Target = State;

    #[inline]
    fn deref(&self) -> &State {
        // SAFETY: see `deref_mut`.
        unsafe { &*self.base.state.get() }
    }
}

impl DerefMut for Locked<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut State {
        // SAFETY: other threads are kept out by the lock. This thread reaches the program, and so
        // a second `Locked`, only through the methods above, which end every borrow of this one.
        unsafe { &mut *self.base.state.get() }
    }
}
