//! Memory: the program's allocation hooks, allocation that can fail, and counted objects.

mod embedded;
mod fallible;
mod field;
pub mod hooks;
pub mod large;
mod list;
mod method;
mod shared;
mod slot;
mod spare;
mod text;

pub use embedded::{Held, OwnerLink};
pub use fallible::{TryGrow, TryGrowVec, try_box, try_collect, try_copy};
pub(crate) use field::fixed_fields;
pub use field::{HasField, is_fixed_in};
pub use list::{Link, Linked, List};
pub use method::{Method, stateless};
pub use shared::Shared;
pub use slot::{Slot, This};
pub use spare::SpareBlock;
pub use text::{CText, Text};

pub use crate::error::OutOfMemory;
pub use crate::sys::bytes::prefetch;
