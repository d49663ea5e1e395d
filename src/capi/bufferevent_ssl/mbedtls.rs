//! The functions for Mbed TLS.

use std::ffi::{c_int, c_ulong};
use std::ptr::{self, NonNull};

use super::{
    Below, StateArgument, allow_dirty_shutdown, allows_dirty_shutdown, bufferevent_ssl_renegotiate,
    construct, hands_over, pop_error,
};
use crate::bufferevent::BufferEvent;
use crate::capi::event::evutil_socket_t;
use crate::event::Base;
use crate::sys::tls::Unusable;
use crate::sys::tls::mbedtls::{Context, MbedTls, MbedtlsConfig, MbedtlsContext};
use crate::util::log::warning;

fn warn(cause: &Unusable) {
    warning!("Cannot call Mbed TLS: {cause}");
}

/// # Safety
/// `ssl` is null, or live until the bufferevent is freed.
unsafe fn session(ssl: *mut MbedtlsContext, options: c_int) -> Option<MbedTls> {
    // SAFETY: the caller vouches for `ssl`, and the engine leaves it alone once it has been freed.
    unsafe {
        let context = Context::from_raw(NonNull::new(ssl)?).inspect_err(warn).ok()?;
        Some(MbedTls::new(context, hands_over(options)))
    }
}

/// Allocates an Mbed TLS context and sets it up with `config`. Only such a context can be handed
/// over with `BEV_OPT_CLOSE_ON_FREE`.
///
/// Returns NULL if there is no memory, if `mbedtls_ssl_setup` fails, or with a warning if the
/// program's Mbed TLS hides its functions.
///
/// # Safety
/// `config` outlives the context.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_mbedtls_dyncontext_new(
    config: *mut MbedtlsConfig,
) -> *mut MbedtlsContext {
    // SAFETY: the caller vouches for `config`.
    let allocate = |config| unsafe { Context::allocate(config) }.inspect_err(warn).ok()?;
    NonNull::new(config).and_then(allocate).map_or(ptr::null_mut(), Context::as_ptr)
}

/// Frees a context that no bufferevent owns. NULL is ignored.
///
/// # Safety
/// `ssl` came from `bufferevent_mbedtls_dyncontext_new`, and is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_mbedtls_dyncontext_free(ssl: *mut MbedtlsContext) {
    if let Some(ssl) = NonNull::new(ssl) {
        // SAFETY: the caller vouches for `ssl`.
        let _ =
            unsafe { Context::from_allocated(ssl).map(|context| context.free()) }.inspect_err(warn);
    }
}

/// Like `bufferevent_openssl_socket_new`, with an Mbed TLS context whose config gives its role.
///
/// It calls `mbedtls_ssl_set_bio` as soon as it has a descriptor, and what it sets lasts until the
/// loop has run after `bufferevent_free`. A second connection resets the context.
///
/// # Safety
/// `base` is live, and so is `ssl` until the bufferevent is freed.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_mbedtls_socket_new(
    base: *mut Base,
    fd: evutil_socket_t,
    ssl: *mut MbedtlsContext,
    state: StateArgument,
    options: c_int,
) -> *mut BufferEvent {
    // SAFETY: the caller vouches for `base` and `ssl`.
    unsafe { construct(base, Below::Socket(fd), session(ssl, options), state, options) }
}

/// Like `bufferevent_mbedtls_socket_new`, through `underlying`, whose callbacks it takes over.
///
/// # Safety
/// `base` is live, `underlying` is a live bufferevent of that base, and `ssl` is live until the
/// new one is freed.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_mbedtls_filter_new(
    base: *mut Base,
    underlying: *mut BufferEvent,
    ssl: *mut MbedtlsContext,
    state: StateArgument,
    options: c_int,
) -> *mut BufferEvent {
    // SAFETY: the caller vouches for all three.
    unsafe {
        construct(base, Below::BufferEvent(underlying), session(ssl, options), state, options)
    }
}

/// Returns the bufferevent's Mbed TLS context, or NULL if it has none.
///
/// # Safety
/// `bev` is a live bufferevent.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_mbedtls_get_ssl(
    bev: *mut BufferEvent,
) -> *mut MbedtlsContext {
    // SAFETY: the caller vouches for `bev`.
    unsafe { &*bev }
        .with_tls(|tls| tls.session(MbedTls::as_ptr))
        .flatten()
        .unwrap_or(ptr::null_mut())
}

/// The same as `bufferevent_ssl_renegotiate`. It fails if Mbed TLS was built without renegotiation.
///
/// # Safety
/// `bev` is a live bufferevent.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_mbedtls_renegotiate(bev: *mut BufferEvent) -> c_int {
    // SAFETY: the caller vouches for `bev`.
    unsafe { bufferevent_ssl_renegotiate(bev) }
}

/// Takes the newest of the codes that failures left, or returns 0 if there are no more. Cast to
/// `int`, it is a negative `MBEDTLS_ERR_*` value, and suits `mbedtls_strerror`.
///
/// # Safety
/// `bev` is a live bufferevent.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_get_mbedtls_error(bev: *mut BufferEvent) -> c_ulong {
    // SAFETY: the caller vouches for `bev`.
    pop_error::<MbedTls>(unsafe { &*bev })
}

/// The same as `bufferevent_openssl_get_allow_dirty_shutdown`.
///
/// # Safety
/// `bev` is a live bufferevent.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_mbedtls_get_allow_dirty_shutdown(
    bev: *mut BufferEvent,
) -> c_int {
    // SAFETY: the caller vouches for `bev`.
    allows_dirty_shutdown(unsafe { &*bev })
}

/// The same as `bufferevent_openssl_set_allow_dirty_shutdown`.
///
/// # Safety
/// `bev` is a live bufferevent.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_mbedtls_set_allow_dirty_shutdown(
    bev: *mut BufferEvent,
    allow: c_int,
) {
    // SAFETY: the caller vouches for `bev`.
    allow_dirty_shutdown(unsafe { &*bev }, allow);
}
