//! Strings that do not depend on the locale.

use std::ffi::{c_char, c_int};
use std::fmt::{self, Display, Write};

use crate::capi::convert::characters;
use crate::util::ascii;

/// Reads a number as strtoll() does, with the same results, `endptr` and `errno`.
///
/// # Safety
/// `s` is a C string, and `endptr` is NULL or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evutil_strtoll(
    s: *const c_char,
    endptr: *mut *mut c_char,
    base: c_int,
) -> i64 {
    // SAFETY: the caller vouches for both pointers.
    unsafe { libc::strtoll(s, endptr, base) }
}

/// Compares two strings with ASCII letters folded to lower case, whatever the locale.
///
/// Returns -1, 0 or 1 as `str1` sorts before, with or after `str2`.
///
/// # Safety
/// Both are C strings.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evutil_ascii_strcasecmp(
    str1: *const c_char,
    str2: *const c_char,
) -> c_int {
    // SAFETY: the caller vouches for both strings.
    unsafe { ascii::compare_ignoring_case(characters(str1), characters(str2)) as c_int }
}

/// evutil_ascii_strcasecmp() on no more than the first `n` bytes.
///
/// # Safety
/// Each string is terminated, or at least `n` bytes long.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evutil_ascii_strncasecmp(
    str1: *const c_char,
    str2: *const c_char,
    n: usize,
) -> c_int {
    // SAFETY: no byte is read past a terminator or the `n`th.
    unsafe {
        ascii::compare_ignoring_case(characters(str1).take(n), characters(str2).take(n)) as c_int
    }
}

/// Writes `value` as `snprintf` would: terminated, cut to fit, and returning its whole length.
///
/// # Safety
/// `out` is writable for `capacity` bytes.
pub(super) unsafe fn print(out: *mut c_char, capacity: usize, value: impl Display) -> usize {
    struct Printer {
        out: *mut u8,
        room: usize,
        len: usize,
    }

    impl Write for Printer {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            let kept = text.len().min(self.room.saturating_sub(self.len));
            if kept > 0 {
                // SAFETY: the range ends within `room`.
                unsafe { self.out.add(self.len).copy_from_nonoverlapping(text.as_ptr(), kept) };
            }
            self.len += text.len();
            Ok(())
        }
    }

    let mut printer = Printer { out: out.cast(), room: capacity.saturating_sub(1), len: 0 };
    let _ = write!(printer, "{value}");
    if capacity > 0 {
        // SAFETY: `room` leaves one byte for the terminator.
        unsafe { out.add(printer.len.min(printer.room)).write(0) };
    }
    printer.len
}
