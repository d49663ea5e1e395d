//! POSIX mutexes and conditions. Each function gives 0 on success.
//!
//! # Safety
//! `init` takes room for an object. The others take one that is initialised and has not moved since.

#![allow(clippy::missing_safety_doc)]

use std::ffi::c_int;
use std::mem::MaybeUninit;
use std::ptr;

use libc::{pthread_cond_t, pthread_mutex_t, pthread_mutexattr_t};

/// A mutex for a static, which is not recursive and needs no call to initialise it.
pub type StaticMutex = Mutex;

#[repr(transparent)]
pub struct Mutex(pthread_mutex_t);

impl Mutex {
    pub const UNLOCKED: Self = Self(libc::PTHREAD_MUTEX_INITIALIZER);

    /// With `inherit_priority`, its holder runs at the priority of its most urgent waiter.
    pub unsafe fn init(this: *mut Self, is_recursive: bool, inherit_priority: bool) -> c_int {
        // The `libc` crate has these only for Linux.
        const PTHREAD_PRIO_INHERIT: c_int = if cfg!(target_os = "illumos") { 0x10 } else { 1 };
        unsafe extern "C" {
            fn pthread_mutexattr_setprotocol(
                to: *mut pthread_mutexattr_t,
                protocol: c_int,
            ) -> c_int;
        }

        let mut attributes = MaybeUninit::uninit();
        let attributes = attributes.as_mut_ptr();
        // SAFETY: the attributes are initialised first and destroyed last; the mutex has room.
        unsafe {
            libc::pthread_mutexattr_init(attributes);
            if is_recursive {
                libc::pthread_mutexattr_settype(attributes, libc::PTHREAD_MUTEX_RECURSIVE);
            }
            if inherit_priority {
                pthread_mutexattr_setprotocol(attributes, PTHREAD_PRIO_INHERIT);
            }
            let status = libc::pthread_mutex_init(this.cast(), attributes);
            libc::pthread_mutexattr_destroy(attributes);
            status
        }
    }

    pub unsafe fn destroy(this: *mut Self) {
        // SAFETY: the caller vouches for the mutex.
        unsafe { libc::pthread_mutex_destroy(this.cast()) };
    }

    #[inline(always)]
    pub unsafe fn lock(this: *mut Self) -> c_int {
        // SAFETY: the caller vouches for the mutex.
        unsafe { libc::pthread_mutex_lock(this.cast()) }
    }

    #[inline]
    pub unsafe fn try_lock(this: *mut Self) -> c_int {
        // SAFETY: the caller vouches for the mutex.
        unsafe { libc::pthread_mutex_trylock(this.cast()) }
    }

    #[inline(always)]
    pub unsafe fn unlock(this: *mut Self) -> c_int {
        // SAFETY: the caller vouches for the mutex.
        unsafe { libc::pthread_mutex_unlock(this.cast()) }
    }
}

#[repr(transparent)]
pub struct Condition(pthread_cond_t);

impl Condition {
    pub unsafe fn init(this: *mut Self) -> c_int {
        // SAFETY: the condition has room, and the attributes may be null.
        unsafe { libc::pthread_cond_init(this.cast(), ptr::null()) }
    }

    pub unsafe fn destroy(this: *mut Self) {
        // SAFETY: the caller vouches for the condition.
        unsafe { libc::pthread_cond_destroy(this.cast()) };
    }

    pub unsafe fn broadcast(this: *mut Self) -> c_int {
        // SAFETY: the caller vouches for the condition.
        unsafe { libc::pthread_cond_broadcast(this.cast()) }
    }

    /// The caller holds `mutex`, once.
    pub unsafe fn wait(this: *mut Self, mutex: *mut Mutex) -> c_int {
        // A cancellation point, so `pthread_cancel` unwinds out of it.
        unsafe extern "C-unwind" {
            fn pthread_cond_wait(this: *mut pthread_cond_t, mutex: *mut pthread_mutex_t) -> c_int;
        }
        // SAFETY: the caller vouches for both.
        unsafe { pthread_cond_wait(this.cast(), mutex.cast()) }
    }
}
