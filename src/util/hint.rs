//! Hints to the compiler.

/// Marks a branch as rarely taken. `std::hint::cold_path` has no effect in a build for size.
#[cold]
#[inline(always)]
pub const fn cold_path() {}
