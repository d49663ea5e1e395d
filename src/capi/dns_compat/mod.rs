//! The DNS calls of libevent 1.4, which act on one global resolver.
//!
//! It runs on the base from event_init(). evdns_init() makes it from the system's files, and any
//! other call that needs it makes an empty one. New programs should use <event2/dns.h>.

use std::ffi::{c_char, c_int, c_ulong, c_void};
use std::ptr::null_mut;
use std::sync::atomic::Ordering::Relaxed;

use super::convert::into_pointer;
use super::dns::{self, GLOBAL, evdns_callback_type, evdns_request_callback_fn_type};
use super::event::evutil_socket_t;
use crate::dns::server::ServerPort;
use crate::dns::{Request, Resolver, log};
use crate::event::current_base;
use crate::sys::c::{in_addr, in6_addr};

/// Makes the global resolver from /etc/resolv.conf and /etc/hosts. An earlier one lives on, no
/// longer global. Returns 0 or -1.
#[unsafe(no_mangle)]
pub extern "C-unwind" fn evdns_init() -> c_int {
    make_global(dns::EVDNS_BASE_INITIALIZE_NAMESERVERS).map_or(-1, |_| 0)
}

/// Returns the global resolver, or NULL if there is none.
#[unsafe(no_mangle)]
pub extern "C-unwind" fn evdns_get_global_base() -> *mut Resolver {
    GLOBAL.load(Relaxed)
}

/// Frees the global resolver, if there is one, as evdns_base_free() does. Also removes the function
/// given to evdns_set_log_fn().
///
/// # Safety
/// The global resolver is not in use on another thread.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_shutdown(fail_requests: c_int) {
    // SAFETY: the global pointer is null or holds a count.
    unsafe { dns::evdns_base_free(GLOBAL.load(Relaxed), fail_requests) };
    log::set_callback(None);
}

/// evdns_base_nameserver_add() on the global resolver.
///
/// # Safety
/// No other thread is making or freeing the global resolver.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_nameserver_add(address: c_ulong) -> c_int {
    let Some(base) = global() else { return -1 };
    // SAFETY: `base` is live.
    unsafe { dns::evdns_base_nameserver_add(base, address) }
}

/// evdns_base_nameserver_ip_add() on the global resolver.
///
/// # Safety
/// No other thread is making or freeing the global resolver. The pointers are as for that function.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_nameserver_ip_add(ip_as_string: *const c_char) -> c_int {
    let Some(base) = global() else { return -1 };
    // SAFETY: `base` is live, and the caller vouches for the rest.
    unsafe { dns::evdns_base_nameserver_ip_add(base, ip_as_string) }
}

/// evdns_base_count_nameservers() on the global resolver.
///
/// # Safety
/// No other thread is making or freeing the global resolver.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_count_nameservers() -> c_int {
    let Some(base) = global() else { return -1 };
    // SAFETY: `base` is live.
    unsafe { dns::evdns_base_count_nameservers(base) }
}

/// evdns_base_clear_nameservers_and_suspend() on the global resolver.
///
/// # Safety
/// No other thread is making or freeing the global resolver.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_clear_nameservers_and_suspend() -> c_int {
    let Some(base) = global() else { return -1 };
    // SAFETY: `base` is live.
    unsafe { dns::evdns_base_clear_nameservers_and_suspend(base) }
}

/// evdns_base_resume() on the global resolver.
///
/// # Safety
/// No other thread is making or freeing the global resolver.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_resume() -> c_int {
    let Some(base) = global() else { return -1 };
    // SAFETY: `base` is live.
    unsafe { dns::evdns_base_resume(base) }
}

/// evdns_base_resolve_ipv4() on the global resolver. Returns 0 or -1.
///
/// # Safety
/// No other thread is making or freeing the global resolver. The pointers are as for that function.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_resolve_ipv4(
    name: *const c_char,
    flags: c_int,
    callback: evdns_callback_type,
    ptr: *mut c_void,
) -> c_int {
    let Some(base) = global() else { return -1 };
    // SAFETY: `base` is live, and the caller vouches for the rest.
    started(unsafe { dns::evdns_base_resolve_ipv4(base, name, flags, callback, ptr) })
}

/// evdns_base_resolve_ipv6() on the global resolver. Returns 0 or -1.
///
/// # Safety
/// No other thread is making or freeing the global resolver. The pointers are as for that function.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_resolve_ipv6(
    name: *const c_char,
    flags: c_int,
    callback: evdns_callback_type,
    ptr: *mut c_void,
) -> c_int {
    let Some(base) = global() else { return -1 };
    // SAFETY: `base` is live, and the caller vouches for the rest.
    started(unsafe { dns::evdns_base_resolve_ipv6(base, name, flags, callback, ptr) })
}

/// evdns_base_resolve_reverse() on the global resolver. Returns 0 or -1.
///
/// # Safety
/// No other thread is making or freeing the global resolver. The pointers are as for that function.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_resolve_reverse(
    address: *const in_addr,
    flags: c_int,
    callback: evdns_callback_type,
    ptr: *mut c_void,
) -> c_int {
    let Some(base) = global() else { return -1 };
    // SAFETY: `base` is live, and the caller vouches for the rest.
    started(unsafe { dns::evdns_base_resolve_reverse(base, address, flags, callback, ptr) })
}

/// evdns_base_resolve_reverse_ipv6() on the global resolver. Returns 0 or -1.
///
/// # Safety
/// No other thread is making or freeing the global resolver. The pointers are as for that function.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_resolve_reverse_ipv6(
    address: *const in6_addr,
    flags: c_int,
    callback: evdns_callback_type,
    ptr: *mut c_void,
) -> c_int {
    let Some(base) = global() else { return -1 };
    // SAFETY: `base` is live, and the caller vouches for the rest.
    started(unsafe { dns::evdns_base_resolve_reverse_ipv6(base, address, flags, callback, ptr) })
}

/// evdns_base_set_option() on the global resolver. `flags` is ignored.
///
/// # Safety
/// No other thread is making or freeing the global resolver. The pointers are as for that function.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_set_option(
    option: *const c_char,
    val: *const c_char,
    _flags: c_int,
) -> c_int {
    let Some(base) = global() else { return -1 };
    // SAFETY: `base` is live, and the caller vouches for the rest.
    unsafe { dns::evdns_base_set_option(base, option, val) }
}

/// evdns_base_resolv_conf_parse() on the global resolver.
///
/// # Safety
/// No other thread is making or freeing the global resolver. The pointers are as for that function.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_resolv_conf_parse(
    flags: c_int,
    filename: *const c_char,
) -> c_int {
    let Some(base) = global() else { return dns::EVDNS_ERROR_OUT_OF_MEMORY };
    // SAFETY: `base` is live, and the caller vouches for the rest.
    unsafe { dns::evdns_base_resolv_conf_parse(base, flags, filename) }
}

/// evdns_base_config_windows_nameservers() on the global resolver.
///
/// # Safety
/// No other thread is making or freeing the global resolver.
#[cfg(winapi)]
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_config_windows_nameservers() -> c_int {
    let Some(base) = global() else { return -1 };
    // SAFETY: `base` is live.
    unsafe { dns::evdns_base_config_windows_nameservers(base) }
}

/// evdns_base_search_clear() on the global resolver.
///
/// # Safety
/// No other thread is making or freeing the global resolver.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_search_clear() {
    let Some(base) = global() else { return };
    // SAFETY: `base` is live.
    unsafe { dns::evdns_base_search_clear(base) }
}

/// evdns_base_search_add() on the global resolver.
///
/// # Safety
/// No other thread is making or freeing the global resolver. The pointers are as for that function.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_search_add(domain: *const c_char) {
    let Some(base) = global() else { return };
    // SAFETY: `base` is live, and the caller vouches for the rest.
    unsafe { dns::evdns_base_search_add(base, domain) }
}

/// evdns_base_search_ndots_set() on the global resolver.
///
/// # Safety
/// No other thread is making or freeing the global resolver.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_search_ndots_set(ndots: c_int) {
    let Some(base) = global() else { return };
    // SAFETY: `base` is live.
    unsafe { dns::evdns_base_search_ndots_set(base, ndots) }
}

/// evdns_add_server_port_with_base() on the base from event_init().
///
/// # Safety
/// `callback` may be called with `user_data`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_add_server_port(
    socket: evutil_socket_t,
    flags: c_int,
    callback: evdns_request_callback_fn_type,
    user_data: *mut c_void,
) -> *mut ServerPort {
    // SAFETY: the caller vouches for the callback.
    unsafe { dns::evdns_add_server_port_with_base(null_mut(), socket, flags, callback, user_data) }
}

fn global() -> Option<*mut Resolver> {
    Some(GLOBAL.load(Relaxed)).filter(|base| !base.is_null()).or_else(|| make_global(0))
}

fn make_global(flags: c_int) -> Option<*mut Resolver> {
    let base = into_pointer(Resolver::new(current_base(), flags));
    GLOBAL.store(base, Relaxed);
    (!base.is_null()).then_some(base)
}

fn started(request: *mut Request) -> c_int {
    if request.is_null() { -1 } else { 0 }
}
