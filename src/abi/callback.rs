//! Function pointers that the program gave us.
//!
//! The program vouches for a function once, when it hands it over; calling it is then safe. Every
//! call may re-enter the library, free any object that it can reach, or unwind.

use std::ffi::c_void;

use super::trace;

/// A C function. `Option<Foreign<F>>` has the layout of a function pointer.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Foreign<F>(F);

/// A C function and the `void *` that it takes last.
#[derive(Clone, Copy)]
pub struct Callback<F> {
    function: F,
    argument: *mut c_void,
}

impl<F: Copy> Foreign<F> {
    /// # Safety
    /// The function may be called as the export that received it documents.
    pub unsafe fn new(function: Option<F>) -> Option<Self> {
        function.map(Self)
    }

    pub fn function(self) -> F {
        self.0
    }
}

impl<F: Copy> Callback<F> {
    /// # Safety
    /// The function may be called with `argument` as the export that received it documents.
    pub unsafe fn new(function: Option<F>, argument: *mut c_void) -> Option<Self> {
        function.map(|function| Self { function, argument })
    }

    pub fn function(self) -> F {
        self.function
    }

    pub fn argument(self) -> *mut c_void {
        self.argument
    }
}

macro_rules! callable {
    ($($name:ident: $type:ident),*) => {
        impl<$($type,)* R> Foreign<unsafe extern "C-unwind" fn($($type),*) -> R> {
            #[inline(always)]
            #[allow(clippy::too_many_arguments)]
            pub fn call(self, $($name: $type),*) -> R {
                if trace::concerns(self.0 as usize) {
                    // SAFETY: the program vouched for the function.
                    return trace::traced(self.0 as usize, move || unsafe { (self.0)($($name),*) });
                }
                // SAFETY: as above.
                unsafe { (self.0)($($name),*) }
            }
        }
    };
}

macro_rules! callable_with_argument {
    ($($name:ident: $type:ident),*) => {
        callable!($($name: $type,)* argument: Argument);

        impl<$($type,)* R> Callback<unsafe extern "C-unwind" fn($($type,)* *mut c_void) -> R> {
            #[inline(always)]
            #[allow(clippy::too_many_arguments)]
            pub fn call(self, $($name: $type),*) -> R {
                Foreign(self.function).call($($name,)* self.argument)
            }
        }
    };
}

callable!();
callable_with_argument!();
callable_with_argument!(a: A);
callable_with_argument!(a: A, b: B);
callable_with_argument!(a: A, b: B, c: C);
callable_with_argument!(a: A, b: B, c: C, d: D);
callable_with_argument!(a: A, b: B, c: C, d: D, e: E);
callable_with_argument!(a: A, b: B, c: C, d: D, e: E, f: F);
