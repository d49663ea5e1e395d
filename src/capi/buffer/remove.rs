//! Looking at bytes, and taking them out.

use std::ffi::{c_int, c_uchar, c_void};
use std::ptr;

use libc::ssize_t;

use super::count_or_error;
use super::search::start_or_front;
use crate::abi::buffer::Mark;
use crate::buffer::{Buffer, Contents, End, Error, Room};
use crate::capi::convert::status;
use crate::sys::c::iovec;

/// Removes `len` bytes from the front, or all of them if there are fewer.
///
/// Returns 0, or -1 if the front is frozen.
///
/// # Safety
/// `buf` is a live buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evbuffer_drain(buf: *mut Buffer, len: usize) -> c_int {
    // SAFETY: the caller vouches for `buf`.
    status(unsafe { &*buf }.drain(len))
}

/// Copies up to `datlen` bytes from the front to `data`, and removes them.
///
/// Returns their number, or -1 if the front is frozen.
///
/// # Safety
/// `buf` is a live buffer, and `data` has room for the bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evbuffer_remove(
    buf: *mut Buffer,
    data: *mut c_void,
    datlen: usize,
) -> c_int {
    // SAFETY: the caller vouches for both.
    let (buffer, out) = unsafe { (&*buf, Room::from_raw(data.cast(), datlen)) };
    count_or_error(buffer.remove_into(out))
}

/// Copies up to `datlen` bytes from the front to `data_out`, and leaves them in the buffer.
///
/// Returns their number, or -1 if the front is frozen.
///
/// # Safety
/// `buf` is a live buffer, and `data_out` has room for the bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evbuffer_copyout(
    buf: *mut Buffer,
    data_out: *mut c_void,
    datlen: usize,
) -> ssize_t {
    // SAFETY: the requirements are the same.
    unsafe { evbuffer_copyout_from(buf, ptr::null(), data_out, datlen) }
}

/// evbuffer_copyout() from `pos`, or from the front if that is NULL. It also returns -1 for a
/// position that was not found.
///
/// # Safety
/// `buf` is a live buffer, `pos` is NULL or a position in it, and `data_out` has room.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evbuffer_copyout_from(
    buf: *mut Buffer,
    pos: *const Mark,
    data_out: *mut c_void,
    datlen: usize,
) -> ssize_t {
    // SAFETY: the caller vouches for both.
    let (buffer, out) = unsafe { (&*buf, Room::from_raw(data_out.cast(), datlen)) };
    let copy = |contents: Contents<'_>| {
        // SAFETY: the caller vouches for `pos`.
        let start = unsafe { start_or_front(contents, pos) }.ok_or(Error::Invalid)?;
        if buffer.is_frozen(End::Front) && datlen > 0 && start.skip(1).is_some() {
            return Err(Error::Frozen);
        }
        start.copy_to(out)
    };
    // SAFETY: `copy` only reads.
    unsafe { buffer.inspect_unchecked(copy) }.map_or(-1, usize::cast_signed)
}

/// Moves up to `datlen` bytes from the front of `src` to the end of `dst`. Only a last, partial
/// extent is copied.
///
/// Returns their number, or -1 if either of those ends is frozen or memory runs out.
///
/// # Safety
/// Both are live buffers.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evbuffer_remove_buffer(
    src: *mut Buffer,
    dst: *mut Buffer,
    datlen: usize,
) -> c_int {
    // SAFETY: the caller vouches for both.
    let (source, target) = unsafe { (&*src, &*dst) };
    count_or_error(source.move_to(target, datlen))
}

/// Makes the first `size` bytes contiguous, or all of them if `size` is negative, and returns
/// their address. It is good until they are removed, or the next pullup copies them.
///
/// Returns NULL if that is no bytes or more than there are, or if memory runs out.
///
/// # Safety
/// `buf` is a live buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evbuffer_pullup(buf: *mut Buffer, size: ssize_t) -> *mut c_uchar {
    // SAFETY: the caller vouches for `buf`.
    let buffer = unsafe { &*buf };
    let _entered = buffer.enter();
    let front = buffer.make_contiguous(size.try_into().unwrap_or_else(|_| buffer.len()));
    front.ok().flatten().map_or(ptr::null_mut(), |front| front.as_ptr())
}

/// Describes in `vec_out` the extents that hold `len` bytes from `start_at`, or from the front if
/// that is NULL. The last may reach further. Do not write to them.
///
/// Returns the number of extents, which may be more than the `n_vec` that were described. If `len`
/// is negative it describes as many as fit and returns that number, or counts all if `n_vec` is 0.
///
/// # Safety
/// `buffer` is a live buffer, `start_at` is NULL or a position in it, and `vec_out` has room for
/// `n_vec` vectors.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evbuffer_peek(
    buffer: *mut Buffer,
    len: ssize_t,
    start_at: *mut Mark,
    vec_out: *mut iovec,
    n_vec: c_int,
) -> c_int {
    let room = usize::try_from(n_vec).unwrap_or(0);
    let most = if len < 0 && n_vec != 0 { room } else { usize::MAX };
    let look = |contents: Contents<'_>| {
        // SAFETY: the caller vouches for `start_at`.
        let Some(start) = (unsafe { start_or_front(contents, start_at) }) else { return 0 };
        let end = start.offset().saturating_add(len.try_into().unwrap_or(usize::MAX));
        let mut count = 0;
        for (here, slice) in start.slices_before(end).take(most) {
            if count < room {
                here.fix_in_place();
                let iov_base = slice.as_ptr().cast_mut().cast();
                // SAFETY: the caller vouches for that many vectors.
                unsafe { vec_out.add(count).write(iovec { iov_base, iov_len: slice.len() }) };
            }
            count += 1;
        }
        count.try_into().unwrap_or(c_int::MAX)
    };
    // SAFETY: the caller vouches for `buffer`, and `look` only reads.
    unsafe { (*buffer).inspect_unchecked(look) }
}
