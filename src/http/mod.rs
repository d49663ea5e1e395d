//! HTTP/1.1.

pub mod parser;
pub mod uri;
