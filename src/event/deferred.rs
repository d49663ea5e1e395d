//! Calls that the layers above leave for the loop to make.

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr::{self, NonNull};

use super::base::{Base, Locked};
use super::handle::TaskRef;
use super::state::QUEUED;
use crate::abi::event_layout::{Kind, Status, Task};
use crate::mem::{self, Shared};

/// A place in a base's queues for the object that this is a field of.
///
/// While it is queued it holds a count on that object, and further requests are ignored, as are
/// those on a base that has been freed. Requests say whether they queued it.
#[derive(Default)]
pub struct Deferred {
    task: Task,
    /// The base that it was last queued on. The address is only compared.
    base: Cell<*const Base>,
}

/// What a deferred call runs: a function's name, or a closure that captures nothing.
pub trait Handler<T>: Fn(&Shared<T>) + Copy + 'static {}

impl<T: 'static, F: Fn(&Shared<T>) + Copy + 'static> Handler<T> for F {}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    Call,
    Discard,
}

/// Gives up the count on the owner, after calling the handler if that is the ending.
type Finish = unsafe fn(owner: *mut c_void, Ending);

impl Deferred {
    /// Has the loop call `handler`. Freeing the base drops the call.
    #[inline]
    pub fn schedule<T>(
        &self,
        base: &Base,
        priority: u8,
        owner: &Shared<T>,
        handler: impl Handler<T>,
    ) -> bool {
        let mut base = base.lock();
        let task = self.prepare(&base, Kind::Deferred, priority, owner, handler);
        task.inspect(|&task| base.enqueue_deferred(task)).is_some()
    }

    /// Like a finalizer: it has no limit per turn, and freeing the base makes the call.
    pub fn schedule_teardown<T>(
        &self,
        base: &Base,
        priority: u8,
        owner: &Shared<T>,
        handler: impl Handler<T>,
    ) -> bool {
        let mut base = base.lock();
        let task = self.prepare(&base, Kind::Teardown, priority, owner, handler);
        task.inspect(|&task| base.enqueue(task)).is_some()
    }

    /// Has `handler` called when the base is freed, for an object that nobody else will clean up.
    pub fn at_close<T>(&self, base: &Base, owner: &Shared<T>, handler: impl Handler<T>) {
        let mut base = base.lock();
        if let Some(task) = self.prepare(&base, Kind::Teardown, 0, owner, handler) {
            task.set(Status::AT_CLOSE, true);
            base.at_close.push(task);
        }
    }

    /// Withdraws a request that was made on `base`.
    pub fn cancel(&self, base: &Base) {
        let mut base = base.lock();
        if ptr::eq(self.base.get(), base.base) && base.dequeue(self.task()) {
            finish(&mut base, self.task(), Ending::Discard);
        }
    }

    pub fn is_queued(&self) -> bool {
        self.task().has(QUEUED)
    }

    fn task(&self) -> TaskRef {
        TaskRef(NonNull::from(&self.task))
    }

    /// Fills the task in, if it can be queued.
    #[inline]
    fn prepare<T, F: Handler<T>>(
        &self,
        base: &Locked<'_>,
        kind: Kind,
        priority: u8,
        owner: &Shared<T>,
        _handler: F,
    ) -> Option<TaskRef> {
        if self.is_queued() || base.is_closed {
            return None;
        }
        assert!(owner.embeds(self), "a deferred call must be a field of its owner");
        let finish: Finish = |owner, ending| {
            // SAFETY: this is the count taken below, and we were given an `F`.
            let (owner, handler) =
                unsafe { (Shared::from_raw(owner.cast()), mem::stateless::<F>()) };
            if ending == Ending::Call {
                handler(&owner);
            }
        };
        self.base.set(base.base);
        self.task.kind.set(kind);
        self.task.priority.set(priority);
        self.task.function.set(finish as *const ());
        self.task.argument.set(owner.clone().into_raw().cast());
        Some(self.task())
    }
}

/// Makes or discards a deferred call that has left its queue.
#[inline(always)]
pub(super) fn finish(base: &mut Locked<'_>, task: TaskRef, ending: Ending) {
    let (function, owner) = (task.function.get(), task.argument.get());
    // SAFETY: `prepare` stored a `Finish` and the owner that suits it, and each ends here once.
    base.unlocked(|| unsafe { std::mem::transmute::<*const (), Finish>(function)(owner, ending) })
}
