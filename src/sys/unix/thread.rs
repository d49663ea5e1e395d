//! Telling threads apart, and whether there are several.

use std::ffi::c_ulong;
use std::sync::atomic::{AtomicPtr, AtomicU8, Ordering::Relaxed};

/// A number that no other running thread has.
#[inline]
pub fn current() -> c_ulong {
    // SAFETY: the call has no precondition.
    unsafe { libc::pthread_self() as c_ulong }
}

/// glibc's `__libc_single_threaded`, or else a flag that is never set.
static SINGLE_THREADED: AtomicPtr<AtomicU8> = {
    static NEVER: AtomicU8 = AtomicU8::new(0);
    AtomicPtr::new((&raw const NEVER).cast_mut())
};

/// The flag came with glibc 2.32. Linking to it would keep the library from loading on older ones.
#[cfg(target_env = "gnu")]
extern "C" fn find_flag() {
    // SAFETY: the name is a C string.
    let flag = unsafe { libc::dlsym(libc::RTLD_DEFAULT, c"__libc_single_threaded".as_ptr()) };
    if flag.is_null() {
        // SAFETY: this only keeps our failure from the program's next `dlerror`.
        unsafe { libc::dlerror() };
    } else {
        SINGLE_THREADED.store(flag.cast(), Relaxed);
    }
}
#[cfg(target_env = "gnu")]
crate::sys::at_load!(find_flag);

/// Whether the process may have a thread other than this one. Only glibc says when it has not.
#[inline(always)]
pub fn has_threads() -> bool {
    // SAFETY: both flags last as long as the process.
    unsafe { &*SINGLE_THREADED.load(Relaxed) }.load(Relaxed) == 0
}
