//! Looking names up with the system's resolver.

use std::ffi::{c_char, c_int};

use crate::abi::addrinfo::{AddressList, LookupError};
use crate::capi::convert::{c_str, store};
use crate::sys::c::addrinfo;

/// Looks up a host and a service with getaddrinfo(), which may block; evdns_getaddrinfo() does not.
///
/// NULL hints mean hints that are all zero. Returns 0 and stores a list in `res`, to be freed
/// with evutil_freeaddrinfo(), or returns an `EVUTIL_EAI_*` error.
///
/// # Safety
/// Each name is NULL or a C string, and `res` is writable.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evutil_getaddrinfo(
    nodename: *const c_char,
    servname: *const c_char,
    hints: *const addrinfo,
    res: *mut *mut addrinfo,
) -> c_int {
    // SAFETY: the caller vouches for every pointer.
    unsafe {
        match AddressList::look_up(c_str(nodename), c_str(servname), hints.as_ref().into()) {
            Ok(list) => store(res, list.into_raw()),
            Err(LookupError(code)) => return code,
        }
    }
    0
}

/// Frees a list from evutil_getaddrinfo() or evdns_getaddrinfo(). NULL is ignored.
///
/// # Safety
/// The list is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evutil_freeaddrinfo(ai: *mut addrinfo) {
    // SAFETY: the caller gives the list up.
    drop(unsafe { AddressList::from_raw(ai) });
}

/// Describes an `EVUTIL_EAI_*` error. The string is static.
#[unsafe(no_mangle)]
pub extern "C-unwind" fn evutil_gai_strerror(err: c_int) -> *const c_char {
    LookupError(err).description().as_ptr()
}
