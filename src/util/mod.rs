//! Small services that every layer above may use.

pub mod address;
pub mod ascii;
pub mod date;
pub mod finally;
pub mod log;
pub mod monotonic;
pub mod printf;
pub mod random;
