//! getaddrinfo without blocking, and its cache.

use std::ffi::{c_char, c_int, c_void};
use std::ptr;

use super::resolver_or_global;
use crate::abi::Callback;
use crate::abi::addrinfo::{LookupError, entries};
use crate::capi::convert::{c_bytes, c_str, store};
use crate::dns::{Lookup, LookupRecipient, Progress, Resolver};
use crate::mem::Shared;
use crate::sys::c::addrinfo;

/// Receives 0 and a list to free with evutil_freeaddrinfo(), or an `EVUTIL_EAI_*` error and NULL.
pub type evdns_getaddrinfo_cb =
    Option<unsafe extern "C-unwind" fn(result: c_int, res: *mut addrinfo, arg: *mut c_void)>;

/// Looks up a host and a service as getaddrinfo() does, without blocking. The callback runs exactly
/// once.
///
/// If no server need be asked, as for bad arguments, a numeric address or a name in the hosts table
/// or the cache, it runs inside this call, which returns NULL. Otherwise the result is a handle
/// that lasts until the callback returns.
///
/// IPv4 addresses come before IPv6 ones, and all belong to one name of the search list. A name that
/// does not exist gives EVUTIL_EAI_NONAME, silent or failing servers give EVUTIL_EAI_AGAIN, and
/// other failures of DNS give EVUTIL_EAI_FAIL.
///
/// # Safety
/// `dns_base` is a live resolver, or NULL for the global one. The names and hints are valid or
/// NULL, and `cb` may be called with `arg`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_getaddrinfo(
    dns_base: *mut Resolver,
    nodename: *const c_char,
    servname: *const c_char,
    hints: *const addrinfo,
    cb: evdns_getaddrinfo_cb,
    arg: *mut c_void,
) -> *mut Lookup {
    // SAFETY: the caller vouches for every pointer.
    let (resolver, host, service, hints, callback) = unsafe {
        (
            resolver_or_global(dns_base),
            c_str(nodename),
            c_str(servname),
            hints.as_ref(),
            Callback::new(cb, arg),
        )
    };
    let recipient = || LookupRecipient::Program(callback);
    let progress = resolver.map_or(Progress::Done(Err(LookupError::FAIL)), |resolver| {
        Lookup::start(&resolver, host, service, hints.into(), recipient())
    });
    match progress {
        Progress::Pending(lookup) => lookup.as_ptr(),
        Progress::Done(found) => {
            recipient().call(found);
            ptr::null_mut()
        }
    }
}

/// Has the loop call the lookup back with EVUTIL_EAI_CANCEL, unless its callback has begun.
///
/// # Safety
/// `req` is NULL, or a lookup whose callback has not returned.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_getaddrinfo_cancel(req: *mut Lookup) {
    // SAFETY: the caller vouches for `req`.
    unsafe { Shared::retain_optional(req) }.inspect(Lookup::cancel);
}

/// Caches a copy of `res` as the addresses of `nodename` for `ttl` seconds. NULL removes the name.
///
/// The cache holds up to 4096 names, and forgets the older half when it is full.
/// evdns_getaddrinfo() reads it, but fills it only in the build for libevent 2.2.
///
/// # Safety
/// `base` is a live resolver, `nodename` a C string, and `res` a list or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_cache_write(
    base: *mut Resolver,
    nodename: *mut c_char,
    res: *mut addrinfo,
    ttl: c_int,
) {
    // SAFETY: the caller vouches for every pointer.
    let (resolver, name, list) = unsafe { (&*base, c_bytes(nodename), entries(res)) };
    resolver.write_cache(name.unwrap_or_default(), list, ttl.try_into().unwrap_or(0));
}

/// Stores in `res` a new list of the cached addresses of `nodename`, with `port`, and returns 0.
/// Free it with evutil_freeaddrinfo().
///
/// Returns EVUTIL_EAI_ADDRFAMILY if only another family is held, EVUTIL_EAI_MEMORY, or -1 if the
/// name is not held or lacks a canonical name that the hints ask for.
///
/// # Safety
/// `base` is a live resolver, `nodename` a C string, `hints` readable or NULL, and `res` writable.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_cache_lookup(
    base: *mut Resolver,
    nodename: *const c_char,
    hints: *mut addrinfo,
    port: u16,
    res: *mut *mut addrinfo,
) -> c_int {
    // SAFETY: the caller vouches for every pointer.
    let (resolver, name, hints) = unsafe { (&*base, c_bytes(nodename), hints.as_ref()) };
    match resolver.read_cache(name.unwrap_or_default(), hints.into(), port) {
        Some(Ok(list)) => {
            // SAFETY: the caller vouches for `res`.
            unsafe { store(res, list.into_raw()) };
            0
        }
        Some(Err(LookupError(code))) => code,
        None => -1,
    }
}
