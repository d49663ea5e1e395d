//! What a base keeps for sending the small writes of a turn together, if it was asked to.

use std::any::Any;
use std::cell::RefCell;
use std::ops::Deref;

use crate::mem::{OutOfMemory, try_box};
use crate::sys::ring::{self, Parcel, Ring};
use crate::util::log::{ErrorText, debug};

#[derive(Default)]
pub struct Outbox {
    ring: RefCell<Option<Ring>>,
    /// The senders that wait, in a type of the layer above.
    senders: RefCell<Option<Box<dyn Any>>>,
}

impl Outbox {
    /// If the kernel refuses, sends are made singly.
    pub(super) fn open(&self) {
        let opened = Ring::open();
        self.ring
            .replace(opened.inspect_err(|&errno| debug!("io_uring: {}", ErrorText(errno))).ok());
    }

    pub(super) fn close_ring(&self) {
        self.ring.take();
    }

    pub(super) fn close(&self) {
        self.close_ring();
        self.senders.take();
    }

    pub fn send_all<B: Deref<Target = [u8]>>(&self, parcels: &mut [Parcel<B>]) {
        ring::send_all(&mut self.ring.borrow_mut(), parcels);
    }

    /// The list of senders, which `make` provides the first time. `None` while there is no ring.
    #[inline]
    pub fn senders<T: Any + Clone>(
        &self,
        make: impl FnOnce() -> Result<T, OutOfMemory>,
    ) -> Option<T> {
        self.ring.borrow().as_ref()?;
        let mut senders = self.senders.borrow_mut();
        if let Some(known) = senders.as_ref().and_then(|any| any.downcast_ref::<T>()) {
            return Some(known.clone());
        }
        let made = make().ok()?;
        *senders = Some(try_box(made.clone()).ok()?);
        Some(made)
    }
}
