//! The queues of tasks that are ready to run, and the counts that programs can ask for.
//!
//! The queues are linked through the tasks themselves, so activating can never fail.

use std::ptr::NonNull;

use super::handle::TaskRef;
use crate::mem::{OutOfMemory, TryGrowVec};

/// First in, first out. The first task's `previous` is stale, so taking it touches no other.
#[derive(Clone, Copy)]
pub(super) struct Queue {
    first: Option<TaskRef>,
    /// It means nothing while the queue is empty.
    last: TaskRef,
}

impl Default for Queue {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl Queue {
    pub const EMPTY: Self = Self { first: None, last: TaskRef(NonNull::dangling()) };

    pub fn first(&self) -> Option<TaskRef> {
        self.first
    }

    #[inline]
    pub fn push(&mut self, task: TaskRef) {
        let last = std::mem::replace(&mut self.last, task);
        task.next.set(None);
        if self.first.is_some() {
            last.next.set(Some(task.0));
            task.previous.set(Some(last.0));
        } else {
            std::hint::cold_path();
            self.first = Some(task);
        }
    }

    #[inline]
    pub fn pop(&mut self) -> Option<TaskRef> {
        let task = self.first?;
        self.first = task.next.get().map(TaskRef);
        Some(task)
    }

    pub fn remove(&mut self, task: TaskRef) {
        let Some(previous) = task.previous.get().filter(|_| self.first != Some(task)) else {
            self.pop();
            return;
        };
        TaskRef(previous).next.set(task.next.get());
        match task.next.get() {
            Some(next) => TaskRef(next).previous.set(Some(previous)),
            None => self.last = TaskRef(previous),
        }
    }
}

/// A queue for every priority that the base has had: its events keep theirs when it gives some up.
pub(super) struct ActiveQueues {
    /// Most bases have no other. Its stores can begin before the task's priority has been read.
    first: Queue,
    others: Vec<Queue>,
}

impl ActiveQueues {
    pub const EMPTY: Self = Self { first: Queue::EMPTY, others: Vec::new() };

    pub fn grow_to(&mut self, count: u8) -> Result<(), OutOfMemory> {
        self.others.try_grow_to(usize::from(count) - 1)
    }

    #[inline(always)]
    pub fn at(&mut self, priority: u8) -> &mut Queue {
        let Some(index) = priority.checked_sub(1) else { return &mut self.first };
        std::hint::cold_path();
        // Only a program that writes to the event's field can get beyond the last.
        self.others.get_mut(usize::from(index)).unwrap_or(&mut self.first)
    }

    #[inline(always)]
    pub fn push(&mut self, task: TaskRef) {
        self.at(task.priority.get()).push(task);
    }

    #[inline]
    pub fn most_urgent(&self) -> Option<u8> {
        self.queues().position(|queue| queue.first.is_some()).map(|index| index as u8)
    }

    pub fn tasks(&self) -> impl Iterator<Item = TaskRef> {
        let next = |task: &TaskRef| task.next.get().map(TaskRef);
        self.queues().flat_map(move |queue| std::iter::successors(queue.first, next))
    }

    #[inline]
    fn queues(&self) -> impl Iterator<Item = &Queue> {
        std::iter::once(&self.first).chain(&self.others)
    }
}

/// A count and its peak. It keeps their difference, so that a step changes only one number.
#[derive(Default)]
pub(super) struct Count {
    peak: isize,
    below_peak: isize,
}

impl Count {
    #[inline]
    pub fn get(&self) -> usize {
        (self.peak - self.below_peak) as usize
    }

    #[inline]
    pub fn increment(&mut self) {
        self.below_peak -= 1;
        if self.below_peak < 0 {
            self.raise_peak();
        }
    }

    /// Inlined, it would keep the step above from being one instruction.
    #[cold]
    #[inline(never)]
    fn raise_peak(&mut self) {
        self.peak -= std::mem::take(&mut self.below_peak);
    }

    #[inline]
    pub fn decrement(&mut self) {
        self.below_peak += 1;
    }

    /// As in libevent, clearing makes the peak 0 until the count next rises.
    pub fn peak(&mut self, clear: bool) -> usize {
        let peak = self.peak;
        if clear {
            *self = Self { peak: 0, below_peak: self.below_peak - peak };
        }
        peak as usize
    }
}
