//! Calls that Eventide has and libevent lacks. Test for them with `#ifdef EVENTIDE_VERSION`.

mod close;
pub mod dns;
pub mod http;
mod serving;
mod turn;
mod ws;

use std::ffi::c_char;

/// Returns Eventide's own version, as a static string. `event_get_version` gives libevent's.
#[unsafe(no_mangle)]
pub extern "C-unwind" fn eventide_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
