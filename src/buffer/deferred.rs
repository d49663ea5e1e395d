//! Callbacks that wait for the loop, and hear of several changes at once.

use std::cell::{Cell, RefCell};

use super::{Buffer, Change, Result};
use crate::event::{Base, Deferred};
use crate::mem::{Held, Shared};

#[derive(Default)]
pub(super) struct Deferral {
    base: RefCell<Option<Shared<Base>>>,
    /// The changes so far, while a delivery is queued.
    pending: Cell<Option<Change>>,
}

/// A queued call. It is an object of its own so that, however it ends, it lets the buffer go.
struct Delivery {
    place: Deferred,
    buffer: Held<Buffer>,
    has_run: Cell<bool>,
}

impl Buffer {
    /// Has the program's callbacks run from the loop of `base`. The owner's are never deferred.
    pub fn defer_callbacks(&self, base: Shared<Base>) -> Result<()> {
        let _lock = self.lock();
        self.extras()?.deferral.base.replace(Some(base));
        Ok(())
    }
}

impl Deferral {
    #[inline]
    pub(super) fn is_on(&self) -> bool {
        self.base.borrow().is_some()
    }

    /// A change that no callback is there for breaks the sum, so only later ones will be reported.
    pub(super) fn start_again(&self, buffer: &Buffer) {
        let nothing = Change { before: buffer.len.get(), added: 0, removed: 0 };
        self.pending.set(self.pending.get().and(Some(nothing)));
    }

    /// Says whether the loop will report the change. Without memory for that it is better
    /// reported at once than never.
    #[inline]
    pub(super) fn postpone(&self, buffer: &Buffer, change: Change) -> bool {
        self.is_on() && self.add_to_delivery(buffer, change)
    }

    #[inline(never)]
    fn add_to_delivery(&self, buffer: &Buffer, change: Change) -> bool {
        if self.pending.get().is_some() {
            self.pending.set(Some(change.following(self.pending.get())));
            return true;
        }
        let Some(base) = self.base.borrow().clone() else { return false };
        let Some(delivery) = Delivery::new(buffer) else { return false };
        self.pending.set(Some(change));
        delivery.place.schedule(&base, base.default_priority(), &delivery, Delivery::run)
    }
}

impl Delivery {
    fn new(buffer: &Buffer) -> Option<Shared<Self>> {
        let (place, has_run) = Default::default();
        Shared::new(Self { place, buffer: buffer.hold()?, has_run }).ok()
    }

    fn run(delivery: &Shared<Self>) {
        let buffer = &*delivery.buffer;
        let _lock = buffer.lock();
        delivery.has_run.set(true);
        if let Some(extras) = buffer.extras.get()
            && let Some(change) = extras.deferral.pending.take()
            && !change.is_nothing()
        {
            extras.callbacks.run(buffer, change);
        }
    }
}

impl Drop for Delivery {
    /// If the base was freed first, later changes must not wait for this delivery.
    fn drop(&mut self) {
        if !self.has_run.get() {
            let _lock = self.buffer.lock();
            self.buffer.extras.get().inspect(|extras| extras.deferral.pending.set(None));
        }
    }
}
