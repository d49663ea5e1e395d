//! URIs: parsing, building and joining.

use std::ffi::{CStr, c_char, c_int, c_uint};
use std::ptr;

use crate::abi::uri::Joined;
use crate::capi::convert::{c_bytes, status};
use crate::http::uri::{Component, Flags, Uri};
use crate::mem::{CText, try_box};

/// URI flag: the path, query and fragment may hold bytes that RFC 3986 forbids there, such as
/// spaces and stray percent signs. The other components are checked as usual.
pub const EVHTTP_URI_NONCONFORMANT: c_int = 0x01;
/// URI flag: the host `[::1]` is stored as `::1`. Joining restores the brackets.
pub const EVHTTP_URI_HOST_STRIP_BRACKETS: c_int = 0x04;
/// URI flag: `http://unix:/run/a.sock:/x` has the socket `/run/a.sock`, no host and the path `/x`.
pub const EVHTTP_URI_UNIX_SOCKET: c_int = 0x08;

/// Creates a URI that has no components, to be released with evhttp_uri_free().
///
/// Returns NULL if memory runs out.
#[unsafe(no_mangle)]
pub extern "C-unwind" fn evhttp_uri_new() -> *mut Uri {
    try_box(Uri::default()).map_or(ptr::null_mut(), Box::into_raw)
}

/// Calls evhttp_uri_parse_with_flags() with no flags.
///
/// # Safety
/// `source_uri` is a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_uri_parse(source_uri: *const c_char) -> *mut Uri {
    // SAFETY: the caller vouches for `source_uri`.
    unsafe { evhttp_uri_parse_with_flags(source_uri, 0) }
}

/// Splits an absolute URI or a relative reference (RFC 3986) into its components, under the
/// EVHTTP_URI_* `flags`. Nothing is decoded, and the path is never NULL, though it may be empty.
///
/// Returns a URI to release with evhttp_uri_free(), or NULL if the text is malformed, the port
/// exceeds 65535, or memory runs out.
///
/// # Safety
/// `source_uri` is a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_uri_parse_with_flags(
    source_uri: *const c_char,
    flags: c_uint,
) -> *mut Uri {
    // SAFETY: the caller vouches for `source_uri`.
    unsafe { c_bytes(source_uri) }
        .and_then(|text| Uri::parse(text, Flags::from_bits_truncate(flags)).ok())
        .and_then(|uri| try_box(uri).ok())
        .map_or(ptr::null_mut(), Box::into_raw)
}

/// Releases `uri` and every string that its getters returned.
///
/// # Safety
/// `uri` is NULL or a live URI that belongs to the caller.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_uri_free(uri: *mut Uri) {
    if !uri.is_null() {
        // SAFETY: the caller gives back a box.
        drop(unsafe { Box::from_raw(uri) });
    }
}

/// Writes `uri` as a C string into the `limit` bytes at `buf`. Userinfo and port are left out if
/// there is no host.
///
/// Returns `buf`. Returns NULL, with `buf` untouched, if the text does not fit or a host is
/// followed by a path that does not start with a slash.
///
/// # Safety
/// `uri` is NULL or a live URI, and `buf` is NULL or has room for `limit` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_uri_join(
    uri: Joined<Uri>,
    buf: *mut c_char,
    limit: usize,
) -> *mut c_char {
    // SAFETY: the caller vouches for `uri`.
    match unsafe { uri.as_ref() }.map(Uri::join) {
        Some(Ok(text)) if text.len() < limit && !buf.is_null() => {
            // SAFETY: the text and its terminator fit.
            unsafe {
                buf.copy_from_nonoverlapping(text.as_ptr().cast(), text.len());
                buf.add(text.len()).write(0);
            }
            buf
        }
        _ => ptr::null_mut(),
    }
}

/// Sets the EVHTTP_URI_* flags under which the setters check and store components from now on.
///
/// # Safety
/// `uri` is a live URI.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_uri_set_flags(uri: *mut Uri, flags: c_uint) {
    // SAFETY: the caller vouches for `uri`.
    unsafe { &mut *uri }.set_flags(Flags::from_bits_truncate(flags));
}

/// Returns the port, or -1 if there is none.
///
/// # Safety
/// `uri` is a live URI.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_uri_get_port(uri: *const Uri) -> c_int {
    // SAFETY: the caller vouches for `uri`.
    unsafe { &*uri }.port().map_or(-1, u32::cast_signed)
}

/// Sets the port; -1 removes it.
///
/// Returns 0, or -1 if `port` is below -1.
///
/// # Safety
/// `uri` is a live URI.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_uri_set_port(uri: *mut Uri, port: c_int) -> c_int {
    if port < -1 {
        return -1;
    }
    // SAFETY: the caller vouches for `uri`.
    unsafe { &mut *uri }.set_port(port.try_into().ok());
    0
}

/// Returns the scheme, without its colon, or NULL for a relative reference.
///
/// # Safety
/// `uri` is a live URI. The result lasts until this component is set or the URI is freed.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_uri_get_scheme(uri: *const Uri) -> *const c_char {
    // SAFETY: the caller vouches for `uri`.
    get(unsafe { &*uri }, Component::Scheme)
}

/// Sets the scheme to a copy of `scheme`; NULL removes it.
///
/// Returns 0, or -1 with nothing changed if it is malformed or memory runs out.
///
/// # Safety
/// `uri` is a live URI, and `scheme` is NULL or a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_uri_set_scheme(
    uri: *mut Uri,
    scheme: *const c_char,
) -> c_int {
    // SAFETY: the caller vouches for both.
    unsafe { set(uri, Component::Scheme, scheme) }
}

/// Returns what stands before the `@` of the authority, or NULL.
///
/// # Safety
/// `uri` is a live URI. The result lasts until this component is set or the URI is freed.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_uri_get_userinfo(uri: *const Uri) -> *const c_char {
    // SAFETY: the caller vouches for `uri`.
    get(unsafe { &*uri }, Component::Userinfo)
}

/// Sets the userinfo to a copy of `userinfo`; NULL removes it.
///
/// Returns 0, or -1 with nothing changed if it is malformed or memory runs out.
///
/// # Safety
/// `uri` is a live URI, and `userinfo` is NULL or a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_uri_set_userinfo(
    uri: *mut Uri,
    userinfo: *const c_char,
) -> c_int {
    // SAFETY: the caller vouches for both.
    unsafe { set(uri, Component::Userinfo, userinfo) }
}

/// Returns the host: NULL if there is no authority (`mailto:a@b`), and "" if it is empty
/// (`file:///a`). An IP literal keeps its brackets unless the flags say otherwise.
///
/// # Safety
/// `uri` is a live URI. The result lasts until this component is set or the URI is freed.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_uri_get_host(uri: *const Uri) -> *const c_char {
    // SAFETY: the caller vouches for `uri`.
    get(unsafe { &*uri }, Component::Host)
}

/// Sets the host to a copy of `host`; NULL removes it.
///
/// Returns 0, or -1 with nothing changed if it is malformed or memory runs out.
///
/// # Safety
/// `uri` is a live URI, and `host` is NULL or a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_uri_set_host(uri: *mut Uri, host: *const c_char) -> c_int {
    // SAFETY: the caller vouches for both.
    unsafe { set(uri, Component::Host, host) }
}

/// Returns the name of the Unix socket, or NULL.
///
/// # Safety
/// `uri` is a live URI. The result lasts until this component is set or the URI is freed.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_uri_get_unixsocket(uri: *const Uri) -> *const c_char {
    // SAFETY: the caller vouches for `uri`.
    get(unsafe { &*uri }, Component::UnixSocket)
}

/// Sets the Unix socket's name to a copy of `unixsocket`; NULL removes it.
///
/// Returns 0, or -1 with nothing changed if memory runs out.
///
/// # Safety
/// `uri` is a live URI, and `unixsocket` is NULL or a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_uri_set_unixsocket(
    uri: *mut Uri,
    unixsocket: *const c_char,
) -> c_int {
    // SAFETY: the caller vouches for both.
    unsafe { set(uri, Component::UnixSocket, unixsocket) }
}

/// Returns the path, or NULL if none was set.
///
/// # Safety
/// `uri` is a live URI. The result lasts until this component is set or the URI is freed.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_uri_get_path(uri: *const Uri) -> *const c_char {
    // SAFETY: the caller vouches for `uri`.
    get(unsafe { &*uri }, Component::Path)
}

/// Sets the path to a copy of `path`; NULL removes it.
///
/// Returns 0, or -1 with nothing changed if it is malformed or memory runs out.
///
/// # Safety
/// `uri` is a live URI, and `path` is NULL or a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_uri_set_path(uri: *mut Uri, path: *const c_char) -> c_int {
    // SAFETY: the caller vouches for both.
    unsafe { set(uri, Component::Path, path) }
}

/// Returns the query, without its `?`, or NULL.
///
/// # Safety
/// `uri` is a live URI. The result lasts until this component is set or the URI is freed.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_uri_get_query(uri: *const Uri) -> *const c_char {
    // SAFETY: the caller vouches for `uri`.
    get(unsafe { &*uri }, Component::Query)
}

/// Sets the query to a copy of `query`; NULL removes it.
///
/// Returns 0, or -1 with nothing changed if it is malformed or memory runs out.
///
/// # Safety
/// `uri` is a live URI, and `query` is NULL or a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_uri_set_query(uri: *mut Uri, query: *const c_char) -> c_int {
    // SAFETY: the caller vouches for both.
    unsafe { set(uri, Component::Query, query) }
}

/// Returns the fragment, without its `#`, or NULL.
///
/// # Safety
/// `uri` is a live URI. The result lasts until this component is set or the URI is freed.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_uri_get_fragment(uri: *const Uri) -> *const c_char {
    // SAFETY: the caller vouches for `uri`.
    get(unsafe { &*uri }, Component::Fragment)
}

/// Sets the fragment to a copy of `fragment`; NULL removes it.
///
/// Returns 0, or -1 with nothing changed if it is malformed or memory runs out.
///
/// # Safety
/// `uri` is a live URI, and `fragment` is NULL or a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_uri_set_fragment(
    uri: *mut Uri,
    fragment: *const c_char,
) -> c_int {
    // SAFETY: the caller vouches for both.
    unsafe { set(uri, Component::Fragment, fragment) }
}

fn get(uri: &Uri, component: Component) -> *const c_char {
    uri.get_c_str(component).map_or(ptr::null(), CStr::as_ptr)
}

/// # Safety
/// `uri` is a live URI, and `text` is null or a C string, which may be one of the URI's own.
unsafe fn set(uri: *mut Uri, component: Component, text: *const c_char) -> c_int {
    // SAFETY: the caller vouches for `text`.
    let Ok(copy) = unsafe { c_bytes(text) }.map(CText::new).transpose() else { return -1 };
    // SAFETY: the caller vouches for `uri`, and `text` is no longer in use.
    status(unsafe { &mut *uri }.set(component, copy))
}
