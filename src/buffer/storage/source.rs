//! Where an extent's bytes are, if not in its own block.

use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::sync::OnceLock;

use super::Bytes;
use crate::abi::Callback;
use crate::buffer::FileSegment;
use crate::mem::Shared;

pub type ReferenceCleanup =
    Callback<unsafe extern "C-unwind" fn(*const c_void, usize, *mut c_void)>;

pub(super) enum Source {
    /// Dropping the reference tells the program.
    Program(#[expect(dead_code)] Reference),
    /// Dropping the bytes releases the other buffer's extent.
    OtherBuffer(#[expect(dead_code)] Bytes),
    File {
        segment: Shared<FileSegment>,
        /// The data runs up to this offset in the segment.
        end: usize,
        by_sendfile: bool,
        /// The data as it was when first wanted in memory, which may be on any reading thread.
        copy: OnceLock<Vec<u8>>,
    },
}

/// An extent's data that is still in a file.
#[derive(Clone, Copy)]
pub struct OnDisk<'a> {
    pub segment: &'a Shared<FileSegment>,
    pub offset: usize,
    /// It is written with `sendfile`, and not from the segment's mapping.
    pub by_sendfile: bool,
}

/// Memory that the program lends to a buffer.
pub struct Reference {
    start: *const u8,
    skipped: usize,
    len: usize,
    cleanup: Option<ReferenceCleanup>,
}

impl Reference {
    /// # Safety
    /// The `len` bytes from `start + skipped` stay readable until the cleanup runs.
    pub unsafe fn new(
        start: *const u8,
        skipped: usize,
        len: usize,
        cleanup: Option<ReferenceCleanup>,
    ) -> ManuallyDrop<Self> {
        // The cleanup must not run unless a buffer takes the reference.
        ManuallyDrop::new(Self { start, skipped, len, cleanup })
    }

    pub(super) fn data(&self) -> *const u8 {
        self.start.wrapping_add(self.skipped)
    }

    pub(in crate::buffer) fn len(&self) -> usize {
        self.len
    }
}

impl Drop for Reference {
    fn drop(&mut self) {
        if let Some(cleanup) = self.cleanup {
            cleanup.call(self.start.cast(), self.skipped.wrapping_add(self.len));
        }
    }
}
