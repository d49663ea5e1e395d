//! The two errors that every layer shares.

use std::collections::TryReserveError;

use crate::sys::Errno;

/// An allocation failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutOfMemory;

/// A call failed. C learns no more than that: -1 or NULL, and perhaps `errno` or a warning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Failed;

impl From<TryReserveError> for OutOfMemory {
    fn from(_: TryReserveError) -> Self {
        Self
    }
}

impl From<OutOfMemory> for Errno {
    fn from(_: OutOfMemory) -> Self {
        Self::ENOMEM
    }
}

impl From<TryReserveError> for Failed {
    fn from(_: TryReserveError) -> Self {
        Self
    }
}

impl From<OutOfMemory> for Failed {
    fn from(_: OutOfMemory) -> Self {
        Self
    }
}

/// Leaves the cause in `errno`, where C looks for it.
impl From<Errno> for Failed {
    fn from(errno: Errno) -> Self {
        errno.set();
        Self
    }
}
