//! Everything that C can see of our memory, and the typed way to call C back.
//!
//! This is the only layer that knows libevent 2.1's binary interface from 2.2's.

pub mod addrinfo;
pub mod buffer;
pub mod bufferevent_layout;
mod callback;
pub mod dns_layout;
pub mod dns_records;
pub mod event_layout;
pub mod http_settings;
mod jump;
pub mod keyvalq;
pub mod listener;
pub mod request;
pub mod rpc;
pub mod trace;
pub mod uri;
pub mod version;

pub use callback::{Callback, Foreign};

pub(crate) use jump::jump;
