//! Critical sections, slim locks and condition variables. Each function gives 0 on success.
//!
//! # Safety
//! `init` takes room for an object. The others take one that is initialised and has not moved since.

#![allow(clippy::missing_safety_doc)]

use std::ffi::c_int;
use std::ptr;

use windows_sys::Win32::System::Threading as win32;

/// A mutex for a static, which is not recursive and needs no call to initialise it.
#[repr(transparent)]
pub struct StaticMutex(win32::SRWLOCK);

impl StaticMutex {
    pub const UNLOCKED: Self = Self(win32::SRWLOCK { Ptr: ptr::null_mut() });

    pub unsafe fn lock(this: *mut Self) -> c_int {
        // SAFETY: the caller vouches for the mutex.
        unsafe { win32::AcquireSRWLockExclusive(this.cast()) };
        0
    }

    pub unsafe fn try_lock(this: *mut Self) -> c_int {
        // SAFETY: the caller vouches for the mutex.
        (unsafe { win32::TryAcquireSRWLockExclusive(this.cast()) } == 0).into()
    }

    pub unsafe fn unlock(this: *mut Self) -> c_int {
        // SAFETY: the caller vouches for the mutex.
        unsafe { win32::ReleaseSRWLockExclusive(this.cast()) };
        0
    }
}

#[repr(transparent)]
pub struct Mutex(win32::CRITICAL_SECTION);

impl Mutex {
    /// Every critical section is recursive, and the scheduler sees to priorities.
    pub unsafe fn init(this: *mut Self, _is_recursive: bool, _inherit_priority: bool) -> c_int {
        // SAFETY: the mutex has room.
        unsafe { win32::InitializeCriticalSection(this.cast()) };
        0
    }

    pub unsafe fn destroy(this: *mut Self) {
        // SAFETY: the caller vouches for the mutex.
        unsafe { win32::DeleteCriticalSection(this.cast()) };
    }

    #[inline(always)]
    pub unsafe fn lock(this: *mut Self) -> c_int {
        // SAFETY: the caller vouches for the mutex.
        unsafe { win32::EnterCriticalSection(this.cast()) };
        0
    }

    #[inline]
    pub unsafe fn try_lock(this: *mut Self) -> c_int {
        // SAFETY: the caller vouches for the mutex.
        (unsafe { win32::TryEnterCriticalSection(this.cast()) } == 0).into()
    }

    #[inline(always)]
    pub unsafe fn unlock(this: *mut Self) -> c_int {
        // SAFETY: the caller vouches for the mutex.
        unsafe { win32::LeaveCriticalSection(this.cast()) };
        0
    }
}

#[repr(transparent)]
pub struct Condition(win32::CONDITION_VARIABLE);

impl Condition {
    pub unsafe fn init(this: *mut Self) -> c_int {
        // SAFETY: the condition has room.
        unsafe { win32::InitializeConditionVariable(this.cast()) };
        0
    }

    /// A condition variable holds nothing.
    pub unsafe fn destroy(_: *mut Self) {}

    pub unsafe fn broadcast(this: *mut Self) -> c_int {
        // SAFETY: the caller vouches for the condition.
        unsafe { win32::WakeAllConditionVariable(this.cast()) };
        0
    }

    /// The caller holds `mutex`, once.
    pub unsafe fn wait(this: *mut Self, mutex: *mut Mutex) -> c_int {
        // SAFETY: the caller vouches for both.
        (unsafe { win32::SleepConditionVariableCS(this.cast(), mutex.cast(), win32::INFINITE) }
            == 0)
            .into()
    }
}
