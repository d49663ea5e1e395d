//! Looking up SRV, MX and TXT records. `head.h` declares the records.

use std::ffi::{c_char, c_int, c_void};

use crate::capi::dns::{evdns_callback_type, forward};
use crate::dns::wire::reply::RecordType;
use crate::dns::{Request as DnsRequest, Resolver};

/// To a resolve callback: `addresses` is an array of `struct eventide_dns_mx`.
pub const EVENTIDE_DNS_MX: c_int = 15;
/// To a resolve callback: `addresses` is an array of `struct eventide_dns_txt`.
pub const EVENTIDE_DNS_TXT: c_int = 16;
/// To a resolve callback: `addresses` is an array of `struct eventide_dns_srv`.
pub const EVENTIDE_DNS_SRV: c_int = 33;

/// Like evdns_base_resolve_ipv4(), for the servers of a service such as `_imaps._tcp.example.org`.
/// They come in the order in which to try them: by priority, and then at random by weight.
///
/// # Safety
/// `base` is a live resolver, `name` is a C string, and `callback` may be called with `arg`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn eventide_dns_resolve_srv(
    base: *mut Resolver,
    name: *const c_char,
    flags: c_int,
    callback: evdns_callback_type,
    arg: *mut c_void,
) -> *mut DnsRequest {
    // SAFETY: the caller vouches for every pointer.
    unsafe { forward(base, name, RecordType::Srv, flags, callback, arg) }
}

/// Like evdns_base_resolve_ipv4(), for the mail servers of a domain. They come in the order in which
/// to try them: by preference, and then at random.
///
/// # Safety
/// `base` is a live resolver, `name` is a C string, and `callback` may be called with `arg`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn eventide_dns_resolve_mx(
    base: *mut Resolver,
    name: *const c_char,
    flags: c_int,
    callback: evdns_callback_type,
    arg: *mut c_void,
) -> *mut DnsRequest {
    // SAFETY: the caller vouches for every pointer.
    unsafe { forward(base, name, RecordType::Mx, flags, callback, arg) }
}

/// Like evdns_base_resolve_ipv4(), for the TXT records of a name, in the order of the reply.
///
/// # Safety
/// `base` is a live resolver, `name` is a C string, and `callback` may be called with `arg`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn eventide_dns_resolve_txt(
    base: *mut Resolver,
    name: *const c_char,
    flags: c_int,
    callback: evdns_callback_type,
    arg: *mut c_void,
) -> *mut DnsRequest {
    // SAFETY: the caller vouches for every pointer.
    unsafe { forward(base, name, RecordType::Txt, flags, callback, arg) }
}
