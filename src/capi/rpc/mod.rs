//! Remote procedure calls over HTTP.
//!
//! Describe the messages in a .rpc file, and compile what event_rpcgen.py makes of it. Then declare
//! each procedure with EVRPC_HEADER() and define its client side with EVRPC_GENERATE().
//!
//! A server calls evrpc_init() and EVRPC_REGISTER(); its callback fills in the reply and ends with
//! EVRPC_REQUEST_DONE(). A client puts connections in a pool and calls EVRPC_MAKE_REQUEST().

pub mod client;
pub mod hooks;
pub mod server;

use std::ffi::{c_int, c_void};

use crate::buffer::Buffer;

pub type MarshalCallback = Option<unsafe extern "C-unwind" fn(*mut Buffer, *mut c_void)>;
pub type UnmarshalCallback = Option<unsafe extern "C-unwind" fn(*mut c_void, *mut Buffer) -> c_int>;
pub type ReleaseCallback = Option<unsafe extern "C-unwind" fn(*mut c_void)>;
