//! DNS without blocking: a stub resolver, and the parts of a name server.
//!
//! A resolver, `struct evdns_base`, sends queries to its name servers in turn, repeats those that
//! time out, and avoids a server that has failed until it answers a probe. Most programs need only
//! evdns_base_new() and evdns_getaddrinfo().
//!
//! If locking was enabled before a resolver or server port was made, any thread may use it.

mod config;
mod lookup;
mod resolve;
mod server;

use std::ffi::{c_char, c_int};
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

pub use config::*;
pub use lookup::*;
pub use resolve::*;
pub use server::*;

use super::convert::into_pointer;
use super::event::base_or_current;
use crate::abi::Foreign;
use crate::dns::{Resolver, log};
use crate::event::Base;
use crate::mem::Shared;

/// The resolver of the 1.4 interface, and the count on it.
pub(crate) static GLOBAL: AtomicPtr<Resolver> = AtomicPtr::new(ptr::null_mut());

/// Read /etc/resolv.conf and /etc/hosts, or on Windows the system's servers and hosts file.
pub const EVDNS_BASE_INITIALIZE_NAMESERVERS: c_int = 1;
/// evdns_getaddrinfo() neither reads nor fills the cache.
pub const EVDNS_BASE_NO_CACHE: c_int = 0x10;
/// Let the event loop end while no query is in flight.
pub const EVDNS_BASE_DISABLE_WHEN_INACTIVE: c_int = 0x8000;
/// Do not fall back on 127.0.0.1 if /etc/resolv.conf lists no server.
pub const EVDNS_BASE_NAMESERVERS_NO_DEFAULT: c_int = 0x10000;

/// Receives a message of evdns. `is_warning` is 1 or 0.
pub type evdns_debug_log_fn_type =
    Option<unsafe extern "C-unwind" fn(is_warning: c_int, msg: *const c_char)>;

/// Makes a resolver. `flags` are EVDNS_BASE_* bits; with none it has no servers, search domains or
/// hosts entries.
///
/// A resolver with a server keeps the loop running unless EVDNS_BASE_DISABLE_WHEN_INACTIVE is
/// given. If /etc/resolv.conf is wanted and cannot be opened, or lists no server, the server is
/// 127.0.0.1. Returns NULL if memory runs out, or if reading that file fails.
///
/// # Safety
/// `event_base` is a live base, or NULL for the one from event_init().
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_base_new(
    event_base: *mut Base,
    flags: c_int,
) -> *mut Resolver {
    // SAFETY: the caller vouches for `event_base`.
    into_pointer(Resolver::new(unsafe { base_or_current(event_base) }, flags))
}

/// Frees a resolver. It is safe to call from a callback.
///
/// If `fail_requests` is not 0, the loop later calls back each outstanding request with
/// DNS_ERR_SHUTDOWN; otherwise they end silently. Results that were already decided are delivered
/// either way.
///
/// # Safety
/// `base` is a live resolver, and is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_base_free(base: *mut Resolver, fail_requests: c_int) {
    let _ = GLOBAL.compare_exchange(base, ptr::null_mut(), Relaxed, Relaxed);
    if !base.is_null() {
        // SAFETY: the caller gives up its count.
        unsafe { Shared::from_raw(base) }.close(fail_requests != 0);
    }
}

/// Closes every server and stops all timers. Requests wait, with no callback, for
/// evdns_base_resume(). Returns 0.
///
/// # Safety
/// `base` is a live resolver.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_base_clear_nameservers_and_suspend(
    base: *mut Resolver,
) -> c_int {
    // SAFETY: the caller vouches for `base`.
    unsafe { &*base }.suspend();
    0
}

/// Sends the waiting requests to the servers that have been added meanwhile. Returns 0.
///
/// # Safety
/// `base` is a live resolver.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_base_resume(base: *mut Resolver) -> c_int {
    // SAFETY: the caller vouches for `base`.
    unsafe { &*base }.resume();
    0
}

/// Sends all of evdns's messages, debugging ones too, to `function`. NULL sends them back to the
/// library's log. The setting is for the whole process.
///
/// # Safety
/// `function` may be called from any thread that uses evdns.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_set_log_fn(function: evdns_debug_log_fn_type) {
    // SAFETY: the caller vouches for the function.
    log::set_callback(unsafe { Foreign::new(function) });
}

/// Does nothing, as in libevent 2.1: query IDs always come from the kernel's generator.
#[unsafe(no_mangle)]
pub extern "C-unwind" fn evdns_set_transaction_id_fn(
    _function: Option<unsafe extern "C-unwind" fn() -> u16>,
) {
}

/// Does nothing, as in libevent 2.1: random bytes always come from the kernel's generator.
#[unsafe(no_mangle)]
pub extern "C-unwind" fn evdns_set_random_bytes_fn(
    _function: Option<unsafe extern "C-unwind" fn(*mut c_char, usize)>,
) {
}

/// # Safety
/// `base` is null or a live resolver.
unsafe fn resolver_or_global(base: *mut Resolver) -> Option<Shared<Resolver>> {
    // SAFETY: the caller vouches for `base`, and the global pointer holds a count.
    unsafe { Shared::retain_optional(if base.is_null() { GLOBAL.load(Relaxed) } else { base }) }
}
