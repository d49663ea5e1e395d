//! The socket under a connection: where it is bound, and how it is closed, whatever kind of
//! bufferevent the program gave us.

use std::ffi::{CStr, c_int};
use std::time::Duration;

use crate::abi::addrinfo::{AI_ADDRCONFIG, AI_PASSIVE, AddressList, Hints};
use crate::bufferevent::{BufferEvent, Directions};
use crate::error::Failed;
use crate::mem::{Method, Shared, Text};
use crate::sys::net::SocketAddress;
use crate::sys::{Fd, c, fd, net};
use crate::util::address::parse_host;
use crate::util::log::warning;

/// Stops all I/O and tells the peer so, even if the program holds a duplicate of the descriptor.
fn hang_up(transport: &BufferEvent) -> Option<Fd> {
    _ = transport.disable_hard(Directions::all());
    let socket = Some(transport.fd()).filter(|&socket| socket >= 0)?;
    // The peer may have reset the connection already.
    _ = net::shut_down_writing(socket);
    Some(socket)
}

/// Closes the socket under `transport`, and leaves every layer empty and ready for another.
pub fn close_socket(transport: &Shared<BufferEvent>) {
    transport.try_close_notify();
    let socket = hang_up(transport);
    transport.set_read_ahead(0);
    for layer in transport.layers() {
        // A pair has no descriptor to take away.
        _ = layer.set_fd(-1);
        layer.forget_notices();
        layer.input().clear();
        layer.output().clear();
    }
    if let Some(socket) = socket {
        _ = fd::close(socket);
    }
}

/// Like [`abort_transport`], but TLS sends close_notify first (RFC 9112 section 9.8).
pub fn close_transport(transport: &Shared<BufferEvent>) {
    // The end of a long reply may have left no room for it in the socket.
    const WAIT_FOR_ROOM: Duration = Duration::from_secs(30);
    let must_wait = transport.try_close_notify() && transport.closes_fd();
    if !must_wait || transport.close_gracefully(Some(WAIT_FOR_ROOM.into()), None).is_err() {
        abort_transport(transport);
    }
}

/// Frees `transport`, and sees to it that its socket is closed exactly once.
pub fn abort_transport(transport: &Shared<BufferEvent>) {
    let socket = hang_up(transport).filter(|_| !transport.closes_fd());
    if let Some(socket) = socket {
        // What is below may be the program's to free, and must not close the number again.
        transport.layers().skip(1).for_each(|layer| _ = layer.set_fd(-1));
        _ = fd::close(socket);
    }
    transport.free();
}

/// A connection that no longer speaks HTTP. Its bufferevent has no callbacks or timeouts, and holds
/// whatever the peer sent after the handshake. Dropping this frees it and closes the socket.
pub struct Upgraded {
    transport: Shared<BufferEvent>,
    on_close: Option<Method>,
}

impl Upgraded {
    pub(super) fn new(transport: &Shared<BufferEvent>, on_close: Option<Method>) -> Self {
        Self { transport: transport.clone(), on_close }
    }
}

impl Drop for Upgraded {
    fn drop(&mut self) {
        self.on_close.as_ref().inspect(|method| method.call(()));
        close_transport(&self.transport);
    }
}

/// The first address of `host` that a socket can be bound to. Looking a name up blocks.
pub fn local_address(
    host: Option<&CStr>,
    port: u16,
    family: c_int,
) -> Result<SocketAddress, Failed> {
    if let Some(address) = host.and_then(|host| parse_host(host.to_bytes(), port)) {
        return Ok(address.into());
    }
    // Without `AI_ADDRCONFIG`, "localhost" could mean ::1 on a machine that does not use IPv6.
    let flags = AI_PASSIVE | AI_ADDRCONFIG;
    let hints = Hints { flags, family, socket_type: c::SOCK_STREAM, protocol: 0 };
    let mut service = Text::new();
    write!(service, "{port}")?;
    let found =
        AddressList::look_up(host, Some(&service.into_c_text()?), hints).map_err(|error| {
            warning!(
                "cannot look up {:?} to bind to it: {:?}",
                host.unwrap_or(c"*"),
                error.description()
            );
            Failed
        })?;
    found.iter().next().map(|entry| entry.address).ok_or(Failed)
}
