//! Exports for the functions in `variadic.c`. Their prototypes are in the headers' `tail.h`.
//!
//! A Rust library exports only what Rust defines, so each is a jump that leaves the registers and
//! the stack as the caller set them.

use std::ffi::{CStr, c_char, c_int, c_long, c_void};
use std::fmt;

use super::buffer::count_or_error;
use super::convert::characters;
use crate::buffer::{Buffer, Written};
use crate::sys::c::iovec;
use crate::sys::{Room, errno};
use crate::util::log::{self, Severity};
use crate::util::printf::{self, Arguments};

/// Exports `$name` as a jump to the C function `$body`.
macro_rules! export_c_function {
    ($name:ident => $body:ident) => {
        #[unsafe(naked)]
        #[unsafe(no_mangle)]
        unsafe extern "C-unwind" fn $name() {
            unsafe extern "C-unwind" {
                fn $body();
            }
            crate::abi::jump!($body)
        }
    };
}

export_c_function!(evutil_snprintf => eventide_snprintf);
export_c_function!(evutil_vsnprintf => eventide_vsnprintf);
export_c_function!(evbuffer_add_printf => eventide_buffer_printf);

// No header declares these, but code from libevent's `event_rpcgen.py` calls them.
export_c_function!(event_msgx => eventide_msgx);
export_c_function!(event_warnx => eventide_warnx);
export_c_function!(event_warn => eventide_warn);
export_c_function!(event_errx => eventide_errx);
export_c_function!(event_err => eventide_err);

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn eventide_log_text(
    is_warning: c_int,
    text: *const c_char,
    error: c_int,
) {
    let severity = if is_warning == 0 { Severity::Message } else { Severity::Warning };
    // SAFETY: `variadic.c` passes a C string.
    log::log(severity, format_args!("{}", Message(unsafe { CStr::from_ptr(text) }, error)));
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn eventide_exit_with_text(
    code: c_int,
    text: *const c_char,
    error: c_int,
) -> ! {
    // SAFETY: `variadic.c` passes a C string.
    log::fatal(code, format_args!("{}", Message(unsafe { CStr::from_ptr(text) }, error)))
}

/// Returns the length of the text, or -1 if it takes [`eventide_add_any`].
#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn eventide_add_plain(
    buffer: *mut Buffer,
    format: *const c_char,
    arguments: *mut c_void,
) -> c_int {
    if format.is_null() {
        return -1;
    }
    // It never asks for another try, so the arguments are read once.
    let print = move |room: iovec| {
        // SAFETY: the room is writable, and the arguments suit the format.
        let len = unsafe { print_plain(room, format, ArgumentList(arguments)) }.ok_or(None)?;
        // SAFETY: the text has just been written there.
        Ok(unsafe { Written::new(iovec { iov_len: len, ..room }) })
    };
    // SAFETY: `variadic.c` passes a live buffer.
    count_or_error(unsafe { &*buffer }.append_printed(print))
}

/// Not inlined: its loop needs all the registers.
#[inline(never)]
unsafe fn print_plain(room: iovec, format: *const c_char, mut list: ArgumentList) -> Option<usize> {
    // SAFETY: the caller vouches for both.
    let (format, mut out) =
        unsafe { (characters(format), Room::from_raw(room.iov_base.cast(), room.iov_len)) };
    printf::print_plain(format, &mut list, &mut out).map(|()| out.filled() - 1)
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn eventide_add_any(
    buffer: *mut Buffer,
    format: *const c_char,
    arguments: *mut c_void,
) -> c_int {
    let print = |room: iovec| {
        // SAFETY: the room is writable, and the arguments suit the format.
        let printed =
            unsafe { eventide_vsnprintf_again(room.iov_base, room.iov_len, format, arguments) };
        match usize::try_from(printed) {
            Ok(len) if len < room.iov_len => {
                // SAFETY: the text has just been written there.
                Ok(unsafe { Written::new(iovec { iov_len: len, ..room }) })
            }
            too_long => Err(too_long.ok().map(|len| len + 1)),
        }
    };
    // SAFETY: `variadic.c` passes a live buffer.
    count_or_error(unsafe { &*buffer }.append_printed(print))
}

unsafe extern "C-unwind" {
    fn eventide_vsnprintf_again(
        into: *mut c_void,
        size: usize,
        format: *const c_char,
        list: *mut c_void,
    ) -> c_int;
}

/// A pointer to a `va_list` that suits the format which is being printed.
struct ArgumentList(*mut c_void);

unsafe extern "C" {
    fn eventide_next_int(list: *mut c_void) -> i32;
    fn eventide_next_long(list: *mut c_void) -> c_long;
    fn eventide_next_size(list: *mut c_void) -> isize;
    fn eventide_next_long_long(list: *mut c_void) -> i64;
    fn eventide_next_string(list: *mut c_void) -> *const c_char;
}

impl Arguments for ArgumentList {
    fn int(&mut self) -> i32 {
        // SAFETY: the format says that the next argument has this type.
        unsafe { eventide_next_int(self.0) }
    }

    fn size(&mut self) -> isize {
        // SAFETY: the format says that the next argument has this type.
        unsafe { eventide_next_size(self.0) }
    }

    fn long(&mut self) -> c_long {
        // SAFETY: the format says that the next argument has this type.
        unsafe { eventide_next_long(self.0) }
    }

    fn long_long(&mut self) -> i64 {
        // SAFETY: the format says that the next argument has this type.
        unsafe { eventide_next_long_long(self.0) }
    }

    #[inline(always)]
    fn string(&mut self) -> Option<&[u8]> {
        // SAFETY: the format says that the next argument is a C string, unless it is null.
        unsafe {
            let text = eventide_next_string(self.0);
            (!text.is_null()).then(|| CStr::from_ptr(text).to_bytes())
        }
    }
}

/// The program's text, and an `errno` to describe after it unless that is negative.
struct Message<'a>(&'a CStr, c_int);

impl fmt::Display for Message<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for chunk in self.0.to_bytes().utf8_chunks() {
            out.write_str(chunk.valid())?;
            write!(out, "{}", chunk.invalid().escape_ascii())?;
        }
        match self.1 {
            ..0 => Ok(()),
            error => errno::with_strerror(error, |text| {
                write!(out, ": {}", text.utf8_chunks().next().map_or("", |chunk| chunk.valid()))
            }),
        }
    }
}
