//! Looking functions up in the modules that are loaded.

use std::ffi::{CStr, c_void};
use std::ptr;

use windows_sys::Win32::Foundation::{FreeLibrary, HMODULE};
use windows_sys::Win32::System::Diagnostics::Debug::IMAGE_DIRECTORY_ENTRY_IMPORT;
#[cfg(target_pointer_width = "32")]
use windows_sys::Win32::System::Diagnostics::Debug::IMAGE_NT_HEADERS32 as Headers;
#[cfg(target_pointer_width = "64")]
use windows_sys::Win32::System::Diagnostics::Debug::IMAGE_NT_HEADERS64 as Headers;
use windows_sys::Win32::System::LibraryLoader::{
    GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
    GetModuleHandleA, GetModuleHandleExA, GetProcAddress,
};
use windows_sys::Win32::System::SystemServices::{IMAGE_DOS_HEADER, IMAGE_IMPORT_DESCRIPTOR};

use super::errno::succeeded;

/// A module and those that it imports from. That of a [`Handle`] must not be used once the handle
/// is dropped.
#[derive(Clone, Copy)]
pub struct Namespace(Option<File>);

impl Namespace {
    /// Where the program's own calls go.
    pub const GLOBAL: Self = Self(None);

    pub fn find(self, name: &CStr) -> *mut c_void {
        let file = self.0.unwrap_or_else(File::program);
        let mut modules = [file.module()].into_iter().chain(file.imports());
        // SAFETY: the module is loaded, and the name is a C string.
        let found =
            modules.find_map(|module| unsafe { GetProcAddress(module, name.as_ptr().cast()) });
        found.map_or(ptr::null_mut(), |function| function as *mut c_void)
    }
}

/// A program or DLL that is loaded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct File {
    pub start: usize,
}

impl File {
    pub fn containing(address: usize) -> Option<Self> {
        let module = module_at(address, GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT)?;
        Some(Self { start: module.expose_provenance() })
    }

    pub(super) fn program() -> Self {
        // SAFETY: no name stands for the program.
        Self { start: unsafe { GetModuleHandleA(ptr::null()) }.expose_provenance() }
    }

    /// The file and those that it needs, which stay loaded until the handle is dropped.
    pub fn open(self) -> Option<Handle> {
        module_at(self.start, 0).map(|_| Handle(self))
    }

    pub(super) fn module(self) -> HMODULE {
        self.at(0)
    }

    /// The size of its image in memory.
    pub(super) fn size(self) -> usize {
        self.headers().OptionalHeader.SizeOfImage as usize
    }

    fn imports(self) -> impl Iterator<Item = HMODULE> {
        let table =
            self.headers().OptionalHeader.DataDirectory[usize::from(IMAGE_DIRECTORY_ENTRY_IMPORT)];
        let first = self.at::<IMAGE_IMPORT_DESCRIPTOR>(table.VirtualAddress);
        let most = table.Size as usize / size_of::<IMAGE_IMPORT_DESCRIPTOR>();
        // SAFETY: the loader has walked this table, which ends with an entry that has no name.
        let names = (0..most).map(move |index| unsafe { first.add(index).read_unaligned() }.Name);
        // SAFETY: each name is a C string.
        let modules = names
            .take_while(|&name| name != 0)
            .map(move |name| unsafe { GetModuleHandleA(self.at(name)) });
        modules.filter(|module| !module.is_null())
    }

    fn headers(self) -> Headers {
        // SAFETY: every image starts with the one header, which says where the others are.
        unsafe {
            let offset = self.at::<IMAGE_DOS_HEADER>(0).read().e_lfanew;
            self.at::<Headers>(offset.cast_unsigned()).read_unaligned()
        }
    }

    fn at<T>(self, offset: u32) -> *mut T {
        ptr::with_exposed_provenance_mut(self.start + offset as usize)
    }
}

fn module_at(address: usize, flags: u32) -> Option<HMODULE> {
    // Null would stand for the program.
    let address = Some(ptr::without_provenance::<u8>(address)).filter(|it| !it.is_null())?;
    let (flags, mut module) = (flags | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, ptr::null_mut());
    // SAFETY: `module` is writable, and the address is only compared.
    succeeded(|| unsafe { GetModuleHandleExA(flags, address, &mut module) }).ok().map(|()| module)
}

pub struct Handle(File);

impl Handle {
    pub fn namespace(&self) -> Namespace {
        Namespace(Some(self.0))
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: we hold a count, and the program still uses the file.
        unsafe { FreeLibrary(self.0.module()) };
    }
}
