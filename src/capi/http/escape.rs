//! Percent-encoding and HTML escaping.

use std::ffi::{c_char, c_int};
use std::ptr;

use libc::ssize_t;

use crate::capi::convert::{bytes, c_bytes, store};
use crate::http::uri::{Plus, decode, encode, escape_html};
use crate::mem::{CText, Text};

/// Calls evhttp_uriencode() on a C string, with spaces written as `%20`.
///
/// # Safety
/// `str` is a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_encode_uri(str: *const c_char) -> *mut c_char {
    // SAFETY: the caller vouches for `str`.
    unsafe { evhttp_uriencode(str, -1, 0) }
}

/// Writes every byte of `str` as `%XX`, except letters, digits and `-._~`. With `space_to_plus`, a
/// space becomes `+`. A negative `size` means that `str` ends at its NUL.
///
/// Returns a string for the caller to free, or NULL if memory runs out.
///
/// # Safety
/// `str` has `size` bytes, or is a C string if `size` is negative.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_uriencode(
    str: *const c_char,
    size: ssize_t,
    space_to_plus: c_int,
) -> *mut c_char {
    // SAFETY: the caller vouches for `str` and `size`.
    let text = unsafe {
        match usize::try_from(size) {
            // The result may be three times as long, which no address space could hold.
            Ok(size) if size.checked_mul(3).is_none() => None,
            Ok(size) => Some(bytes(str.cast(), size)),
            Err(_) => c_bytes(str),
        }
    };
    text.map_or(ptr::null_mut(), |text| new_string(encode(text, space_to_plus != 0)))
}

/// Decodes a whole URI, reading `+` as a space only after the first `?`. Decoding before splitting
/// is ambiguous, so prefer evhttp_uri_parse() followed by evhttp_uridecode().
///
/// Returns a string for the caller to free, or NULL if memory runs out.
///
/// # Safety
/// `uri` is a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_decode_uri(uri: *const c_char) -> *mut c_char {
    // SAFETY: the caller vouches for `uri`.
    let text = unsafe { c_bytes(uri) };
    text.map_or(ptr::null_mut(), |text| new_string(decode(text, Plus::SpaceInQuery)))
}

/// Replaces each `%XX` in `uri` by its byte and, with `decode_plus`, each `+` by a space. A `%` that
/// starts no escape is kept. `%00` gives a NUL, so the length is stored in `size_out`.
///
/// Returns a string for the caller to free, or NULL if memory runs out.
///
/// # Safety
/// `uri` is a C string, and `size_out` is NULL or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_uridecode(
    uri: *const c_char,
    decode_plus: c_int,
    size_out: *mut usize,
) -> *mut c_char {
    // SAFETY: the caller vouches for `uri`.
    let Some(text) = (unsafe { c_bytes(uri) }) else { return ptr::null_mut() };
    let decoded = decode(text, if decode_plus == 0 { Plus::Literal } else { Plus::Space });
    // SAFETY: the caller vouches for `size_out`.
    unsafe { store(size_out, decoded.clone().count()) };
    new_string(decoded)
}

/// Replaces `<`, `>`, `&`, `"` and `'` in `html` by entities, so that it shows as text in a page.
///
/// Returns a string for the caller to free, or NULL if `html` is NULL or memory runs out.
///
/// # Safety
/// `html` is NULL or a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_htmlescape(html: *const c_char) -> *mut c_char {
    // SAFETY: the caller vouches for `html`.
    let text = unsafe { c_bytes(html) };
    text.map_or(ptr::null_mut(), |text| new_string(escape_html(text).flatten().copied()))
}

fn new_string(mut bytes: impl Iterator<Item = u8>) -> *mut c_char {
    let mut text = Text::new();
    bytes
        .try_for_each(|byte| text.push(byte))
        .and_then(|()| text.into_c_text())
        .map_or(ptr::null_mut(), CText::into_raw)
}
