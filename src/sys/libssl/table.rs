//! The functions of the program's OpenSSL, found on first use.
//!
//! Linking libssl would load it into every program. One that hands us an `SSL` has it already.

use std::ffi::{CStr, c_char, c_int, c_long, c_ulong, c_void};
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicPtr, Ordering};

/// OpenSSL's `SSL`.
#[repr(C)]
pub struct Ssl([u8; 0]);

/// OpenSSL's `BIO`.
#[repr(C)]
pub struct Bio([u8; 0]);

/// OpenSSL's `BIO_METHOD`.
#[repr(C)]
pub struct BioMethod([u8; 0]);

type BioRead = unsafe extern "C-unwind" fn(*mut Bio, *mut u8, c_int) -> c_int;
type BioWrite = unsafe extern "C-unwind" fn(*mut Bio, *const u8, c_int) -> c_int;
type BioCtrl = unsafe extern "C-unwind" fn(*mut Bio, c_int, c_long, *mut c_void) -> c_long;
type BioDestroy = unsafe extern "C-unwind" fn(*mut Bio) -> c_int;

macro_rules! functions {
    ($(fn $name:ident($($argument:ty),*) $(-> $result:ty)?;)*) => {
        /// Each function under its C name.
        #[allow(non_snake_case)]
        pub struct Table {
            $(pub $name: unsafe extern "C-unwind" fn($($argument),*) $(-> $result)?,)*
        }

        impl Table {
            fn fill(find: impl Fn(&CStr) -> Option<NonNull<c_void>>) -> Option<Self> {
                Some(Self {$($name: {
                    type Function = unsafe extern "C-unwind" fn($($argument),*) $(-> $result)?;
                    let address = find(CStr::from_bytes_with_nul(concat!(stringify!($name), "\0").as_bytes()).ok()?)?;
                    // SAFETY: OpenSSL's function of this name has this prototype.
                    unsafe { std::mem::transmute::<NonNull<c_void>, Function>(address) }
                },)*})
            }
        }
    };
}

// The static TLS archive is generated from these lines.
functions! {
    fn BIO_clear_flags(*mut Bio, c_int);
    fn BIO_ctrl(*mut Bio, c_int, c_long, *mut c_void) -> c_long;
    fn BIO_get_data(*mut Bio) -> *mut c_void;
    fn BIO_meth_new(c_int, *const c_char) -> *mut BioMethod;
    fn BIO_meth_set_ctrl(*mut BioMethod, BioCtrl) -> c_int;
    fn BIO_meth_set_destroy(*mut BioMethod, BioDestroy) -> c_int;
    fn BIO_meth_set_read(*mut BioMethod, BioRead) -> c_int;
    fn BIO_meth_set_write(*mut BioMethod, BioWrite) -> c_int;
    fn BIO_new(*const BioMethod) -> *mut Bio;
    fn BIO_new_socket(c_int, c_int) -> *mut Bio;
    fn BIO_number_read(*mut Bio) -> u64;
    fn BIO_number_written(*mut Bio) -> u64;
    fn BIO_set_data(*mut Bio, *mut c_void);
    fn BIO_set_flags(*mut Bio, c_int);
    fn BIO_set_init(*mut Bio, c_int);
    fn ERR_clear_error();
    fn ERR_get_error() -> c_ulong;
    fn ERR_peek_error() -> c_ulong;
    fn SSL_clear(*mut Ssl) -> c_int;
    fn SSL_clear_options(*mut Ssl, u64) -> u64;
    fn SSL_ctrl(*mut Ssl, c_int, c_long, *mut c_void) -> c_long;
    fn SSL_do_handshake(*mut Ssl) -> c_int;
    fn SSL_free(*mut Ssl);
    fn SSL_get_error(*const Ssl, c_int) -> c_int;
    fn SSL_get_options(*const Ssl) -> u64;
    fn SSL_get_rbio(*const Ssl) -> *mut Bio;
    fn SSL_get_shutdown(*const Ssl) -> c_int;
    fn SSL_get_wbio(*const Ssl) -> *mut Bio;
    fn SSL_has_pending(*const Ssl) -> c_int;
    fn SSL_peek(*mut Ssl, *mut c_void, c_int) -> c_int;
    fn SSL_pending(*const Ssl) -> c_int;
    fn SSL_read(*mut Ssl, *mut c_void, c_int) -> c_int;
    fn SSL_renegotiate(*mut Ssl) -> c_int;
    fn SSL_set_accept_state(*mut Ssl);
    fn SSL_set_bio(*mut Ssl, *mut Bio, *mut Bio);
    fn SSL_set_connect_state(*mut Ssl);
    fn SSL_set_options(*mut Ssl, u64) -> u64;
    fn SSL_set_shutdown(*mut Ssl, c_int);
    fn SSL_shutdown(*mut Ssl) -> c_int;
    fn SSL_up_ref(*mut Ssl) -> c_int;
    fn SSL_write(*mut Ssl, *const c_void, c_int) -> c_int;
}

impl Table {
    /// The table, or `None` if the process has no OpenSSL.
    pub fn get() -> Option<&'static Self> {
        use crate::sys::fork;
        static TABLE: fork::Once<Option<Table>> = fork::Once::new();
        TABLE.get_or_init(Self::load).as_ref()
    }

    fn load() -> Option<Self> {
        Self::fill(find_linked)
            .or_else(|| Self::fill(|name| find_in(libc::RTLD_DEFAULT, name)))
            .or_else(|| {
                // ctypes and plug-in hosts load libraries outside the global scope. The handle is never closed.
                // SAFETY: the name is a C string, and with RTLD_NOLOAD no code runs.
                let library = unsafe {
                    libc::dlopen(c"libssl.so.3".as_ptr(), libc::RTLD_NOW | libc::RTLD_NOLOAD)
                };
                let library = NonNull::new(library)?;
                Self::fill(|name| find_in(library.as_ptr(), name))
            })
    }
}

fn find_in(library: *mut c_void, name: &CStr) -> Option<NonNull<c_void>> {
    // SAFETY: `library` is RTLD_DEFAULT or an open handle.
    NonNull::new(unsafe { libc::dlsym(library, name.as_ptr()) })
}

/// A function that the linker found.
#[repr(C)]
struct Linked {
    name: *const c_char,
    address: *mut c_void,
}

/// A static OpenSSL is invisible to `dlsym`, so the static TLS archive points this at a list that ends with a NULL name.
#[unsafe(export_name = "eventide_linked_libssl_")]
static LINKED: AtomicPtr<Linked> = AtomicPtr::new(ptr::null_mut());

// Only that archive needs the name, so the shared library does not export it.
std::arch::global_asm!(".hidden eventide_linked_libssl_");

fn find_linked(name: &CStr) -> Option<NonNull<c_void>> {
    let list = NonNull::new(LINKED.load(Ordering::Acquire))?;
    (0..)
        // SAFETY: the list is constant, and the walk stops at its last entry.
        .map(|index| unsafe { list.add(index).as_ref() })
        .take_while(|entry| !entry.name.is_null())
        // SAFETY: each name is a string literal.
        .find(|entry| unsafe { CStr::from_ptr(entry.name) } == name)
        .and_then(|entry| NonNull::new(entry.address))
}
