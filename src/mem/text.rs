//! Byte strings whose allocation can fail: one to build, and one for C to read.

use std::ffi::{CStr, c_char};
use std::fmt;
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::ptr::NonNull;

use super::{OutOfMemory, TryGrow, TryGrowVec, hooks};

/// Bytes being put together. `write!(text, ...)` appends, and gives `Result<(), OutOfMemory>`.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Text(Vec<u8>);

impl Text {
    pub const fn new() -> Self {
        Self(Vec::new())
    }

    pub fn with_capacity(capacity: usize) -> Result<Self, OutOfMemory> {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(capacity)?;
        Ok(Self(bytes))
    }

    #[inline]
    pub fn push(&mut self, byte: u8) -> Result<(), OutOfMemory> {
        self.0.try_push(byte)
    }

    #[inline]
    pub fn append(&mut self, bytes: &[u8]) -> Result<(), OutOfMemory> {
        self.0.try_extend_from_slice(bytes)
    }

    pub fn write_fmt(&mut self, arguments: fmt::Arguments<'_>) -> Result<(), OutOfMemory> {
        struct Appender<'a>(&'a mut Text);

        impl fmt::Write for Appender<'_> {
            fn write_str(&mut self, text: &str) -> fmt::Result {
                self.0.append(text.as_bytes()).map_err(|_| fmt::Error)
            }
        }

        fmt::write(&mut Appender(self), arguments).map_err(|_| OutOfMemory)
    }

    pub fn truncate(&mut self, len: usize) {
        self.0.truncate(len);
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.0
    }

    /// Adds the terminator, and keeps the block.
    pub fn into_c_text(mut self) -> Result<CText, OutOfMemory> {
        self.push(0)?;
        Ok(CText(NonNull::from(self.0.leak()).cast()))
    }
}

impl Deref for Text {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

/// An owned C string in a block of its own, which the program may be left to free.
///
/// `Option<CText>` has the layout of a `char *`. The text ends at its first NUL.
#[repr(transparent)]
pub struct CText(NonNull<c_char>);

// SAFETY: the block is owned, and never changed through a shared reference.
unsafe impl Send for CText {}

impl CText {
    #[inline]
    pub fn new(bytes: &[u8]) -> Result<Self, OutOfMemory> {
        let block = hooks::allocate(bytes.len() + 1)?;
        // SAFETY: the block has room for the bytes and the terminator.
        unsafe {
            block.as_ptr().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            block.add(bytes.len()).write(0);
        }
        Ok(Self(block.cast()))
    }

    /// # Safety
    /// `text` is null, or a C string from the allocation hooks that the caller owns.
    pub unsafe fn from_raw(text: *mut c_char) -> Option<Self> {
        NonNull::new(text).map(Self)
    }

    pub fn into_raw(self) -> *mut c_char {
        ManuallyDrop::new(self).0.as_ptr()
    }

    /// Unlike going through [`CStr`], this does not measure the string.
    pub fn as_ptr(&self) -> *const c_char {
        self.0.as_ptr()
    }

    pub fn try_clone(&self) -> Result<Self, OutOfMemory> {
        Self::new(self.to_bytes())
    }
}

impl Deref for CText {
    type Target = CStr;

    fn deref(&self) -> &CStr {
        // SAFETY: we own a terminated string.
        unsafe { CStr::from_ptr(self.as_ptr()) }
    }
}

impl fmt::Debug for CText {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        CStr::fmt(self, formatter)
    }
}

impl Drop for CText {
    fn drop(&mut self) {
        // SAFETY: we own the block, and it came from the hooks.
        unsafe { hooks::release(self.0) }
    }
}
