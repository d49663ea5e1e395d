//! Adding bytes.

use std::ffi::{c_char, c_int, c_void};
use std::mem::MaybeUninit;
use std::slice;

use libc::ssize_t;

use super::count_or_error;
use crate::abi::Callback;
use crate::buffer::{Buffer, Error, Reference, Result, Written};
use crate::capi::convert::{bytes, status};
use crate::sys::c::iovec;

/// Tells the program that a buffer has finished with memory that it lent.
pub type evbuffer_ref_cleanup_cb =
    Option<unsafe extern "C-unwind" fn(data: *const c_void, datalen: usize, extra: *mut c_void)>;

/// A `va_list` argument, which x86-64 and AArch64 both pass as a pointer.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct VaList(*mut c_void);

unsafe extern "C-unwind" {
    fn eventide_buffer_vprintf(buffer: *mut c_void, format: *const c_char, ap: VaList) -> c_int;
}

/// Fails for a length that no memory can have.
///
/// # Safety
/// Unless that is so, `data` points to `len` bytes that outlive `'a`.
#[inline]
pub(in crate::capi) unsafe fn checked_bytes<'a>(
    data: *const c_void,
    len: usize,
) -> Result<&'a [u8]> {
    // SAFETY: the caller vouches for the range.
    (len <= Buffer::MAX_LEN).then(|| unsafe { bytes(data, len) }).ok_or(Error::Invalid)
}

/// # Safety
/// `vectors` points to `count` of `T`, if that is positive, and `T` is laid out as an `iovec`.
unsafe fn array<'a, T>(vectors: *const iovec, count: c_int) -> &'a [T] {
    // SAFETY: the caller vouches for the array.
    if count > 0 { unsafe { slice::from_raw_parts(vectors.cast(), count as usize) } } else { &[] }
}

/// Appends a copy of `datlen` bytes. Returns 0, or -1 if the end is frozen or memory runs out.
///
/// # Safety
/// `buf` is a live buffer, and `data` points to `datlen` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evbuffer_add(
    buf: *mut Buffer,
    data: *const c_void,
    datlen: usize,
) -> c_int {
    // SAFETY: the caller vouches for both.
    let (buffer, data) = unsafe { (&*buf, checked_bytes(data, datlen)) };
    status(data.and_then(|data| buffer.append(data)))
}

/// Puts a copy of `size` bytes at the front. Returns 0, or -1 if the front is frozen or memory
/// runs out.
///
/// # Safety
/// `buf` is a live buffer, and `data` points to `size` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evbuffer_prepend(
    buf: *mut Buffer,
    data: *const c_void,
    size: usize,
) -> c_int {
    // SAFETY: the caller vouches for both.
    let (buffer, data) = unsafe { (&*buf, checked_bytes(data, size)) };
    status(data.and_then(|data| buffer.prepend(data)))
}

/// Appends a copy of each vector's bytes. Returns the number of bytes added, which is 0 if the
/// end is frozen or memory runs out.
///
/// # Safety
/// `buffer` is a live buffer, and `vec` points to `n_vec` vectors of readable memory.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evbuffer_add_iovec(
    buffer: *mut Buffer,
    vec: *mut iovec,
    n_vec: c_int,
) -> usize {
    // SAFETY: the caller vouches for both.
    let (buffer, vectors) = unsafe { (&*buffer, array::<iovec>(vec, n_vec)) };
    if vectors.iter().any(|vector| vector.iov_len > Buffer::MAX_LEN) {
        return 0;
    }
    // SAFETY: the caller vouches for each vector.
    buffer.append_each(vectors.iter().map(|it| unsafe { bytes(it.iov_base, it.iov_len) }))
}

/// evbuffer_add_printf() with its arguments in a va_list.
///
/// # Safety
/// `buf` is a live buffer, and `ap` is a `va_list` that suits the format.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evbuffer_add_vprintf(
    buf: *mut Buffer,
    fmt: *const c_char,
    ap: VaList,
) -> c_int {
    // SAFETY: the caller vouches for all three.
    unsafe { eventide_buffer_vprintf(buf.cast(), fmt, ap) }
}

/// Moves all of `inbuf` to the end of `outbuf`, in constant time and without copying.
///
/// Returns 0, or -1 if the front of `inbuf` or the end of `outbuf` is frozen.
///
/// # Safety
/// Both are live buffers.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evbuffer_add_buffer(
    outbuf: *mut Buffer,
    inbuf: *mut Buffer,
) -> c_int {
    // SAFETY: the caller vouches for both.
    let (target, source) = unsafe { (&*outbuf, &*inbuf) };
    status(target.append_buffer(source))
}

/// Moves all of `src` to the front of `dst`, in constant time and without copying.
///
/// Returns 0, or -1 if the front of either is frozen.
///
/// # Safety
/// Both are live buffers.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evbuffer_prepend_buffer(
    dst: *mut Buffer,
    src: *mut Buffer,
) -> c_int {
    // SAFETY: the caller vouches for both.
    let (target, source) = unsafe { (&*dst, &*src) };
    status(target.prepend_buffer(source))
}

/// Appends to `outbuf` the bytes that `inbuf` holds now, sharing their memory. Afterwards either
/// buffer may be changed or freed without affecting the other.
///
/// Returns 0, or -1 if the end of `outbuf` is frozen, memory runs out, the two are the same, or
/// `inbuf` holds file data or bytes that it got from this function.
///
/// # Safety
/// Both are live buffers.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evbuffer_add_buffer_reference(
    outbuf: *mut Buffer,
    inbuf: *mut Buffer,
) -> c_int {
    // SAFETY: the caller vouches for both.
    let (target, source) = unsafe { (&*outbuf, &*inbuf) };
    status(target.append_shared(source))
}

/// Appends `datlen` bytes of the program's memory without copying them.
///
/// `cleanupfn`, if not NULL, runs once when no buffer needs them any more. Returns 0, or -1,
/// without the cleanup, if the end is frozen or memory runs out.
///
/// # Safety
/// `outbuf` is a live buffer. The bytes stay readable until the cleanup would run.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evbuffer_add_reference(
    outbuf: *mut Buffer,
    data: *const c_void,
    datlen: usize,
    cleanupfn: evbuffer_ref_cleanup_cb,
    cleanupfn_arg: *mut c_void,
) -> c_int {
    // SAFETY: the requirements are the same.
    unsafe { evbuffer_add_reference_with_offset(outbuf, data, 0, datlen, cleanupfn, cleanupfn_arg) }
}

/// evbuffer_add_reference() for the `datlen` bytes at `data + offset`. The cleanup gets `data`
/// and `offset + datlen`. From libevent 2.2.
///
/// # Safety
/// `outbuf` is a live buffer. The bytes stay readable until the cleanup would run.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evbuffer_add_reference_with_offset(
    outbuf: *mut Buffer,
    data: *const c_void,
    offset: usize,
    datlen: usize,
    cleanupfn: evbuffer_ref_cleanup_cb,
    cleanupfn_arg: *mut c_void,
) -> c_int {
    // SAFETY: the caller vouches for all of these.
    let (buffer, reference) = unsafe {
        let cleanup = Callback::new(cleanupfn, cleanupfn_arg);
        (&*outbuf, Reference::new(data.cast(), offset, datlen, cleanup))
    };
    status(buffer.append_reference(reference))
}

/// Sets aside contiguous room, so that adding `datlen` bytes needs no more memory.
///
/// Returns 0, or -1 if memory runs out.
///
/// # Safety
/// `buf` is a live buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evbuffer_expand(buf: *mut Buffer, datlen: usize) -> c_int {
    // SAFETY: the caller vouches for `buf`.
    status(unsafe { &*buf }.expand(datlen))
}

/// Describes room for at least `size` bytes at the end of the buffer, to be written to and then
/// passed to evbuffer_commit_space(). With one vector the room is contiguous.
///
/// Any other change to the buffer cancels the reservation. Returns the number of vectors used, or
/// -1 if the end is frozen, memory runs out, `size` is negative or `n_vec` is below 1.
///
/// # Safety
/// `buf` is a live buffer, and `vec` has room for `n_vec` vectors.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evbuffer_reserve_space(
    buf: *mut Buffer,
    size: ssize_t,
    vec: *mut iovec,
    n_vec: c_int,
) -> c_int {
    let (Ok(size), Ok(count @ 1..)) = (size.try_into(), n_vec.try_into()) else { return -1 };
    // SAFETY: the caller vouches for both.
    let (buffer, vectors) =
        unsafe { (&*buf, slice::from_raw_parts_mut(vec.cast::<MaybeUninit<iovec>>(), count)) };
    count_or_error(buffer.reserve(size, vectors))
}

/// Appends room from evbuffer_reserve_space(). Shorten each `iov_len` to what was written, and
/// leave out any vectors at the end that were not used.
///
/// Returns 0, or -1 if the end is frozen or the vectors do not match the reservation.
///
/// # Safety
/// `buf` is a live buffer, and `vec` points to `n_vecs` vectors whose bytes have been written.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evbuffer_commit_space(
    buf: *mut Buffer,
    vec: *mut iovec,
    n_vecs: c_int,
) -> c_int {
    // SAFETY: the caller vouches for both.
    let (buffer, vectors) = unsafe { (&*buf, array::<Written>(vec, n_vecs)) };
    status(buffer.commit(vectors))
}
