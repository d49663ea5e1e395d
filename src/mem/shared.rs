//! The counted pointer behind every object that the library owns.

use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::ptr::NonNull;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};

use super::{OutOfMemory, hooks, try_box};
use crate::sys::thread::has_threads;

/// The count comes last, so that the pointer C sees is the start of the block.
#[repr(C)]
struct Block<T> {
    value: T,
    count: AtomicUsize,
}

/// A counted pointer to a `T` that never moves. `Option<Shared<T>>` has the layout of a C pointer.
///
/// Programs hand objects between threads without installing locks, and two objects on different
/// threads may each count a third. So counts are atomic as soon as the process has a second thread.
#[repr(transparent)]
pub struct Shared<T>(NonNull<Block<T>>);

impl<T> Shared<T> {
    #[inline]
    pub fn new(value: T) -> Result<Self, OutOfMemory> {
        const { assert!(align_of::<T>() <= hooks::ALIGNMENT) };
        let block = try_box(Block { value, count: AtomicUsize::new(1) })?;
        Ok(Self(NonNull::from(Box::leak(block))))
    }

    /// The pointer that C knows the object by. It carries no count.
    #[inline]
    pub fn as_ptr(&self) -> *mut T {
        self.0.as_ptr().cast()
    }

    /// Hands this count to C.
    #[inline]
    pub fn into_raw(self) -> *mut T {
        ManuallyDrop::new(self).as_ptr()
    }

    /// Takes back a count that [`Self::into_raw`] gave away.
    ///
    /// # Safety
    /// `pointer` points to a shared `T`, and the caller owns one of its counts.
    #[inline]
    pub unsafe fn from_raw(pointer: *const T) -> Self {
        // SAFETY: a pointer to a live object is not null.
        Self(unsafe { NonNull::new_unchecked(pointer.cast_mut().cast()) })
    }

    /// Uses someone else's count, for a call that runs no callback that could drop it.
    ///
    /// # Safety
    /// `pointer` points to a shared `T` that outlives the result.
    #[inline]
    pub unsafe fn borrow_raw(pointer: *const T) -> ManuallyDrop<Self> {
        // SAFETY: the count is never dropped.
        ManuallyDrop::new(unsafe { Self::from_raw(pointer) })
    }

    /// Takes a count of our own.
    ///
    /// # Safety
    /// `pointer` points to a live shared `T`.
    #[inline]
    pub unsafe fn retain(pointer: *const T) -> Self {
        // SAFETY: the caller vouches for the object during this call.
        Self::clone(&*unsafe { Self::borrow_raw(pointer) })
    }

    /// Like [`Self::retain`], but `None` for a null pointer.
    ///
    /// # Safety
    /// `pointer` is null or points to a live shared `T`.
    #[inline]
    pub unsafe fn retain_optional(pointer: *const T) -> Option<Self> {
        // SAFETY: the caller vouches for a pointer that is not null.
        (!pointer.is_null()).then(|| unsafe { Self::retain(pointer) })
    }

    /// Like [`Self::retain`], but `None` if the object is being dropped.
    ///
    /// # Safety
    /// `pointer` points to a shared `T` whose block has not been released.
    #[inline]
    pub unsafe fn try_retain(pointer: *const T) -> Option<Self> {
        // SAFETY: the block is still there, and only its count is touched.
        let count = unsafe { &(*pointer.cast::<Block<T>>()).count };
        let retained = if has_threads() {
            count.fetch_update(Relaxed, Relaxed, |n| (n != 0).then_some(n + 1)).is_ok()
        } else {
            let n = count.load(Relaxed);
            count.store(n + usize::from(n != 0), Relaxed);
            n != 0
        };
        // SAFETY: the count just taken is ours.
        retained.then(|| unsafe { Self::from_raw(pointer) })
    }

    /// Whether `part` is stored inside this object, and so lives and stays put with it.
    #[inline]
    pub fn embeds<P>(&self, part: &P) -> bool {
        std::ptr::from_ref(part).addr().wrapping_sub(self.as_ptr().addr()) < size_of::<T>()
    }

    #[inline]
    fn count(&self) -> &AtomicUsize {
        // SAFETY: our count keeps the block alive.
        unsafe { &self.0.as_ref().count }
    }

    #[inline(never)]
    fn destroy(&mut self) {
        // SAFETY: the block came from a box, and the last count is gone.
        drop(unsafe { Box::from_raw(self.0.as_ptr()) });
    }
}

impl<T> Clone for Shared<T> {
    #[inline]
    fn clone(&self) -> Self {
        let count = self.count();
        if has_threads() {
            count.fetch_add(1, Relaxed);
        } else {
            count.store(count.load(Relaxed) + 1, Relaxed);
        }
        Self(self.0)
    }
}

impl<T> Drop for Shared<T> {
    #[inline]
    fn drop(&mut self) {
        let count = self.count();
        let before = if has_threads() {
            count.fetch_sub(1, AcqRel)
        } else {
            let before = count.load(Relaxed);
            count.store(before - 1, Relaxed);
            before
        };
        if before == 1 {
            self.destroy();
        }
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: our count keeps the block alive.
        unsafe { &self.0.as_ref().value }
    }
}

/// Pointers are equal if they point to the same object.
impl<T> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for Shared<T> {}
