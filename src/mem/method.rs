//! Rust callbacks that need no allocation: a function bound to a counted object.

use std::marker::PhantomData;

use super::Shared;

/// A function together with the object that it is called on, whatever that object's type.
///
/// This is how a layer calls back the one above it. It holds a count on the object, so an object
/// that stores its own method somewhere must take it out again when it closes. To call one that
/// sits in a `RefCell`, clone it out first.
pub struct Method<A: 'static = (), R: 'static = ()> {
    owner: *const (),
    table: &'static Table<A, R>,
}

struct Table<A, R> {
    call: unsafe fn(*const (), A) -> R,
    retain: unsafe fn(*const ()),
    release: unsafe fn(*const ()),
}

struct TableFor<T, F, A, R>(PhantomData<(T, F, A, R)>);

impl<T, F: Fn(&Shared<T>, A) -> R + Copy, A, R> TableFor<T, F, A, R> {
    const TABLE: Table<A, R> = Table {
        // SAFETY: `Method::new` was given an `F`, and the method's count keeps the owner alive.
        call: |owner, argument| unsafe {
            stateless::<F>()(&Shared::borrow_raw(owner.cast()), argument)
        },
        // SAFETY: the method's count keeps the owner alive.
        retain: |owner| std::mem::forget(unsafe { Shared::<T>::retain(owner.cast()) }),
        // SAFETY: the method gives up its count.
        release: |owner| drop(unsafe { Shared::<T>::from_raw(owner.cast()) }),
    };
}

impl<A, R> Method<A, R> {
    /// Binds `function`, which is a function's name or a closure that captures nothing.
    pub fn new<T: 'static, F>(owner: &Shared<T>, _function: F) -> Self
    where
        F: Fn(&Shared<T>, A) -> R + Copy + 'static,
    {
        let owner = owner.clone().into_raw().cast_const().cast();
        Self { owner, table: &TableFor::<T, F, A, R>::TABLE }
    }

    #[inline]
    pub fn call(&self, argument: A) -> R {
        // SAFETY: the table was made for this owner.
        unsafe { (self.table.call)(self.owner, argument) }
    }

    /// The address of the object, to tell whose method this is.
    pub fn owner(&self) -> *const () {
        self.owner
    }
}

impl<A, R> Clone for Method<A, R> {
    fn clone(&self) -> Self {
        // SAFETY: the table was made for this owner.
        unsafe { (self.table.retain)(self.owner) };
        Self { owner: self.owner, table: self.table }
    }
}

impl<A, R> Drop for Method<A, R> {
    fn drop(&mut self) {
        // SAFETY: the table was made for this owner.
        unsafe { (self.table.release)(self.owner) }
    }
}

/// Recreates a function from its type alone, so that a trampoline needs no pointer to it.
///
/// # Safety
/// A value of type `F` has existed.
#[inline]
pub unsafe fn stateless<F: Copy>() -> F {
    const { assert!(size_of::<F>() == 0, "the function must capture nothing") };
    // SAFETY: the type is inhabited, `Copy`, and has no bytes to get wrong.
    unsafe { std::mem::zeroed() }
}
