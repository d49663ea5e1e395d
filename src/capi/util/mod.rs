//! Portable types, and helpers for sockets, addresses, text, time and randomness.

pub mod address;
pub mod lookup;
pub mod random;
pub mod socket;
pub mod text;
pub mod time;
