//! The parts of libc's threads that the `libc` crate lacks, or has only for Linux.

use std::ffi::c_int;

use libc::pthread_mutexattr_t;

/// Makes the holder of a mutex run at the priority of its most urgent waiter.
///
/// # Safety
/// `attributes` is initialised.
pub unsafe fn inherit_priority(attributes: *mut pthread_mutexattr_t) {
    const PTHREAD_PRIO_INHERIT: c_int = if cfg!(target_os = "illumos") { 0x10 } else { 1 };
    unsafe extern "C" {
        fn pthread_mutexattr_setprotocol(to: *mut pthread_mutexattr_t, protocol: c_int) -> c_int;
    }
    // SAFETY: the caller vouches for `attributes`.
    unsafe { pthread_mutexattr_setprotocol(attributes, PTHREAD_PRIO_INHERIT) };
}

/// Whether the process may have a thread other than this one. Only glibc says when it has not.
#[inline(always)]
pub fn has_threads() -> bool {
    cfg_select! {
        all(target_os = "linux", target_env = "gnu") => {
            use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

            unsafe extern "C" {
                safe static __libc_single_threaded: AtomicU8;
            }
            __libc_single_threaded.load(Relaxed) == 0
        }
        _ => true,
    }
}
