//! Events for the layers above, which may not use `unsafe`.

use std::ffi::{c_int, c_short, c_void};
use std::ptr::{self, NonNull};

use super::base::{Base, Locked};
use super::error::AddError;
use super::events::{Assignment, Wait};
use super::handle::{EventFn, Handle};
use super::timeout::Timeout;
use super::{debug, registry};
use crate::abi::event_layout::{Event, Status, What};
use crate::backend::Readiness;
use crate::error::Failed;
use crate::mem::{self, Shared};
use crate::sys::Fd;

/// A `struct event` that is a field of a shared object, and calls a Rust function on it.
///
/// The event holds no counts, and dropping its owner deletes it. Until it is bound, and once its
/// base has been freed, it is idle and cannot be added. Unless it says so, no method waits for
/// another thread's callback.
#[derive(Default)]
#[repr(transparent)]
pub struct OwnedEvent(Event);

impl OwnedEvent {
    /// Makes the event idle, and gives it a purpose. `handler` captures nothing.
    pub fn bind<T, F>(&self, base: &Shared<Base>, owner: &Shared<T>, fd: Fd, events: What, _: F)
    where
        T: 'static,
        F: Fn(&Shared<T>, What) + Copy + 'static,
    {
        unsafe extern "C-unwind" fn call<T, F>(_: Fd, what: c_short, owner: *mut c_void)
        where
            F: Fn(&Shared<T>, What) + Copy,
        {
            // SAFETY: an owner that is being dropped on another thread waits for this call before
            // its block is released.
            if let Some(owner) = unsafe { Shared::<T>::try_retain(owner.cast()) } {
                // SAFETY: `bind` was given an `F`.
                let handler = unsafe { mem::stateless::<F>() };
                handler(&owner, What::from_bits_retain(what));
            }
        }

        assert!(owner.embeds(self), "an event must be a field of its owner");
        let assignment = Assignment {
            base: base.as_ptr(),
            fd,
            events: events | What::FINALIZE,
            function: Some(call::<T, F> as EventFn),
            argument: owner.as_ptr().cast(),
        };
        // SAFETY: the event stays in place for as long as its owner, which suits the function.
        unsafe { self.assign(assignment) }
    }

    /// # Safety
    /// As for [`Handle::assign`], but the event need not be idle.
    #[inline(never)]
    unsafe fn assign(&self, assignment: Assignment) {
        self.delete();
        // SAFETY: the event is idle and all cells, and the caller vouches for the rest.
        if unsafe { Handle::assign(NonNull::from(&self.0), assignment) }.is_err() {
            // Debug mode had no memory to track it. Adding it will fail, and report that.
            self.0.base.set(ptr::null());
        }
    }

    /// Unlike `event_add`, this starts to wait for the descriptor even if the event is active.
    #[inline]
    pub fn add(&self, timeout: Option<Timeout>) -> Result<(), Failed> {
        self.add_expecting(Readiness::Unknown, timeout)
    }

    /// Like [`Self::add`]. What is expected changes nothing but the cost of finding out.
    #[inline]
    pub fn add_expecting(
        &self,
        readiness: Readiness,
        timeout: Option<Timeout>,
    ) -> Result<(), Failed> {
        let result = self.lock().ok_or(Failed).map(|mut base| {
            base.insert(self.handle(), readiness)?;
            base.add(self.handle(), timeout)
        });
        result?.map_err(AddError::report)
    }

    /// Whether the event waits for its descriptor.
    #[inline]
    pub fn is_inserted(&self) -> bool {
        self.lock().is_some_and(|_base| self.handle().has(Status::INSERTED))
    }

    #[inline(never)]
    pub fn delete(&self) {
        if self.is_bound() {
            let _ = self.handle().delete(Wait::Never);
        }
    }

    /// Also waits for a callback on another thread, so the owner's lock must not be held.
    #[inline(never)]
    pub fn delete_and_wait(&self) {
        if self.is_bound() {
            let _ = self.handle().delete(Wait::Always);
        }
    }

    /// Stops the timeout, and forgets the interval even if the event is idle.
    pub fn remove_timer(&self) {
        if let Some(mut base) = self.lock() {
            base.remove_timer(self.handle());
        }
    }

    /// Lets [`Self::fd`] answer for an event that has no base to be bound to yet.
    pub fn remember_fd(&self, fd: Fd) {
        if !self.is_bound() {
            self.0.fd.set(fd);
            self.0.events.set(What::FINALIZE);
        }
    }

    pub fn activate(&self, result: What) {
        if let Some(mut base) = self.lock() {
            base.activate(self.handle(), result, 1);
        }
    }

    /// Which of `asked` the event is pending or active for.
    #[inline]
    pub fn pending(&self, asked: What) -> What {
        self.usable().map_or(What::empty(), |event| event.pending(asked, false).0)
    }

    #[inline]
    pub fn is_bound(&self) -> bool {
        !self.0.base.get().is_null()
    }

    #[inline]
    pub fn fd(&self) -> Fd {
        if self.0.events.get().is_empty() { -1 } else { self.0.fd.get() }
    }

    #[inline]
    pub fn priority(&self) -> u8 {
        self.0.task.priority.get()
    }

    pub fn set_priority(&self, priority: c_int) -> Result<(), Failed> {
        self.usable().ok_or(Failed)?.set_priority(priority)
    }

    #[inline]
    fn handle(&self) -> Handle {
        Handle(NonNull::from(&self.0))
    }

    /// The handle, if its base may be touched.
    #[inline]
    fn usable(&self) -> Option<Handle> {
        registry::is_live(self.handle().base_pointer()).then(|| self.handle())
    }

    #[inline]
    fn lock(&self) -> Option<Locked<'_>> {
        self.usable()?.lock("event").ok()
    }
}

impl Drop for OwnedEvent {
    fn drop(&mut self) {
        if self.is_bound() {
            self.delete_and_wait();
            debug::forget(self.handle());
        }
    }
}
