//! Memory: the program's allocation hooks, allocation that can fail, and counted objects.

mod embedded;
mod fallible;
pub mod hooks;
mod list;
mod method;
mod shared;
mod slot;
mod text;

pub use embedded::{Held, OwnerLink};
pub use fallible::{TryGrow, TryGrowVec, try_box, try_collect, try_copy};
pub use list::{Link, Linked, List};
pub use method::{Method, stateless};
pub use shared::{Shared, count_atomically};
pub use slot::{Slot, This};
pub use text::{CText, Text};

pub use crate::error::OutOfMemory;

/// Asks the processor to fetch the memory at `address`, which need not be valid.
#[inline]
pub fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, and SSE is part of x86-64.
    unsafe {
        std::arch::x86_64::_mm_prefetch(address.cast(), std::arch::x86_64::_MM_HINT_T0);
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}
