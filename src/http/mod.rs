//! HTTP/1.1 servers and clients over bufferevents.
//!
//! Each module uses only those on the lines below it:
//!
//! ```text
//! either_side                          calls that C makes on a client's or a server's object alike
//! client        server                 neither knows the other
//! receive       request                a message, and how it is read in
//! connection                           a bufferevent, its peer and its limits
//! head  parser  status  timer  transport  uri  verb
//! ```
//!
//! Any callback may free a request, its connection or its server. So each keeps itself alive
//! with a count of its own until it is freed, freeing twice is harmless, and the code looks at the
//! connection's phase again after every callback. Methods that must pass on a count are
//! implemented on `Shared<T>`.

#![forbid(unsafe_code)]

mod client;
mod connection;
mod either_side;
mod head;
pub mod parser;
mod receive;
mod request;
mod server;
pub(crate) mod status;
mod timer;
mod transport;
pub mod uri;
mod verb;

pub use client::{Client, ClientFlags, Destination, Failure, Wait};
pub use connection::Connection;
pub use request::{Fields, Request};
pub use server::{BoundSocket, Handler, RouteError, Server, ServerEnd};
pub use timer::Timer;
pub use transport::Upgraded;
pub use verb::Verb;
