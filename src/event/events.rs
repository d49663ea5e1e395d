//! What a program can do with an event. Each call finds the event's base and locks it.

use std::cell::Cell;
use std::ffi::{c_int, c_short, c_void};
use std::ptr::NonNull;

use super::base::{Base, Locked};
use super::error::AddError;
use super::handle::{EventFn, FinalizeFn, Handle};
use super::mark::Mark;
use super::timeout::Timeout;
use super::{debug, registry};
use crate::abi::event_layout::{Event, Kind, Status, What};
use crate::diagnostics::leaks;
use crate::error::Failed;
use crate::mem::{OutOfMemory, hooks};
use crate::sync;
use crate::sys::Fd;
use crate::sys::clock::Micros;
use crate::util::finally::finally;
use crate::util::log::warning;

/// Whether deleting an event waits for its callback to return on another thread.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wait {
    Always,
    Never,
    UnlessFinalizeFlag,
}

/// What an event is for.
#[derive(Clone, Copy)]
pub struct Assignment {
    /// Null for the current base, if there is one.
    pub base: *const Base,
    pub fd: Fd,
    pub events: What,
    pub function: Option<EventFn>,
    pub argument: *mut c_void,
}

impl Handle {
    /// Makes an idle event in memory that may be uninitialised.
    ///
    /// # Safety
    /// `place` has room for an event and is not one that is pending or active. The base is live
    /// whenever the event is added or activated, and the function may be called with the argument.
    #[inline(always)]
    pub unsafe fn assign(place: NonNull<Event>, assignment: Assignment) -> Result<Self, Failed> {
        let Assignment { base, events, .. } = assignment;
        if events.contains(What::SIGNAL) && events.intersects(What::IO) {
            warning!("event_assign: EV_SIGNAL cannot go with EV_READ, EV_WRITE or EV_CLOSED");
            return Err(Failed);
        }
        debug::note_assigned(place)?;
        let base = if base.is_null() { registry::current_pointer() } else { base };
        // SAFETY: the caller vouches for all.
        Ok(unsafe { Self::fill(place, Assignment { base, ..assignment }) })
    }

    /// # Safety
    /// As for [`Self::assign`].
    #[inline(always)]
    unsafe fn fill(place: NonNull<Event>, assignment: Assignment) -> Self {
        let Assignment { base, fd, events, function, argument } = assignment;
        // SAFETY: the caller vouches for the memory, and all zeros is an event.
        unsafe { place.write_bytes(0, 1) };
        let event = Self(place);
        event.fd.set(fd);
        event.events.set(events);
        event.task.status().set(Status::INITIALIZED);
        event.task.function.set(function.map_or(std::ptr::null(), |f| f as *const ()));
        event.task.argument.set(argument);
        event.task.kind.set(match events {
            _ if events.contains(What::SIGNAL) => Kind::Signal,
            _ if events.contains(What::PERSIST) => Kind::Persistent,
            _ => Kind::Plain,
        });
        event.attach_to(base);
        event
    }

    /// Makes an event in a block of its own, whose address `describe` may use.
    ///
    /// # Safety
    /// As for [`Self::assign`].
    #[inline(always)]
    pub unsafe fn allocate(
        describe: impl FnOnce(*mut Event) -> Assignment,
    ) -> Result<Self, Failed> {
        let block = hooks::allocate(size_of::<Event>()).map_err(|OutOfMemory| Failed)?.cast();
        let unused = Cell::new(Some(block));
        // SAFETY: the block is new.
        let assign = || unsafe { Self::assign(block, describe(block.as_ptr())) };
        // SAFETY: nothing refers to a block that has not become an event.
        let release = |block| unsafe { hooks::release(block) };
        finally(|| assign().inspect(|_| unused.set(None)), || unused.take().map_or((), release))
    }

    /// A short cut to [`Self::allocate`], for when there is nothing to check or record.
    ///
    /// # Safety
    /// As for [`Self::assign`].
    #[inline(always)]
    pub unsafe fn try_allocate(
        describe: impl Fn(*mut Event) -> Assignment,
    ) -> Option<Result<Self, OutOfMemory>> {
        let Assignment { base, events, .. } = describe(std::ptr::null_mut());
        // SAFETY: the block is new, and the caller vouches for the rest.
        let fill = |block: NonNull<Event>| unsafe { Self::fill(block, describe(block.as_ptr())) };
        (registry::is_first(base) && !events.contains(What::SIGNAL))
            .then(|| hooks::allocate(size_of::<Event>()).map(|block| fill(block.cast())))
    }

    /// A short cut to [`Self::delete`] and [`Self::release`]. Says whether it applied.
    ///
    /// # Safety
    /// As for [`Self::release`].
    #[inline(always)]
    pub unsafe fn try_release(self) -> bool {
        let is_idle = registry::is_first(self.base_pointer())
            && self.task.status().get() == Status::INITIALIZED
            && self.task.kind.get() != Kind::Signal;
        if is_idle {
            // SAFETY: the caller vouches for the block.
            unsafe { hooks::release(self.0) }
        }
        is_idle
    }

    /// Frees an idle event.
    ///
    /// # Safety
    /// Its block came from the allocation hooks, and it is not used again.
    #[inline]
    pub unsafe fn release(self) {
        debug::forget(self);
        leaks::note_freed(self.as_ptr());
        // SAFETY: the caller vouches for the block.
        unsafe { hooks::release(self.0) }
    }

    /// Moves an idle event to another base.
    ///
    /// # Safety
    /// The base is live whenever the event is added or activated.
    pub unsafe fn set_base(self, base: *const Base) -> Result<(), Failed> {
        if self.task.status().get() != Status::INITIALIZED {
            return Err(Failed);
        }
        debug::check_assigned(self);
        self.attach_to(base);
        Ok(())
    }

    #[inline]
    fn attach_to(self, base: *const Base) {
        self.base.set(base.cast());
        self.task.priority.set(self.base().map_or(0, Base::default_priority));
    }

    /// A short cut to [`Self::add`] for a timer that is running or has just been deleted. Says whether
    /// it applied.
    #[inline(always)]
    pub fn try_push_back(self, timeout: Timeout) -> bool {
        let first = registry::first_address();
        // SAFETY: it is called only if that is the event's base.
        let base = || unsafe { &*registry::first() }.without_lock();
        if self.has_mark(Mark::Ordinary, first) {
            return base().try_push_back_marked(self, timeout);
        }
        std::hint::cold_path();
        if self.has_mark(Mark::Common, first) {
            return base().try_push_back_marked_common(self, timeout);
        }
        self.base.get() == first.as_ptr() && base().try_put_back(self, timeout)
    }

    #[inline(always)]
    #[allow(clippy::should_implement_trait)]
    pub fn add(self, timeout: Option<Timeout>) -> Result<(), Failed> {
        if let Some(timeout) = timeout
            && let Some(mut base) = self.short_cut()
            && base.try_start_timer(self, timeout)
        {
            return Ok(());
        }
        self.add_in_general(timeout)
    }

    #[inline(never)]
    fn add_in_general(self, timeout: Option<Timeout>) -> Result<(), Failed> {
        let result = self.lock_for_change("event_add")?.add(self, timeout);
        result.map_err(AddError::report)
    }

    #[inline(always)]
    pub fn activate(self, result: What, deliveries: c_short) {
        match self.short_cut() {
            Some(mut base) => base.activate(self, result, deliveries),
            None => self.activate_in_general(result, deliveries),
        }
    }

    #[inline(never)]
    fn activate_in_general(self, result: What, deliveries: c_short) {
        if let Ok(mut base) = self.lock_for_change("event_active") {
            base.activate(self, result, deliveries);
            base.unlock();
        }
    }

    /// A short cut to [`Self::delete`] that calls nothing. Says whether it applied.
    #[inline(always)]
    pub fn try_stop(self) -> bool {
        // Any other base may have been freed.
        self.has_mark(Mark::Ordinary, registry::first_address())
            // SAFETY: it is the event's base.
            && unsafe { &*registry::first() }.without_lock().try_stop_marked(self)
    }

    #[inline(always)]
    pub fn delete(self, wait: Wait) -> Result<(), Failed> {
        // With other threads about, the status means nothing until the base is locked.
        if !sync::locks_available() && !debug::is_enabled() && !self.base.get().is_null() {
            // An idle signal event may be in its callback, with more deliveries to cancel.
            if !self.has(Status::TIMING | Status::INSERTED | Status::ACTIVE) && !self.is_signal() {
                return Ok(());
            }
            if self.has(Status::TIMING)
                && let Some(mut base) = self.short_cut()
                && base.try_stop_timer(self)
            {
                return Ok(());
            }
        }
        self.delete_in_general(wait)
    }

    #[inline(never)]
    fn delete_in_general(self, wait: Wait) -> Result<(), Failed> {
        // Programs delete events after freeing their base, and libevent lets them get away with it.
        if !self.base.get().is_null() && !registry::is_live(self.base_pointer()) {
            return Ok(());
        }
        let mut base = self.lock("event_del")?;
        if self.has(Status::FINALIZING) {
            return Ok(());
        }
        base.delete(self);
        let opted_out =
            wait == Wait::UnlessFinalizeFlag && self.events.get().contains(What::FINALIZE);
        if wait != Wait::Never && !opted_out {
            base.await_callback(self);
        }
        Ok(())
    }

    /// Stops the timeout, and leaves the rest of the event pending.
    pub fn remove_timer(self) -> Result<(), Failed> {
        let mut base = self.lock("event_remove_timer")?;
        if self.has(Status::TIMING) {
            base.remove_timer(self);
        }
        Ok(())
    }

    /// Which of `asked` the event is pending or active for, and for `TIMEOUT` the wall time.
    pub fn pending(self, asked: What, wants_deadline: bool) -> (What, Option<Micros>) {
        let Ok(mut base) = self.lock("event_pending") else { return (What::empty(), None) };
        let when = |status, what| if self.has(status) { what } else { What::empty() };
        let all = when(Status::INSERTED, self.events.get() - What::TIMEOUT)
            | when(Status::TIMING, What::TIMEOUT)
            | when(Status::ACTIVE, self.result.get());
        let pending = all & asked & (What::IO | What::SIGNAL | What::TIMEOUT);
        let timed = wants_deadline && pending.contains(What::TIMEOUT);
        (pending, timed.then(|| base.clock.wall_time_of(self.deadline())))
    }

    pub fn set_priority(self, priority: c_int) -> Result<(), Failed> {
        let base = self.lock("event_priority_set")?;
        let valid = u8::try_from(priority).ok().filter(|&p| p < base.base.priority_count());
        self.task.priority.set(valid.filter(|_| !self.has(Status::ACTIVE)).ok_or(Failed)?);
        Ok(())
    }

    /// Deletes the event for good, and has the loop call `finalizer` when no callback is running.
    ///
    /// # Safety
    /// The finalizer may be called with the event and its argument. If `then_free`, the event's
    /// block came from the allocation hooks.
    pub unsafe fn finalize(
        self,
        finalizer: Option<FinalizeFn>,
        then_free: bool,
    ) -> Result<(), Failed> {
        let mut base = self.lock("event_finalize")?;
        if !self.has(Status::FINALIZING) {
            base.delete(self);
            base.activate(self, What::FINALIZE, 1);
            self.set(Status::FINALIZING, true);
        }
        self.task.kind.set(if then_free { Kind::FreeingFinalizer } else { Kind::Finalizer });
        self.task.function.set(finalizer.map_or(std::ptr::null(), |f| f as *const ()));
        Ok(())
    }

    /// Marks an idle event as no longer assigned.
    pub fn unassign(self) {
        debug::check_not_added(self.0);
        debug::forget(self);
        self.set(Status::INITIALIZED, false);
    }

    pub fn is_initialized(self) -> bool {
        self.has(Status::INITIALIZED)
    }

    pub fn assignment(self) -> Assignment {
        debug::check_assigned(self);
        Assignment {
            base: self.base_pointer(),
            fd: self.fd.get(),
            events: self.events.get(),
            function: self.function(),
            argument: self.task.argument.get(),
        }
    }

    #[inline(always)]
    pub(super) fn lock<'a>(self, caller: &str) -> Result<Locked<'a>, Failed> {
        let base = self.base().ok_or_else(|| no_base(caller))?;
        debug::check_assigned(self);
        Ok(base.lock())
    }

    #[inline(always)]
    fn short_cut<'a>(self) -> Option<Locked<'a>> {
        if registry::is_first(self.base_pointer()) {
            // SAFETY: it is the event's base.
            return Some(unsafe { &*registry::first() }.without_lock());
        }
        std::hint::cold_path();
        self.base().filter(|base| base.allows_short_cuts).map(Base::without_lock)
    }

    /// A signal event's calls are counted outside it while they run, so changes wait for them.
    #[inline(always)]
    fn lock_for_change<'a>(self, caller: &str) -> Result<Locked<'a>, Failed> {
        let mut base = self.lock(caller)?;
        if self.is_signal() {
            base.await_callback(self);
        }
        Ok(base)
    }

    #[inline]
    pub(super) fn base_pointer(self) -> *const Base {
        self.base.get().cast()
    }

    #[inline]
    fn base<'a>(self) -> Option<&'a Base> {
        // SAFETY: whoever gave the event its base vouched for it.
        unsafe { self.base_pointer().as_ref() }
    }
}

#[cold]
#[inline(never)]
fn no_base(caller: &str) -> Failed {
    warning!("{caller}: event has no event_base set.");
    Failed
}
