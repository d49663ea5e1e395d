//! What the dynamic linker knows about an address in code.

use std::ffi::{CStr, c_char, c_void};
use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::{mem, ptr};

/// The strings last until the object is unloaded.
pub struct Location<'a> {
    /// Only exported functions have one.
    pub symbol: Option<&'a CStr>,
    /// `None` for the program itself, where the C library tells it apart.
    pub library: Option<&'a CStr>,
    /// The address as the file has it, which is what `addr2line` takes.
    pub offset: usize,
}

pub fn locate<R>(address: usize, read: impl FnOnce(Location<'_>) -> R) -> Option<R> {
    // SAFETY: all zeroes is a valid `Dl_info`.
    let mut info: libc::Dl_info = unsafe { mem::zeroed() };
    let (load_bias, library) = find_object(address as *const c_void, &mut info)?;
    // SAFETY: the linker's names are null or C strings.
    let name = |name: *const c_char| (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) });
    Some(read(Location {
        symbol: name(info.dli_sname),
        library: name(library).filter(|name| !name.is_empty()),
        offset: address - load_bias,
    }))
}

/// Fills `info`, and gives how far the object was moved when it was loaded, and its name.
#[cfg(target_env = "gnu")]
fn find_object(address: *const c_void, info: &mut libc::Dl_info) -> Option<(usize, *const c_char)> {
    /// The start of the linker's `struct link_map`.
    #[repr(C)]
    struct LinkMap {
        load_bias: usize,
        name: *const c_char,
    }
    const RTLD_DL_LINKMAP: std::ffi::c_int = 2;

    let mut map: *mut c_void = ptr::null_mut();
    // SAFETY: both results are writable, and the address is only compared.
    if unsafe { libc::dladdr1(address, info, &mut map, RTLD_DL_LINKMAP) } == 0 {
        return None;
    }
    // SAFETY: on success `map` points to the object's link map.
    unsafe { map.cast::<LinkMap>().as_ref() }.map(|map| (map.load_bias, map.name))
}

/// Plain `dladdr` names the program as if it were a library, and gives only where it starts.
#[cfg(not(target_env = "gnu"))]
fn find_object(address: *const c_void, info: &mut libc::Dl_info) -> Option<(usize, *const c_char)> {
    // SAFETY: `info` is writable, and the address is only compared.
    (unsafe { libc::dladdr(address, info) } != 0).then_some((info.dli_fbase.addr(), info.dli_fname))
}

/// Where this library's code is, unless it was linked into the program and cannot be told apart.
pub fn own_code() -> Option<Range<usize>> {
    // Linkers put an object's writable data after its code.
    static AFTER_THE_CODE: AtomicBool = AtomicBool::new(false);
    let end = ptr::from_ref(&AFTER_THE_CODE).addr();
    let is_ours = |library: &CStr| {
        let name = library.to_bytes().rsplit(|&byte| byte == b'/').next();
        name.is_some_and(|name| name.starts_with(b"libevent"))
    };
    locate(end, |at| at.library.is_some_and(is_ours).then_some(end - at.offset..end))?
}

/// The path of the running program, cut to fit `path`, on a system with Linux's `/proc`.
pub fn program_path(path: &mut [u8]) -> Option<usize> {
    // SAFETY: the name is a C string, and the pointer and length describe `path`.
    let len =
        unsafe { libc::readlink(c"/proc/self/exe".as_ptr(), path.as_mut_ptr().cast(), path.len()) };
    len.try_into().ok()
}
