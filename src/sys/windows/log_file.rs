//! A file that we append to behind the program's back.
//!
//! It is open only during a write, so that it can be rotated.

use std::ffi::CStr;
use std::fs::File;
use std::io::Write;
use std::os::windows::io::{HandleOrInvalid, OwnedHandle};
use std::ptr;

use windows_sys::Win32::Storage::FileSystem::{
    CreateFileA, FILE_APPEND_DATA, FILE_SHARE_DELETE, FILE_SHARE_READ, FILE_SHARE_WRITE,
    GetFullPathNameA, OPEN_ALWAYS,
};

use super::Errno;
use super::errno::checked;

pub struct LogFile {
    /// A C string, in place since it is stored before the program's allocator is known. It is
    /// absolute, since the program may change its directory.
    path: [u8; 1024],
}

impl LogFile {
    pub fn open(name: &CStr) -> Result<Self, Errno> {
        let mut file = Self { path: [0; _] };
        let (into, room) = (file.path.as_mut_ptr(), file.path.len() as u32);
        // SAFETY: `name` is a C string, and the pointer and length describe the path.
        if unsafe { GetFullPathNameA(name.as_ptr().cast(), room, into, ptr::null_mut()) } >= room {
            return Err(Errno::ENAMETOOLONG);
        }
        file.open_for_appending().and(Ok(file))
    }

    pub fn close(&self) {}

    pub fn append(&self, bytes: &[u8]) {
        // A full disk is no reason to disturb the program.
        let _ = self.open_for_appending().map(|mut file| file.write(bytes));
    }

    fn open_for_appending(&self) -> Result<File, Errno> {
        let (path, sharing) =
            (self.path.as_ptr(), FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE);
        // SAFETY: the path is a C string, and the result is invalid or a new handle.
        checked(|| unsafe {
            let file = CreateFileA(
                path,
                FILE_APPEND_DATA,
                sharing,
                ptr::null(),
                OPEN_ALWAYS,
                0,
                ptr::null_mut(),
            );
            OwnedHandle::try_from(HandleOrInvalid::from_raw_handle(file)).ok().map(File::from)
        })
    }
}
