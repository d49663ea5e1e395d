//! The functions for OpenSSL.

use std::ffi::{c_int, c_ulong};
use std::ptr::{self, NonNull};

use super::{
    Below, StateArgument, allow_dirty_shutdown, allows_dirty_shutdown, construct, hands_over,
    pop_error,
};
use crate::bufferevent::BufferEvent;
use crate::capi::event::evutil_socket_t;
use crate::event::Base;
use crate::sys::tls::openssl::{OpenSsl, Ssl};
use crate::util::log::warning;

/// # Safety
/// `ssl` is null or live.
unsafe fn session(ssl: *mut Ssl, options: c_int) -> Option<OpenSsl> {
    // SAFETY: the caller vouches for `ssl`.
    let session = unsafe { OpenSsl::new(NonNull::new(ssl)?, hands_over(options)) };
    session.inspect_err(|cause| warning!("Cannot call OpenSSL: {cause}")).ok()
}

/// Makes a bufferevent that speaks TLS on the socket `fd`. With -1 it uses the descriptor that
/// `ssl` has, or else waits for `bufferevent_setfd` or a connect.
///
/// The handshake starts from the loop. `BEV_OPT_CLOSE_ON_FREE` hands over `ssl` and the socket;
/// `ssl` is then freed even if this call fails. Freeing the bufferevent sends no close_notify.
///
/// Returns NULL on failure, if `ssl` has a descriptor other than `fd`, or with a warning if the
/// OpenSSL that made `ssl` hides its functions. In that last case `ssl` cannot be freed.
///
/// # Safety
/// `base` and `ssl` are live.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_openssl_socket_new(
    base: *mut Base,
    fd: evutil_socket_t,
    ssl: *mut Ssl,
    state: StateArgument,
    options: c_int,
) -> *mut BufferEvent {
    // SAFETY: the caller vouches for `base` and `ssl`.
    unsafe { construct(base, Below::Socket(fd), session(ssl, options), state, options) }
}

/// Makes a bufferevent that speaks TLS through `underlying`, whose callbacks it takes over.
///
/// `BEV_OPT_CLOSE_ON_FREE` hands over `ssl` and `underlying`; `ssl` is then freed even if this call
/// fails. Returns NULL on failure.
///
/// # Safety
/// `base` and `ssl` are live, and `underlying` is a live bufferevent of that base.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_openssl_filter_new(
    base: *mut Base,
    underlying: *mut BufferEvent,
    ssl: *mut Ssl,
    state: StateArgument,
    options: c_int,
) -> *mut BufferEvent {
    // SAFETY: the caller vouches for all three.
    unsafe {
        construct(base, Below::BufferEvent(underlying), session(ssl, options), state, options)
    }
}

/// Returns the bufferevent's `SSL`, or NULL if it has none.
///
/// # Safety
/// `bev` is a live bufferevent.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_openssl_get_ssl(bev: *mut BufferEvent) -> *mut Ssl {
    // SAFETY: the caller vouches for `bev`.
    unsafe { &*bev }
        .with_tls(|tls| tls.session(OpenSsl::as_ptr))
        .flatten()
        .unwrap_or(ptr::null_mut())
}

/// Takes the newest of the codes that a TLS failure left, or returns 0 if there are no more.
///
/// The first three codes are kept. The oldest is `SSL_get_error`'s value; the others are from
/// OpenSSL's error queue, and suit `ERR_error_string`.
///
/// # Safety
/// `bev` is a live bufferevent.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_get_openssl_error(bev: *mut BufferEvent) -> c_ulong {
    // SAFETY: the caller vouches for `bev`.
    pop_error::<OpenSsl>(unsafe { &*bev })
}

/// Returns 1 if `BUFFEREVENT_SSL_DIRTY_SHUTDOWN` is set, 0 if not, and -1 for another kind.
///
/// # Safety
/// `bev` is a live bufferevent.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_openssl_get_allow_dirty_shutdown(
    bev: *mut BufferEvent,
) -> c_int {
    // SAFETY: the caller vouches for `bev`.
    allows_dirty_shutdown(unsafe { &*bev })
}

/// Sets `BUFFEREVENT_SSL_DIRTY_SHUTDOWN`, or clears it if `allow` is 0. Other kinds ignore this.
///
/// # Safety
/// `bev` is a live bufferevent.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_openssl_set_allow_dirty_shutdown(
    bev: *mut BufferEvent,
    allow: c_int,
) {
    // SAFETY: the caller vouches for `bev`.
    allow_dirty_shutdown(unsafe { &*bev }, allow);
}
