//! What the loader knows about an address in code.

use std::ffi::CStr;
use std::ops::Range;

use windows_sys::Win32::System::LibraryLoader::GetModuleFileNameA;

use super::loader::File;

pub struct Location<'a> {
    /// The loader knows none.
    pub symbol: Option<&'a CStr>,
    /// `None` for the program itself.
    pub library: Option<&'a CStr>,
    /// From the start of the image, as debuggers take it.
    pub offset: usize,
}

pub fn locate<R>(address: usize, read: impl FnOnce(Location<'_>) -> R) -> Option<R> {
    let (file, mut path) = (File::containing(address)?, [0; 1024]);
    let is_library = file != File::program() && path_of(file, &mut path).is_some();
    let library = CStr::from_bytes_until_nul(&path).ok().filter(|_| is_library);
    Some(read(Location { symbol: None, library, offset: address - file.start }))
}

/// Where this library's code is, unless it was linked into the program and cannot be told apart.
pub fn own_code() -> Option<Range<usize>> {
    let file = File::containing(own_code as fn() -> _ as usize)?;
    (file != File::program()).then(|| file.start..file.start + file.size())
}

/// The path of the running program, cut to fit `path`.
pub fn program_path(path: &mut [u8]) -> Option<usize> {
    path_of(File::program(), path)
}

fn path_of(file: File, path: &mut [u8]) -> Option<usize> {
    // SAFETY: the module is loaded, and the pointer and length describe `path`.
    let len = unsafe { GetModuleFileNameA(file.module(), path.as_mut_ptr(), path.len() as u32) };
    (len > 0).then_some(len as usize)
}
