//! `struct event`, which the program allocates and may read.
//!
//! Each field has the size and the purpose of libevent's, so the layout is right for any word size.
//! Only the links, `kind` and the two words of the timer hold values of our own.

use std::cell::Cell;
use std::ffi::{c_short, c_void};
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use bitflags::bitflags;
use libc::timeval;

use super::version::IS_2_2;
use crate::sys::Fd;

bitflags! {
    /// What an event waits for, or why it became active: the `EV_*` bits.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    #[repr(transparent)]
    pub struct What: c_short {
        const TIMEOUT = 0x01;
        const READ = 0x02;
        const WRITE = 0x04;
        const SIGNAL = 0x08;
        const PERSIST = 0x10;
        const EDGE = 0x20;
        const FINALIZE = 0x40;
        const CLOSED = 0x80;

        const IO = Self::READ.bits() | Self::WRITE.bits() | Self::CLOSED.bits();
    }

    /// Where an event is in its life: the `EVLIST_*` bits. C never sees a deferred call, so those
    /// borrow the bits that we do not use for events.
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    #[repr(transparent)]
    pub struct Status: u8 {
        /// Its timeout is running.
        const TIMING = 0x01;
        /// It waits for its descriptor or signal.
        const INSERTED = 0x02;
        const ACTIVE = 0x08;
        /// A deferred call that waits for the base to be freed.
        const AT_CLOSE = 0x10;
        /// A deferred call that waits for the next turn of the loop.
        const POSTPONED = 0x20;
        const FINALIZING = 0x40;
        const INITIALIZED = 0x80;
    }
}

/// How a task is run, and so what its `function` is: libevent's `evcb_closure`.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[repr(u8)]
pub enum Kind {
    #[default]
    Plain,
    Persistent,
    Signal,
    /// An event that the base allocated, and frees after its one callback.
    Once,
    Finalizer,
    /// A finalizer after which the event is freed.
    FreeingFinalizer,
    Deferred,
    /// A deferred call that freeing the base runs rather than drops.
    Teardown,
    /// The base's own task, which activates the events of the signals that have arrived.
    ActivateSignals,
    /// The base's own task, which activates the events whose common timeouts have expired.
    ActivateCommonTimeouts,
}

impl Kind {
    #[inline(always)]
    pub fn is_internal(self) -> bool {
        matches!(self, Self::ActivateSignals | Self::ActivateCommonTimeouts)
    }
}

/// Something that can wait in an active queue: `struct event_callback`.
#[derive(Default)]
#[repr(C)]
pub struct Task {
    pub next: Cell<Option<NonNull<Task>>>,
    pub previous: Cell<Option<NonNull<Task>>>,
    /// A `short` to C. We use only its low byte: reading both just after writing one would stall.
    flags: [Cell<Status>; 2],
    pub priority: Cell<u8>,
    pub kind: Cell<Kind>,
    pub function: Cell<*const ()>,
    pub argument: Cell<*mut c_void>,
}

impl Task {
    #[inline(always)]
    pub fn status(&self) -> &Cell<Status> {
        &self.flags[usize::from(cfg!(target_endian = "big"))]
    }
}

/// It is changed under the base's lock, but compared before it is known whether there is one.
#[derive(Default)]
#[repr(transparent)]
pub struct SiblingLink(AtomicPtr<Event>);

impl SiblingLink {
    #[inline(always)]
    pub fn get(&self) -> Option<NonNull<Event>> {
        NonNull::new(self.0.load(Relaxed))
    }

    #[inline(always)]
    pub fn set(&self, event: Option<NonNull<Event>>) {
        self.0.store(event.map_or(ptr::null_mut(), NonNull::as_ptr), Relaxed);
    }
}

#[derive(Default)]
#[repr(C)]
pub struct Event {
    pub task: Task,
    /// These two belong to the timer wheel.
    pub timer_slot: Cell<usize>,
    pub timer_order: Cell<usize>,
    pub fd: Cell<Fd>,
    #[cfg(feature = "abi-2-2")]
    pub events: Cell<What>,
    #[cfg(feature = "abi-2-2")]
    pub result: Cell<What>,
    pub base: Cell<*const ()>,
    /// The other events on the same descriptor or signal.
    pub next_sibling: SiblingLink,
    pub previous_sibling: SiblingLink,
    /// A persistent event's timeout as it was given, or zero if it does not repeat. A signal event
    /// never repeats, and counts its deliveries here.
    pub interval: Cell<timeval>,
    /// In libevent a signal event has two words there, which on Win64 is more than a `timeval`.
    #[cfg(all(windows, target_pointer_width = "64"))]
    unused: usize,
    #[cfg(not(feature = "abi-2-2"))]
    pub events: Cell<What>,
    #[cfg(not(feature = "abi-2-2"))]
    pub result: Cell<What>,
    /// `ev_timeout`: the deadline, with the tag of a common timeout if it came from one.
    pub timeout: Cell<timeval>,
}

const _: () = assert!(match (size_of::<usize>(), size_of::<timeval>()) {
    (8, 8) => size_of::<Event>() == 120,
    (8, _) => size_of::<Event>() == if IS_2_2 { 120 } else { 128 },
    (_, 8) => size_of::<Event>() == 64,
    _ => size_of::<Event>() == if align_of::<timeval>() == 8 { 88 } else { 80 },
});
