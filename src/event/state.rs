//! All that changes in a base, and how tasks enter and leave its queues.

use std::ffi::{c_short, c_ulong};
use std::ptr::NonNull;

use super::clock::Clock;
use super::descriptors::Descriptors;
use super::handle::{Handle, TaskRef};
use super::queue::{ActiveQueues, Count, Queue};
use super::signals::Signals;
use super::timeout::Tokens;
use super::watchers::Watchers;
use super::wheel::Wheel;
use crate::abi::event_layout::{Kind, Status, Task};
use crate::backend::Backend;
use crate::mem::{OutOfMemory, Shared};
use crate::sync;

/// Each of these says which queue a task is in.
pub(super) const QUEUED: Status = Status::ACTIVE.union(Status::POSTPONED).union(Status::AT_CLOSE);

/// More deferred calls than this in one turn wait for the next, so that they cannot starve I/O.
const MOST_DEFERRED_PER_TURN: usize = 33;

pub(super) struct State {
    pub active: ActiveQueues,
    /// Deferred calls beyond this turn's share. They count as active.
    pub postponed: Queue,
    deferred_this_turn: usize,
    /// Deferred calls for when the base is freed. They do not count as active.
    pub at_close: Queue,
    /// What libevent has internal events for: one task for signals and one for common timeouts.
    internal: Shared<[Task; 2]>,

    /// Counts an event once for each of: inserted, timing, active. Internal tasks are left out.
    pub added_count: Count,
    pub active_count: Count,

    pub clock: Clock,
    pub tokens: Tokens,
    pub timers: Wheel,
    pub common_timers: Wheel,
    pub descriptors: Descriptors,
    pub signals: Signals,
    pub watchers: Watchers,
    pub backend: Shared<Backend>,

    pub loop_state: LoopState,
    pub running: Running,
    /// The program has freed the base, so nothing that is queued on it would ever run.
    pub is_closed: bool,
}

#[derive(Clone, Copy)]
pub(super) enum LoopState {
    Stopped,
    /// It will look at the base again before it waits.
    Awake {
        thread: c_ulong,
    },
    /// It has decided how long to wait, so a change from another thread has to wake it.
    Waiting {
        thread: c_ulong,
    },
}

/// The callback that the loop is in.
#[derive(Default)]
pub(super) struct Running {
    /// Its event, which is only compared: it may have been freed.
    pub event: Option<Handle>,
    /// Its queue. Between queues this is 0, than which nothing is more urgent.
    pub priority: u8,
    /// Whether the loop should poll as soon as it returns.
    pub ends_turn: bool,
    /// How many more times a signal event is to be called.
    pub deliveries_left: c_short,
    /// Whether another thread waits for it to return.
    pub is_awaited: bool,
    /// Counts the returns that were awaited, so that a waiter can tell its own from a later one.
    pub awaited_returns: u64,
}

impl State {
    pub fn new(backend: Shared<Backend>, mut clock: Clock) -> Result<Self, OutOfMemory> {
        Ok(Self {
            active: ActiveQueues::EMPTY,
            postponed: Queue::EMPTY,
            deferred_this_turn: 0,
            at_close: Queue::EMPTY,
            internal: Shared::new(Default::default())?,
            added_count: Count::default(),
            active_count: Count::default(),
            tokens: Tokens::default(),
            timers: Wheel::new(clock.now()),
            common_timers: Wheel::new(clock.now()),
            clock,
            descriptors: Descriptors::default(),
            signals: Signals::default(),
            watchers: Watchers::default(),
            backend,
            loop_state: LoopState::Stopped,
            running: Running::default(),
            is_closed: false,
        })
    }

    pub fn is_loop_thread(&self) -> bool {
        match self.loop_state {
            LoopState::Stopped => false,
            LoopState::Awake { thread } | LoopState::Waiting { thread } => {
                thread == sync::thread_id()
            }
        }
    }

    /// Makes the loop look at the base again, if it is waiting on another thread.
    #[inline]
    pub fn wake(&mut self) {
        if let LoopState::Waiting { thread } = self.loop_state {
            self.wake_thread(thread);
        }
    }

    #[cold]
    fn wake_thread(&mut self, thread: c_ulong) {
        if thread != sync::thread_id() {
            self.loop_state = LoopState::Awake { thread };
            self.backend.wake();
        }
    }

    /// Puts a task at the end of its priority's queue.
    #[inline(always)]
    pub fn enqueue(&mut self, task: TaskRef) {
        self.active.push(task);
        self.count_in(task, Status::ACTIVE);
    }

    /// Like [`Self::enqueue`], but within a limit for each turn.
    pub fn enqueue_deferred(&mut self, task: TaskRef) {
        if self.deferred_this_turn < MOST_DEFERRED_PER_TURN {
            self.deferred_this_turn += 1;
            self.enqueue(task);
        } else {
            self.postponed.push(task);
            self.count_in(task, Status::POSTPONED);
        }
    }

    /// Starts a turn with the deferred calls that the last one had no room for.
    #[inline]
    pub fn enqueue_postponed(&mut self) {
        self.deferred_this_turn = 0;
        while let Some(task) = self.postponed.pop() {
            self.count_out(task);
            self.enqueue(task);
            self.deferred_this_turn += 1;
        }
    }

    /// Queues one of the base's own tasks at the most urgent priority, unless it is there already.
    pub fn enqueue_internal(&mut self, kind: Kind) {
        let index = usize::from(kind == Kind::ActivateSignals);
        let task = TaskRef(NonNull::from(&self.internal[index]));
        if !task.has(Status::ACTIVE) {
            task.kind.set(kind);
            task.set(Status::ACTIVE, true);
            self.active.at(0).push(task);
            self.active_count.increment();
        }
    }

    /// Takes the task out of whichever queue it is in, and says whether there was one.
    #[inline]
    pub fn dequeue(&mut self, task: TaskRef) -> bool {
        let is_queued = task.has(QUEUED);
        if is_queued {
            self.unlink(task);
        }
        is_queued
    }

    fn unlink(&mut self, task: TaskRef) {
        if task.has(Status::AT_CLOSE) {
            task.set(Status::AT_CLOSE, false);
            return self.at_close.remove(task);
        }
        match task.has(Status::ACTIVE) {
            true => self.active.at(task.priority.get()).remove(task),
            false => self.postponed.remove(task),
        }
        self.count_out(task);
    }

    #[inline(always)]
    fn count_in(&mut self, task: TaskRef, status: Status) {
        task.set(status, true);
        self.added_count.increment();
        self.active_count.increment();
        self.wake();
    }

    /// Accounts for a task that has left an active queue, or the postponed one.
    #[inline(always)]
    pub fn count_out(&mut self, task: TaskRef) {
        if !task.kind.get().is_internal() {
            self.added_count.decrement();
        }
        self.active_count.decrement();
        task.set(Status::ACTIVE | Status::POSTPONED, false);
    }
}
