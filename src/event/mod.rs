//! The event core: bases, events, timers, signals and the loop.
//!
//! A [`Base`] keeps its changing state behind a lock, and the `impl Locked` blocks in this folder
//! are what can be done while holding it. No code of the program's runs meanwhile, except through
//! `Locked::unlocked`. Events belong to the program, and are reached through a [`Handle`].

#[allow(unsafe_code)]
mod base;
mod clock;
mod config;
pub mod debug;
#[allow(unsafe_code)]
mod deferred;
#[allow(unsafe_code)]
mod dispatch;
#[allow(unsafe_code)]
mod handle;
mod inspect;
mod io;
mod lifetime;
#[allow(unsafe_code)]
mod observe;
#[allow(unsafe_code)]
mod once;
#[allow(unsafe_code)]
mod owned;
#[allow(unsafe_code)]
mod queue;
#[allow(unsafe_code)]
mod registry;
mod run;
mod schedule;
mod siblings;
mod signal_claims;
mod signals;
mod timeout;
mod wakeup;
mod watch;
mod wheel;

pub use base::{Base, Counted};
pub use config::{BaseFlags, Config, Tuning};
pub use deferred::Deferred;
pub use handle::{Assignment, EventFn, FinalizeFn, Handle};
pub use lifetime::Finalizers;
pub use owned::OwnedEvent;
pub use registry::{current_base, set_current_base};
pub use run::{LoopFlags, Outcome};
pub use schedule::Wait;
pub use timeout::Timeout;
pub use watch::{CheckInfo, PrepareInfo, Watcher, WatcherCallback};

pub use crate::abi::event_layout::{Event, What};
