//! Locks and conditions, made by the callbacks that the program installed.

pub mod callbacks;
mod lock;
pub mod pthreads;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use callbacks::{locks_available, thread_id};
pub use lock::{Condition, Guard, Lock, LockKind};

/// Locks process-wide state, which needs guarding even in a program that installed no callbacks:
/// each of its threads may have a base of its own.
pub fn lock_global<T>(global: &Mutex<T>) -> MutexGuard<'_, T> {
    global.lock().unwrap_or_else(PoisonError::into_inner)
}
