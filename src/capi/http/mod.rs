//! HTTP servers and clients.

pub mod escape;
pub mod headers;
pub mod query;
pub mod uri;
