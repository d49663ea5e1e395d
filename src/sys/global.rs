//! Process-wide state, which needs guarding even in a program that installed no callbacks: each of
//! its threads may have a base of its own, and any of them may fork.

use std::cell::{Cell, UnsafeCell};
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU32, AtomicUsize, fence};

use super::fork::once_in_this_process;
use super::mutex::StaticMutex;

/// A value behind a mutex. A child of `fork` finds the mutex free and the value whole, whatever
/// the parent's other threads were doing with it.
pub struct Global<T> {
    mutex: UnsafeCell<StaticMutex>,
    /// A new value is written to the slot that is not current, and one store then switches over.
    slots: [UnsafeCell<Option<T>>; 2],
    current: AtomicUsize,
    /// Set while the value is changed in place: it makes the one that a child starts afresh with.
    fresh: Cell<Option<fn() -> T>>,
    repaired: AtomicU32,
}

// SAFETY: the cells are used only under the mutex, or while `repair` keeps other threads from it.
unsafe impl<T: Send> Sync for Global<T> {}

impl<T> Global<T> {
    pub const fn new(value: T) -> Self {
        Self {
            mutex: UnsafeCell::new(StaticMutex::UNLOCKED),
            slots: [UnsafeCell::new(Some(value)), UnsafeCell::new(None)],
            current: AtomicUsize::new(0),
            fresh: Cell::new(None),
            repaired: AtomicU32::new(0),
        }
    }

    /// No base or other object may be locked while the guard exists.
    pub fn lock(&self) -> GlobalGuard<'_, T> {
        // SAFETY: the mutex is initialised, and cannot move while the guard borrows it.
        unsafe { StaticMutex::lock(self.mutex()) };
        GlobalGuard(self, PhantomData)
    }

    pub fn try_lock(&self) -> Option<GlobalGuard<'_, T>> {
        // SAFETY: as for `lock`.
        let status = unsafe { StaticMutex::try_lock(self.mutex()) };
        (status == 0).then(|| GlobalGuard(self, PhantomData))
    }

    fn mutex(&self) -> *mut StaticMutex {
        once_in_this_process(&self.repaired, || self.repair());
        self.mutex.get()
    }

    /// What is overwritten here may be half changed, so it is not dropped.
    #[cold]
    fn repair(&self) {
        // SAFETY: no thread of this process has used the mutex or the slots yet.
        unsafe {
            self.mutex.get().write(StaticMutex::UNLOCKED);
            self.spare_slot().write(None);
            if let Some(fresh) = self.fresh.get() {
                self.slot().write(Some(fresh()));
            }
        }
        self.finish_editing();
    }

    fn finish_editing(&self) {
        fence(SeqCst);
        self.fresh.set(None);
    }

    fn slot(&self) -> *mut Option<T> {
        self.slots[self.current.load(Relaxed)].get()
    }

    fn spare_slot(&self) -> *mut Option<T> {
        self.slots[1 - self.current.load(Relaxed)].get()
    }
}

/// Access to a [`Global`], on the thread that locked it.
///
/// The fences keep the stores in the order written, which is the order in which a child sees them.
pub struct GlobalGuard<'a, T>(&'a Global<T>, PhantomData<*const ()>);

impl<T> GlobalGuard<'_, T> {
    /// Replaces the value. A child has either the old one or the new.
    pub fn set(&mut self, value: T) {
        // SAFETY: we hold the mutex, and no borrow of the value is left.
        unsafe { *self.0.spare_slot() = Some(value) };
        self.0.current.fetch_xor(1, SeqCst);
        fence(SeqCst);
        // SAFETY: as above.
        drop(unsafe { (*self.0.spare_slot()).take() });
    }

    /// Changes the value in place. A child that is forked meanwhile starts from the default.
    pub fn edit(&mut self) -> &mut T
    where
        T: Default,
    {
        self.0.fresh.set(Some(T::default));
        fence(SeqCst);
        // SAFETY: we hold the mutex, and the current slot is always filled.
        unsafe { (*self.0.slot()).as_mut().unwrap_unchecked() }
    }
}

impl<T> Deref for GlobalGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: we hold the mutex, and the current slot is always filled.
        unsafe { (*self.0.slot()).as_ref().unwrap_unchecked() }
    }
}

impl<T> Drop for GlobalGuard<'_, T> {
    fn drop(&mut self) {
        if self.0.fresh.get().is_some() {
            self.0.finish_editing();
        }
        // SAFETY: this thread locked the mutex.
        unsafe { StaticMutex::unlock(self.0.mutex.get()) };
    }
}
