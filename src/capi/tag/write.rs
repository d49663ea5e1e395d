//! Writing. libevent's interface gives these no result, so an item that cannot be added is left out.

use std::ffi::{c_char, c_int, c_void};

use libc::timeval;

use crate::buffer::Buffer;
use crate::capi::buffer::{both_held, held};
use crate::capi::convert::{bytes, c_bytes};
use crate::tag::{self, wire::Encoded};

/// Appends a tag alone, unless `evbuf` is NULL.
///
/// Returns the size of its encoding, 1 to 5 bytes.
///
/// # Safety
/// `evbuf` is NULL or a live buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evtag_encode_tag(evbuf: *mut Buffer, tag: u32) -> c_int {
    let encoded = Encoded::tag(tag);
    if !evbuf.is_null() {
        // SAFETY: the caller vouches for `evbuf`.
        let _ = unsafe { held(evbuf) }.append(&encoded);
    }
    encoded.len() as c_int
}

/// Appends a 32-bit integer alone, in 1 to 5 bytes.
///
/// # Safety
/// `evbuf` is a live buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evtag_encode_int(evbuf: *mut Buffer, number: u32) {
    // SAFETY: the caller vouches for `evbuf`.
    let _ = unsafe { held(evbuf) }.append(&Encoded::integer(number));
}

/// Appends a 64-bit integer alone, in 1 to 9 bytes.
///
/// # Safety
/// `evbuf` is a live buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evtag_encode_int64(evbuf: *mut Buffer, number: u64) {
    // SAFETY: the caller vouches for `evbuf`.
    let _ = unsafe { held(evbuf) }.append(&Encoded::integer(number));
}

/// Appends an item whose payload is the `len` bytes at `data`.
///
/// # Safety
/// `evbuf` is a live buffer, and `data` has `len` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evtag_marshal(
    evbuf: *mut Buffer,
    tag: u32,
    data: *const c_void,
    len: u32,
) {
    // SAFETY: the caller vouches for the pointers.
    unsafe { write(evbuf, tag, [bytes(data, len as usize), &[]]) }
}

/// Appends an item whose payload is all of `data`, which is left empty.
///
/// # Safety
/// Both are live buffers.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evtag_marshal_buffer(
    evbuf: *mut Buffer,
    tag: u32,
    data: *mut Buffer,
) {
    // SAFETY: the caller vouches for the pointers.
    let (buffer, payload) = unsafe { both_held(evbuf, data) };
    let _ = tag::write_buffer(&buffer, tag, &payload);
}

/// Appends an item that holds a 32-bit integer.
///
/// # Safety
/// `evbuf` is a live buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evtag_marshal_int(evbuf: *mut Buffer, tag: u32, integer: u32) {
    // SAFETY: the caller vouches for `evbuf`.
    unsafe { write(evbuf, tag, [&Encoded::integer(integer), &[]]) }
}

/// Appends an item that holds a 64-bit integer.
///
/// # Safety
/// `evbuf` is a live buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evtag_marshal_int64(evbuf: *mut Buffer, tag: u32, integer: u64) {
    // SAFETY: the caller vouches for `evbuf`.
    unsafe { write(evbuf, tag, [&Encoded::integer(integer), &[]]) }
}

/// Appends an item that holds `string` without its NUL.
///
/// # Safety
/// `evbuf` is a live buffer, and `string` is a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evtag_marshal_string(
    evbuf: *mut Buffer,
    tag: u32,
    string: *const c_char,
) {
    // SAFETY: the caller vouches for the pointers.
    unsafe { write(evbuf, tag, [c_bytes(string).unwrap_or_default(), &[]]) }
}

/// Appends an item that holds the seconds and microseconds of `tv`, each cut to 32 bits.
///
/// # Safety
/// `evbuf` is a live buffer, and `tv` is readable.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evtag_marshal_timeval(
    evbuf: *mut Buffer,
    tag: u32,
    tv: *mut timeval,
) {
    // SAFETY: the caller vouches for `tv`.
    let timeval { tv_sec, tv_usec } = unsafe { *tv };
    let [seconds, micros] = [tv_sec as u32, tv_usec as u32].map(Encoded::integer);
    // SAFETY: the caller vouches for `evbuf`.
    unsafe { write(evbuf, tag, [&seconds, &micros]) }
}

/// # Safety
/// `buffer` is a live buffer.
unsafe fn write(buffer: *mut Buffer, tag: u32, payload: [&[u8]; 2]) {
    // SAFETY: the caller vouches for `buffer`.
    let buffer = unsafe { held(buffer) };
    let _ = tag::write(&buffer, tag, payload);
}
