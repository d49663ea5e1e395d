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
    /// The offset within that extent.
    pub within: u32,
    /// The hint is good only while the buffer is in this epoch.
    pub epoch: u32,
}

impl Mark {
    /// cbindgen:ignore
    pub const NOT_FOUND: Self = Self { offset: -1, extent: std::ptr::null(), within: 0, epoch: 0 };
}
