//! Connecting by host name.

use std::ffi::{c_char, c_int};

use crate::abi::addrinfo::Hints;
use crate::bufferevent::BufferEvent;
use crate::capi::convert::{c_str, status};
use crate::dns::{self, Resolver};
use crate::mem::Shared;
use crate::sys::c::addrinfo;

/// Looks up `hostname` and connects to it as bufferevent_socket_connect() does. `family` is AF_INET,
/// AF_INET6 or AF_UNSPEC.
///
/// If an address fails or times out, the next is tried, with the whole timeout again. If the last
/// fails too, `errno` is that of the first. A socket that the program gave is used for every address
/// of its family. One that the library made keeps its number, but not its options, when the family
/// changes.
///
/// I/O and timeouts wait for the lookup, which blocks if `evdns_base` is NULL. If it fails, the
/// event callback gets BEV_EVENT_ERROR, perhaps before this returns, and
/// bufferevent_socket_get_dns_error() tells why. Freeing the bufferevent or giving it a descriptor
/// cancels the lookup.
///
/// Returns 0, or -1 for another family, a port outside 1 to 65535, or want of memory.
///
/// # Safety
/// `bev` is a live bufferevent, `evdns_base` a live resolver or NULL, and `hostname` a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_socket_connect_hostname(
    bev: *mut BufferEvent,
    evdns_base: *mut Resolver,
    family: c_int,
    hostname: *const c_char,
    port: c_int,
) -> c_int {
    // SAFETY: the caller vouches for every pointer.
    unsafe { connect(bev, evdns_base, dns::stream_hints(family), hostname, port) }
}

/// Like bufferevent_socket_connect_hostname(), with the hints of evdns_getaddrinfo().
///
/// # Safety
/// As for that function, and `hints` is readable.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_socket_connect_hostname_hints(
    bev: *mut BufferEvent,
    evdns_base: *mut Resolver,
    hints: *const addrinfo,
    hostname: *const c_char,
    port: c_int,
) -> c_int {
    // SAFETY: the caller vouches for every pointer.
    unsafe { connect(bev, evdns_base, hints.as_ref().into(), hostname, port) }
}

/// # Safety
/// As for [`bufferevent_socket_connect_hostname`].
unsafe fn connect(
    bev: *mut BufferEvent,
    resolver: *mut Resolver,
    hints: Hints,
    host: *const c_char,
    port: c_int,
) -> c_int {
    // SAFETY: the caller vouches for every pointer.
    let (bev, resolver, host) =
        unsafe { (Shared::retain(bev), Shared::retain_optional(resolver), c_str(host)) };
    status(dns::connect_with_hints(&bev, resolver.as_ref(), hints, host, port))
}
