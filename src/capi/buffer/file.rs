//! Files and file segments.

use std::ffi::{c_int, c_uint, c_void};

use crate::abi::Callback;
use crate::buffer::{Buffer, Error, FileSegment, Result, SegmentFlags};
use crate::capi::convert::{into_pointer, status};
use crate::mem::Shared;

type ev_off_t = i64;

/// Close the descriptor when the segment goes.
pub const EVBUF_FS_CLOSE_ON_FREE: c_uint = 0x01;
/// Load the segment by reading it. A file that shrinks while it is mapped raises SIGBUS.
pub const EVBUF_FS_DISABLE_MMAP: c_uint = 0x02;
/// Load the segment at once, and never use `sendfile`.
pub const EVBUF_FS_DISABLE_SENDFILE: c_uint = 0x04;
/// Says that only one thread uses the segment. It has no effect, as a segment needs no lock.
pub const EVBUF_FS_DISABLE_LOCKING: c_uint = 0x08;

/// Tells the program that a segment has gone. `flags` are those that it was made with.
pub type evbuffer_file_segment_cleanup_cb =
    Option<unsafe extern "C-unwind" fn(seg: *const FileSegment, flags: c_int, arg: *mut c_void)>;

fn new_segment(fd: c_int, offset: i64, length: i64, flags: c_uint) -> Result<Shared<FileSegment>> {
    let (Ok(offset), -1..) = (offset.try_into(), length) else { return Err(Error::Invalid) };
    FileSegment::new(fd, offset, length.try_into().ok(), SegmentFlags::from_bits_retain(flags))
}

/// Appends `length` bytes of a file from `offset`, or the rest of it if `length` is -1.
///
/// The buffer closes `fd` when it has finished with it. Returns 0, or -1 if the range is invalid,
/// the file cannot be loaded, the end is frozen or memory runs out. After a failure `fd` is
/// closed too, unless evbuffer_file_segment_new() would have returned NULL.
///
/// # Safety
/// `outbuf` is a live buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evbuffer_add_file(
    outbuf: *mut Buffer,
    fd: c_int,
    offset: ev_off_t,
    length: ev_off_t,
) -> c_int {
    // SAFETY: the caller vouches for `outbuf`.
    let buffer = unsafe { &*outbuf };
    let segment = new_segment(fd, offset, length, EVBUF_FS_CLOSE_ON_FREE);
    status(segment.and_then(|segment| buffer.append_segment(&segment, 0, None)))
}

/// Makes a segment, which any number of buffers can hold: `length` bytes of a file from `offset`,
/// or the rest of it if `length` is -1. `flags` are `EVBUF_FS_*`.
///
/// Returns a reference for evbuffer_file_segment_free(). Returns NULL, leaving `fd` open, if the
/// range is invalid, memory runs out, or the segment is to be loaded at once and cannot be.
#[unsafe(no_mangle)]
pub extern "C-unwind" fn evbuffer_file_segment_new(
    fd: c_int,
    offset: ev_off_t,
    length: ev_off_t,
    flags: c_uint,
) -> *mut FileSegment {
    into_pointer(new_segment(fd, offset, length, flags))
}

/// Gives up the caller's reference. The segment goes when no buffer holds it either.
///
/// # Safety
/// `seg` is NULL, or a segment to which the caller has a reference.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evbuffer_file_segment_free(seg: *mut FileSegment) {
    if !seg.is_null() {
        // SAFETY: the caller gives up its count.
        drop(unsafe { Shared::from_raw(seg) });
    }
}

/// Sets the one function that runs when the segment has gone and its descriptor is closed.
///
/// # Safety
/// `seg` is a live segment.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evbuffer_file_segment_add_cleanup_cb(
    seg: *mut FileSegment,
    cb: evbuffer_file_segment_cleanup_cb,
    arg: *mut c_void,
) {
    // SAFETY: the caller vouches for all three.
    unsafe { (*seg).set_cleanup(Callback::new(cb, arg)) }
}

/// Appends `length` bytes from `offset` in a segment, or the rest of it if `length` is negative.
///
/// Returns 0, or -1 if the range is not in the segment, the file cannot be loaded, the end is
/// frozen or memory runs out. A failure gives up the caller's reference to `seg`.
///
/// # Safety
/// `buf` is a live buffer, and `seg` is a segment to which the caller has a reference.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evbuffer_add_file_segment(
    buf: *mut Buffer,
    seg: *mut FileSegment,
    offset: ev_off_t,
    length: ev_off_t,
) -> c_int {
    // SAFETY: the caller vouches for both.
    let (buffer, segment) = unsafe { (&*buf, Shared::retain(seg)) };
    let offset = offset.try_into().unwrap_or(usize::MAX);
    let result = buffer.append_segment(&segment, offset, length.try_into().ok());
    if result.is_err() {
        // SAFETY: that is what a failure does with the caller's count.
        drop(unsafe { Shared::from_raw(seg) });
    }
    status(result)
}
