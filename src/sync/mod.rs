//! Locks and conditions, made by the callbacks that the program installed.

pub mod callbacks;
mod global;
mod lock;
pub mod pthreads;

pub use callbacks::{locks_available, thread_id};
pub use global::Global;
pub use lock::{Condition, Guard, Lock, LockKind};
