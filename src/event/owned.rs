//! Events for the layers above, which may not use `unsafe`.

use std::ffi::{c_int, c_short, c_void};
use std::ptr::{self, NonNull};

use super::base::Locked;
use super::schedule::Refusal;
use super::{Assignment, Base, Event, EventFn, Handle, Timeout, Wait, What, debug};
use crate::abi::event_layout::{Marks, Status};
use crate::error::Failed;
use crate::mem::{self, Shared};
use crate::sys::Fd;

/// A `struct event` that is a field of a shared object, and calls a Rust function on it.
///
/// The event holds no counts. Its owner keeps the base alive, and dropping the owner deletes the
/// event. Unless it says so, no method waits for another thread's callback.
/// Until it is bound, the event is never pending and cannot be added.
#[derive(Default)]
#[repr(transparent)]
pub struct OwnedEvent(Event);

impl OwnedEvent {
    /// Makes the event idle, and gives it a purpose. `handler` captures nothing.
    pub fn bind<T, F>(&self, base: &Shared<Base>, owner: &Shared<T>, fd: Fd, events: What, _: F)
    where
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
        self.delete();
        let assignment = Assignment {
            base: base.as_ptr(),
            fd,
            events: events | What::FINALIZE,
            function: Some(call::<T, F> as EventFn),
            argument: owner.as_ptr().cast(),
        };
        // SAFETY: the event is idle, all cells, and stays in place for as long as its owner.
        if unsafe { Handle::assign(NonNull::from(&self.0), assignment) }.is_err() {
            // Debug mode had no memory to track it. Adding it will fail, and report that.
            self.0.base.set(ptr::null());
        }
    }

    /// Says that the descriptor will usually be ready when the event is added. That changes nothing
    /// but the cost of finding out. It follows [`Self::bind`], and holds until the next.
    pub fn mark_usually_ready(&self) {
        // The event is idle, so the base, which may be running on another thread, is left alone.
        self.handle().mark(Marks::USUALLY_READY, true);
    }

    /// Unlike `event_add`, this starts to wait for the descriptor even if the event is active.
    #[inline]
    pub fn add(&self, timeout: Option<Timeout>) -> Result<(), Failed> {
        let event = self.handle();
        let result = self.lock().ok_or(Failed).map(|mut base| {
            if !event.has(Status::INSERTED) {
                base.insert(event)?;
            }
            base.add(event, timeout)
        });
        result?.map_err(Refusal::report)
    }

    /// Whether the event waits for its descriptor.
    #[inline]
    pub fn is_inserted(&self) -> bool {
        // SAFETY: the owner keeps the base alive.
        let base = unsafe { self.0.base.get().cast::<Base>().as_ref() };
        base.map(|base| base.lock.guard()).is_some_and(|_guard| self.handle().has(Status::INSERTED))
    }

    #[inline]
    pub fn delete(&self) {
        if self.is_bound() {
            let _ = self.handle().delete(Wait::Never);
        }
    }

    /// Also waits for a callback on another thread, so the owner's lock must not be held.
    pub fn delete_and_wait(&self) {
        if self.is_bound() {
            let _ = self.handle().delete(Wait::Always);
        }
    }

    /// Stops the timeout, and forgets the interval even if the event is idle.
    pub fn remove_timer(&self) {
        if self.is_bound() {
            let _ = self.handle().remove_timer();
            self.lock().inspect(|_| self.handle().mark(Marks::REPEATS, false));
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
        if self.is_bound() { self.handle().pending(asked, false).0 } else { What::empty() }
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
        self.handle().set_priority(priority)
    }

    #[inline]
    fn handle(&self) -> Handle {
        Handle(NonNull::from(&self.0))
    }

    #[inline]
    fn lock(&self) -> Option<Locked<'_>> {
        self.is_bound().then(|| self.handle().lock("event").ok())?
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
