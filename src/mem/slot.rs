//! Fields that point to counted objects.

use std::cell::{Cell, OnceCell};
use std::mem::ManuallyDrop;
use std::ptr;

use super::{HasField, Shared, is_fixed_in};

/// An optional [`Shared`] that can be read and replaced through `&self`, with no borrow to hold.
#[repr(transparent)]
pub struct Slot<T>(Cell<*const T>);

impl<T> Slot<T> {
    #[inline]
    pub fn get(&self) -> Option<Shared<T>> {
        // SAFETY: the slot's own count keeps the object alive.
        unsafe { Shared::retain_optional(self.0.get()) }
    }

    pub fn replace(&self, object: Option<Shared<T>>) -> Option<Shared<T>> {
        let old = self.0.replace(object.map_or(ptr::null(), |new| new.into_raw().cast_const()));
        // SAFETY: this is the count that the slot took when it was filled.
        (!old.is_null()).then(|| unsafe { Shared::from_raw(old) })
    }

    pub fn set(&self, object: &Shared<T>) {
        self.replace(Some(object.clone()));
    }

    pub fn take(&self) -> Option<Shared<T>> {
        self.replace(None)
    }
}

impl<T> Default for Slot<T> {
    fn default() -> Self {
        Self(Cell::new(ptr::null()))
    }
}

impl<T> Drop for Slot<T> {
    fn drop(&mut self) {
        self.take();
    }
}

/// Leads from `&T` back to the [`Shared`] that the `T` lives in. It holds no count.
pub struct This<T>(OnceCell<ManuallyDrop<Shared<T>>>);

impl<T> This<T> {
    /// Call once, on a field of `owner`.
    pub fn set(&self, owner: &Shared<T>)
    where
        T: HasField<Self>,
    {
        const { assert!(size_of::<Self>() == size_of::<usize>()) };
        assert!(is_fixed_in::<T, _>(owner, self));
        // SAFETY: the result stays inside the object, and cannot be borrowed once that is dropped.
        self.0.get_or_init(|| unsafe { Shared::borrow_raw(owner.as_ptr()) });
    }

    #[inline]
    pub fn get(&self) -> &Shared<T> {
        self.0.get().expect("set when the owner was made")
    }
}

impl<T> Default for This<T> {
    fn default() -> Self {
        Self(OnceCell::new())
    }
}
