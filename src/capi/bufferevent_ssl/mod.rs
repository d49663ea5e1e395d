//! Bufferevents that speak TLS, through the OpenSSL or Mbed TLS that the program itself has loaded.
//!
//! The program reads and writes plain text. The event callback gets `BEV_EVENT_CONNECTED` when the
//! handshake is over, and `BEV_EVENT_EOF` for the peer's close_notify, after all data. Certificates
//! are checked only if the TLS library is told to: see `SSL_set_verify` and `SSL_set1_host`, or
//! `mbedtls_ssl_conf_authmode` and `mbedtls_ssl_set_hostname`.

mod mbedtls;
mod openssl;

use std::ffi::{c_int, c_ulong};
use std::ptr;

use super::event::{base_or_current, evutil_socket_t};
use crate::bufferevent::tls::Flags;
use crate::bufferevent::{BufferEvent, Failed, Options};
use crate::event::Base;
use crate::mem::{Shared, try_box};
use crate::sys::tls::{Role, Session};

/// The connection's closing without close_notify is `BEV_EVENT_EOF`, not `BEV_EVENT_ERROR`. Safe only
/// for a protocol that marks the end of its own messages, as anyone on the path can close it.
pub const BUFFEREVENT_SSL_DIRTY_SHUTDOWN: u64 = 1;
/// Pieces of the output are joined before they are encrypted, giving fewer and fuller records.
pub const BUFFEREVENT_SSL_BATCH_WRITE: u64 = 2;

/// How far a TLS connection has got when a bufferevent is made from it.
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

/// What a TLS bufferevent is to send its records through.
enum Below {
    Socket(evutil_socket_t),
    BufferEvent(*mut BufferEvent),
}

fn hands_over(options: c_int) -> bool {
    Options::from_c(options).contains(Options::CLOSE_ON_FREE)
}

/// What the constructors share. A failure drops the session, and so frees one that was handed over.
///
/// # Safety
/// `base` is null or live, and so is a bufferevent `below`.
unsafe fn construct(
    base: *mut Base,
    below: Below,
    session: Option<impl Session>,
    state: StateArgument,
    options: c_int,
) -> *mut BufferEvent {
    let make = || {
        let session = try_box(session.ok_or(Failed)?)?;
        let roles = [None, Some(Role::Client), Some(Role::Server)];
        let role = *roles.get(state.0 as usize).ok_or(Failed)?;
        // SAFETY: the caller vouches for `base`.
        let base = unsafe { base_or_current(base) }.ok_or(Failed)?;
        let options = Options::from_c(options);
        match below {
            Below::Socket(fd) => BufferEvent::tls_socket(&base, fd, session, role, options),
            Below::BufferEvent(below) => {
                // SAFETY: the caller vouches for `below`.
                let below = unsafe { below.as_ref() }.ok_or(Failed)?;
                BufferEvent::tls_filter(&base, below, session, role, options)
            }
        }
    };
    make().map_or(ptr::null_mut(), |bev| bev.as_ptr())
}

fn pop_error<S: Session>(bev: &BufferEvent) -> c_ulong {
    bev.with_tls(|tls| tls.session(|_: &S| tls.errors.pop())).flatten().unwrap_or(0)
}

fn allows_dirty_shutdown(bev: &BufferEvent) -> c_int {
    bev.with_tls(|tls| tls.settings.flags().contains(Flags::DIRTY_SHUTDOWN)).map_or(-1, c_int::from)
}

fn allow_dirty_shutdown(bev: &BufferEvent, allow: c_int) {
    bev.with_tls(|tls| tls.settings.set_flags(Flags::DIRTY_SHUTDOWN, allow != 0));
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

fn flags_result(flags: Option<Flags>) -> u64 {
    flags.map_or(u64::MAX, |flags| flags.bits().into())
}

fn change_flags(bev: &BufferEvent, flags: u64, on: bool) -> u64 {
    let known = Some(Flags::from_bits_truncate(flags as u8)).filter(|known| !known.is_empty());
    flags_result(known.and_then(|known| bev.with_tls(|tls| tls.settings.set_flags(known, on))))
}

/// Returns the `BUFFEREVENT_SSL_*` flags, none at first, or `EV_UINT64_MAX` for another kind.
///
/// # Safety
/// `bev` is a live bufferevent.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_ssl_get_flags(bev: *mut BufferEvent) -> u64 {
    // SAFETY: the caller vouches for `bev`.
    flags_result(unsafe { &*bev }.with_tls(|tls| tls.settings.flags()))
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
