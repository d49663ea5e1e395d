//! Small services that every layer above may use.

pub mod log;
