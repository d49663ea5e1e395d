//! Numeric addresses: parsing, printing and comparing.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::net::IpAddr;
use std::ptr;

use libc::sockaddr;

use super::text::print;
use crate::abi::version;
use crate::capi::convert::{c_bytes, store};
use crate::sys::c;
use crate::sys::net::SocketAddress;
use crate::util::address::{self, Presentation};

/// Writes the `AF_INET` or `AF_INET6` address at `src` as text.
///
/// Returns `dst`, or NULL for another family or if the text and its NUL exceed `len` bytes.
///
/// # Safety
/// `src` is a `struct in_addr` or `in6_addr` as `af` says, and `dst` has room for `len` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evutil_inet_ntop(
    af: c_int,
    src: *const c_void,
    dst: *mut c_char,
    len: usize,
) -> *const c_char {
    // SAFETY: the caller vouches for `src` and `dst`.
    unsafe {
        let host = match af {
            c::AF_INET => IpAddr::from(src.cast::<[u8; 4]>().read()),
            c::AF_INET6 => IpAddr::from(src.cast::<[u8; 16]>().read()),
            _ => return ptr::null(),
        };
        if print(dst, len, Presentation(host)) < len { dst } else { ptr::null() }
    }
}

/// Parses an `AF_INET` or `AF_INET6` address into `dst`. Leading zeros do not mean octal.
///
/// Returns 1, 0 if `src` is no such address, or -1 for another family.
///
/// # Safety
/// `src` is a C string, and `dst` is a `struct in_addr` or `struct in6_addr` as `af` says.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evutil_inet_pton(
    af: c_int,
    src: *const c_char,
    dst: *mut c_void,
) -> c_int {
    // SAFETY: the caller vouches for `src` and `dst`.
    unsafe {
        let text = c_bytes(src).unwrap_or_default();
        let parsed = match af {
            c::AF_INET => address::parse_ipv4(text).map(|host| store(dst.cast(), host.octets())),
            c::AF_INET6 => address::parse_ipv6(text).map(|host| store(dst.cast(), host.octets())),
            _ => return -1,
        };
        parsed.is_some().into()
    }
}

/// evutil_inet_pton() that also takes a zone after an IPv6 address, as in `fe80::1%eth0`.
///
/// The zone is an interface's name or number; with an unknown name the result is 0. Stores its
/// index in `indexp`, or 0 if there is no zone.
///
/// # Safety
/// As for evutil_inet_pton(), and `indexp` is writable.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evutil_inet_pton_scope(
    af: c_int,
    src: *const c_char,
    dst: *mut c_void,
    indexp: *mut c_uint,
) -> c_int {
    // SAFETY: the caller vouches for every pointer.
    unsafe {
        store(indexp, 0);
        if af != c::AF_INET6 {
            return evutil_inet_pton(af, src, dst);
        }
        let Some((host, index)) = c_bytes(src).and_then(address::parse_scoped_ipv6) else {
            return 0;
        };
        store(dst.cast(), host.octets());
        store(indexp, index);
        1
    }
}

/// Parses `1.2.3.4`, `1.2.3.4:80`, `::1`, `[::1]` or `[::1]:80`. It resolves no names.
///
/// A missing port is 0. `*outlen` is the room in `out`, and becomes the length of the address.
///
/// Returns 0, or -1 for a bad address, a port outside 1 to 65535, or too little room.
///
/// # Safety
/// `text` is a C string, and `out` has room for `*outlen` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evutil_parse_sockaddr_port(
    text: *const c_char,
    out: *mut sockaddr,
    outlen: *mut c_int,
) -> c_int {
    // SAFETY: the caller vouches for every pointer.
    unsafe {
        let room = usize::try_from(*outlen).unwrap_or(0);
        let parsed =
            address::parse_host_and_port(CStr::from_ptr(text).to_bytes()).map(SocketAddress::from);
        let Some(parsed) = parsed.filter(|parsed| parsed.as_bytes().len() <= room) else {
            return -1;
        };
        if version::PARSING_CLEARS_WHOLE_SOCKADDR {
            out.cast::<u8>().write_bytes(0, room);
        }
        *outlen = parsed.write_to(out, room) as c_int;
        0
    }
}

/// Compares two addresses by family, then host, then port if `include_port` is not 0.
///
/// Returns 0 if they are equal, and otherwise a sign that is consistent but not numeric order.
/// Two addresses of one family other than `AF_INET` and `AF_INET6` give 1.
///
/// # Safety
/// Each is a whole address of the family that it names.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evutil_sockaddr_cmp(
    sa1: *const sockaddr,
    sa2: *const sockaddr,
    include_port: c_int,
) -> c_int {
    // SAFETY: the caller vouches for both addresses.
    let [(family1, inet1), (family2, inet2)] = [sa1, sa2].map(|raw| unsafe {
        (
            c_int::from((*raw).sa_family),
            SocketAddress::from_raw_inet(raw).and_then(|copy| copy.inet()),
        )
    });
    match inet1.zip(inet2) {
        _ if family1 != family2 => family1 - family2,
        Some((left, right)) => address::compare(left, right, include_port != 0) as c_int,
        None => 1,
    }
}
