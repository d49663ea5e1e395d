//! Finds which of the program's functions is running, and which a stretch of time was spent in.
//!
//! An event's own callback is often ours, with the program's somewhere beneath it. So while tracing
//! is on, every call into the program is noted. The time is divided wherever control passes from one
//! of its functions to another, and the one with the longest part is kept.

use std::cell::Cell;
use std::num::NonZeroUsize;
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
    /// The descriptor that the work concerned, if a layer named one.
    pub descriptor: Option<Fd>,
}

/// Functions are known by their addresses.
type Function = Option<NonZeroUsize>;

#[derive(Clone)]
struct Trace {
    /// Where to show the function that is running. Null outside [`during`].
    display: Cell<*const AtomicU64>,
    /// The innermost function that has been called and has not returned.
    running: Cell<Function>,
    /// The function that last had control, and since when.
    charged: Cell<Function>,
    since: Cell<Micros>,
    /// The function that has had the longest part so far, and its length.
    slowest: Cell<Function>,
    longest: Cell<Micros>,
    descriptor: Cell<Fd>,
}

thread_local! {
    static TRACE: Trace = const { Trace::new(ptr::null(), 0) };
}

impl Trace {
    const fn new(display: *const AtomicU64, since: Micros) -> Self {
        Self {
            display: Cell::new(display),
            running: Cell::new(None),
            charged: Cell::new(None),
            since: Cell::new(since),
            slowest: Cell::new(None),
            longest: Cell::new(-1),
            descriptor: Cell::new(-1),
        }
    }

    #[inline(always)]
    fn set(&self, other: &Self) {
        self.display.set(other.display.get());
        self.running.set(other.running.get());
        self.charged.set(other.charged.get());
        self.since.set(other.since.get());
        self.slowest.set(other.slowest.get());
        self.longest.set(other.longest.get());
        self.descriptor.set(other.descriptor.get());
    }

    #[inline]
    fn end_part(&self, now: Micros) {
        let length = now - self.since.replace(now);
        if length > self.longest.get() {
            self.slowest.set(self.charged.get());
            self.longest.set(length);
        }
    }

    /// The usual callback calls one function, and then the clock is not read at all.
    #[inline]
    fn pass_control(&self, function: Function) {
        self.running.set(function);
        if function.is_some() {
            if self.charged.get().is_some() {
                self.end_part(clock::steady());
            }
            self.charged.set(function);
        }
    }
}

pub fn enable() {
    OWN_CODE.get_or_init(|| symbols::own_code().unwrap_or_default());
    ENABLED.store(true, Relaxed);
}

#[inline(never)]
pub fn is_own(function: usize) -> bool {
    OWN_CODE.get_or_init(|| symbols::own_code().unwrap_or_default()).contains(&function)
}

/// Runs `work`, which began at `start`, and gives when it ended. Meanwhile `display` holds the address
/// of the program's function that is running, and what it held before while none is.
#[inline(always)]
pub fn during(display: &AtomicU64, start: Micros, work: impl FnOnce()) -> (Seen, Micros) {
    struct Restore<'a>(&'a Trace, Trace);

    impl Drop for Restore<'_> {
        #[inline(always)]
        fn drop(&mut self) {
            self.0.set(&self.1);
        }
    }

    TRACE.with(
        #[inline(always)]
        |trace| {
            // A loop run from a callback is part of that callback's own time.
            let _outer = Restore(trace, trace.clone());
            trace.set(&Trace::new(display, start));
            work();
            let end = clock::steady();
            trace.end_part(end);
            let descriptor = Some(trace.descriptor.get()).filter(|&fd| fd >= 0);
            (Seen { function: trace.slowest.get().map(NonZeroUsize::get), descriptor }, end)
        },
    )
}

/// Names the descriptor that a deferred call is for. `fd` runs only while tracing is on.
#[inline]
pub fn note_descriptor(fd: impl FnOnce() -> Fd) {
    if is_enabled() {
        let fd = fd();
        TRACE.with(|trace| trace.descriptor.set(fd));
    }
}

#[inline(always)]
fn is_enabled() -> bool {
    ENABLED.load(Relaxed)
}

/// Whether a call of `function` has to go through [`traced`].
#[inline(always)]
pub(super) fn concerns(function: usize) -> bool {
    is_enabled() && {
        std::hint::cold_path();
        !is_own(function)
    }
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
    caller: Function,
}

impl Call<'_> {
    #[inline(never)]
    fn begin(function: usize) -> Option<Self> {
        TRACE.with(|trace| {
            // SAFETY: `during` borrows the word for as long as it is set here, and so outlasts this call.
            let display = unsafe { trace.display.get().as_ref() }?;
            let call = Self {
                display,
                displayed_before: display.load(Relaxed),
                caller: trace.running.get(),
            };
            trace.pass_control(NonZeroUsize::new(function));
            display.store(function as u64, Relaxed);
            Some(call)
        })
    }
}

impl Drop for Call<'_> {
    #[inline(never)]
    fn drop(&mut self) {
        self.display.store(self.displayed_before, Relaxed);
        TRACE.with(|trace| trace.pass_control(self.caller));
    }
}
