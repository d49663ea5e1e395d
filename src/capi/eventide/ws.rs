//! A WebSocket client, and what both ends need beyond <event2/ws.h>.

use std::ffi::{c_char, c_int, c_void};

use libc::timeval;

use crate::abi::Callback;
use crate::abi::keyvalq::HeaderList;
use crate::bufferevent::Options;
use crate::capi::buffer::add::checked_bytes;
use crate::capi::convert::{c_str, status};
use crate::capi::http::duration;
use crate::capi::ws::ws_on_msg_cb;
use crate::http::{Connection, Request};
use crate::mem::Shared;
use crate::ws::frame::Opcode;
use crate::ws::{self, Schedule, WebSocket};

/// Hears how a client's handshake has ended. `socket` is NULL if it failed. `response` is the
/// server's, or NULL if none came, and lasts only for the call.
pub type eventide_ws_open_cb = Option<
    unsafe extern "C-unwind" fn(socket: *mut WebSocket, response: *mut Request, arg: *mut c_void),
>;

/// Opens a WebSocket to `uri`, a path and query, over a client's HTTP connection, whose lookup,
/// timeouts, retries and TLS apply to the handshake.
///
/// `headers`, unless NULL, are copied into the request. `Host` is added if they lack it. `options` is
/// as for evws_new_session().
///
/// `open_cb` is called once, possibly inside this call, and before any message. Whatever the outcome,
/// `evcon` is then freed. Calling evhttp_connection_free() before that cancels, with no callback.
///
/// Returns 0, or -1 if `open_cb` is NULL, `evcon` has a request queued, a header or `uri` holds a line
/// break, or the request cannot be made. `evcon` is then still the caller's.
///
/// # Safety
/// `evcon` is a live connection, `uri` is a C string, `headers` is NULL or a list, and both callbacks
/// may be called with `arg`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn eventide_ws_connect(
    evcon: *mut Connection,
    uri: *const c_char,
    headers: *const HeaderList,
    open_cb: eventide_ws_open_cb,
    message_cb: ws_on_msg_cb,
    arg: *mut c_void,
    options: c_int,
) -> c_int {
    let thread_safe = Options::from_c(options).contains(Options::THREADSAFE);
    // SAFETY: the caller vouches for every argument.
    unsafe {
        let (Some(uri), Some(on_open)) = (c_str(uri), Callback::new(open_cb, arg)) else {
            return -1;
        };
        let on_message = Callback::new(message_cb, arg);
        status(ws::connect(
            &Shared::retain(evcon),
            uri,
            headers.as_ref(),
            on_open,
            on_message,
            thread_safe,
        ))
    }
}

/// Sends `len` bytes of text, which may hold NULs, as one message.
///
/// Returns 0, or -1 if they are not UTF-8, the WebSocket is closing, or memory runs out, which
/// closes it.
///
/// # Safety
/// `socket` is a live WebSocket, and `text` points to `len` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn eventide_ws_send_text(
    socket: *mut WebSocket,
    text: *const c_char,
    len: usize,
) -> c_int {
    // SAFETY: the caller vouches for both.
    let (socket, text) = unsafe { (Shared::retain(socket), checked_bytes(text.cast(), len)) };
    let text = text.ok().filter(|text| str::from_utf8(text).is_ok());
    text.map_or(-1, |text| status(socket.send(Opcode::Text, text)))
}

/// Pings the peer after each `interval`, and ends the WebSocket if nothing arrives within `timeout`
/// of a ping. A ping waits behind unsent messages, so a peer that stops reading is dropped too. If
/// either time is NULL, pinging stops.
///
/// Returns 0, or -1 if the WebSocket has ended or memory runs out.
///
/// # Safety
/// `socket` is a live WebSocket, each time is NULL or readable, and this is the thread of its loop.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn eventide_ws_set_keepalive(
    socket: *mut WebSocket,
    interval: *const timeval,
    timeout: *const timeval,
) -> c_int {
    // SAFETY: the caller vouches for all three.
    let (socket, times) =
        unsafe { (Shared::retain(socket), duration(interval).zip(duration(timeout))) };
    status(socket.set_keepalive(times.map(|(interval, timeout)| Schedule { interval, timeout })))
}

/// Returns the status with which the peer has closed, or 1005 if its close frame had none. Returns 0
/// if it has not: the WebSocket is open, was closed from this end, or has lost its connection.
///
/// # Safety
/// `socket` is a live WebSocket, as it is in its close callback.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn eventide_ws_get_close_status(socket: *mut WebSocket) -> c_int {
    // SAFETY: the caller vouches for `socket`.
    unsafe { Shared::retain(socket) }.peer_status().unwrap_or(0).into()
}

/// Returns how many bytes have been sent but not yet written to the socket, which shows how far the
/// peer has fallen behind. It counts frame headers, and what waits in any filter.
///
/// # Safety
/// `socket` is a live WebSocket.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn eventide_ws_get_unsent(socket: *mut WebSocket) -> usize {
    // SAFETY: the caller vouches for `socket`.
    unsafe { Shared::retain(socket) }.unsent()
}
