//! Finds which of the program's functions a stretch of time was spent in.
//!
//! An event's own callback is often ours, with the program's somewhere beneath it. So while
//! tracing is on, every call into C is timed, and the one with the most time of its own is kept.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::sys::clock::{self, Micros};

static ENABLED: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy)]
struct Slowest {
    function: usize,
    own_time: Micros,
}

thread_local! {
    static SLOWEST: Cell<Option<Slowest>> = const { Cell::new(None) };
    /// Time spent in calls made by the call that is now being timed.
    static NESTED_TIME: Cell<Micros> = const { Cell::new(0) };
}

pub fn enable() {
    ENABLED.store(true, Relaxed);
}

/// Runs `work`, and gives the address of the slowest C function that it called, if any.
pub fn slowest_during(work: impl FnOnce()) -> Option<usize> {
    let outer = SLOWEST.take();
    work();
    SLOWEST.replace(outer).map(|slowest| slowest.function)
}

#[inline]
pub(super) fn call<R>(function: usize, call: impl FnOnce() -> R) -> R {
    if ENABLED.load(Relaxed) { timed(function, call) } else { call() }
}

#[cold]
#[inline(never)]
fn timed<R>(function: usize, call: impl FnOnce() -> R) -> R {
    let now = || clock::monotonic().unwrap_or_else(clock::wall);
    let siblings_time = NESTED_TIME.take();
    let start = now();
    let result = call();
    let elapsed = now() - start;
    let own_time = elapsed - NESTED_TIME.replace(siblings_time + elapsed);
    if SLOWEST.get().is_none_or(|slowest| own_time > slowest.own_time) {
        SLOWEST.set(Some(Slowest { function, own_time }));
    }
    result
}
