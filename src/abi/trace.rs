//! Finds which of the program's functions a stretch of time was spent in.
//!
//! An event's own callback is often ours, with the program's somewhere beneath it. So while
//! tracing is on, every call into the program is timed, and the one with the most time of its own
//! is kept.

use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::sys::clock::{self, Micros};
use crate::sys::fork::Once;
use crate::sys::{Fd, symbols};

static ENABLED: AtomicBool = AtomicBool::new(false);
static OWN_CODE: Once<Range<usize>> = Once::new();

/// What was seen of the program during some work.
#[derive(Clone, Copy)]
pub struct Seen {
    /// The address of its slowest function, if any was called.
    pub function: Option<usize>,
    own_time: Micros,
    /// The descriptor that the work concerned, if a layer named one.
    pub descriptor: Option<Fd>,
}

const NOTHING: Seen = Seen { function: None, own_time: -1, descriptor: None };

thread_local! {
    static SEEN: Cell<Seen> = const { Cell::new(NOTHING) };
    /// Time spent in calls made by the call that is now being timed.
    static NESTED_TIME: Cell<Micros> = const { Cell::new(0) };
}

pub fn enable() {
    OWN_CODE.get_or_init(|| symbols::own_code().unwrap_or_default());
    ENABLED.store(true, Relaxed);
}

pub fn during<R>(work: impl FnOnce() -> R) -> (R, Seen) {
    // A loop run from a callback is part of that callback's own time.
    let (outer, outer_nested_time) = (SEEN.replace(NOTHING), NESTED_TIME.take());
    let result = work();
    NESTED_TIME.set(outer_nested_time);
    (result, SEEN.replace(outer))
}

/// Names the descriptor that a deferred call is for. `fd` runs only while tracing is on.
#[inline]
pub fn note_descriptor(fd: impl FnOnce() -> Fd) {
    if is_enabled() {
        SEEN.set(Seen { descriptor: Some(fd()).filter(|&fd| fd >= 0), ..SEEN.get() });
    }
}

#[inline(always)]
pub(super) fn is_enabled() -> bool {
    ENABLED.load(Relaxed)
}

#[cold]
#[inline(never)]
pub(super) fn timed<R>(function: usize, call: impl FnOnce() -> R) -> R {
    if OWN_CODE.get().is_some_and(|code| code.contains(&function)) {
        return call();
    }
    let siblings_time = NESTED_TIME.take();
    let start = clock::steady();
    let result = call();
    finish(function, clock::steady() - start, siblings_time);
    result
}

fn finish(function: usize, elapsed: Micros, siblings_time: Micros) {
    let own_time = elapsed - NESTED_TIME.replace(siblings_time + elapsed);
    if own_time > SEEN.get().own_time {
        SEEN.set(Seen { function: Some(function), own_time, ..SEEN.get() });
    }
}
