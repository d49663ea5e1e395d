//! The threading callbacks for POSIX threads.

use std::ffi::{c_int, c_uint, c_void};
use std::mem::MaybeUninit;
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use libc::{pthread_cond_t, pthread_mutex_t};

use super::callbacks::{self, AlreadyInstalled, ConditionFunctions, LockFunctions};
use super::lock::{LockKind, TRY};
use crate::mem::hooks;

pub(super) static LOCKS: LockFunctions =
    LockFunctions { alloc: new_mutex, free: free_mutex, lock, unlock };
static CONDITIONS: ConditionFunctions =
    ConditionFunctions { alloc: new_condition, free: free_condition, signal, wait };
static INHERIT_PRIORITY: AtomicBool = AtomicBool::new(false);

/// Installs the callbacks. If they are installed already, nothing changes.
pub fn install(inherit_priority: bool) -> Result<(), AlreadyInstalled> {
    if callbacks::installed().locks != Some(LOCKS) {
        INHERIT_PRIORITY.store(inherit_priority, Relaxed);
    }
    // SAFETY: the functions below are what the callbacks are modelled on.
    unsafe {
        callbacks::set_locks(Some(LOCKS))?;
        callbacks::set_conditions(Some(CONDITIONS))?;
        callbacks::set_thread_id(None);
    }
    Ok(())
}

/// Allocates a `T` and has `initialise` set it up; null if either fails.
fn create<T>(initialise: impl FnOnce(*mut T) -> c_int) -> *mut c_void {
    let Ok(block) = hooks::allocate(size_of::<T>()) else { return ptr::null_mut() };
    if initialise(block.as_ptr().cast()) == 0 {
        return block.as_ptr().cast();
    }
    // SAFETY: the block is ours and holds nothing.
    unsafe { hooks::release(block) };
    ptr::null_mut()
}

extern "C-unwind" fn new_mutex(kind: c_uint) -> *mut c_void {
    let mut attributes = MaybeUninit::uninit();
    let attributes = attributes.as_mut_ptr();
    // SAFETY: the attributes are initialised first and destroyed last; the mutex has room.
    create(|mutex: *mut pthread_mutex_t| unsafe {
        libc::pthread_mutexattr_init(attributes);
        if kind == LockKind::Recursive as c_uint {
            libc::pthread_mutexattr_settype(attributes, libc::PTHREAD_MUTEX_RECURSIVE);
        }
        if INHERIT_PRIORITY.load(Relaxed) {
            crate::sys::thread::inherit_priority(attributes);
        }
        let status = libc::pthread_mutex_init(mutex, attributes);
        libc::pthread_mutexattr_destroy(attributes);
        status
    })
}

unsafe extern "C-unwind" fn free_mutex(mutex: *mut c_void, _kind: c_uint) {
    // SAFETY: `new_mutex` made it, and it is not used again.
    unsafe {
        libc::pthread_mutex_destroy(mutex.cast());
        hooks::release(NonNull::new_unchecked(mutex));
    }
}

unsafe extern "C-unwind" fn lock(mode: c_uint, mutex: *mut c_void) -> c_int {
    let lock = if mode & TRY == 0 { libc::pthread_mutex_lock } else { libc::pthread_mutex_trylock };
    // SAFETY: the caller passes a live mutex.
    unsafe { lock(mutex.cast()) }
}

unsafe extern "C-unwind" fn unlock(_mode: c_uint, mutex: *mut c_void) -> c_int {
    // SAFETY: the caller passes a live mutex.
    unsafe { libc::pthread_mutex_unlock(mutex.cast()) }
}

extern "C-unwind" fn new_condition(_kind: c_uint) -> *mut c_void {
    // SAFETY: the condition has room, and the attributes may be null.
    create(|condition| unsafe { libc::pthread_cond_init(condition, ptr::null()) })
}

unsafe extern "C-unwind" fn free_condition(condition: *mut c_void) {
    // SAFETY: `new_condition` made it, and it is not used again.
    unsafe {
        libc::pthread_cond_destroy(condition.cast());
        hooks::release(NonNull::new_unchecked(condition));
    }
}

/// The library only ever broadcasts.
unsafe extern "C-unwind" fn signal(condition: *mut c_void, _broadcast: c_int) -> c_int {
    // SAFETY: the caller passes a live condition.
    unsafe { libc::pthread_cond_broadcast(condition.cast()) }
}

/// The library only ever waits without a time limit.
unsafe extern "C-unwind" fn wait(
    condition: *mut c_void,
    mutex: *mut c_void,
    _limit: *const libc::timeval,
) -> c_int {
    // Declared here because it is a cancellation point, and so may unwind.
    unsafe extern "C-unwind" {
        fn pthread_cond_wait(condition: *mut pthread_cond_t, mutex: *mut pthread_mutex_t) -> c_int;
    }
    // SAFETY: the caller passes a live condition, and a mutex that it holds.
    unsafe { pthread_cond_wait(condition.cast(), mutex.cast()) }
}
