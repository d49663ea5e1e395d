//! evdns: a stub resolver, and the parts of a name server.
//!
//! [`wire`] and [`config`] parse what comes from peers and from files, and do no I/O.
#![forbid(unsafe_code)]

mod cache;
pub mod config;
mod connect;
mod error;
pub mod log;
mod resolver;
pub mod server;
mod stream;
pub mod wire;

pub use connect::{connect_hostname, connect_with_hints, stream_hints};
pub use error::Error;
pub use resolver::{
    AddServerError, ConfigError, Lookup, LookupCallback, LookupRecipient, Progress, QueryFlags,
    Request, ResolveCallback, Resolver, ResolverFlags,
};

use crate::error::Failed;
use crate::sync::{self, Lock, LockKind};

/// The most that is read of a datagram, unless EDNS promised more.
const DATAGRAM_BUFFER_LEN: usize = 1500;

/// How many messages are taken from one socket before other events get their turn.
const MESSAGES_PER_TURN: usize = 64;

/// A lock that is real if the program has enabled locking.
fn new_lock() -> Result<Lock, Failed> {
    let lock = Lock::default();
    if sync::locks_available() {
        lock.enable(LockKind::Recursive)?;
    }
    Ok(lock)
}
