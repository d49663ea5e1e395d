//! Calls that the layers above leave for the loop to make.

use std::ffi::c_void;
use std::ptr::NonNull;

use super::base::{Base, Locked};
use super::queue::{QUEUED, TaskRef};
use crate::abi::event_layout::{Kind, Status, Task};
use crate::mem::{self, Shared};

/// More than this in one turn wait for the next, so that a chain of them cannot starve I/O.
const MOST_PER_TURN: usize = 33;

/// A place in a base's queues for the object that this is a field of.
///
/// While it is queued it holds a count on that object, and further requests are ignored. Handlers
/// are functions that capture nothing. Requests say whether they queued it.
#[derive(Default)]
pub struct Deferred(Task);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    Run,
    Drop,
}

/// Gives up the count on the owner, after calling the handler if that is its fate.
type Finish = unsafe fn(owner: *mut c_void, Fate);

impl Deferred {
    /// Has the loop call `handler`. Freeing the base drops the call.
    #[inline]
    pub fn schedule<T, F>(&self, base: &Base, priority: u8, owner: &Shared<T>, handler: F) -> bool
    where
        F: Fn(&Shared<T>) + Copy + 'static,
    {
        let mut base = base.lock();
        let task = self.claim(Kind::Deferred, priority, owner, handler);
        task.inspect(|&task| base.defer(task)).is_some()
    }

    /// Like a finalizer: it has no limit per turn, and freeing the base makes the call.
    pub fn schedule_teardown<T, F>(
        &self,
        base: &Base,
        priority: u8,
        owner: &Shared<T>,
        handler: F,
    ) -> bool
    where
        F: Fn(&Shared<T>) + Copy + 'static,
    {
        let mut base = base.lock();
        let task = self.claim(Kind::Teardown, priority, owner, handler);
        task.inspect(|&task| base.enqueue(task)).is_some()
    }

    /// Has `handler` called when the base is freed, for an object that nobody else will clean up.
    pub fn at_close<T, F>(&self, base: &Base, owner: &Shared<T>, handler: F)
    where
        F: Fn(&Shared<T>) + Copy + 'static,
    {
        let mut base = base.lock();
        if let Some(task) = self.claim(Kind::Teardown, 0, owner, handler) {
            task.set(Status::AT_CLOSE, true);
            base.queues.at_close.push(task);
        }
    }

    /// Withdraws a request that was made on `base`. The caller has its own count on the owner.
    pub fn cancel(&self, base: &Base) {
        let mut base = base.lock();
        if base.dequeue(self.task()) {
            finish(&mut base, self.task(), Fate::Drop);
        }
    }

    pub fn is_queued(&self) -> bool {
        self.task().has(QUEUED)
    }

    fn task(&self) -> TaskRef {
        TaskRef(NonNull::from(&self.0))
    }

    /// Fills the task in, unless it is queued already.
    #[inline]
    fn claim<T, F>(&self, kind: Kind, priority: u8, owner: &Shared<T>, _: F) -> Option<TaskRef>
    where
        F: Fn(&Shared<T>) + Copy,
    {
        if self.is_queued() {
            return None;
        }
        assert!(owner.embeds(self), "a deferred call must be a field of its owner");
        let finish: Finish = |owner, fate| {
            // SAFETY: this is the count taken below, and we were given an `F`.
            let (owner, handler) =
                unsafe { (Shared::from_raw(owner.cast()), mem::stateless::<F>()) };
            if fate == Fate::Run {
                handler(&owner);
            }
        };
        self.0.kind.set(kind);
        self.0.priority.set(priority);
        self.0.function.set(finish as *const ());
        self.0.argument.set(owner.clone().into_raw().cast());
        Some(self.task())
    }
}

/// Runs or drops a deferred call that has left its queue.
#[inline(always)]
pub(super) fn finish(base: &mut Locked<'_>, task: TaskRef, fate: Fate) {
    let (function, owner) = (task.function.get(), task.argument.get());
    // SAFETY: `claim` stored a `Finish` and the owner that suits it, and each claim ends here once.
    base.unlocked(|| unsafe { std::mem::transmute::<*const (), Finish>(function)(owner, fate) })
}

impl Locked<'_> {
    fn defer(&mut self, task: TaskRef) {
        if self.queues.deferred_this_turn < MOST_PER_TURN {
            self.queues.deferred_this_turn += 1;
            self.enqueue(task);
        } else {
            self.count_as_active(task, Status::POSTPONED);
            self.queues.postponed.push(task);
            self.wake();
        }
    }

    pub fn resume_postponed(&mut self) {
        self.queues.deferred_this_turn = 0;
        while let Some(task) = self.queues.postponed.first() {
            self.dequeue(task);
            self.enqueue(task);
            self.queues.deferred_this_turn += 1;
        }
    }
}
