//! Using the library from several threads.
//!
//! Call `evthread_use_pthreads` or `evthread_use_windows_threads`, or install callbacks of your own,
//! before making any base or object that threads will share.

use std::ffi::{c_int, c_uint, c_ulong, c_void};

use libc::timeval;

use super::convert::status;
use crate::event::{Base, debug};
use crate::sync::callbacks::{self, AlreadyInstalled, ConditionFunctions, LockFunctions};
use crate::sync::native;
use crate::util::log::{self, warning};

/// A lock mode for writing to a read-write lock. The library never uses it.
pub const EVTHREAD_WRITE: c_uint = 0x04;
/// A lock mode for reading from a read-write lock. The library never uses it.
pub const EVTHREAD_READ: c_uint = 0x08;
/// A lock mode: give up, with a result other than 0, instead of waiting.
pub const EVTHREAD_TRY: c_uint = 0x10;

/// A kind of lock that its holder may take again.
pub const EVTHREAD_LOCKTYPE_RECURSIVE: c_uint = 1;
/// A kind of lock that readers may share. The library never asks for one.
pub const EVTHREAD_LOCKTYPE_READWRITE: c_uint = 2;

/// The value for `lock_api_version`.
pub const EVTHREAD_LOCK_API_VERSION: c_int = 1;
/// The value for `condition_api_version`.
pub const EVTHREAD_CONDITION_API_VERSION: c_int = 1;

/// A flag of `evthread_use_pthreads_with_flags`: make mutexes that inherit priority.
pub const EVTHREAD_PTHREAD_PRIO_INHERIT: c_int = 0x01;

/// How to make and use locks.
#[repr(C)]
pub struct evthread_lock_callbacks {
    pub lock_api_version: c_int,
    /// The `EVTHREAD_LOCKTYPE_*` bits that `alloc` understands; recursive locks are needed.
    pub supported_locktypes: c_uint,
    /// Returns a new lock, or NULL.
    pub alloc: Option<unsafe extern "C-unwind" fn(locktype: c_uint) -> *mut c_void>,
    pub free: Option<unsafe extern "C-unwind" fn(lock: *mut c_void, locktype: c_uint)>,
    /// Returns 0 once the lock is held.
    pub lock: Option<unsafe extern "C-unwind" fn(mode: c_uint, lock: *mut c_void) -> c_int>,
    pub unlock: Option<unsafe extern "C-unwind" fn(mode: c_uint, lock: *mut c_void) -> c_int>,
}

/// How to make and use condition variables.
#[repr(C)]
pub struct evthread_condition_callbacks {
    pub condition_api_version: c_int,
    /// Returns a new condition, or NULL. `condtype` is 0.
    pub alloc_condition: Option<unsafe extern "C-unwind" fn(condtype: c_uint) -> *mut c_void>,
    pub free_condition: Option<unsafe extern "C-unwind" fn(cond: *mut c_void)>,
    /// Wakes one waiter, or all of them if `broadcast`.
    pub signal_condition:
        Option<unsafe extern "C-unwind" fn(cond: *mut c_void, broadcast: c_int) -> c_int>,
    /// Releases `lock` while it waits; a NULL `timeout` is no limit.
    pub wait_condition: Option<
        unsafe extern "C-unwind" fn(
            cond: *mut c_void,
            lock: *mut c_void,
            timeout: *const timeval,
        ) -> c_int,
    >,
}

impl evthread_lock_callbacks {
    fn functions(&self) -> Option<LockFunctions> {
        Some(LockFunctions {
            alloc: self.alloc?,
            free: self.free?,
            lock: self.lock?,
            unlock: self.unlock?,
        })
    }
}

impl evthread_condition_callbacks {
    fn functions(&self) -> Option<ConditionFunctions> {
        Some(ConditionFunctions {
            alloc: self.alloc_condition?,
            free: self.free_condition?,
            signal: self.signal_condition?,
            wait: self.wait_condition?,
        })
    }
}

fn install(work: impl FnOnce() -> Result<(), AlreadyInstalled>) -> c_int {
    debug::check_threading_can_change();
    status(work().inspect_err(|_| warning!("thread callbacks cannot be changed once installed")))
}

/// Makes the library use POSIX threads. Returns 0, or -1 if other callbacks are installed.
#[cfg(pthreads)]
#[unsafe(no_mangle)]
pub extern "C-unwind" fn evthread_use_pthreads() -> c_int {
    evthread_use_pthreads_with_flags(0)
}

/// Like `evthread_use_pthreads`, with `EVTHREAD_PTHREAD_*` flags. Only the first call's count.
#[cfg(pthreads)]
#[unsafe(no_mangle)]
pub extern "C-unwind" fn evthread_use_pthreads_with_flags(flags: c_int) -> c_int {
    install(|| native::install(flags & EVTHREAD_PTHREAD_PRIO_INHERIT != 0))
}

/// Makes the library use Windows threads. Returns 0, or -1 if other callbacks are installed.
#[cfg(winapi)]
#[unsafe(no_mangle)]
pub extern "C-unwind" fn evthread_use_windows_threads() -> c_int {
    install(|| native::install(false))
}

/// Copies in the functions that make locks; NULL removes them.
///
/// Returns 0, or -1 if one is missing or different ones are installed.
///
/// # Safety
/// `table` is NULL, or readable and its functions work as described.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evthread_set_lock_callbacks(
    table: *const evthread_lock_callbacks,
) -> c_int {
    // SAFETY: the caller vouches for the table.
    match unsafe { table.as_ref() }.map(evthread_lock_callbacks::functions) {
        Some(None) => -1,
        // SAFETY: the caller vouches for its functions.
        functions => install(|| unsafe { callbacks::set_locks(functions.flatten()) }),
    }
}

/// Copies in the functions that make conditions; NULL removes them.
///
/// Returns 0, or -1 if different ones are installed. Otherwise an incomplete table is ignored.
///
/// # Safety
/// `table` is NULL, or readable and its functions work as described.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evthread_set_condition_callbacks(
    table: *const evthread_condition_callbacks,
) -> c_int {
    // SAFETY: the caller vouches for the table.
    match unsafe { table.as_ref() }.map(evthread_condition_callbacks::functions) {
        Some(None) if callbacks::has_conditions() => install(|| Err(AlreadyInstalled)),
        Some(None) => 0,
        // SAFETY: the caller vouches for its functions.
        functions => install(|| unsafe { callbacks::set_conditions(functions.flatten()) }),
    }
}

/// Sets how threads are told apart; NULL means by the system's own numbers.
///
/// # Safety
/// `id_fn` can be called at any time, and gives each thread a number of its own.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evthread_set_id_callback(
    id_fn: Option<unsafe extern "C-unwind" fn() -> c_ulong>,
) {
    // SAFETY: the caller vouches for the function.
    unsafe { callbacks::set_thread_id(id_fn) }
}

/// Makes locks that are created from now on abort when they are misused.
#[unsafe(no_mangle)]
pub extern "C-unwind" fn evthread_enable_lock_debugging() {
    callbacks::enable_debugging(|misuse| log::abort(format_args!("{misuse}")));
}

/// The older spelling of `evthread_enable_lock_debugging`.
#[unsafe(no_mangle)]
pub extern "C-unwind" fn evthread_enable_lock_debuging() {
    evthread_enable_lock_debugging();
}

/// Lets other threads wake a base's loop, as they always can for a base with a lock.
///
/// Returns 0, or -1 for NULL or if no descriptor is left.
///
/// # Safety
/// `base` is NULL or live.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evthread_make_base_notifiable(base: *mut Base) -> c_int {
    // SAFETY: the caller vouches for `base`.
    unsafe { base.as_ref() }.map_or(-1, |base| status(base.make_notifiable()))
}
