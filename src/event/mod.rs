//! The event core: bases, events, timers, signals and the loop.
//!
//! The modules come in three groups, and none uses a module that is listed after it.

// The parts of a base. Each owns its state, and none knows of the base or its lock.
#[allow(unsafe_code)]
mod handle;

mod buckets;
mod config;
pub mod debug;
mod error;
mod levels;
mod queue;
mod siblings;
mod timeout;
mod watchers;

mod clock;
mod descriptors;
mod mark;
mod signals;
mod tick;
mod wheel;

// The parts together, and the lock around them. Nothing here calls the program's callbacks.
mod state;

mod schedule;
mod simple_timers;

#[allow(unsafe_code)]
mod base;
#[allow(unsafe_code)]
mod registry;

// What can be done with a base and its events.
#[allow(unsafe_code)]
mod deferred;
#[allow(unsafe_code)]
mod events;
mod inspect;
#[allow(unsafe_code)]
mod observe;

#[allow(unsafe_code)]
mod dispatch;
#[allow(unsafe_code)]
mod once;
#[allow(unsafe_code)]
mod owned;

mod lifetime;
mod run;

#[cfg(test)]
mod tests;

pub use base::Base;
pub use config::{BaseFlags, Config, Tuning};
pub use deferred::Deferred;
pub use events::{Assignment, Wait};
pub use handle::{EventFn, FinalizeFn, Handle};
pub use inspect::Counted;
pub use lifetime::Finalizers;
pub use owned::OwnedEvent;
pub use registry::{current_base, set_current_base};
pub use run::{LoopFlags, Outcome};
pub use timeout::Timeout;
pub use watchers::{CheckInfo, PrepareInfo, Watcher, WatcherCallback};

pub use crate::abi::event_layout::{Event, What};
pub use crate::backend::Readiness;
