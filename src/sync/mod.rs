//! Locks and conditions, made by the callbacks that the program installed.

pub mod callbacks;
mod lock;
pub mod native;

pub use callbacks::{locks_available, thread_id};
pub use lock::{Condition, Guard, Lock, LockKind};

pub use crate::sys::global::Global;
