//! Listening sockets, and the connections that they accept.

use std::cell::Cell;
use std::ffi::{CStr, c_int};
use std::net::SocketAddr;

use super::session::SessionState;
use super::{Server, TransportMaker};
use crate::bufferevent::{self, BufferEvent};
use crate::error::Failed;
use crate::event::{self, Base};
use crate::http::connection::{Connection, Peer};
use crate::http::transport::{close_transport, local_address};
use crate::listener::{Accepted, Listener, Options};
use crate::mem::{CText, Link, Linked, Method, OutOfMemory, Shared, Text};
use crate::sys::net::{SocketAddress, SocketOption};
use crate::sys::{Fd, c, fd, netdb};
use crate::util::address::Presentation;

const BACKLOG: c_int = 128;
const ALREADY_LISTENING: c_int = 0;
const LISTENER_OPTIONS: Options =
    Options::REUSEABLE.union(Options::CLOSE_ON_EXEC).union(Options::CLOSE_ON_FREE);

/// `struct evhttp_bound_socket`
pub struct BoundSocket {
    pub listener: Shared<Listener>,
    /// Tried before the server's own.
    pub make_transport: Cell<Option<TransportMaker>>,
    server: Shared<Server>,
    base: Shared<Base>,
    /// What it accepts is of the same type.
    is_stream: bool,
    link: Link<BoundSocket>,
}

impl Linked for BoundSocket {
    fn link(&self) -> &Link<Self> {
        &self.link
    }
}

impl Server {
    /// The sockets, in the order in which they were bound.
    pub fn sockets(&self) -> impl Iterator<Item = Shared<BoundSocket>> {
        self.sockets.iter()
    }

    /// Stops accepting on `socket`, and frees its listener.
    pub fn unbind(&self, socket: &Shared<BoundSocket>) {
        socket.server.sockets.remove(socket);
        socket.listener.close();
    }

    pub(super) fn base_or_current(&self) -> Result<Shared<Base>, Failed> {
        self.base.clone().or_else(event::current_base).ok_or(Failed)
    }
}

impl Shared<Server> {
    /// Listens on the first address of `host`, or with `None` on the wildcard.
    pub fn bind(&self, host: Option<&CStr>, port: u16) -> Result<Shared<BoundSocket>, Failed> {
        let address = local_address(host, port, c::AF_UNSPEC)?;
        let listener =
            Listener::bind(&self.base_or_current()?, &address, LISTENER_OPTIONS, BACKLOG)?;
        self.bind_listener(&listener).inspect_err(|_| listener.close())
    }

    /// Accepts on `socket`, which is listening already. It stays open on failure.
    pub fn bind_socket(&self, socket: Fd) -> Result<Shared<BoundSocket>, Failed> {
        let base = self.base_or_current()?;
        let listener = Listener::new(&base, socket, LISTENER_OPTIONS, ALREADY_LISTENING)?;
        self.bind_listener(&listener)
    }

    /// Takes over `listener`.
    pub fn bind_listener(
        &self,
        listener: &Shared<Listener>,
    ) -> Result<Shared<BoundSocket>, Failed> {
        let socket = Shared::new(BoundSocket {
            listener: listener.clone(),
            make_transport: Cell::new(None),
            server: self.clone(),
            base: self.base.clone().unwrap_or_else(|| listener.base().clone()),
            is_stream: SocketOption::TYPE.get(listener.fd()) == Ok(c::SOCK_STREAM),
            link: Link::default(),
        })?;
        listener.set_handler(Method::new(&socket, |socket, accepted| socket.admit(&accepted)));
        self.sockets.push_back(&socket);
        Ok(socket)
    }
}

impl BoundSocket {
    fn admit(&self, accepted: &Accepted) {
        let Ok(transport) = self.transport_for(accepted.fd) else {
            _ = fd::close(accepted.fd);
            return;
        };
        if self.is_stream {
            transport.note_stream_socket();
        }
        if self.server.is_freed() || self.start_session(&transport, &accepted.peer).is_err() {
            close_transport(&transport);
        }
    }

    fn transport_for(&self, socket: Fd) -> Result<Shared<BufferEvent>, Failed> {
        let makers = [self.make_transport.get(), self.server.settings.make_transport.get()];
        match makers.into_iter().flatten().find_map(|maker| maker.call(self.base.as_ptr()).retain())
        {
            Some(transport) => {
                transport.set_fd(socket).inspect_err(|_| transport.free())?;
                Ok(transport)
            }
            None => BufferEvent::socket(Some(&self.base), socket, bufferevent::Options::empty()),
        }
    }

    fn start_session(
        &self,
        transport: &Shared<BufferEvent>,
        address: &SocketAddress,
    ) -> Result<(), OutOfMemory> {
        let side = SessionState::new(&self.server);
        let connection = Connection::new(transport.clone(), peer_at(address)?, side)?;
        connection.session().inspect(|session| session.start());
        Ok(())
    }
}

fn peer_at(address: &SocketAddress) -> Result<Peer, OutOfMemory> {
    let peer = match address.inet() {
        Some(inet) => {
            let mut host = Text::new();
            write!(host, "{}", Presentation(inet.ip()))?;
            if let SocketAddr::V6(inet) = inet {
                append_zone(&mut host, inet.scope_id())?;
            }
            Peer::new(Some(host.into_c_text()?), inet.port())
        }
        None => Peer::new(Some(CText::new(b"localhost")?), 0),
    };
    peer.set_address(address);
    Ok(peer)
}

/// Without its zone, a link-local address does not say which peer is meant.
fn append_zone(host: &mut Text, zone: u32) -> Result<(), OutOfMemory> {
    if zone == 0 {
        return Ok(());
    }
    host.append(b"%")?;
    match netdb::interface_name(zone, &mut [0; _]) {
        Some(name) => host.append(name),
        None => write!(host, "{zone}"),
    }
}
