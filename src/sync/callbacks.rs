//! The program's threading callbacks, as installed for the whole process.

use std::ffi::{c_int, c_uint, c_ulong, c_void};
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering::Relaxed};

use super::Global;
use crate::sys::thread;

pub type AllocFn = unsafe extern "C-unwind" fn(kind: c_uint) -> *mut c_void;
pub type LockFn = unsafe extern "C-unwind" fn(mode: c_uint, lock: *mut c_void) -> c_int;
pub type ThreadIdFn = unsafe extern "C-unwind" fn() -> c_ulong;

#[derive(Clone, Copy)]
pub struct LockFunctions {
    pub alloc: AllocFn,
    pub free: unsafe extern "C-unwind" fn(lock: *mut c_void, kind: c_uint),
    pub lock: LockFn,
    pub unlock: LockFn,
}

#[derive(Clone, Copy)]
pub struct ConditionFunctions {
    pub alloc: AllocFn,
    pub free: unsafe extern "C-unwind" fn(condition: *mut c_void),
    pub signal: unsafe extern "C-unwind" fn(condition: *mut c_void, broadcast: c_int) -> c_int,
    pub wait: unsafe extern "C-unwind" fn(*mut c_void, *mut c_void, *const libc::timeval) -> c_int,
}

impl PartialEq for LockFunctions {
    fn eq(&self, other: &Self) -> bool {
        let addresses = |f: &Self| [f.alloc as usize, f.free as _, f.lock as _, f.unlock as _];
        addresses(self) == addresses(other)
    }
}

impl PartialEq for ConditionFunctions {
    fn eq(&self, other: &Self) -> bool {
        let addresses = |f: &Self| [f.alloc as usize, f.free as _, f.signal as _, f.wait as _];
        addresses(self) == addresses(other)
    }
}

/// Different functions are installed already, and locks may have been made with them.
pub struct AlreadyInstalled;

/// What new locks and conditions are made from. Each keeps a copy.
#[derive(Clone, Copy)]
pub(super) struct Installed {
    pub locks: Option<LockFunctions>,
    pub conditions: Option<ConditionFunctions>,
    /// With lock debugging on, how to report a misuse.
    pub on_misuse: Option<fn(&str) -> !>,
}

const NOTHING: Installed = Installed { locks: None, conditions: None, on_misuse: None };

static INSTALLED: Global<Installed> = Global::new(NOTHING);
static LOCKS_AVAILABLE: AtomicBool = AtomicBool::new(false);
static THREAD_ID: AtomicPtr<()> = AtomicPtr::new(std::ptr::null_mut());

pub(super) fn installed() -> Installed {
    *INSTALLED.lock()
}

fn update<R>(change: impl FnOnce(&mut Installed) -> R) -> R {
    let mut guard = INSTALLED.lock();
    let mut installed = *guard;
    let result = change(&mut installed);
    guard.set(installed);
    let available = installed.locks.is_some() || installed.on_misuse.is_some();
    LOCKS_AVAILABLE.store(available, Relaxed);
    result
}

fn replace<T: PartialEq>(slot: &mut Option<T>, new: Option<T>) -> Result<(), AlreadyInstalled> {
    if slot.is_some() && new.is_some() && *slot != new {
        return Err(AlreadyInstalled);
    }
    *slot = new;
    Ok(())
}

/// Whether objects can be made thread-safe.
#[inline]
pub fn locks_available() -> bool {
    LOCKS_AVAILABLE.load(Relaxed)
}

pub fn has_conditions() -> bool {
    installed().conditions.is_some()
}

/// # Safety
/// The functions implement locks as `event2/thread.h` describes.
pub unsafe fn set_locks(functions: Option<LockFunctions>) -> Result<(), AlreadyInstalled> {
    update(|installed| replace(&mut installed.locks, functions))
}

/// # Safety
/// The functions implement conditions as `event2/thread.h` describes.
pub unsafe fn set_conditions(
    functions: Option<ConditionFunctions>,
) -> Result<(), AlreadyInstalled> {
    update(|installed| replace(&mut installed.conditions, functions))
}

/// # Safety
/// The function may be called at any time, on any thread.
pub unsafe fn set_thread_id(function: Option<ThreadIdFn>) {
    THREAD_ID.store(function.map_or(std::ptr::null_mut(), |f| f as *mut ()), Relaxed);
}

/// Makes locks that are created from now on check how they are used.
pub fn enable_debugging(on_misuse: fn(&str) -> !) {
    update(|installed| installed.on_misuse = Some(on_misuse));
}

/// Forgets all callbacks, so that the program can install others.
pub fn reset() {
    update(|installed| *installed = NOTHING);
    THREAD_ID.store(std::ptr::null_mut(), Relaxed);
}

/// Identifies the calling thread, in the program's own way if it has one.
#[inline]
pub fn thread_id() -> c_ulong {
    let function = THREAD_ID.load(Relaxed);
    // SAFETY: `THREAD_ID` is null or a `ThreadIdFn`, which may be called at any time.
    unsafe {
        std::mem::transmute::<*mut (), Option<ThreadIdFn>>(function)
            .map_or_else(thread::current, |function| function())
    }
}
