//! The queues of work that is ready to run.
//!
//! They are linked through the tasks themselves, so activating can never fail.

use std::ops::Deref;
use std::ptr::NonNull;

use super::Handle;
use super::base::State;
use crate::abi::event_layout::{Status, Task};
use crate::mem::{OutOfMemory, TryGrowVec};

/// Each of these says which queue a task is in.
pub(super) const QUEUED: Status = Status::ACTIVE.union(Status::POSTPONED).union(Status::AT_CLOSE);

/// A task that is queued or about to be. Whoever owns it keeps it in place until it is dequeued.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct TaskRef(pub NonNull<Task>);

impl Deref for TaskRef {
    type Target = Task;

    #[inline]
    fn deref(&self) -> &Task {
        // SAFETY: see the type. All of a task's fields are cells.
        unsafe { self.0.as_ref() }
    }
}

impl TaskRef {
    #[inline]
    pub fn has(self, status: Status) -> bool {
        self.status.get().intersects(status)
    }

    #[inline]
    pub fn set(self, status: Status, on: bool) {
        let old = self.status.get();
        self.status.set(if on { old | status } else { old - status });
    }
}

/// First in, first out. The first task's `previous` is stale, so taking it touches no other.
#[derive(Default)]
pub(super) struct Queue {
    first: Option<TaskRef>,
    last: Option<TaskRef>,
}

impl Queue {
    #[inline]
    pub fn first(&self) -> Option<TaskRef> {
        self.first
    }

    #[inline]
    pub fn push(&mut self, task: TaskRef) {
        task.next.set(None);
        match self.last.replace(task) {
            Some(last) => {
                last.next.set(Some(task.0));
                task.previous.set(Some(last.0));
            }
            None => self.first = Some(task),
        }
    }

    #[inline]
    pub fn pop(&mut self) -> Option<TaskRef> {
        let task = self.first?;
        self.first = task.next.get().map(TaskRef);
        match self.first {
            Some(next) => Handle(next.0.cast()).prefetch(),
            None => self.last = None,
        }
        Some(task)
    }

    pub fn remove(&mut self, task: TaskRef) {
        if self.first == Some(task) {
            self.pop();
            return;
        }
        let (previous, next) = (task.previous.get(), task.next.get());
        if let Some(previous) = previous {
            TaskRef(previous).next.set(next);
        }
        match next {
            Some(next) => TaskRef(next).previous.set(previous),
            None => self.last = previous.map(TaskRef),
        }
    }

    fn tasks(&self) -> impl Iterator<Item = TaskRef> {
        std::iter::successors(self.first, |task| task.next.get().map(TaskRef))
    }
}

#[derive(Default)]
pub(super) struct Queues {
    /// Most urgent first.
    by_priority: Vec<Queue>,
    /// Deferred calls beyond this turn's share. They count as active.
    pub postponed: Queue,
    pub deferred_this_turn: usize,
    /// Deferred calls for when the base is freed. They do not count as active.
    pub at_close: Queue,
}

impl Queues {
    /// Only while the queues are empty.
    pub fn set_priority_count(&mut self, count: u8) -> Result<(), OutOfMemory> {
        self.by_priority.truncate(count.into());
        self.by_priority.try_grow_to(count.into())
    }

    /// A priority from before the count was lowered stands for the least urgent.
    #[inline]
    pub fn at(&mut self, priority: u8) -> &mut Queue {
        let mut index = usize::from(priority);
        if index >= self.by_priority.len() {
            std::hint::cold_path();
            index = self.by_priority.len() - 1;
        }
        &mut self.by_priority[index]
    }

    #[inline]
    pub fn most_urgent(&self) -> Option<u8> {
        self.by_priority.iter().position(|queue| queue.first.is_some()).map(|index| index as u8)
    }

    pub fn active_tasks(&self) -> impl Iterator<Item = TaskRef> {
        self.by_priority.iter().flat_map(Queue::tasks)
    }
}

impl State {
    #[inline]
    pub fn count_as_active(&mut self, task: TaskRef, status: Status) {
        task.set(status, true);
        self.added.increment();
        self.active.increment();
    }

    #[inline]
    fn count_as_inactive(&mut self, task: TaskRef) {
        task.set(Status::ACTIVE | Status::POSTPONED, false);
        self.added.decrement();
        self.active.decrement();
    }

    /// Takes the task out of whichever queue it is in, and says whether there was one.
    #[inline]
    pub fn dequeue(&mut self, task: TaskRef) -> bool {
        let queued = task.has(QUEUED);
        if queued {
            self.unlink(task);
        }
        queued
    }

    fn unlink(&mut self, task: TaskRef) {
        if task.has(Status::AT_CLOSE) {
            task.set(Status::AT_CLOSE, false);
            return self.queues.at_close.remove(task);
        }
        match task.has(Status::ACTIVE) {
            true => self.queues.at(task.priority.get()).remove(task),
            false => self.queues.postponed.remove(task),
        }
        self.count_as_inactive(task);
    }

    #[inline(always)]
    pub fn take_next_active(&mut self, priority: u8) -> Option<TaskRef> {
        self.queues.at(priority).pop().inspect(|&task| self.count_as_inactive(task))
    }

    #[inline(always)]
    pub fn enqueue(&mut self, task: TaskRef) {
        self.queues.at(task.priority.get()).push(task);
        self.count_as_active(task, Status::ACTIVE);
        self.wake();
    }
}
