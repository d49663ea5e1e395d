//! What C can see of buffers.

use std::ffi::c_void;

/// How a buffer has changed since its callbacks last ran.
#[repr(C)]
#[derive(Clone, Copy)]
#[allow(non_camel_case_types)]
pub struct evbuffer_cb_info {
    /// Its length before the change.
    pub orig_size: usize,
    /// The number of bytes added.
    pub n_added: usize,
    /// The number of bytes removed.
    pub n_deleted: usize,
}

/// `struct evbuffer_ptr`: an offset in a buffer, with a hint that finds it in constant time.
///
/// cbindgen:ignore
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Mark {
    /// -1 stands for "not found".
    pub offset: isize,
    /// The extent that holds the byte, or null.
    pub extent: *const c_void,
    /// Its low half is the offset within that extent, and its high half the buffer's epoch.
    hint: usize,
}

const _: () = assert!(size_of::<Mark>() == 3 * size_of::<usize>());

/// cbindgen:ignore
impl Mark {
    pub const NOT_FOUND: Self = Self { offset: -1, extent: std::ptr::null(), hint: 0 };
    const HALF: u32 = usize::BITS / 2;

    /// The extent is left out if `within` is too large for the hint.
    pub fn new(offset: usize, extent: *const c_void, within: usize, epoch: u32) -> Self {
        let extent = if within >> Self::HALF == 0 { extent } else { std::ptr::null() };
        Self { offset: offset.cast_signed(), extent, hint: (epoch as usize) << Self::HALF | within }
    }

    /// The offset within the extent, if there is one and the mark was made in this `epoch`.
    pub fn within(&self, epoch: u32) -> Option<usize> {
        let within = self.hint ^ (epoch as usize) << Self::HALF;
        (!self.extent.is_null() && within >> Self::HALF == 0).then_some(within)
    }
}
