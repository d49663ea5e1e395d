//! Settings of the whole process.

use std::ffi::{c_char, c_int, c_void};

use crate::abi::{Foreign, version};
use crate::event::debug;
use crate::mem::hooks;
use crate::sync;
use crate::util::log;

/// The severity of messages that appear only after `event_enable_debug_logging`.
pub const EVENT_LOG_DEBUG: c_int = 0;
/// The severity of information.
pub const EVENT_LOG_MSG: c_int = 1;
/// The severity of a failure that the program survives.
pub const EVENT_LOG_WARN: c_int = 2;
/// The severity of a fatal error.
pub const EVENT_LOG_ERR: c_int = 3;

/// Called with an `EVENT_LOG_*` severity and one line of text, which lasts only for the call.
pub type event_log_cb =
    Option<unsafe extern "C-unwind" fn(severity: c_int, message: *const c_char)>;

/// Called with the exit status after a fatal error. If it returns, the process exits.
pub type event_fatal_cb = Option<unsafe extern "C-unwind" fn(status: c_int)>;

/// Returns the libevent version that this library stands for, as a static string.
#[unsafe(no_mangle)]
pub extern "C-unwind" fn event_get_version() -> *const c_char {
    version::VERSION.as_ptr()
}

/// Returns that version as a number, with a byte each for major, minor and patch from the top.
#[unsafe(no_mangle)]
pub extern "C-unwind" fn event_get_version_number() -> u32 {
    version::VERSION_NUMBER
}

/// Sends log messages to `callback`, or for NULL to stderr.
///
/// # Safety
/// `callback` can be called at any time, on any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_set_log_callback(callback: event_log_cb) {
    // SAFETY: the caller vouches for the callback.
    log::set_log_callback(unsafe { Foreign::new(callback) });
}

/// Has `callback` called when a fatal error is about to end the process; NULL removes it.
///
/// # Safety
/// `callback` does not use the library.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_set_fatal_callback(callback: event_fatal_cb) {
    // SAFETY: the caller vouches for the callback.
    log::set_fatal_callback(unsafe { Foreign::new(callback) });
}

/// Turns debug messages on with `EVENT_DBG_ALL`, or off with `EVENT_DBG_NONE`.
#[unsafe(no_mangle)]
pub extern "C-unwind" fn event_enable_debug_logging(which: u32) {
    log::set_debugging(which != 0);
}

/// Makes the library abort when an added event is assigned again, or an unassigned one is used.
///
/// Calling it twice, or after any base or event has been made, is fatal.
#[unsafe(no_mangle)]
pub extern "C-unwind" fn event_enable_debug_mode() {
    debug::enable();
}

/// Makes the library get its memory from these functions; NULL stands for libc's.
///
/// # Safety
/// They behave as libc's do, and can resize and free any block that is still in use.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn event_set_mem_functions(
    malloc_fn: Option<unsafe extern "C" fn(size: usize) -> *mut c_void>,
    realloc_fn: Option<unsafe extern "C" fn(block: *mut c_void, size: usize) -> *mut c_void>,
    free_fn: Option<unsafe extern "C" fn(block: *mut c_void)>,
) {
    // SAFETY: the caller vouches for the functions.
    unsafe { hooks::install(malloc_fn, realloc_fn, free_fn) }
}

/// Frees what the library holds for the whole process, so that leak checkers find nothing.
///
/// It also ends debug mode and forgets the thread callbacks. Objects made earlier must not be used.
#[unsafe(no_mangle)]
pub extern "C-unwind" fn libevent_global_shutdown() {
    debug::reset();
    sync::callbacks::reset();
}
