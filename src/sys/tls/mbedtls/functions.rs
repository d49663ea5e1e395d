//! The functions of Mbed TLS that we call. Each is the same in versions 2.28 and 3.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr;
use std::sync::atomic::AtomicPtr;

use crate::sys::tls::lookup::{Copies, Linked, Scope, functions};

/// `mbedtls_ssl_context`.
#[repr(C)]
pub struct MbedtlsContext([u8; 0]);

/// `mbedtls_ssl_config`.
#[repr(C)]
pub struct MbedtlsConfig([u8; 0]);

type Send = unsafe extern "C-unwind" fn(*mut c_void, *const u8, usize) -> c_int;
type Receive = unsafe extern "C-unwind" fn(*mut c_void, *mut u8, usize) -> c_int;

functions! {
    fn mbedtls_ssl_check_pending(*const MbedtlsContext) -> c_int;
    fn mbedtls_ssl_close_notify(*mut MbedtlsContext) -> c_int;
    fn mbedtls_ssl_free(*mut MbedtlsContext);
    fn mbedtls_ssl_get_bytes_avail(*const MbedtlsContext) -> usize;
    fn mbedtls_ssl_get_version(*const MbedtlsContext) -> *const c_char;
    fn mbedtls_ssl_handshake(*mut MbedtlsContext) -> c_int;
    fn mbedtls_ssl_init(*mut MbedtlsContext);
    fn mbedtls_ssl_read(*mut MbedtlsContext, *mut u8, usize) -> c_int;
    fn mbedtls_ssl_session_reset(*mut MbedtlsContext) -> c_int;
    fn mbedtls_ssl_set_bio(*mut MbedtlsContext, *mut c_void, Send, Receive, *const c_void);
    fn mbedtls_ssl_setup(*mut MbedtlsContext, *const MbedtlsConfig) -> c_int;
    fn mbedtls_ssl_write(*mut MbedtlsContext, *const u8, usize) -> c_int;
}

pub struct Library {
    pub functions: Functions,
    /// `mbedtls_ssl_renegotiate`, which a build may leave out.
    pub renegotiate: Option<unsafe extern "C-unwind" fn(*mut MbedtlsContext) -> c_int>,
    /// `sizeof(mbedtls_ssl_context)`.
    pub context_size: usize,
}

impl Library {
    fn load(scope: Scope) -> Result<Self, &'static CStr> {
        let functions = Functions::load(scope)?;
        // SAFETY: the function of this name has this prototype.
        let renegotiate = unsafe { scope.function(c"mbedtls_ssl_renegotiate") };
        Ok(Self { context_size: measure_context(&functions), functions, renegotiate })
    }
}

/// The size depends on the version and on the options that it was built with, and no function gives
/// it. But `mbedtls_ssl_init` zeroes exactly that much.
fn measure_context(functions: &Functions) -> usize {
    let mut words = [u64::MAX; 1024];
    // SAFETY: a context takes about a tenth of this, and one that is not set up owns nothing.
    unsafe { (functions.mbedtls_ssl_init)(words.as_mut_ptr().cast()) };
    let untouched = words.iter().rev().take_while(|&&word| word == u64::MAX).count();
    (words.len() - untouched).max(1) * size_of::<u64>()
}

pub static COPIES: Copies<Library> = Copies::new(&[c"mbedtls_ssl_setup"], &LINKED, Library::load);

#[unsafe(export_name = "eventide_linked_mbedtls_")]
static LINKED: AtomicPtr<Linked> = AtomicPtr::new(ptr::null_mut());

// Only the static archive needs the name, so the shared library does not export it.
#[cfg(all(unix, not(target_vendor = "apple")))]
std::arch::global_asm!(".hidden eventide_linked_mbedtls_");
