//! Name resolution.

mod connect;

pub use connect::connect_hostname;

/// `struct evdns_base`, of which none can be made yet.
pub enum Resolver {}
