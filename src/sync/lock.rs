//! An object's optional lock, and a condition to wait on under it.

use std::cell::OnceCell;
use std::ffi::{c_uint, c_void};
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

use super::callbacks::{self, ConditionFunctions, LockFunctions};
use super::native;
use crate::error::Failed;
use crate::mem::Shared;
use crate::sys::mutex;

/// The mode that makes a lock function give up instead of waiting.
pub(super) const TRY: c_uint = 0x10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LockKind {
    Plain = 0,
    Recursive = 1,
}

/// A lock that does nothing, for one branch, until it is enabled. It is never replaced.
///
/// A clone is the same lock.
#[derive(Clone, Default)]
pub struct Lock(OnceCell<Shared<Mutex>>);

/// Holds a lock until it is dropped.
#[must_use]
pub struct Guard<'a>(Option<&'a Mutex>);

impl Lock {
    /// Makes the lock real. Fails if it is already, or if the program installed no callbacks.
    pub fn enable(&self, kind: LockKind) -> Result<(), Failed> {
        self.install(kind, None)
    }

    /// Uses a lock of the program's, which stays the program's to free.
    ///
    /// # Safety
    /// `handle` is a recursive lock that suits the installed callbacks and outlives this one.
    pub unsafe fn adopt(&self, handle: NonNull<c_void>) -> Result<(), Failed> {
        self.install(LockKind::Recursive, Some(handle))
    }

    /// Becomes the same lock as `other`. Fails if this one is enabled or the other is not.
    pub fn share(&self, other: &Self) -> Result<(), Failed> {
        self.0.set(other.0.get().ok_or(Failed)?.clone()).map_err(|_| Failed)
    }

    #[inline]
    pub fn is_enabled(&self) -> bool {
        self.0.get().is_some()
    }

    /// A number that is equal for the same lock, and gives an order in which to take two.
    pub fn rank(&self) -> usize {
        self.0.get().map_or(0, |mutex| mutex.as_ptr().addr())
    }

    #[inline(always)]
    pub fn guard(&self) -> Guard<'_> {
        let Some(mutex) = self.0.get() else { return Guard::NONE };
        mutex.lock(0);
        Guard(Some(mutex))
    }

    /// `None` if another thread holds the lock.
    pub fn try_guard(&self) -> Option<Guard<'_>> {
        match self.0.get() {
            Some(mutex) => mutex.lock(TRY).then(|| Guard(Some(mutex))),
            None => Some(Guard(None)),
        }
    }

    /// Takes the lock with no guard, for a caller that will [`Self::release`] it.
    #[inline]
    pub fn acquire(&self) {
        if let Some(mutex) = self.0.get() {
            mutex.lock(0);
        }
    }

    #[inline]
    pub fn release(&self) {
        if let Some(mutex) = self.0.get() {
            mutex.unlock();
        }
    }

    fn install(&self, kind: LockKind, adopted: Option<NonNull<c_void>>) -> Result<(), Failed> {
        if self.is_enabled() || !callbacks::locks_available() {
            return Err(Failed);
        }
        let installed = callbacks::installed();
        let handle = match (adopted, installed.locks) {
            (Some(handle), _) => handle,
            (None, Some(locks)) => {
                // SAFETY: whoever installed the functions vouched for them.
                NonNull::new(unsafe { (locks.alloc)(kind as _) }).ok_or(Failed)?
            }
            (None, None) => NonNull::dangling(),
        };
        let checker = installed.on_misuse.map(Checker::new);
        let owned = adopted.is_none();
        let is_native = checker.is_none() && installed.locks == Some(native::LOCKS);
        let mutex = Mutex { handle, functions: installed.locks, kind, owned, is_native, checker };
        self.0.set(Shared::new(mutex)?).map_err(|_| Failed)
    }
}

impl Guard<'_> {
    /// The guard of a lock that is not enabled.
    pub const NONE: Self = Self(None);

    /// Whether there is a lock behind it.
    #[inline(always)]
    pub fn is_held(&self) -> bool {
        self.0.is_some()
    }

    /// Runs `work` without this hold on the lock, and takes it back even if `work` unwinds.
    #[inline(always)]
    pub fn unlocked<R>(&mut self, work: impl FnOnce() -> R) -> R {
        struct Relock<'a>(Option<&'a Mutex>);

        impl Drop for Relock<'_> {
            fn drop(&mut self) {
                self.0.inspect(|mutex| _ = mutex.lock(0));
            }
        }

        self.0.inspect(|mutex| mutex.unlock());
        let on_unwinding = Relock(self.0);
        let result = work();
        // Dropping it would be a call.
        std::mem::forget(on_unwinding);
        self.0.inspect(|mutex| _ = mutex.lock(0));
        result
    }
}

impl Drop for Guard<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.inspect(|mutex| mutex.unlock());
    }
}

struct Mutex {
    handle: NonNull<c_void>,
    /// `None` if the program enabled lock debugging but has no real locks.
    functions: Option<LockFunctions>,
    kind: LockKind,
    owned: bool,
    /// The functions are our own and nothing is checked, so the system can be called directly.
    is_native: bool,
    checker: Option<Checker>,
}

impl Mutex {
    #[inline(always)]
    fn lock(&self, mode: c_uint) -> bool {
        if self.is_native && mode == 0 {
            // SAFETY: the handle is one of the system's mutexes.
            return unsafe { mutex::Mutex::lock(self.handle.as_ptr().cast()) } == 0;
        }
        self.lock_by_callback(mode)
    }

    #[inline(never)]
    fn lock_by_callback(&self, mode: c_uint) -> bool {
        match &self.checker {
            None => self.lock_unchecked(mode),
            Some(checker) => checker.lock(self, mode),
        }
    }

    #[inline]
    fn lock_unchecked(&self, mode: c_uint) -> bool {
        // SAFETY: the handle suits these functions.
        self.functions.as_ref().is_none_or(|f| unsafe { (f.lock)(mode, self.handle.as_ptr()) } == 0)
    }

    #[inline(always)]
    fn unlock(&self) {
        if self.is_native {
            // SAFETY: the handle is one of the system's mutexes.
            unsafe { mutex::Mutex::unlock(self.handle.as_ptr().cast()) };
        } else {
            self.unlock_by_callback();
        }
    }

    #[inline(never)]
    fn unlock_by_callback(&self) {
        if let Some(checker) = &self.checker {
            checker.note_release();
        }
        if let Some(functions) = &self.functions {
            // SAFETY: the handle suits these functions.
            unsafe { (functions.unlock)(0, self.handle.as_ptr()) };
        }
    }
}

impl Drop for Mutex {
    fn drop(&mut self) {
        if let Some(checker) = self.checker.as_ref().filter(|checker| checker.is_held()) {
            (checker.on_misuse)("a lock was freed while held");
        }
        if let Some(functions) = self.functions.filter(|_| self.owned) {
            // SAFETY: these functions made the handle, and nothing else refers to it.
            unsafe { (functions.free)(self.handle.as_ptr(), self.kind as c_uint) };
        }
    }
}

/// Lock debugging: who holds a lock, and how many times.
struct Checker {
    holder: AtomicUsize,
    depth: AtomicU32,
    on_misuse: fn(&str) -> !,
}

impl Checker {
    fn new(on_misuse: fn(&str) -> !) -> Self {
        Self { holder: AtomicUsize::new(0), depth: AtomicU32::new(0), on_misuse }
    }

    fn is_held(&self) -> bool {
        self.depth.load(Relaxed) != 0
    }

    fn is_mine(&self) -> bool {
        self.is_held() && self.holder.load(Relaxed) == callbacks::thread_id() as usize
    }

    #[cold]
    fn lock(&self, mutex: &Mutex, mode: c_uint) -> bool {
        if mutex.kind == LockKind::Plain && self.is_mine() {
            (self.on_misuse)("a plain lock was taken twice by one thread");
        }
        let locked = mutex.lock_unchecked(mode);
        if locked {
            self.note_acquisition();
        }
        locked
    }

    fn note_acquisition(&self) {
        self.holder.store(callbacks::thread_id() as usize, Relaxed);
        self.depth.fetch_add(1, Relaxed);
    }

    #[cold]
    fn note_release(&self) {
        if !self.is_mine() {
            (self.on_misuse)("a lock was released by a thread that does not hold it");
        }
        if self.depth.fetch_sub(1, Relaxed) == 1 {
            self.holder.store(0, Relaxed);
        }
    }
}

/// Something to wait for while a lock is released.
pub struct Condition {
    handle: NonNull<c_void>,
    functions: ConditionFunctions,
}

impl Condition {
    /// `None` if the program installed no callbacks for conditions.
    pub fn new() -> Result<Option<Self>, Failed> {
        let installed = callbacks::installed();
        let Some(functions) = installed.locks.and(installed.conditions) else {
            return Ok(None);
        };
        // SAFETY: whoever installed the functions vouched for them.
        let handle = NonNull::new(unsafe { (functions.alloc)(0) }).ok_or(Failed)?;
        Ok(Some(Self { handle, functions }))
    }

    /// Releases the lock until a broadcast, or for no reason: check again afterwards.
    pub fn wait(&self, guard: &mut Guard<'_>) {
        let Some(mutex) = guard.0 else { return };
        mutex.checker.as_ref().inspect(|checker| checker.note_release());
        // SAFETY: both handles suit these functions, and the guard shows that the lock is held.
        unsafe { (self.functions.wait)(self.handle.as_ptr(), mutex.handle.as_ptr(), ptr::null()) };
        mutex.checker.as_ref().inspect(|checker| checker.note_acquisition());
    }

    pub fn broadcast(&self) {
        // SAFETY: the handle suits these functions.
        unsafe { (self.functions.signal)(self.handle.as_ptr(), 1) };
    }
}

impl Drop for Condition {
    fn drop(&mut self) {
        // SAFETY: these functions made the handle, and nothing else refers to it.
        unsafe { (self.functions.free)(self.handle.as_ptr()) };
    }
}
