//! Simple timers: events that fire once, and wait for nothing but their timeout.
//!
//! Such an event has no siblings. So while its timer runs and it is not active, it is *marked*: one
//! of those two links points to its base. A single comparison then stands for four tests.

use std::ptr::NonNull;

use super::handle::Handle;
use super::timeout::Delay;
use crate::abi::event_layout::{SiblingLink, Status, What};

/// The kind of timeout that a marked timer has.
#[derive(Clone, Copy)]
pub(super) enum Mark {
    Ordinary,
    Common,
}

impl Handle {
    /// Whether it is a simple timer with exactly this status.
    #[inline]
    pub(super) fn is_simple_timer(self, status: Status) -> bool {
        self.task.status().get() == status | Status::INITIALIZED && self.has_simple_events()
    }

    /// The events are tested again because programs may write to that field.
    #[inline(always)]
    pub(super) fn has_mark(self, mark: Mark, base: NonNull<()>) -> bool {
        self.link_for(mark).get() == Some(base.cast()) && self.has_simple_events()
    }

    #[inline(always)]
    pub(super) fn mark(self, mark: Mark) {
        self.link_for(mark).set(NonNull::new(self.base.get().cast_mut().cast()));
    }

    #[inline(always)]
    pub(super) fn remove_mark(self, mark: Mark) {
        self.link_for(mark).set(None);
    }

    /// For any event whose timer has just been given `delay`.
    #[inline(always)]
    pub(super) fn mark_if_simple(self, delay: Delay) {
        if self.is_simple_timer(Status::TIMING) {
            self.mark(if delay.is_common() { Mark::Common } else { Mark::Ordinary });
        }
    }

    /// For any event whose timer stops, or that becomes active.
    #[inline(always)]
    pub(super) fn unmark(self) {
        if !self.has(Status::INSERTED) {
            self.remove_mark(Mark::Ordinary);
            self.remove_mark(Mark::Common);
        }
    }

    #[inline(always)]
    fn has_simple_events(self) -> bool {
        !self.events.get().intersects(What::IO | What::SIGNAL | What::PERSIST)
    }

    #[inline(always)]
    fn link_for(&self, mark: Mark) -> &SiblingLink {
        match mark {
            Mark::Ordinary => &self.previous_sibling,
            Mark::Common => &self.next_sibling,
        }
    }
}
