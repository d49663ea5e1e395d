//! Positions, searches and lines.

use std::ffi::{c_char, c_int};
use std::ptr;

use crate::abi::buffer::Mark;
use crate::buffer::{Buffer, Contents, Cursor, Eol};
use crate::capi::convert::{bytes, status, store};

/// What ends a line.
#[repr(C)]
pub enum evbuffer_eol_style {
    /// Any run of CRs and LFs. Empty lines vanish, unless the run arrives in two parts.
    EVBUFFER_EOL_ANY,
    /// An LF, with the CR before it if there is one.
    EVBUFFER_EOL_CRLF,
    /// A CR and then an LF.
    EVBUFFER_EOL_CRLF_STRICT,
    /// An LF.
    EVBUFFER_EOL_LF,
    /// A zero byte.
    EVBUFFER_EOL_NUL,
}

/// How evbuffer_ptr_set() takes its position.
#[repr(C)]
pub enum evbuffer_ptr_how {
    /// From the front of the buffer. The pointer need not be initialised.
    EVBUFFER_PTR_SET,
    /// From where the pointer is now.
    EVBUFFER_PTR_ADD,
}

/// An `enum evbuffer_eol_style` from C, which may hold any number.
#[repr(transparent)]
pub struct EolArgument(c_int);

/// An `enum evbuffer_ptr_how` from C, which may hold any number.
#[repr(transparent)]
pub struct HowArgument(c_int);

impl EolArgument {
    #[inline]
    fn style(self) -> Option<Eol> {
        const STYLES: [Eol; 5] = [Eol::Any, Eol::Crlf, Eol::CrlfStrict, Eol::Lf, Eol::Nul];
        STYLES.get(usize::try_from(self.0).ok()?).copied()
    }
}

/// # Safety
/// `start` is null, or a position in this buffer.
#[inline]
pub(super) unsafe fn start_or_front(
    contents: Contents<'_>,
    start: *const Mark,
) -> Option<Cursor<'_>> {
    // SAFETY: the caller vouches for `start`.
    unsafe { start.as_ref().map_or(Some(contents.start()), |start| contents.resume(start)) }
}

/// Moves `ptr` to a position up to and including the buffer's length.
///
/// Returns 0, or -1 if that is beyond the end; `ptr->pos` is then -1.
///
/// # Safety
/// `buffer` is a live buffer. `ptr` is writable, and for `EVBUFFER_PTR_ADD` is a position in it.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evbuffer_ptr_set(
    buffer: *mut Buffer,
    ptr: *mut Mark,
    position: usize,
    how: HowArgument,
) -> c_int {
    let is_relative = how.0 == evbuffer_ptr_how::EVBUFFER_PTR_ADD as c_int;
    let look = |contents: Contents<'_>| {
        let place = if is_relative {
            // SAFETY: the caller vouches for `ptr`.
            unsafe { contents.resume(&*ptr) }.and_then(|start| start.skip(position))
        } else {
            contents.at(position)
        };
        // SAFETY: as above.
        unsafe { ptr.write(contents.mark(place)) };
        status(place.ok_or(()))
    };
    // SAFETY: the caller vouches for `buffer`, and `look` only reads.
    unsafe { (*buffer).inspect_unchecked(look) }
}

/// Finds the `len` bytes at `what`, from `start` or from the front if that is NULL.
///
/// Returns the position of the first match, or one whose `pos` is -1.
///
/// # Safety
/// `buffer` is a live buffer, `what` points to `len` bytes, and `start` is NULL or a position.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evbuffer_search(
    buffer: *mut Buffer,
    what: *const c_char,
    len: usize,
    start: *const Mark,
) -> Mark {
    // SAFETY: the requirements are the same.
    unsafe { evbuffer_search_range(buffer, what, len, start, ptr::null()) }
}

/// evbuffer_search() for a match that ends at or before `end`, unless that is NULL.
///
/// # Safety
/// As for evbuffer_search(), and `end` is NULL or a position.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evbuffer_search_range(
    buffer: *mut Buffer,
    what: *const c_char,
    len: usize,
    start: *const Mark,
    end: *const Mark,
) -> Mark {
    if len > Buffer::MAX_LEN {
        return Mark::NOT_FOUND;
    }
    // SAFETY: the caller vouches for all three.
    let (buffer, needle, end) = unsafe { (&*buffer, bytes(what.cast(), len), end.as_ref()) };
    let end = end.map_or(usize::MAX, |end| end.offset.try_into().unwrap_or(0));
    let look = |contents: Contents<'_>| {
        // SAFETY: the caller vouches for `start`.
        let start = unsafe { start_or_front(contents, start) };
        contents.mark(start.and_then(|start| start.find(needle, end)))
    };
    // SAFETY: `look` only reads.
    unsafe { buffer.inspect_unchecked(look) }
}

/// Finds the end of a line, from `start` or from the front if that is NULL.
///
/// Returns the position of the terminator, and stores its length in `eol_len_out` unless that is
/// NULL. If there is none, `pos` is -1 and the length is 0.
///
/// # Safety
/// `buffer` is a live buffer, and `start` is NULL or a position in it.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evbuffer_search_eol(
    buffer: *mut Buffer,
    start: *mut Mark,
    eol_len_out: *mut usize,
    eol_style: EolArgument,
) -> Mark {
    let look = |contents: Contents<'_>| {
        // SAFETY: the caller vouches for `start`.
        let start = unsafe { start_or_front(contents, start) };
        let found = start.zip(eol_style.style()).and_then(|(start, style)| start.find_eol(style));
        let (place, len) = found.unzip();
        // SAFETY: the caller vouches for `eol_len_out`.
        unsafe { store(eol_len_out, len.unwrap_or(0)) };
        contents.mark(place)
    };
    // SAFETY: the caller vouches for `buffer`, and `look` only reads.
    unsafe { (*buffer).inspect_unchecked(look) }
}

/// Removes a line and its terminator, and returns the line as a C string for the caller to free.
/// Its length is stored in `n_read_out` unless that is NULL.
///
/// Returns NULL, with a length of 0, if there is no whole line yet, the front is frozen or memory
/// runs out.
///
/// # Safety
/// `buffer` is a live buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evbuffer_readln(
    buffer: *mut Buffer,
    n_read_out: *mut usize,
    eol_style: EolArgument,
) -> *mut c_char {
    // SAFETY: the caller vouches for `buffer`.
    let buffer = unsafe { &*buffer };
    let line = eol_style.style().and_then(|style| buffer.read_line(style));
    // SAFETY: the caller vouches for `n_read_out`.
    unsafe { store(n_read_out, line.as_ref().map_or(0, |line| line.len)) };
    line.map_or(ptr::null_mut(), |line| line.text.into_raw())
}
