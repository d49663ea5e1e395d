//! What the dynamic linker knows about an address in code.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::{mem, ptr};

/// The strings last until the object is unloaded.
pub struct Location<'a> {
    /// Only exported functions have one.
    pub symbol: Option<&'a CStr>,
    /// `None` for the program itself.
    pub library: Option<&'a CStr>,
    /// The address as the file has it, which is what `addr2line` takes.
    pub offset: usize,
}

/// The start of the linker's `struct link_map`.
#[repr(C)]
struct LinkMap {
    load_bias: usize,
    name: *const c_char,
}

pub fn locate<R>(address: usize, read: impl FnOnce(Location<'_>) -> R) -> Option<R> {
    const RTLD_DL_LINKMAP: c_int = 2;
    // SAFETY: all zeroes is a valid `Dl_info`.
    let mut info: libc::Dl_info = unsafe { mem::zeroed() };
    let mut map: *mut c_void = ptr::null_mut();
    // SAFETY: both results are writable, and the address is only compared.
    if unsafe { libc::dladdr1(address as *const c_void, &mut info, &mut map, RTLD_DL_LINKMAP) } == 0
    {
        return None;
    }
    // SAFETY: on success `map` points to the object's link map.
    let map = unsafe { map.cast::<LinkMap>().as_ref() }?;
    // SAFETY: the linker's names are null or C strings.
    let name = |name: *const c_char| (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) });
    Some(read(Location {
        symbol: name(info.dli_sname),
        library: name(map.name).filter(|name| !name.is_empty()),
        offset: address - map.load_bias,
    }))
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

/// The path of the running program, cut to fit `path`.
pub fn program_path(path: &mut [u8]) -> Option<usize> {
    // SAFETY: the name is a C string, and the pointer and length describe `path`.
    let len =
        unsafe { libc::readlink(c"/proc/self/exe".as_ptr(), path.as_mut_ptr().cast(), path.len()) };
    len.try_into().ok()
}
