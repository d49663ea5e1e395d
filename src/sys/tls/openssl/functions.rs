//! The functions of OpenSSL that we call. Each has been the same since version 1.1.1.

use std::ffi::{c_char, c_int, c_long, c_ulong, c_void};
use std::ptr;
use std::sync::atomic::AtomicPtr;

use crate::sys::tls::lookup::{Copies, Linked, functions};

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

functions! {
    fn BIO_clear_flags(*mut Bio, c_int);
    fn BIO_ctrl(*mut Bio, c_int, c_long, *mut c_void) -> c_long;
    fn BIO_get_data(*mut Bio) -> *mut c_void;
    fn BIO_meth_new(c_int, *const c_char) -> *mut BioMethod;
    fn BIO_meth_set_ctrl(*mut BioMethod, BioCtrl) -> c_int;
    fn BIO_meth_set_destroy(*mut BioMethod, BioDestroy) -> c_int;
    fn BIO_meth_set_read(*mut BioMethod, BioRead) -> c_int;
    fn BIO_meth_set_write(*mut BioMethod, BioWrite) -> c_int;
    fn BIO_method_name(*const Bio) -> *const c_char;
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
    fn SSL_ctrl(*mut Ssl, c_int, c_long, *mut c_void) -> c_long;
    fn SSL_do_handshake(*mut Ssl) -> c_int;
    fn SSL_free(*mut Ssl);
    fn SSL_get_error(*const Ssl, c_int) -> c_int;
    fn SSL_get_options(*const Ssl) -> u64;
    fn SSL_get_rbio(*const Ssl) -> *mut Bio;
    fn SSL_get_wbio(*const Ssl) -> *mut Bio;
    fn SSL_has_pending(*const Ssl) -> c_int;
    fn SSL_peek(*mut Ssl, *mut c_void, c_int) -> c_int;
    fn SSL_pending(*const Ssl) -> c_int;
    fn SSL_read(*mut Ssl, *mut c_void, c_int) -> c_int;
    fn SSL_renegotiate(*mut Ssl) -> c_int;
    fn SSL_set_accept_state(*mut Ssl);
    fn SSL_set_bio(*mut Ssl, *mut Bio, *mut Bio);
    fn SSL_set_connect_state(*mut Ssl);
    fn SSL_shutdown(*mut Ssl) -> c_int;
    fn SSL_up_ref(*mut Ssl) -> c_int;
    fn SSL_write(*mut Ssl, *const c_void, c_int) -> c_int;
}

pub static COPIES: Copies<Functions> =
    Copies::new(&[c"SSL_set_accept_state", c"BIO_meth_new"], &LINKED, Functions::load);

#[unsafe(export_name = "eventide_linked_openssl_")]
static LINKED: AtomicPtr<Linked> = AtomicPtr::new(ptr::null_mut());

// Only the static archive needs the name, so the shared library does not export it.
#[cfg(all(unix, not(target_vendor = "apple")))]
std::arch::global_asm!(".hidden eventide_linked_openssl_");
