//! Eventide: libevent's C interface on a Rust core.
//!
//! The modules are layers, and each uses only those listed before it. The Rust interface is
//! public for the fuzz targets alone; the product is the C interface in [`capi`].

pub mod error;

#[allow(unsafe_code)]
pub mod sys;

#[allow(unsafe_code)]
pub mod mem;

#[allow(unsafe_code)]
pub mod sync;

#[allow(unsafe_code)]
pub mod abi;

pub mod util;

pub mod backend;

pub mod diagnostics;

pub mod event;

pub mod buffer;

pub mod tag;

pub mod bufferevent;
pub mod listener;

pub mod dns;

pub mod http;

pub mod rpc;

pub mod ws;

#[allow(unsafe_code)]
pub mod capi;
