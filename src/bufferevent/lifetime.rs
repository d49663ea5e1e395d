//! The life of a bufferevent, and its lock.
//!
//! Two counts govern it. [`Shared`] keeps the memory, so nothing dangles. libevent's own
//! *references* keep it working: the program starts with one. When the last has gone and no call is
//! in progress, the bufferevent is *released* and falls silent. Its *teardown*, which closes the
//! descriptor and empties the buffers, follows from the loop.

use std::cell::Cell;
use std::ptr;

use super::{BufferEvent, Direction, Result};
use crate::diagnostics::leaks;
use crate::mem::Shared;
use crate::sync::{Guard, LockKind};

pub(super) struct Lifetime {
    references: Cell<u32>,
    /// Calls in progress, which put off the release.
    calls: Cell<u32>,
    stage: Cell<Stage>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Working,
    Released,
}

impl Default for Lifetime {
    fn default() -> Self {
        Self { references: Cell::new(1), calls: Cell::new(0), stage: Cell::new(Stage::Working) }
    }
}

/// Holds a bufferevent's lock, and keeps it from being released.
#[must_use]
pub struct Entered<'a> {
    bev: &'a BufferEvent,
    guard: Guard<'a>,
}

impl Entered<'_> {
    pub(super) fn unlocked(&mut self, work: impl FnOnce()) {
        self.guard.unlocked(work);
    }
}

impl Drop for Entered<'_> {
    #[inline]
    fn drop(&mut self) {
        self.bev.end_call();
    }
}

impl BufferEvent {
    /// Ends the making of a bufferevent, which from now on lives until it is released.
    pub(super) fn hand_over(&self) {
        self.public.keeper.replace(Some(self.shared()));
        leaks::note_made(self, leaks::Kind::Bufferevent, 0);
    }

    /// Gives the bufferevent and its buffers a lock, unless they have one.
    pub fn enable_locking(&self) -> Result {
        match self.underlying() {
            Some(below) => self.share_lock(&below),
            None => self.share_lock(self),
        }
    }

    pub(super) fn share_lock(&self, owner: &Self) -> Result {
        if self.lock.is_enabled() {
            return Ok(());
        }
        if ptr::eq(self, owner) {
            self.lock.enable(LockKind::Recursive)?;
        } else {
            owner.enable_locking()?;
            self.lock.share(&owner.lock)?;
        }
        for buffer in [&self.input, &self.output] {
            // This fails for a buffer that the program gave a lock of its own, which will do.
            let _ = buffer.own_lock()?.share(&self.lock);
        }
        Ok(())
    }

    #[inline]
    pub fn enter(&self) -> Entered<'_> {
        self.entered(self.lock.guard())
    }

    /// `None` if another thread holds the lock.
    pub(super) fn try_enter(&self) -> Option<Entered<'_>> {
        self.lock.try_guard().map(|guard| self.entered(guard))
    }

    #[inline]
    fn entered<'a>(&'a self, guard: Guard<'a>) -> Entered<'a> {
        self.begin_call();
        Entered { bev: self, guard }
    }

    /// Like [`Self::enter`], for a caller who will [`Self::unlock`].
    pub fn lock(&self) {
        self.lock.acquire();
        self.begin_call();
    }

    pub fn unlock(&self) {
        self.end_call();
        self.lock.release();
    }

    pub fn incref(&self) {
        let _guard = self.lock.guard();
        self.lifetime.references.update(|count| count.saturating_add(1));
    }

    /// Says whether that released the bufferevent.
    pub fn decref(&self) -> bool {
        let _guard = self.lock.guard();
        self.lifetime.references.update(|count| count.saturating_sub(1));
        self.release_if_unused();
        self.is_released()
    }

    /// Silences the bufferevent and gives up a reference.
    pub fn free(&self) {
        let _entered = self.enter();
        self.clear_callbacks();
        self.cancel_lookup();
        self.decref();
    }

    pub(super) fn references(&self) -> u32 {
        self.lifetime.references.get()
    }

    #[inline]
    pub(super) fn is_referenced(&self) -> bool {
        self.lifetime.references.get() > 0
    }

    #[inline]
    pub(super) fn is_released(&self) -> bool {
        self.lifetime.stage.get() == Stage::Released
    }

    #[inline]
    pub(super) fn begin_call(&self) {
        self.lifetime.calls.update(|count| count.wrapping_add(1));
    }

    #[inline]
    pub(super) fn end_call(&self) {
        self.lifetime.calls.update(|count| count.wrapping_sub(1));
        self.release_if_unused();
    }

    #[inline]
    fn release_if_unused(&self) {
        if !self.is_referenced() && self.lifetime.calls.get() == 0 {
            self.release();
        }
    }

    #[inline(never)]
    fn release(&self) {
        if self.lifetime.stage.replace(Stage::Released) == Stage::Released {
            return;
        }
        let this = self.shared();
        self.clear_callbacks();
        Direction::BOTH.into_iter().for_each(|direction| self.disarm(direction));
        self.stop_refills();
        self.cancel_slow_repeat();
        self.stop_sharing_load();
        leaks::note_freed(self);
        let base = self.base().filter(|base| !base.is_closed());
        base.as_ref().inspect(|base| self.defer_teardown(base));
        // This may release the bufferevent below, which a filter's cleanup must still find whole.
        self.ops().release(self);
        if base.is_none() {
            Self::tear_down(&this);
        }
        // From here on the queued teardown holds the memory.
        self.public.keeper.take();
    }

    pub(super) fn tear_down(bev: &Shared<Self>) {
        let _guard = bev.lock.guard();
        bev.ops().teardown(bev);
        bev.input.reset();
        bev.output.reset();
        bev.drop_meter();
        bev.clear_callbacks();
    }
}
