//! Bufferevents that speak TLS, through the OpenSSL 3 that the program itself has loaded.
//!
//! The program reads and writes plain text. The event callback gets `BEV_EVENT_CONNECTED` when the
//! handshake is over, and `BEV_EVENT_EOF` for the peer's close_notify, after all data. Certificates
//! are checked only if the `SSL` says so: see `SSL_set_verify` and `SSL_set1_host`.

use std::ffi::{c_int, c_ulong};
use std::mem::ManuallyDrop;
use std::ptr;

use super::event::{base_or_current, evutil_socket_t};
use crate::bufferevent::tls::{Engine, Flags};
use crate::bufferevent::{BufferEvent, Failed, Options};
use crate::event::Base;
use crate::mem::Shared;
use crate::sys::libssl::{Role, Session, Ssl};
use crate::util::log::warning;

/// The connection's closing without close_notify is `BEV_EVENT_EOF`, not `BEV_EVENT_ERROR`. Safe only
/// for a protocol that marks the end of its own messages, as anyone on the path can close it.
pub const BUFFEREVENT_SSL_DIRTY_SHUTDOWN: u64 = 1;
/// Pieces of the output are joined before they are encrypted, giving fewer and fuller records.
pub const BUFFEREVENT_SSL_BATCH_WRITE: u64 = 2;

/// How far an `SSL` has got when a bufferevent is made from it.
#[repr(C)]
pub enum bufferevent_ssl_state {
    /// Its handshake is over.
    BUFFEREVENT_SSL_OPEN = 0,
    /// It is to shake hands as the client.
    BUFFEREVENT_SSL_CONNECTING = 1,
    /// It is to shake hands as the server.
    BUFFEREVENT_SSL_ACCEPTING = 2,
}

/// A `bufferevent_ssl_state` as C passes it, which may be any number.
#[repr(transparent)]
pub struct StateArgument(c_int);

/// What the two constructors share. A failure drops the session, and so frees an `SSL` that we own.
///
/// # Safety
/// `base` is null or live, and so is `ssl`.
unsafe fn construct(
    base: *mut Base,
    ssl: *mut Ssl,
    state: StateArgument,
    options: c_int,
    make: impl FnOnce(
        &Shared<Base>,
        Session,
        Option<Role>,
        Options,
    ) -> Result<Shared<BufferEvent>, Failed>,
) -> *mut BufferEvent {
    let options = Options::from_c(options);
    // SAFETY: the caller vouches for `ssl`, whose count is kept only if the options hand it over.
    let Some(lent) = unsafe { Session::from_raw(ssl) }.map(ManuallyDrop::new) else {
        warning!("A TLS bufferevent needs an SSL from OpenSSL 3");
        return ptr::null_mut();
    };
    let owned = options.contains(Options::CLOSE_ON_FREE);
    let session = if owned { ManuallyDrop::into_inner(lent) } else { Session::clone(&lent) };
    let roles = [None, Some(Role::Client), Some(Role::Server)];
    // SAFETY: the caller vouches for `base`.
    let (Some(base), Some(&role)) = (unsafe { base_or_current(base) }, roles.get(state.0 as usize))
    else {
        return ptr::null_mut();
    };
    make(&base, session, role, options).map_or(ptr::null_mut(), |bev| bev.as_ptr())
}

/// Makes a bufferevent that speaks TLS on the socket `fd`. With -1 it uses the descriptor that
/// `ssl` has, or else waits for `bufferevent_setfd` or a connect.
///
/// The handshake starts from the loop. `BEV_OPT_CLOSE_ON_FREE` hands over `ssl` and the socket;
/// `ssl` is then freed even if this call fails. Freeing the bufferevent sends no close_notify.
///
/// Returns NULL on failure, or if `ssl` has a descriptor other than `fd`.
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
    let make = |base: &_, session, role, options| {
        BufferEvent::tls_socket(base, fd, session, role, options)
    };
    // SAFETY: the caller vouches for `base` and `ssl`.
    unsafe { construct(base, ssl, state, options, make) }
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
    // SAFETY: the caller vouches for `underlying`.
    let below = unsafe { underlying.as_ref() }.ok_or(Failed);
    let make = |base: &_, session, role, options| {
        BufferEvent::tls_filter(base, below?, session, role, options)
    };
    // SAFETY: the caller vouches for `base` and `ssl`.
    unsafe { construct(base, ssl, state, options, make) }
}

/// Returns the bufferevent's `SSL`, or NULL if it is not of a TLS kind.
///
/// # Safety
/// `bev` is a live bufferevent.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_openssl_get_ssl(bev: *mut BufferEvent) -> *mut Ssl {
    // SAFETY: the caller vouches for `bev`.
    unsafe { &*bev }.with_tls(Engine::ssl).unwrap_or(ptr::null_mut())
}

/// Starts a new handshake, whose end is reported as `BEV_EVENT_CONNECTED` again. TLS 1.3 has no
/// renegotiation, so there it ends with nothing changed. A client should renegotiate only while
/// the server is silent: OpenSSL refuses data that crosses the handshake.
///
/// Returns 0 if it is under way, 1 if it is over already, and -1 on failure or for another kind.
///
/// # Safety
/// `bev` is a live bufferevent.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_ssl_renegotiate(bev: *mut BufferEvent) -> c_int {
    // SAFETY: the caller vouches for `bev`.
    unsafe { Shared::retain(bev) }.renegotiate().map_or(-1, c_int::from)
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
    unsafe { &*bev }.with_tls(Engine::pop_error).unwrap_or(0)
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
    unsafe { &*bev }
        .with_tls(Engine::flags)
        .map_or(-1, |flags| flags.contains(Flags::DIRTY_SHUTDOWN).into())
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
    unsafe { &*bev }.with_tls(|tls| tls.set_flags(Flags::DIRTY_SHUTDOWN, allow != 0));
}

fn flags_result(flags: Option<Flags>) -> u64 {
    flags.map_or(u64::MAX, |flags| flags.bits().into())
}

fn change_flags(bev: &BufferEvent, flags: u64, on: bool) -> u64 {
    let known = Some(Flags::from_bits_truncate(flags as u8)).filter(|known| !known.is_empty());
    flags_result(known.and_then(|known| bev.with_tls(|tls| tls.set_flags(known, on))))
}

/// Returns the `BUFFEREVENT_SSL_*` flags, none at first, or `EV_UINT64_MAX` for another kind.
///
/// # Safety
/// `bev` is a live bufferevent.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_ssl_get_flags(bev: *mut BufferEvent) -> u64 {
    // SAFETY: the caller vouches for `bev`.
    flags_result(unsafe { &*bev }.with_tls(Engine::flags))
}

/// Sets `flags`, and returns all the flags as they were. Returns `EV_UINT64_MAX` for another kind,
/// or if none of `flags` is known.
///
/// # Safety
/// `bev` is a live bufferevent.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_ssl_set_flags(
    bev: *mut BufferEvent,
    flags: u64,
) -> u64 {
    // SAFETY: the caller vouches for `bev`.
    change_flags(unsafe { &*bev }, flags, true)
}

/// Clears `flags`, with the results of `bufferevent_ssl_set_flags`.
///
/// # Safety
/// `bev` is a live bufferevent.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_ssl_clear_flags(
    bev: *mut BufferEvent,
    flags: u64,
) -> u64 {
    // SAFETY: the caller vouches for `bev`.
    change_flags(unsafe { &*bev }, flags, false)
}
