//! Events that the base allocates for one callback, `loopexit` among them.

use std::ffi::{c_short, c_void};
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;

use super::base::Base;
use super::events::Assignment;
use super::handle::Handle;
use super::timeout::Timeout;
use crate::abi::event_layout::{Kind, What};
use crate::error::Failed;
use crate::sys::Fd;

impl Handle {
    /// Has the callback called once, when the descriptor is ready or the time is up.
    ///
    /// # Safety
    /// The base is live, and the function may be called with the argument.
    pub unsafe fn once(mut assignment: Assignment, timeout: Option<Timeout>) -> Result<(), Failed> {
        let asked = assignment.events;
        if asked.intersects(What::SIGNAL | What::PERSIST)
            || !asked.intersects(What::IO | What::TIMEOUT)
        {
            return Err(Failed);
        }
        assignment.events &= What::IO;
        let is_timer = assignment.events.is_empty();
        if is_timer {
            assignment.fd = -1;
        }
        // SAFETY: the caller vouches for the assignment.
        let event = unsafe { Self::allocate(|_| assignment) }?;
        event.task.kind.set(Kind::Once);
        if is_timer && timeout.is_none_or(Timeout::is_zero) {
            event.activate(What::TIMEOUT, 1);
            return Ok(());
        }
        // SAFETY: an event that could not be added is idle, and known only here.
        event.add(timeout).inspect_err(|_| unsafe { event.release() })
    }
}

impl Base {
    /// Ends the loop after the turn in which `delay` has passed.
    pub fn exit_loop(&self, delay: Option<Timeout>) -> Result<(), Failed> {
        unsafe extern "C-unwind" fn exit(_: Fd, _: c_short, base: *mut c_void) {
            // SAFETY: the base that is calling us is live.
            unsafe { &*base.cast::<Base>() }.got_exit.store(true, Relaxed);
        }

        let base = ptr::from_ref(self);
        let argument = base.cast_mut().cast();
        let assignment =
            Assignment { base, fd: -1, events: What::TIMEOUT, function: Some(exit), argument };
        // SAFETY: the event goes with the base, and `exit` takes the base as its argument.
        unsafe { Handle::once(assignment, delay) }
    }
}
