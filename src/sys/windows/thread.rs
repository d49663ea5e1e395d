//! Telling threads apart, and whether there are several.

use std::ffi::c_ulong;

use windows_sys::Win32::System::Threading::GetCurrentThreadId;

/// A number that no other running thread has.
#[inline]
pub fn current() -> c_ulong {
    // SAFETY: the call has no precondition.
    unsafe { GetCurrentThreadId() }
}

/// Windows starts threads in a process at any time, as for Ctrl-C.
#[inline(always)]
pub fn has_threads() -> bool {
    true
}
