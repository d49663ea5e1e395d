//! Pointers to events and tasks, whose memory belongs to someone else.

use std::ffi::{c_short, c_void};
use std::ops::Deref;
use std::ptr::NonNull;

use crate::abi::Callback;
use crate::abi::event_layout::{Event, Status, Task, What};
use crate::sys::Fd;
use crate::sys::clock;

pub type EventFn = unsafe extern "C-unwind" fn(Fd, c_short, *mut c_void);
pub type FinalizeFn = unsafe extern "C-unwind" fn(*mut Event, *mut c_void);

/// A task that is queued or about to be. Its owner keeps it in place until it is dequeued.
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
    /// Whether any of these bits is set.
    #[inline]
    pub fn has(self, status: Status) -> bool {
        self.status().get().intersects(status)
    }

    #[inline]
    pub fn set(self, status: Status, on: bool) {
        self.status().update(|old| if on { old | status } else { old - status });
    }

    /// Only for a task whose kind says that it is an event.
    #[inline]
    pub fn as_event(self) -> Handle {
        Handle(self.0.cast())
    }
}

/// An event. The program may free it as soon as one of its callbacks starts, so only `unsafe` code
/// outside this folder can get a handle.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Handle(pub(super) NonNull<Event>);

impl Deref for Handle {
    type Target = Event;

    #[inline]
    fn deref(&self) -> &Event {
        // SAFETY: whoever made the handle vouched for the memory. All fields are cells.
        unsafe { self.0.as_ref() }
    }
}

impl Handle {
    /// # Safety
    /// `event` is zeroed or assigned, and stays in place while it is in use, pending or active.
    #[inline]
    pub unsafe fn new(event: *const Event) -> Self {
        // SAFETY: a pointer to an event is not null.
        Self(unsafe { NonNull::new_unchecked(event.cast_mut()) })
    }

    #[inline]
    pub fn as_ptr(self) -> *mut Event {
        self.0.as_ptr()
    }

    #[inline]
    pub(super) fn as_task(self) -> TaskRef {
        TaskRef(self.0.cast())
    }

    #[inline]
    pub(super) fn has(self, status: Status) -> bool {
        self.as_task().has(status)
    }

    #[inline]
    pub(super) fn set(self, status: Status, on: bool) {
        self.as_task().set(status, on);
    }

    #[inline]
    pub(super) fn is_signal(self) -> bool {
        self.events.get().contains(What::SIGNAL)
    }

    /// How many callbacks are due to an active signal event.
    pub(super) fn deliveries(self) -> c_short {
        self.interval.get().tv_sec as c_short
    }

    pub(super) fn set_deliveries(self, count: c_short) {
        self.interval.set(clock::from_fields(count.into(), 0));
    }

    #[inline]
    pub(super) fn function(self) -> Option<EventFn> {
        // SAFETY: the field is null or a function.
        unsafe { std::mem::transmute::<*const (), Option<EventFn>>(self.task.function.get()) }
    }

    /// Not for an event that is being finalized.
    #[inline]
    pub(super) fn callback(self) -> Option<Callback<EventFn>> {
        // SAFETY: whoever assigned the event vouched for the pair.
        unsafe { Callback::new(self.function(), self.task.argument.get()) }
    }
}
