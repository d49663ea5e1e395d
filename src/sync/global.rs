//! Process-wide state, which needs guarding even in a program that installed no callbacks: each of
//! its threads may have a base of its own.

use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::sys::fork::NoFork;

/// Gives access to process-wide state. No base or other object may be locked while it exists.
pub struct GlobalGuard<'a, T> {
    state: MutexGuard<'a, T>,
    /// Declared last, to be dropped last.
    _no_fork: NoFork,
}

pub fn lock_global<T>(global: &Mutex<T>) -> GlobalGuard<'_, T> {
    let _no_fork = NoFork::begin();
    GlobalGuard { state: global.lock().unwrap_or_else(PoisonError::into_inner), _no_fork }
}

impl<T> Deref for GlobalGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.state
    }
}

impl<T> DerefMut for GlobalGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.state
    }
}
