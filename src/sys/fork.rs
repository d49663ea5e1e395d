//! Keeps `fork` from copying process-wide state while another thread is changing it.
//!
//! The child has only the thread that forked, so a lock that any other held would stay locked for
//! ever. All such state is therefore used behind one gate, which `fork` closes too.

use std::cell::{Cell, UnsafeCell};
use std::marker::PhantomData;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

struct Gate(UnsafeCell<libc::pthread_mutex_t>);

// SAFETY: a POSIX mutex is made to be shared.
unsafe impl Sync for Gate {}

static GATE: Gate = Gate(UnsafeCell::new(libc::PTHREAD_MUTEX_INITIALIZER));
static FORK_USES_GATE: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// Counted here because a recursive POSIX mutex cannot be unlocked in the child.
    static DEPTH: Cell<usize> = const { Cell::new(0) };
}

/// While this exists, no other thread forks or has one. A thread may have several.
pub struct NoFork(PhantomData<*const ()>);

impl NoFork {
    pub fn begin() -> Self {
        // Not at load time: the last handler registered is the first to run, and ours has to run
        // before an allocator's. Threads that race here register twice, which does no harm.
        if !FORK_USES_GATE.load(Acquire) {
            // SAFETY: the handlers may run at any time, and libc forgets them if we are unloaded.
            let status = unsafe { libc::pthread_atfork(Some(enter), Some(leave), Some(leave)) };
            FORK_USES_GATE.store(status == 0, Release);
        }
        enter();
        Self(PhantomData)
    }
}

impl Drop for NoFork {
    fn drop(&mut self) {
        leave();
    }
}

/// Like [`OnceLock::get_or_init`], but no child can inherit the cell half filled.
/// Threads that race each run `make`, which may therefore wait for the loader's lock.
pub fn get_or_init<T>(cell: &OnceLock<T>, make: impl FnOnce() -> T) -> &T {
    cell.get().unwrap_or_else(|| {
        let value = make();
        let _no_fork = NoFork::begin();
        cell.get_or_init(|| value)
    })
}

extern "C" fn enter() {
    if DEPTH.replace(DEPTH.get() + 1) == 0 {
        // SAFETY: the mutex is initialised, and never moves.
        unsafe { libc::pthread_mutex_lock(GATE.0.get()) };
    }
}

extern "C" fn leave() {
    if DEPTH.get() == 1 {
        // SAFETY: this thread locked the mutex, or is the child's copy of the one that did.
        unsafe { libc::pthread_mutex_unlock(GATE.0.get()) };
    }
    DEPTH.set(DEPTH.get() - 1);
}
