//! Looking functions up in the files that the dynamic linker has loaded.

use std::ffi::{CStr, c_char, c_void};
use std::mem;
use std::ptr::{self, NonNull};

/// Some of the loaded files. That of a [`Handle`] must not be used once the handle is dropped.
#[derive(Clone, Copy)]
pub struct Namespace(*mut c_void);

impl Namespace {
    /// Where the program's own calls go.
    pub const GLOBAL: Self = Self(libc::RTLD_DEFAULT);

    pub fn find(self, name: &CStr) -> *mut c_void {
        // SAFETY: the handle is open, and the name is a C string.
        unsafe { libc::dlsym(self.0, name.as_ptr()) }
    }
}

/// A program or shared library that is loaded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct File {
    pub start: usize,
    path: *const c_char,
}

impl File {
    pub fn containing(address: usize) -> Option<Self> {
        // SAFETY: all zeros is a valid `Dl_info`.
        let mut info: libc::Dl_info = unsafe { mem::zeroed() };
        // SAFETY: `info` is writable, and the address is only compared.
        let found = unsafe { libc::dladdr(ptr::without_provenance(address), &mut info) } != 0;
        found.then(|| Self { start: info.dli_fbase.addr(), path: info.dli_fname })
    }

    /// The file and those that it needs, which stay loaded until the handle is dropped. A program
    /// has no such scope.
    pub fn open(self) -> Option<Handle> {
        // SAFETY: the path is the linker's own, and with RTLD_NOLOAD no code runs.
        NonNull::new(unsafe { libc::dlopen(self.path, libc::RTLD_LAZY | libc::RTLD_NOLOAD) })
            .map(Handle)
    }
}

pub struct Handle(NonNull<c_void>);

impl Handle {
    pub fn namespace(&self) -> Namespace {
        Namespace(self.0.as_ptr())
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: the handle is open, and the program still uses the file.
        unsafe { libc::dlclose(self.0.as_ptr()) };
    }
}
