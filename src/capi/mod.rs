//! The C interface: one module for each header.
//!
//! An export converts its arguments, makes one call and converts the result. Doc comments here
//! become the headers, so they address C programmers.

#![allow(non_camel_case_types)]

pub mod buffer;
pub mod buffer_compat;
pub mod bufferevent;
pub mod bufferevent_compat;
pub mod bufferevent_ssl;
pub mod bufferevent_struct;
pub mod convert;
pub mod dns;
pub mod dns_compat;
pub mod dns_struct;
pub mod event;
pub mod event_compat;
pub mod event_struct;
pub mod eventide;
pub mod http;
pub mod http_compat;
pub mod http_struct;
pub mod keyvalq_struct;
pub mod listener;
pub mod rpc;
pub mod rpc_compat;
pub mod rpc_struct;
pub mod tag;
pub mod tag_compat;
pub mod thread;
pub mod util;
mod variadic;
pub mod watch;
pub mod ws;
