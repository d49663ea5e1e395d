//! The queues of tasks that are ready to run, and the counts that programs can ask for.
//!
//! The queues are linked through the tasks themselves, so activating can never fail.

use super::handle::TaskRef;
use crate::mem::{OutOfMemory, TryGrowVec};

/// First in, first out. The first task's `previous` is stale, so taking it touches no other.
#[derive(Default)]
pub(super) struct Queue {
    first: Option<TaskRef>,
    /// Stale if the queue is empty.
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
        match (self.first, self.last.replace(task)) {
            (Some(_), Some(last)) => {
                last.next.set(Some(task.0));
                task.previous.set(Some(last.0));
            }
            _ => self.first = Some(task),
        }
    }

    #[inline]
    pub fn pop(&mut self) -> Option<TaskRef> {
        let task = self.first?;
        self.first = task.next.get().map(TaskRef);
        Some(task)
    }

    pub fn remove(&mut self, task: TaskRef) {
        let (previous, next) = (task.previous.get().map(TaskRef), task.next.get().map(TaskRef));
        match previous.filter(|_| self.first != Some(task)) {
            Some(previous) => previous.next.set(task.next.get()),
            None => self.first = next,
        }
        match next {
            Some(next) => next.previous.set(task.previous.get()),
            None => self.last = previous,
        }
    }
}

/// A queue for each priority, most urgent first.
#[derive(Default)]
pub(super) struct ActiveQueues(Vec<Queue>);

impl ActiveQueues {
    /// Only while the queues are empty.
    pub fn set_priority_count(&mut self, count: u8) -> Result<(), OutOfMemory> {
        self.0.truncate(count.into());
        self.0.try_grow_to(count.into())
    }

    /// A priority from before the count was lowered stands for the least urgent.
    #[inline]
    pub fn at(&mut self, priority: u8) -> &mut Queue {
        let mut index = usize::from(priority);
        if index >= self.0.len() {
            std::hint::cold_path();
            index = self.0.len() - 1;
        }
        &mut self.0[index]
    }

    #[inline]
    pub fn most_urgent(&self) -> Option<u8> {
        self.0.iter().position(|queue| queue.first.is_some()).map(|index| index as u8)
    }

    pub fn tasks(&self) -> impl Iterator<Item = TaskRef> {
        let next = |task: &TaskRef| task.next.get().map(TaskRef);
        self.0.iter().flat_map(move |queue| std::iter::successors(queue.first, next))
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
            std::hint::cold_path();
            self.peak -= std::mem::take(&mut self.below_peak);
        }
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
