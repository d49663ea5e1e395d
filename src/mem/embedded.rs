//! The way back from a field to the counted object that it is part of.
//!
//! C holds pointers to some fields as if they were objects. Embedding them saves an allocation
//! and a count each; the link lets them borrow their owner's count instead.

use std::cell::Cell;
use std::marker::PhantomData;
use std::mem::forget;
use std::ops::Deref;
use std::ptr::{self, NonNull};

use super::{HasField, Shared, is_fixed_in, stateless};

/// Leads from a part `P` to its owner, and to a function of the owner's that takes an `A`.
///
/// It holds no count.
pub struct OwnerLink<P: 'static, A: 'static>(Cell<Binding<P, A>>);

/// Packed, so that the part can use what would be padding.
#[repr(C, packed(2))]
struct Binding<P: 'static, A: 'static> {
    table: Option<&'static Table<P, A>>,
    /// From the start of the owner to the link.
    offset: u16,
}

impl<P, A> Clone for Binding<P, A> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<P, A> Copy for Binding<P, A> {}

struct Table<P, A> {
    retain: unsafe fn(*const ()) -> bool,
    release: unsafe fn(*const ()),
    call: unsafe fn(*const (), &P, A),
}

struct TableFor<T, F, P, A>(PhantomData<(T, F, P, A)>);

impl<T: 'static, F: Fn(&Shared<T>, &P, A) + Copy, P, A> TableFor<T, F, P, A> {
    const TABLE: Table<P, A> = Table {
        // SAFETY: the link is inside the owner's block, so the block is still there.
        retain: |owner| unsafe { Shared::<T>::try_retain(owner.cast()) }.map(forget).is_some(),
        // SAFETY: a `Held` gives up the count that `retain` took.
        release: |owner| drop(unsafe { Shared::<T>::from_raw(owner.cast()) }),
        call: |owner, part, argument| {
            // SAFETY: as for `retain`.
            if let Some(owner) = unsafe { Shared::<T>::try_retain(owner.cast()) } {
                // SAFETY: `bind` was given an `F`.
                (unsafe { stateless::<F>() })(&owner, part, argument);
            }
        },
    };
}

impl<P, A> OwnerLink<P, A> {
    pub const fn unbound() -> Self {
        Self(Cell::new(Binding { table: None, offset: 0 }))
    }

    /// This link is a field of `part`, which is `owner` or a field of it. `function` is a function's
    /// name or a closure that captures nothing.
    pub fn bind<T, F>(&self, part: &P, owner: &Shared<T>, _function: F)
    where
        P: HasField<Self>,
        T: HasField<P> + 'static,
        F: Fn(&Shared<T>, &P, A) + Copy,
    {
        const { assert!(size_of::<T>() <= u16::MAX as usize) };
        assert!(
            is_fixed_in(part, self) && is_fixed_in::<T, _>(owner, part),
            "a part must be a field"
        );
        let offset = (ptr::from_ref(self).addr() - owner.as_ptr().expose_provenance()) as u16;
        self.0.set(Binding { table: Some(&TableFor::<T, F, P, A>::TABLE), offset });
    }

    /// Calls the owner's function, unless there is no owner or it is being dropped.
    #[inline]
    pub fn call(&self, part: &P, argument: A) {
        if let Some((table, owner)) = self.owner() {
            // SAFETY: the table was made for this owner.
            unsafe { (table.call)(owner, part, argument) }
        }
    }

    /// Keeps `part`, of which this link is a field, alive by a count on its owner.
    #[inline]
    pub fn hold(&self, part: &P) -> Option<Held<P>> {
        let position = ptr::from_ref(self).addr().wrapping_sub(ptr::from_ref(part).addr());
        let (table, owner) = self.owner().filter(|_| position < size_of::<P>())?;
        // SAFETY: the table was made for this owner.
        unsafe { (table.retain)(owner) }.then(|| Held {
            part: part.into(),
            owner,
            release: &table.release,
        })
    }

    #[inline]
    fn owner(&self) -> Option<(&'static Table<P, A>, *const ())> {
        let Binding { table, offset } = self.0.get();
        let address = ptr::from_ref(self).addr() - usize::from(offset);
        Some((table?, ptr::with_exposed_provenance(address)))
    }
}

/// A counted pointer to a part of an object.
pub struct Held<P> {
    part: NonNull<P>,
    owner: *const (),
    /// Not a copy: LLVM can tail-call one from a stack slot that it has already given up.
    /// `capi-tests/abi/test_machine_code.py` looks for such calls throughout the library.
    release: &'static unsafe fn(*const ()),
}

impl<P> Drop for Held<P> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the function was made for this owner, on which we have a count.
        unsafe { (self.release)(self.owner) }
    }
}

impl<P> Deref for Held<P> {
    type Target = P;

    fn deref(&self) -> &P {
        // SAFETY: the part lives as long as its owner.
        unsafe { self.part.as_ref() }
    }
}
