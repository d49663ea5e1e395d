//! Fields that stay where they are for as long as their owner exists.

/// `Self` has fields of type `P` that nothing can move or borrow mutably once it is shared.
///
/// Such a field may keep an uncounted way back to its owner. Only `fixed_fields!` implements this.
/// It is not an `unsafe trait` because the macro has to work where `unsafe` is forbidden.
pub trait HasField<P> {
    #[doc(hidden)]
    fn as_checked_by_fixed_fields(&self, part: &P) -> bool;
}

impl<T> HasField<T> for T {
    fn as_checked_by_fixed_fields(&self, part: &T) -> bool {
        std::ptr::eq(self, part)
    }
}

/// Whether `part` is `owner`, or a fixed field of it.
#[inline]
pub fn is_fixed_in<T: HasField<P>, P>(owner: &T, part: &P) -> bool {
    owner.as_checked_by_fixed_fields(part)
}

/// `fixed_fields!(Owner { Part: one, another; OtherPart: third; })` implements [`HasField`]. It does
/// not compile if a field has another type, or if the owner implements `Drop`, which would
/// get `&mut` to the fields, and could follow them back to an object that is going away.
macro_rules! fixed_fields {
    ($owner:ty { $($part:ty: $($field:ident),+;)+ }) => {
        const _: () = {
            #[allow(dead_code)]
            trait MustNotImplementDrop {}
            #[allow(drop_bounds)]
            impl<T: Drop> MustNotImplementDrop for T {}
            impl MustNotImplementDrop for $owner {}
        };
        $(
            impl $crate::mem::HasField<$part> for $owner {
                fn as_checked_by_fixed_fields(&self, part: &$part) -> bool {
                    // Unlike `self.field`, this does not look through `Deref`.
                    $(let _ = std::mem::offset_of!($owner, $field);)+
                    $(std::ptr::eq::<$part>(&raw const self.$field, part))||+
                }
            }
        )+
    };
}

pub(crate) use fixed_fields;
