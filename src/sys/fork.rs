//! Noticing that the process is a child of `fork`, so that shared state can be repaired there.
//!
//! A child has only the thread that forked, and whatever the others were doing stays half done.
//! We do not make `fork` wait for them: the program's own handlers take locks too, its allocator's
//! among them, in an order that we cannot know.

use std::cell::UnsafeCell;
use std::mem::MaybeUninit;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32};

/// Goes up by two in each child, which leaves the odd numbers to [`once_in_this_process`].
static GENERATION: AtomicU32 = AtomicU32::new(2);

/// Child handlers run in the order of registration, so ours is done before the program's call us.
#[cfg(unix)]
extern "C" fn count_forks() {
    extern "C" fn in_child() {
        GENERATION.fetch_add(2, Relaxed);
    }
    // SAFETY: the handler may run at any time, and libc forgets it if we are unloaded.
    unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
}
#[cfg(unix)]
super::at_load!(count_forks);

/// Runs `work` unless `done` says that this process has. Other threads spin meanwhile, so it must
/// be a few stores. `done` starts at 0, and what a parent left in it does not count.
#[inline]
pub fn once_in_this_process(done: &AtomicU32, work: impl FnOnce()) {
    let finished = GENERATION.load(Relaxed);
    let begun = finished + 1;
    loop {
        let seen = done.load(Acquire);
        if seen == finished {
            return;
        }
        if seen != begun && done.compare_exchange(seen, begun, Acquire, Relaxed).is_ok() {
            work();
            return done.store(finished, Release);
        }
        std::thread::yield_now();
    }
}

/// A `OnceLock` for statics that no child can inherit half filled. It never drops its value.
pub struct Once<T> {
    value: UnsafeCell<MaybeUninit<T>>,
    is_filled: AtomicBool,
    filling: AtomicU32,
}

// SAFETY: one thread writes the value, before any can read it.
unsafe impl<T: Send + Sync> Sync for Once<T> {}

impl<T> Once<T> {
    pub const fn new() -> Self {
        Self {
            value: UnsafeCell::new(MaybeUninit::uninit()),
            is_filled: AtomicBool::new(false),
            filling: AtomicU32::new(0),
        }
    }

    #[inline]
    pub fn get(&self) -> Option<&T> {
        // SAFETY: once filled, the value never changes.
        self.is_filled.load(Acquire).then(|| unsafe { (*self.value.get()).assume_init_ref() })
    }

    /// Threads that race each run `make`, which may therefore wait for the loader's lock.
    #[inline]
    pub fn get_or_init(&self, make: impl FnOnce() -> T) -> &T {
        self.get().unwrap_or_else(|| self.fill(make()))
    }

    #[cold]
    fn fill(&self, value: T) -> &T {
        once_in_this_process(&self.filling, || {
            if !self.is_filled.load(Acquire) {
                // SAFETY: no other thread gets here, and none reads the value yet.
                unsafe { (*self.value.get()).write(value) };
                self.is_filled.store(true, Release);
            }
        });
        self.get().expect("filled just now")
    }
}

impl<T> Default for Once<T> {
    fn default() -> Self {
        Self::new()
    }
}
