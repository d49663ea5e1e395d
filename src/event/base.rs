//! A base, and the lock around its state.

use std::any::Any;
use std::cell::{RefCell, UnsafeCell};
use std::ffi::{CStr, c_int};
use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering::Relaxed};

use libc::timeval;

use super::config::{DispatchLimits, Tuning};
use super::handle::Handle;
use super::state::State;
use super::timeout::{MOST_TOKENS, Timeout};
use super::watchers::{Watcher, WatcherCallback};
use crate::backend::{Backend, Features};
use crate::diagnostics::Probe;
use crate::error::Failed;
use crate::mem::{Shared, SpareBlock};
use crate::sync::{Condition, Guard, Lock};
use crate::sys::clock::Micros;
use crate::util::log::{ErrorText, warning};

pub struct Base {
    pub(super) lock: Lock,
    /// Reached only through a [`Locked`].
    pub(super) state: UnsafeCell<State>,
    /// Whether a [`Locked`] is using `state`. Only debug builds keep track, to check themselves.
    pub(super) is_borrowed: AtomicBool,
    /// It has no lock, and no table tracks its events, so the hottest calls can skip both.
    pub(super) allows_short_cuts: bool,

    // What is used without the lock.
    pub(super) is_notifiable: AtomicBool,
    pub(super) got_break: AtomicBool,
    pub(super) got_exit: AtomicBool,
    pub(super) priority_count: AtomicU8,
    /// The same as the state's. The loop waits in it while other threads use the state.
    pub(super) backend: Shared<Backend>,
    pub(super) limits: Option<DispatchLimits>,
    pub(super) probe: Option<Box<Probe>>,
    /// Signalled when a callback returns that another thread waits for.
    pub(super) callback_returned: Option<Condition>,

    pub tuning: Tuning,
    /// For the reads of bufferevents that have no lock, which only the loop's thread makes.
    pub spare_block: SpareBlock,
    /// What a layer above keeps for this base, if it has no lock. `reinit` and `close` drop it.
    pub attachment: RefCell<Option<Box<dyn Any>>>,
}

impl Base {
    #[inline(always)]
    pub(super) fn lock(&self) -> Locked<'_> {
        let guard = self.lock.guard();
        self.set_borrowed(true);
        Locked { base: self, guard }
    }

    /// [`Self::lock`] for a base that allows short cuts. The compiler then sees no lock.
    #[inline(always)]
    pub(super) fn without_lock(&self) -> Locked<'_> {
        debug_assert!(self.allows_short_cuts);
        self.set_borrowed(true);
        Locked { base: self, guard: Guard::NONE }
    }

    #[inline(always)]
    fn set_borrowed(&self, borrowed: bool) {
        debug_assert!(
            self.is_borrowed.swap(borrowed, Relaxed) != borrowed,
            "a base was re-entered"
        );
    }

    /// Whether other threads may use this base.
    pub fn is_locked(&self) -> bool {
        self.lock.is_enabled()
    }

    /// Whether the base has been freed, so that nothing queued on it would ever run.
    pub fn is_closed(&self) -> bool {
        self.lock().is_closed
    }

    /// Lets other threads wake the loop.
    pub fn make_notifiable(&self) -> Result<(), Failed> {
        let result = self.lock().backend.enable_waking();
        result.inspect_err(|&errno| warning!("cannot make a wake-up fd: {}", ErrorText(errno)))?;
        self.is_notifiable.store(true, Relaxed);
        Ok(())
    }

    pub fn method_name(&self) -> &'static CStr {
        self.backend.name()
    }

    pub fn signal_method(&self) -> &'static CStr {
        self.lock().backend.signal_method()
    }

    pub fn features(&self) -> Features {
        self.backend.features()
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
        if base.active_count.get() > 0 {
            return Err(Failed);
        }
        base.active.grow_to(count)?;
        self.priority_count.store(count, Relaxed);
        Ok(())
    }

    /// Monotonic time: in a callback, as of the last poll.
    pub fn now(&self) -> Micros {
        self.lock().clock.now()
    }

    pub fn uncached_now(&self) -> Micros {
        self.lock().clock.read()
    }

    /// Wall time: in a callback, as of the last poll.
    pub fn wall_now(&self) -> Micros {
        self.lock().clock.wall_now()
    }

    pub fn refresh_time(&self) {
        self.lock().clock.refresh();
    }

    /// The token for a duration, at an address that lasts as long as the base.
    pub fn common_timeout(&self, timeout: Timeout) -> Result<*const timeval, Failed> {
        let token = self.lock().tokens.intern(timeout)?.map(std::ptr::from_ref);
        token.ok_or_else(|| {
            warning!("event_base_init_common_timeout: a base has at most {MOST_TOKENS}");
            Failed
        })
    }

    pub fn add_watcher(&self, callback: WatcherCallback) -> Result<Shared<Watcher>, Failed> {
        Ok(self.lock().watchers.add(std::ptr::from_ref(self).cast(), callback)?)
    }

    pub fn remove_watcher(&self, watcher: &Shared<Watcher>) {
        self.lock().watchers.remove(watcher);
    }
}

/// A base whose state we may use: its lock is held, or it has none and so only one thread.
pub(super) struct Locked<'a> {
    pub base: &'a Base,
    guard: Guard<'a>,
}

impl Locked<'_> {
    /// The same as dropping it, but always inlined.
    #[inline(always)]
    pub fn unlock(self) {
        let this = ManuallyDrop::new(self);
        this.base.set_borrowed(false);
        this.base.lock.release();
    }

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
        base.set_borrowed(false);
        let _reborrow = Reborrow(base);
        self.guard.unlocked(work)
    }

    /// Runs `work`, which may call the program, but keeps other threads out.
    pub fn holding_lock<R>(&mut self, work: impl FnOnce() -> R) -> R {
        self.base.set_borrowed(false);
        let _reborrow = Reborrow(self.base);
        work()
    }

    /// Waits until the event's callback has returned, if another thread is in it.
    #[inline]
    pub fn await_callback(&mut self, event: Handle) {
        if let Some(returned) = &self.base.callback_returned
            && self.running.event == Some(event)
        {
            self.await_running_callback(returned);
        }
    }

    #[cold]
    #[inline(never)]
    fn await_running_callback(&mut self, returned: &Condition) {
        if self.is_loop_thread() {
            return;
        }
        self.running.is_awaited = true;
        let returns_before = self.running.awaited_returns;
        while self.running.awaited_returns == returns_before {
            self.base.set_borrowed(false);
            let _reborrow = Reborrow(self.base);
            returned.wait(&mut self.guard);
        }
    }

    /// Lets the threads in [`Self::await_callback`] go on.
    #[inline(always)]
    pub fn note_callback_returned(&mut self) {
        self.running.event = None;
        if self.guard.is_held() && self.running.is_awaited {
            std::hint::cold_path();
            self.running.is_awaited = false;
            self.running.awaited_returns += 1;
            self.base.callback_returned.iter().for_each(Condition::broadcast);
        }
    }
}

struct Reborrow<'a>(&'a Base);

impl Drop for Reborrow<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.set_borrowed(true);
    }
}

impl Drop for Locked<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.base.set_borrowed(false);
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
