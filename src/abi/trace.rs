//! Finds which of the program's functions is running, and which a stretch of time was spent in.
//!
//! An event's own callback is often ours, with the program's somewhere beneath it. So while tracing
//! is on, every call into the program is noted. The time is divided wherever control passes from one
//! of its functions to another, and the one with the longest part is kept.

use std::cell::Cell;
use std::ops::Range;
use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crate::sys::clock::{self, Micros};
use crate::sys::fork::Once;
use crate::sys::{Errno, Fd, symbols};

static ENABLED: AtomicBool = AtomicBool::new(false);
static OWN_CODE: Once<Range<usize>> = Once::new();

/// What was seen of the program during some work.
#[derive(Clone, Copy)]
pub struct Seen {
    /// The address of its slowest function, if any was called.
    pub function: Option<usize>,
    longest: Micros,
    /// The descriptor that the work concerned, if a layer named one.
    pub descriptor: Option<Fd>,
}

#[derive(Clone, Copy)]
struct Trace {
    /// Where to show the function that is running. Null outside [`during`].
    display: *const AtomicU64,
    /// The innermost function that has been called and has not returned.
    running: Option<usize>,
    /// The function that last had control, and since when.
    charged: Option<usize>,
    since: Micros,
    seen: Seen,
}

const IDLE: Trace = Trace {
    display: ptr::null(),
    running: None,
    charged: None,
    since: 0,
    seen: Seen { function: None, longest: -1, descriptor: None },
};

thread_local! {
    static TRACE: Cell<Trace> = const { Cell::new(IDLE) };
}

impl Trace {
    fn end_part(&mut self, now: Micros) {
        let length = now - std::mem::replace(&mut self.since, now);
        if length > self.seen.longest {
            (self.seen.function, self.seen.longest) = (self.charged, length);
        }
    }

    /// The usual callback calls one function, and then the clock is not read at all.
    fn pass_control(function: Option<usize>) {
        let mut trace = TRACE.get();
        if function.is_some() && trace.charged.is_some() {
            trace.end_part(clock::steady());
        }
        (trace.running, trace.charged) = (function, function.or(trace.charged));
        TRACE.set(trace);
    }
}

pub fn enable() {
    OWN_CODE.get_or_init(|| symbols::own_code().unwrap_or_default());
    ENABLED.store(true, Relaxed);
}

pub fn is_own(function: usize) -> bool {
    OWN_CODE.get_or_init(|| symbols::own_code().unwrap_or_default()).contains(&function)
}

/// Runs `work`, which began at `start`, and gives when it ended. Meanwhile `display` holds the address
/// of the program's function that is running, and what it held before while none is.
pub fn during(display: &AtomicU64, start: Micros, work: impl FnOnce()) -> (Seen, Micros) {
    struct Outer(Trace);

    impl Drop for Outer {
        fn drop(&mut self) {
            TRACE.set(self.0);
        }
    }

    // A loop run from a callback is part of that callback's own time.
    let _outer = Outer(TRACE.replace(Trace { display, since: start, ..IDLE }));
    work();
    let (mut trace, end) = (TRACE.get(), clock::steady());
    trace.end_part(end);
    (trace.seen, end)
}

/// Names the descriptor that a deferred call is for. `fd` runs only while tracing is on.
#[inline]
pub fn note_descriptor(fd: impl FnOnce() -> Fd) {
    if is_enabled() {
        let (descriptor, trace) = (Some(fd()).filter(|&fd| fd >= 0), TRACE.get());
        TRACE.set(Trace { seen: Seen { descriptor, ..trace.seen }, ..trace });
    }
}

#[inline(always)]
pub(super) fn is_enabled() -> bool {
    ENABLED.load(Relaxed)
}

#[cold]
#[inline(never)]
pub(super) fn traced<R>(function: usize, call: impl FnOnce() -> R) -> R {
    // The function may read the error, which Windows clears on reading a thread-local variable.
    let errno = Errno::last_raw();
    let _call = Call::begin(function);
    Errno::set_raw(errno);
    call()
}

/// A call into the program, which ends when this is dropped, even by unwinding.
struct Call<'a> {
    display: &'a AtomicU64,
    displayed_before: u64,
    caller: Option<usize>,
}

impl Call<'_> {
    #[inline(never)]
    fn begin(function: usize) -> Option<Self> {
        let trace = TRACE.get();
        // SAFETY: `during` borrows the word for as long as it is set here, and so outlasts this call.
        let display = unsafe { trace.display.as_ref() }.filter(|_| !is_own(function))?;
        Trace::pass_control(Some(function));
        let displayed_before = display.load(Relaxed);
        display.store(function as u64, Relaxed);
        Some(Self { display, displayed_before, caller: trace.running })
    }
}

impl Drop for Call<'_> {
    #[inline(never)]
    fn drop(&mut self) {
        self.display.store(self.displayed_before, Relaxed);
        Trace::pass_control(self.caller);
    }
}
