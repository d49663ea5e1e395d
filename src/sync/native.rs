//! The threading callbacks for the system's own threads.

use std::ffi::{c_int, c_uint, c_void};
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::callbacks::{self, AlreadyInstalled, ConditionFunctions, LockFunctions};
use super::lock::{LockKind, TRY};
use crate::mem::hooks;
use crate::sys::mutex::{Condition, Mutex};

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
    let is_recursive = kind == LockKind::Recursive as c_uint;
    // SAFETY: the mutex has room.
    create(|mutex| unsafe { Mutex::init(mutex, is_recursive, INHERIT_PRIORITY.load(Relaxed)) })
}

unsafe extern "C-unwind" fn free_mutex(mutex: *mut c_void, _kind: c_uint) {
    // SAFETY: `new_mutex` made it, and it is not used again.
    unsafe {
        Mutex::destroy(mutex.cast());
        hooks::release(NonNull::new_unchecked(mutex));
    }
}

unsafe extern "C-unwind" fn lock(mode: c_uint, mutex: *mut c_void) -> c_int {
    let lock = if mode & TRY == 0 { Mutex::lock } else { Mutex::try_lock };
    // SAFETY: the caller passes a live mutex.
    unsafe { lock(mutex.cast()) }
}

unsafe extern "C-unwind" fn unlock(_mode: c_uint, mutex: *mut c_void) -> c_int {
    // SAFETY: the caller passes a live mutex.
    unsafe { Mutex::unlock(mutex.cast()) }
}

extern "C-unwind" fn new_condition(_kind: c_uint) -> *mut c_void {
    // SAFETY: the condition has room.
    create(|condition| unsafe { Condition::init(condition) })
}

unsafe extern "C-unwind" fn free_condition(condition: *mut c_void) {
    // SAFETY: `new_condition` made it, and it is not used again.
    unsafe {
        Condition::destroy(condition.cast());
        hooks::release(NonNull::new_unchecked(condition));
    }
}

/// The library only ever broadcasts.
unsafe extern "C-unwind" fn signal(condition: *mut c_void, _broadcast: c_int) -> c_int {
    // SAFETY: the caller passes a live condition.
    unsafe { Condition::broadcast(condition.cast()) }
}

/// The library only ever waits without a time limit.
unsafe extern "C-unwind" fn wait(
    condition: *mut c_void,
    mutex: *mut c_void,
    _limit: *const libc::timeval,
) -> c_int {
    // SAFETY: the caller passes a live condition, and a mutex that it holds.
    unsafe { Condition::wait(condition.cast(), mutex.cast()) }
}
