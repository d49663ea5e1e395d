//! WebSocket (RFC 6455) for the HTTP server. <event2/eventide.h> adds a client.
//!
//! The library answers pings, joins fragments and completes the closing handshake. A client that
//! breaks the protocol is closed with status 1002, one whose text is not UTF-8 with 1007, and one
//! whose message exceeds 10 MiB with 1009.

use std::ffi::{c_char, c_int, c_uchar, c_void};
use std::ptr;

use super::buffer::add::checked_bytes;
use super::convert::c_bytes;
use crate::abi::Callback;
use crate::bufferevent::{BufferEvent, Options};
use crate::http::Request;
use crate::mem::Shared;
use crate::ws::WebSocket;
use crate::ws::frame::{Opcode, Status};

/// For `evws_close`: give no status.
pub const WS_CR_NONE: c_int = 0;
/// For `evws_close`: the work is done.
pub const WS_CR_NORMAL: c_int = 1000;
/// For `evws_close`: the client broke the protocol.
pub const WS_CR_PROTO_ERR: c_int = 1002;
/// For `evws_close`: a message was too long.
pub const WS_CR_DATA_TOO_BIG: c_int = 1009;

/// A message of UTF-8 text.
pub const WS_TEXT_FRAME: c_int = 0x1;
/// A message of any bytes.
pub const WS_BINARY_FRAME: c_int = 0x2;

/// Receives a whole message, of `kind` `WS_TEXT_FRAME` or `WS_BINARY_FRAME`. The data has no
/// terminating NUL, and lasts only for the call.
pub type ws_on_msg_cb = Option<
    unsafe extern "C-unwind" fn(
        socket: *mut WebSocket,
        kind: c_int,
        data: *const c_uchar,
        len: usize,
        arg: *mut c_void,
    ),
>;

/// Hears that the WebSocket has ended, for whatever reason. It is freed when this returns.
pub type ws_on_close_cb =
    Option<unsafe extern "C-unwind" fn(socket: *mut WebSocket, arg: *mut c_void)>;

/// Answers a request by turning its connection into a WebSocket, and frees the request.
///
/// Output headers of the request go into the reply. Add `Sec-WebSocket-Protocol` to choose a
/// subprotocol; otherwise the client gets the first that it offered. `Origin` is the program's to
/// check. `options` is 0, or `BEV_OPT_THREADSAFE` to let other threads send and call `evws_close`.
///
/// Returns NULL after replying 400 if the request is not a GET of HTTP/1.1 that asks for a
/// WebSocket, 426 if it names a version other than 13, 503 if the server is draining, or 500 if
/// memory or locks are lacking.
///
/// # Safety
/// `request` is a server's request that has not been answered.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evws_new_session(
    request: *mut Request,
    cb: ws_on_msg_cb,
    arg: *mut c_void,
    options: c_int,
) -> *mut WebSocket {
    // SAFETY: the caller vouches for `request` and the callback.
    let (request, callback) = unsafe { (Shared::retain(request), Callback::new(cb, arg)) };
    let thread_safe = Options::from_c(options).contains(Options::THREADSAFE);
    WebSocket::accept(&request, callback, thread_safe)
        .map_or(ptr::null_mut(), |socket| socket.as_ptr())
}

/// Sends `text`, which should be UTF-8, as one message. Does nothing once the WebSocket is closing.
///
/// # Safety
/// `socket` is a live WebSocket, and `text` is a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evws_send_text(socket: *mut WebSocket, text: *const c_char) {
    // SAFETY: the caller vouches for both.
    _ = unsafe { Shared::retain(socket).send(Opcode::Text, c_bytes(text).unwrap_or_default()) };
}

/// Sends `len` bytes as one binary message. Does nothing once the WebSocket is closing.
///
/// # Safety
/// `socket` is a live WebSocket, and `data` points to `len` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evws_send_binary(
    socket: *mut WebSocket,
    data: *const c_char,
    len: usize,
) {
    // SAFETY: the caller vouches for both.
    if let (socket, Ok(data)) = unsafe { (Shared::retain(socket), checked_bytes(data.cast(), len)) }
    {
        _ = socket.send(Opcode::Binary, data);
    }
}

/// Sends a close frame after the messages so far, and delivers no more. Once all has been sent the
/// close callback runs, from the loop, and the WebSocket is freed. A second call does nothing.
///
/// A `reason` that RFC 6455 does not allow on the wire, such as `WS_CR_NONE`, is left out.
///
/// # Safety
/// `socket` is a live WebSocket.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evws_close(socket: *mut WebSocket, reason: u16) {
    // SAFETY: the caller vouches for `socket`.
    unsafe { Shared::retain(socket) }.close(Status::new(reason));
}

/// Sets the callback that runs once when the WebSocket ends, `evhttp_free` included.
///
/// # Safety
/// `socket` is a live WebSocket.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evws_connection_set_closecb(
    socket: *mut WebSocket,
    cb: ws_on_close_cb,
    arg: *mut c_void,
) {
    // SAFETY: the caller vouches for `socket` and the callback.
    unsafe { Shared::retain(socket).set_close_callback(Callback::new(cb, arg)) }
}

/// Calls the close callback and frees the WebSocket at once. Unsent messages are dropped, and no
/// close frame is sent.
///
/// # Safety
/// `socket` is a live WebSocket, and this is the thread of its loop.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evws_connection_free(socket: *mut WebSocket) {
    // SAFETY: the caller vouches for `socket`.
    unsafe { Shared::retain(socket) }.end();
}

/// Returns the WebSocket's bufferevent, which stays the WebSocket's. Its output shows how far a
/// client has fallen behind, and a timeout set on it ends the WebSocket.
///
/// # Safety
/// `socket` is a live WebSocket.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evws_connection_get_bufferevent(
    socket: *mut WebSocket,
) -> *mut BufferEvent {
    // SAFETY: the caller vouches for `socket`.
    unsafe { &*socket }.bufferevent().as_ptr()
}
