//! Opens a WebSocket as a client.

use std::ffi::{CStr, c_void};
use std::ptr;

use super::frame::Sender;
use super::{MessageCallback, WebSocket, handshake};
use crate::abi::Callback;
use crate::abi::keyvalq::HeaderList;
use crate::error::Failed;
use crate::http::{Connection, Request, Verb};
use crate::mem::{Method, OutOfMemory, Shared, Text};
use crate::util::finally::finally;

pub type OpenCallback =
    Callback<unsafe extern "C-unwind" fn(*mut WebSocket, *mut Request, *mut c_void)>;

/// A handshake that waits for its response.
struct Opening {
    connection: Shared<Connection>,
    on_open: OpenCallback,
    on_message: Option<MessageCallback>,
    thread_safe: bool,
}

/// Asks for `target` on a client's connection that has no other request.
pub fn connect(
    connection: &Shared<Connection>,
    target: &CStr,
    headers: Option<&HeaderList>,
    on_open: OpenCallback,
    on_message: Option<MessageCallback>,
    thread_safe: bool,
) -> Result<(), Failed> {
    let client = connection.client().filter(|client| client.is_idle()).ok_or(Failed)?;
    let opening =
        Shared::new(Opening { connection: connection.clone(), on_open, on_message, thread_safe })?;
    let request = Request::new()?;
    request.on_response(Method::new(&opening, |opening, response| opening.finish(response)));
    let added = add_headers(&mut request.output_headers(), headers, connection);
    added
        .and_then(|()| client.make_request(&request, Verb::GET, target))
        .inspect_err(|_| request.free())
}

fn add_headers(
    headers: &mut HeaderList,
    given: Option<&HeaderList>,
    connection: &Connection,
) -> Result<(), Failed> {
    if given.and_then(|given| given.find(b"Host")).is_none() {
        headers.add(b"Host", &authority(connection)?)?;
    }
    given
        .into_iter()
        .flat_map(HeaderList::iter)
        .try_for_each(|(name, value)| headers.add(name, value))?;
    handshake::make_offer(headers)
}

/// The peer as a `Host` header names it. A Unix socket, or one that came connected, has no port.
fn authority(connection: &Connection) -> Result<Text, OutOfMemory> {
    let mut text = Text::new();
    match connection.peer() {
        (Some(host), port @ 1..) => {
            let host = host.to_bytes();
            let parts: &[&[u8]] = if host.contains(&b':') { &[b"[", host, b"]"] } else { &[host] };
            parts.iter().try_for_each(|part| text.append(part))?;
            write!(text, ":{port}")?;
        }
        _ => text.append(b"localhost")?,
    }
    Ok(text)
}

impl Opening {
    fn finish(&self, response: Option<Shared<Request>>) {
        let response = response.filter(|response| response.response_code() != 0);
        let is_accepted = response.as_deref().is_some_and(handshake::is_accepted);
        let socket = if is_accepted { self.take_over().ok() } else { None };
        let socket = socket.as_ref().map_or(ptr::null_mut(), Shared::as_ptr);
        let response = response.as_ref().map_or(ptr::null_mut(), Shared::as_ptr);
        finally(|| self.on_open.call(socket, response), || self.connection.free());
    }

    fn take_over(&self) -> Result<Shared<WebSocket>, Failed> {
        let transport = self.connection.transport().clone();
        let socket = WebSocket::new(transport, Sender::Server, self.on_message, self.thread_safe)?;
        socket.start(self.connection.client().ok_or(Failed)?.hand_over()?);
        Ok(socket)
    }
}
