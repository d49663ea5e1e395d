//! Lists of headers.

use std::ffi::{c_char, c_int};
use std::ptr;

use crate::abi::keyvalq::HeaderList;
use crate::capi::convert::{c_bytes, status};

/// Returns the value of the first header called `key`, in any case, or NULL. The list owns it.
///
/// # Safety
/// `headers` is an initialised list, and `key` is a string.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_find_header(
    headers: *const HeaderList,
    key: *const c_char,
) -> *const c_char {
    // SAFETY: the caller vouches for both.
    let (headers, key) = unsafe { (&*headers, c_bytes(key)) };
    key.and_then(|key| headers.find(key)).map_or(ptr::null(), |value| value.as_ptr().cast())
}

/// Removes and frees the first header called `key`, in any case.
///
/// Returns 0, or -1 if there is none.
///
/// # Safety
/// `headers` is an initialised list, and `key` is a string.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_remove_header(
    headers: *mut HeaderList,
    key: *const c_char,
) -> c_int {
    // SAFETY: the caller vouches for both.
    let (headers, key) = unsafe { (&mut *headers, c_bytes(key)) };
    if key.is_some_and(|key| headers.remove(key)) { 0 } else { -1 }
}

/// Appends a copy of a header, even if one of that name is there already.
///
/// Returns 0, or -1 if `key` or `value` holds a CR or an LF, or memory runs out.
///
/// # Safety
/// `headers` is an initialised list, and `key` and `value` are strings.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_add_header(
    headers: *mut HeaderList,
    key: *const c_char,
    value: *const c_char,
) -> c_int {
    // SAFETY: the caller vouches for all three.
    let (headers, pair) = unsafe { (&mut *headers, c_bytes(key).zip(c_bytes(value))) };
    pair.map_or(-1, |(key, value)| status(headers.add(key, value)))
}

/// Removes and frees all headers. The list can be used again.
///
/// # Safety
/// `headers` is an initialised list.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_clear_headers(headers: *mut HeaderList) {
    // SAFETY: the caller vouches for `headers`.
    unsafe { &mut *headers }.clear();
}
