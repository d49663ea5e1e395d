//! Queries for one type of record.

use std::ffi::{c_char, c_int, c_void};
use std::net::IpAddr;
use std::ptr::null_mut;

use crate::abi::Callback;
use crate::capi::convert::c_bytes;
use crate::dns::wire::reply::RecordType;
use crate::dns::{Error, QueryFlags, Request, Resolver};
use crate::mem::Shared;
use crate::sys::c::{in_addr, in6_addr};

/// Success.
pub const DNS_ERR_NONE: c_int = 0;
/// The server could not make sense of the query.
pub const DNS_ERR_FORMAT: c_int = 1;
/// The server failed. The resolver tries again, and so ends with DNS_ERR_TIMEOUT instead.
pub const DNS_ERR_SERVERFAILED: c_int = 2;
/// There is no such name.
pub const DNS_ERR_NOTEXIST: c_int = 3;
/// The server does not take such queries.
pub const DNS_ERR_NOTIMPL: c_int = 4;
/// The server will not answer.
pub const DNS_ERR_REFUSED: c_int = 5;
/// The reply was too long for UDP, and did not come over TCP.
pub const DNS_ERR_TRUNCATED: c_int = 65;
/// The reply was damaged or had an unknown code, or memory ran out.
pub const DNS_ERR_UNKNOWN: c_int = 66;
/// Every attempt went unanswered.
pub const DNS_ERR_TIMEOUT: c_int = 67;
/// The resolver was freed.
pub const DNS_ERR_SHUTDOWN: c_int = 68;
/// The request was cancelled.
pub const DNS_ERR_CANCEL: c_int = 69;
/// The name has no record of that type.
pub const DNS_ERR_NODATA: c_int = 70;

/// `addresses` is an array of `struct in_addr`.
#[allow(non_upper_case_globals)]
pub const DNS_IPv4_A: c_int = 1;
/// `addresses` is a `char **` that points to one name.
pub const DNS_PTR: c_int = 2;
/// `addresses` is an array of `struct in6_addr`.
#[allow(non_upper_case_globals)]
pub const DNS_IPv6_AAAA: c_int = 3;
/// `addresses` is the canonical name itself, a `char *`.
pub const DNS_CNAME: c_int = 4;

/// Do not use the search list.
pub const DNS_QUERY_NO_SEARCH: c_int = 1;
/// An older name for it.
pub const DNS_NO_SEARCH: c_int = DNS_QUERY_NO_SEARCH;
/// Ask over TCP.
pub const DNS_QUERY_USEVC: c_int = 2;
/// Fail on a truncated reply instead of asking again over TCP.
pub const DNS_QUERY_IGNTC: c_int = 4;
/// If the name is an alias, call back a second time, after the addresses, with DNS_CNAME.
pub const DNS_CNAME_CALLBACK: c_int = 0x80;

/// Receives the result of a request, from the loop. `result` is a DNS_ERR_* code.
///
/// On success, `kind` says what `addresses` holds and `count` how many; they last until the
/// callback returns. On failure those three are zero. `ttl` is how many seconds an answer,
/// DNS_ERR_NOTEXIST or DNS_ERR_NODATA may be cached.
///
/// The build for libevent 2.1 delivers at most 32 addresses. That for 2.2 delivers all, and sets
/// `kind` on failure too.
pub type evdns_callback_type = Option<
    unsafe extern "C-unwind" fn(
        result: c_int,
        kind: c_char,
        count: c_int,
        ttl: c_int,
        addresses: *mut c_void,
        arg: *mut c_void,
    ),
>;

/// Asks the name servers for the IPv4 addresses of `name`. Hosts files are not consulted. `flags`
/// are DNS_QUERY_* bits and DNS_CNAME_CALLBACK.
///
/// Returns a handle that lasts until the callback returns. If the name is not valid or memory runs
/// out, it returns NULL and there is no callback.
///
/// # Safety
/// `base` is a live resolver, `name` is a C string, and `callback` may be called with `ptr`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_base_resolve_ipv4(
    base: *mut Resolver,
    name: *const c_char,
    flags: c_int,
    callback: evdns_callback_type,
    ptr: *mut c_void,
) -> *mut Request {
    // SAFETY: the caller vouches for every pointer.
    unsafe { forward(base, name, RecordType::A, flags, callback, ptr) }
}

/// Like evdns_base_resolve_ipv4(), for IPv6 addresses.
///
/// # Safety
/// `base` is a live resolver, `name` is a C string, and `callback` may be called with `ptr`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_base_resolve_ipv6(
    base: *mut Resolver,
    name: *const c_char,
    flags: c_int,
    callback: evdns_callback_type,
    ptr: *mut c_void,
) -> *mut Request {
    // SAFETY: the caller vouches for every pointer.
    unsafe { forward(base, name, RecordType::Aaaa, flags, callback, ptr) }
}

/// Like evdns_base_resolve_ipv4(), for the name of an IPv4 address.
///
/// # Safety
/// `base` is a live resolver, `address` is readable, and `callback` may be called with `ptr`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_base_resolve_reverse(
    base: *mut Resolver,
    address: *const in_addr,
    flags: c_int,
    callback: evdns_callback_type,
    ptr: *mut c_void,
) -> *mut Request {
    // SAFETY: the caller vouches for every pointer.
    unsafe { reverse(base, address.cast::<[u8; 4]>().read().into(), flags, callback, ptr) }
}

/// Like evdns_base_resolve_ipv4(), for the name of an IPv6 address.
///
/// # Safety
/// `base` is a live resolver, `address` is readable, and `callback` may be called with `ptr`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_base_resolve_reverse_ipv6(
    base: *mut Resolver,
    address: *const in6_addr,
    flags: c_int,
    callback: evdns_callback_type,
    ptr: *mut c_void,
) -> *mut Request {
    // SAFETY: the caller vouches for every pointer.
    unsafe { reverse(base, address.cast::<[u8; 16]>().read().into(), flags, callback, ptr) }
}

/// Has the loop call the request back with DNS_ERR_CANCEL, unless its result is already decided.
/// `base` is not used.
///
/// # Safety
/// `req` is NULL, or a request whose callback has not returned.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_cancel_request(_base: *mut Resolver, req: *mut Request) {
    // SAFETY: the caller vouches for `req`.
    unsafe { Shared::retain_optional(req) }.inspect(Request::cancel);
}

/// Describes a DNS_ERR_* code. The string is static.
#[unsafe(no_mangle)]
pub extern "C-unwind" fn evdns_err_to_string(err: c_int) -> *const c_char {
    Error(err).description().as_ptr()
}

/// # Safety
/// As for [`evdns_base_resolve_ipv4`].
pub(crate) unsafe fn forward(
    base: *mut Resolver,
    name: *const c_char,
    record_type: RecordType,
    flags: c_int,
    callback: evdns_callback_type,
    argument: *mut c_void,
) -> *mut Request {
    // SAFETY: the caller vouches for every pointer.
    let (resolver, name, callback) =
        unsafe { (Shared::retain(base), c_bytes(name), Callback::new(callback, argument)) };
    let flags = QueryFlags::from_bits_truncate(flags);
    let request =
        name.and_then(|name| Request::forward(&resolver, name, record_type, flags, callback).ok());
    request.map_or(null_mut(), |request| request.as_ptr())
}

/// # Safety
/// As for [`evdns_base_resolve_reverse`].
unsafe fn reverse(
    base: *mut Resolver,
    address: IpAddr,
    flags: c_int,
    callback: evdns_callback_type,
    argument: *mut c_void,
) -> *mut Request {
    // SAFETY: the caller vouches for every pointer.
    let (resolver, callback) = unsafe { (Shared::retain(base), Callback::new(callback, argument)) };
    let request =
        Request::reverse(&resolver, address, QueryFlags::from_bits_truncate(flags), callback);
    request.map_or(null_mut(), |request| request.as_ptr())
}
