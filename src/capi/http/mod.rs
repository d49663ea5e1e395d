//! HTTP/1.1 servers and clients, with header lists, URIs and escaping.
//!
//! A server's handler gets each request once all of it has arrived, and answers at once or at any
//! later time with exactly one finishing call: evhttp_send_reply(), evhttp_send_error() or
//! evhttp_send_reply_end(). A client's connection sends its requests one at a time, and opens its
//! socket whenever it needs one. A server or connection belongs to the thread that runs its base.

pub mod client;
pub mod connection;
pub mod escape;
pub mod headers;
pub mod query;
pub mod reply;
pub mod request;
pub mod routing;
pub mod server;
pub mod sockets;
pub mod uri;

use std::ffi::{c_int, c_uint, c_void};
use std::time::Duration;

use libc::timeval;

use crate::abi::Foreign;
use crate::abi::http_settings::{CustomMethod, CustomMethods};
use crate::http::{Connection, Request};
use crate::sys::clock::to_micros;

/// Not a Rust enum, since programs add values of their own.
pub type evhttp_cmd_type = c_uint;
pub type evhttp_request_error = c_uint;

/// Knows the methods that are not built in; returns 0 if it knows this one, and otherwise -1.
///
/// Given a `method`, it sets `type` and nothing else. Given NULL there, it sets `method`, to a
/// string that lasts, and `flags` for the `type`.
pub type evhttp_ext_method_cb = Option<unsafe extern "C-unwind" fn(*mut CustomMethod) -> c_int>;

pub type HttpRequestFn = Option<unsafe extern "C-unwind" fn(*mut Request, *mut c_void)>;
pub type HttpVerdictFn = Option<unsafe extern "C-unwind" fn(*mut Request, *mut c_void) -> c_int>;
pub type HttpConnectionFn = Option<unsafe extern "C-unwind" fn(*mut Connection, *mut c_void)>;

/// A negative limit is none.
fn size_limit(size: isize) -> Option<usize> {
    usize::try_from(size).ok()
}

/// A negative timeout is not set.
fn whole_seconds(seconds: c_int) -> Option<timeval> {
    (seconds >= 0).then(|| crate::sys::clock::from_fields(seconds.into(), 0))
}

/// # Safety
/// `callback` is null or behaves as its type documents.
unsafe fn custom_methods(callback: evhttp_ext_method_cb) -> Option<CustomMethods> {
    // SAFETY: the caller vouches for `callback`.
    unsafe { Foreign::new(callback) }.map(CustomMethods)
}

/// A negative time counts as zero.
///
/// # Safety
/// `time` is null or readable.
pub(in crate::capi) unsafe fn duration(time: *const timeval) -> Option<Duration> {
    // SAFETY: the caller vouches for `time`.
    unsafe { time.as_ref() }
        .map(|&time| Duration::from_micros(to_micros(time).try_into().unwrap_or(0)))
}
