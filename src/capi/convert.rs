//! Conversions between C's arguments and results and Rust's.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::{ptr, slice};

use crate::mem::Shared;

/// 0 for success and -1 for failure.
#[inline]
pub fn status<T, E>(result: Result<T, E>) -> c_int {
    if result.is_ok() { 0 } else { -1 }
}

/// Hands a new object to C, or gives NULL.
#[inline]
pub fn into_pointer<T, E>(result: Result<Shared<T>, E>) -> *mut T {
    result.map_or(ptr::null_mut(), Shared::into_raw)
}

/// # Safety
/// `text` is null, or a C string that outlives `'a`.
#[inline]
pub unsafe fn c_str<'a>(text: *const c_char) -> Option<&'a CStr> {
    // SAFETY: the caller vouches for a pointer that is not null.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) })
}

/// The bytes of a C string, without the terminator.
///
/// # Safety
/// `text` is null, or a C string that outlives `'a`.
#[inline]
pub unsafe fn c_bytes<'a>(text: *const c_char) -> Option<&'a [u8]> {
    // SAFETY: the caller vouches for `text`.
    unsafe { c_str(text) }.map(CStr::to_bytes)
}

/// # Safety
/// `len` is 0, or `data` points to `len` bytes that outlive `'a`.
#[inline]
pub unsafe fn bytes<'a>(data: *const c_void, len: usize) -> &'a [u8] {
    // SAFETY: the caller vouches for a range that is not empty.
    if len == 0 { &[] } else { unsafe { slice::from_raw_parts(data.cast(), len) } }
}

/// Stores a result for a caller who asked for it.
///
/// # Safety
/// `out` is null or writable.
#[inline]
pub unsafe fn store<T>(out: *mut T, value: T) {
    if !out.is_null() {
        // SAFETY: the caller vouches for a pointer that is not null.
        unsafe { out.write(value) }
    }
}

/// The bytes of a C string and then its NUL, each read only when it is asked for.
///
/// # Safety
/// Every byte that is asked for is readable.
#[inline]
pub unsafe fn characters(text: *const c_char) -> impl Iterator<Item = u8> {
    let mut next = Some(text.cast::<u8>());
    std::iter::from_fn(move || {
        let at = next?;
        // SAFETY: the caller vouches for it.
        let byte = unsafe { at.read() };
        next = (byte != 0).then(|| at.wrapping_add(1));
        Some(byte)
    })
}
