//! Reading.

use std::ffi::{c_char, c_int, c_void};

use libc::timeval;

use crate::buffer::Buffer;
use crate::capi::buffer::{both_held, held};
use crate::capi::convert::{status, store};
use crate::error::Failed;
use crate::mem::CText;
use crate::tag::wire::Decoded;
use crate::tag::{self, Payload};

/// Stores the tag of the first item, and consumes nothing.
///
/// Returns the size of the tag in bytes, or -1 if it is incomplete or malformed.
///
/// # Safety
/// `evbuf` is a live buffer, and `ptag` is NULL or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evtag_peek(evbuf: *mut Buffer, ptag: *mut u32) -> c_int {
    // SAFETY: the caller vouches for the pointers.
    unsafe { store_giving_size(ptag, tag::peek_tag(&*evbuf)) }
}

/// Stores the size of the whole first item, whose payload need not have arrived, and consumes nothing.
///
/// Returns 0, or -1 if the header is incomplete or malformed or the size exceeds 32 bits.
///
/// # Safety
/// `evbuf` is a live buffer, and `plength` is writable.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evtag_peek_length(evbuf: *mut Buffer, plength: *mut u32) -> c_int {
    // SAFETY: the caller vouches for the pointers.
    unsafe { store_giving_status(plength, tag::peek_total(&*evbuf)) }
}

/// Stores the size of the first item's payload, which need not have arrived, and consumes nothing.
///
/// Returns 0, or -1 if the header is incomplete or malformed.
///
/// # Safety
/// `evbuf` is a live buffer, and `plength` is writable.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evtag_payload_length(
    evbuf: *mut Buffer,
    plength: *mut u32,
) -> c_int {
    // SAFETY: the caller vouches for the pointers.
    unsafe { store_giving_status(plength, tag::peek_length(&*evbuf).map(|length| length.value)) }
}

/// Takes what evtag_encode_tag() wrote.
///
/// Returns its size in bytes, or -1 with nothing consumed.
///
/// # Safety
/// `evbuf` is a live buffer, and `ptag` is NULL or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evtag_decode_tag(ptag: *mut u32, evbuf: *mut Buffer) -> c_int {
    // SAFETY: the caller vouches for the pointers.
    unsafe { store_giving_size(ptag, tag::take_tag(&held(evbuf))) }
}

/// Takes what evtag_encode_int() wrote.
///
/// Returns 0, or -1 with nothing consumed.
///
/// # Safety
/// `evbuf` is a live buffer, and `pnumber` is writable.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evtag_decode_int(pnumber: *mut u32, evbuf: *mut Buffer) -> c_int {
    // SAFETY: the caller vouches for the pointers.
    unsafe { store_giving_status(pnumber, tag::take_integer(&held(evbuf))) }
}

/// Takes what evtag_encode_int64() wrote.
///
/// Returns 0, or -1 with nothing consumed.
///
/// # Safety
/// `evbuf` is a live buffer, and `pnumber` is writable.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evtag_decode_int64(pnumber: *mut u64, evbuf: *mut Buffer) -> c_int {
    // SAFETY: the caller vouches for the pointers.
    unsafe { store_giving_status(pnumber, tag::take_integer(&held(evbuf))) }
}

/// Takes the tag and length of the first item, and leaves its payload at the front.
///
/// Returns the size of the payload, or -1 if the item is malformed, incomplete or above INT_MAX.
///
/// # Safety
/// `evbuf` is a live buffer, and `ptag` is NULL or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evtag_unmarshal_header(
    evbuf: *mut Buffer,
    ptag: *mut u32,
) -> c_int {
    // SAFETY: the caller vouches for the pointers.
    unsafe { take_header(&held(evbuf), ptag).map_or(-1, |payload| payload.size()) }
}

/// Discards the first item.
///
/// Returns 0, or -1 as evtag_unmarshal_header() does.
///
/// # Safety
/// `evbuf` is a live buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evtag_consume(evbuf: *mut Buffer) -> c_int {
    // SAFETY: the caller vouches for `evbuf`.
    let buffer = unsafe { held(evbuf) };
    status(tag::take_tag(&buffer).and_then(|_| Payload::after_tag(&buffer)?.skip()))
}

/// Takes the first item of `src`, whatever its tag, and appends its payload to `dst`.
///
/// Returns the size of the payload, or -1.
///
/// # Safety
/// `src` and `dst` are live buffers, and `ptag` is NULL or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evtag_unmarshal(
    src: *mut Buffer,
    ptag: *mut u32,
    dst: *mut Buffer,
) -> c_int {
    // SAFETY: the caller vouches for both.
    let (source, target) = unsafe { both_held(src, dst) };
    // SAFETY: the caller vouches for `ptag`.
    let Ok(payload) = (unsafe { take_header(&source, ptag) }) else { return -1 };
    let size = payload.size();
    payload.append_to(&target).map_or(-1, |()| size)
}

/// Takes an item that holds a 32-bit integer.
///
/// Returns the size of the encoded integer, which is at least 1, or -1. If the tag is not
/// `need_tag`, only the tag is consumed.
///
/// # Safety
/// `evbuf` is a live buffer, and `pinteger` is writable.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evtag_unmarshal_int(
    evbuf: *mut Buffer,
    need_tag: u32,
    pinteger: *mut u32,
) -> c_int {
    // SAFETY: the caller vouches for the pointers.
    unsafe { store_giving_size(pinteger, tag::read_integer(&held(evbuf), need_tag)) }
}

/// Takes an item that holds a 64-bit integer.
///
/// Returns the size of the encoded integer, which is at least 1, or -1. If the tag is not
/// `need_tag`, only the tag is consumed.
///
/// # Safety
/// `evbuf` is a live buffer, and `pinteger` is writable.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evtag_unmarshal_int64(
    evbuf: *mut Buffer,
    need_tag: u32,
    pinteger: *mut u64,
) -> c_int {
    // SAFETY: the caller vouches for the pointers.
    unsafe { store_giving_size(pinteger, tag::read_integer(&held(evbuf), need_tag)) }
}

/// Takes an item of exactly `len` bytes, and copies them to `data`.
///
/// Returns 0 or -1. If the tag is not `need_tag` or the size differs, the payload stays.
///
/// # Safety
/// `evbuf` is a live buffer, and `data` has room for `len` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evtag_unmarshal_fixed(
    evbuf: *mut Buffer,
    need_tag: u32,
    data: *mut c_void,
    len: usize,
) -> c_int {
    // SAFETY: the caller vouches for `evbuf`.
    let buffer = unsafe { held(evbuf) };
    status(tag::read_bytes(&buffer, need_tag, Some(len), |payload| {
        // SAFETY: the caller vouches for `len` bytes at `data`.
        unsafe { data.cast::<u8>().copy_from(payload.as_ptr(), len) };
        Ok(())
    }))
}

/// Takes an item, and stores a NUL-terminated copy of its payload for the caller to free.
///
/// Returns 0 or -1. If the tag is not `need_tag`, the payload stays.
///
/// # Safety
/// `evbuf` is a live buffer, and `pstring` is writable.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evtag_unmarshal_string(
    evbuf: *mut Buffer,
    need_tag: u32,
    pstring: *mut *mut c_char,
) -> c_int {
    // SAFETY: the caller vouches for `evbuf`.
    let buffer = unsafe { held(evbuf) };
    let string = tag::read_bytes(&buffer, need_tag, None, CText::new);
    // SAFETY: the caller vouches for `pstring`.
    unsafe { store_giving_status(pstring, string.map(CText::into_raw)) }
}

/// Takes an item that holds a time.
///
/// Returns 0 or -1. The item is consumed even if its tag is not `need_tag`.
///
/// # Safety
/// `evbuf` is a live buffer, and `ptv` is writable.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evtag_unmarshal_timeval(
    evbuf: *mut Buffer,
    need_tag: u32,
    ptv: *mut timeval,
) -> c_int {
    // SAFETY: the caller vouches for `evbuf`.
    let buffer = unsafe { held(evbuf) };
    let time = tag::read_pair(&buffer, need_tag)
        .map(|(seconds, micros)| timeval { tv_sec: seconds as _, tv_usec: micros as _ });
    // SAFETY: the caller vouches for `ptv`.
    unsafe { store_giving_status(ptv, time) }
}

/// # Safety
/// `tag` is null or writable.
unsafe fn take_header(buffer: &Buffer, tag: *mut u32) -> Result<Payload<'_>, Failed> {
    // SAFETY: the caller vouches for `tag`.
    unsafe { store(tag, tag::take_tag(buffer)?.value) };
    Payload::after_tag(buffer)
}

/// # Safety
/// `out` is null or writable.
unsafe fn store_giving_status<T>(out: *mut T, result: Result<T, Failed>) -> c_int {
    // SAFETY: the caller vouches for `out`.
    status(result.map(|value| unsafe { store(out, value) }))
}

/// # Safety
/// `out` is null or writable.
unsafe fn store_giving_size<T>(out: *mut T, result: Result<Decoded<T>, Failed>) -> c_int {
    let Ok(Decoded { value, len }) = result else { return -1 };
    // SAFETY: the caller vouches for `out`.
    unsafe { store(out, value) };
    len as c_int
}
