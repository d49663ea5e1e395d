//! `struct event`, which the program allocates and may read.
//!
//! The fields that programs use sit where libevent has them. The rest, which libevent keeps for
//! its own lists, holds ours. All that re-arming a timer touches lies within 40 bytes, and so
//! often in one cache line.

use std::cell::Cell;
use std::ffi::{c_int, c_short, c_void};
use std::ptr::NonNull;

use bitflags::bitflags;

use super::version::IS_2_2;
use crate::sys::clock::Micros;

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

    /// What we remember about an event beyond its public status.
    #[derive(Clone, Copy, Default)]
    #[repr(transparent)]
    pub struct Marks: u8 {
        /// Its timeout starts again with each callback.
        const REPEATS = 0x01;
        /// Its timeout was given as a common-timeout token.
        const COMMON = 0x02;
        /// It is inserted, but the kernel has not been told.
        const UNWATCHED = 0x04;
        /// Its timeout has expired, and the diagnostics have not yet counted how late it runs.
        const EXPIRED = 0x08;
        /// Its timeout is running, and it is not active, persistent, or for a descriptor or signal.
        const ONLY_TIMING = 0x10;
        /// Its descriptor is usually ready by the time it is added.
        const USUALLY_READY = 0x20;
    }
}

/// How a task is run, and so what its `function` is.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[repr(u8)]
pub enum Kind {
    #[default]
    Plain,
    Signal,
    Persistent,
    /// An event that the base allocated, and frees after its one callback.
    Once,
    Finalizer,
    /// A finalizer after which the event is freed.
    FreeingFinalizer,
    Deferred,
    /// A deferred call that freeing the base runs rather than drops.
    Teardown,
}

/// Something that can wait in an active queue: `struct event_callback`.
#[derive(Default)]
#[repr(C)]
pub struct Task {
    pub next: Cell<Option<NonNull<Task>>>,
    pub previous: Cell<Option<NonNull<Task>>>,
    /// The low half of a `short`. Reading the whole just after one bit was changed would stall.
    pub status: Cell<Status>,
    _status_high: u8,
    pub priority: Cell<u8>,
    pub kind: Cell<Kind>,
    pub function: Cell<*const ()>,
    pub argument: Cell<*mut c_void>,
}

#[derive(Default)]
#[repr(C)]
pub struct Event {
    pub task: Task,
    /// While the timeout runs: the event's place in the timer wheel.
    pub timer_index: Cell<u32>,
    pub timer_bucket: Cell<u16>,
    pub marks: Cell<Marks>,
    pub deadline: Cell<Micros>,
    pub fd: Cell<c_int>,
    #[cfg(feature = "abi-2-2")]
    pub events: Cell<What>,
    #[cfg(feature = "abi-2-2")]
    pub result: Cell<What>,
    pub base: Cell<*const ()>,
    /// Orders timers that have the same deadline.
    pub sequence: Cell<u64>,
    /// The other events on the same descriptor or signal.
    pub next_sibling: Cell<Option<NonNull<Event>>>,
    pub previous_sibling: Cell<Option<NonNull<Event>>>,
    pub interval: Cell<Micros>,
    #[cfg(not(feature = "abi-2-2"))]
    pub events: Cell<What>,
    #[cfg(not(feature = "abi-2-2"))]
    pub result: Cell<What>,
    /// While a signal event is active: how many callbacks are due.
    pub deliveries: Cell<c_short>,
    _unused: [u64; if IS_2_2 { 1 } else { 2 }],
}

const _: () = assert!(cfg!(target_endian = "little"));
const _: () = assert!(size_of::<Event>() == if IS_2_2 { 120 } else { 128 });
