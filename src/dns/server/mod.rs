//! The parts of a name server: a port takes queries, and the program answers them.

mod request;
mod tcp;
mod udp;

use std::cell::Cell;
use std::ffi::c_void;
use std::time::Duration;

pub use request::{Sent, ServerRequest};
use tcp::{Client, TcpPort};
use udp::UdpPort;

use super::new_lock;
use super::wire::query::Query;
use crate::abi::Callback;
use crate::error::Failed;
use crate::event::Base;
use crate::listener::Listener;
use crate::mem::Shared;
use crate::sync::Lock;
use crate::sys::Fd;
use crate::sys::net::SocketAddress;

pub type QueryCallback = Callback<unsafe extern "C-unwind" fn(*mut ServerRequest, *mut c_void)>;

/// `struct evdns_server_port`. Its lock also guards its requests and clients, and is held during
/// the callback, so that none is running when another thread's close returns.
pub struct ServerPort {
    transport: Transport,
    base: Shared<Base>,
    lock: Lock,
    state: Cell<State>,
}

#[derive(Clone, Copy)]
enum State {
    /// With no callback, queries are dropped.
    Open(Option<QueryCallback>),
    Closed,
}

#[expect(clippy::large_enum_variant, reason = "events must be stored in their owner")]
enum Transport {
    Udp(UdpPort),
    Tcp(TcpPort),
}

impl ServerPort {
    /// Serves on a bound, non-blocking socket, which is the port's unless this fails.
    pub fn on_socket(
        base: Shared<Base>,
        fd: Fd,
        callback: Option<QueryCallback>,
    ) -> Result<Shared<Self>, Failed> {
        let port = Self::new(base, Transport::Udp(UdpPort::default()), callback)?;
        if let Transport::Udp(datagrams) = &port.transport {
            let _guard = port.lock.guard();
            datagrams.open(&port, fd)?;
        }
        Ok(port)
    }

    /// Serves the connections of a listener, which is the port's unless this fails.
    pub fn on_listener(
        base: Shared<Base>,
        listener: &Shared<Listener>,
        callback: Option<QueryCallback>,
    ) -> Result<Shared<Self>, Failed> {
        let port = Self::new(base, Transport::Tcp(TcpPort::new(listener)), callback)?;
        TcpPort::accept_from(listener, &port);
        Ok(port)
    }

    fn new(
        base: Shared<Base>,
        transport: Transport,
        callback: Option<QueryCallback>,
    ) -> Result<Shared<Self>, Failed> {
        let state = Cell::new(State::Open(callback));
        Ok(Shared::new(Self { transport, base, lock: new_lock()?, state })?)
    }

    /// Takes no more queries. A socket closes once those that came by it are answered or dropped.
    pub fn close(&self) {
        let guard = self.lock.guard();
        self.state.set(State::Closed);
        match &self.transport {
            Transport::Udp(datagrams) => datagrams.begin_close(),
            Transport::Tcp(clients) => {
                let listener = clients.begin_close();
                // The listener calls us with its own lock held, so that one must not come second.
                drop(guard);
                listener.inspect(|listener| listener.close());
            }
        }
    }

    /// Fails for a UDP port.
    pub fn set_max_clients(&self, count: usize) -> Result<(), Failed> {
        let _guard = self.lock.guard();
        self.clients().map(|clients| clients.max.set(count)).ok_or(Failed)
    }

    /// Zero means none. Fails for a UDP port.
    pub fn set_idle_timeout(&self, timeout: Duration) -> Result<(), Failed> {
        let _guard = self.lock.guard();
        self.clients().map(|clients| clients.idle_timeout.set(timeout)).ok_or(Failed)
    }

    fn datagrams(&self) -> Option<&UdpPort> {
        if let Transport::Udp(datagrams) = &self.transport { Some(datagrams) } else { None }
    }

    fn clients(&self) -> Option<&TcpPort> {
        if let Transport::Tcp(clients) = &self.transport { Some(clients) } else { None }
    }

    fn is_open(&self) -> bool {
        matches!(self.state.get(), State::Open(_))
    }

    /// Hands a query to the program. Anything else is dropped, as is a query with no memory for it.
    fn on_message(
        this: &Shared<Self>,
        message: &[u8],
        peer: SocketAddress,
        client: Option<&Shared<Client>>,
    ) {
        let (Some(query), State::Open(Some(callback))) = (Query::parse(message), this.state.get())
        else {
            return;
        };
        let Ok(request) = ServerRequest::new(this, &query, peer, client) else { return };
        match request.rejection(&query) {
            None => callback.call(request.into_raw()),
            Some(error) => _ = request.respond(error.0).inspect_err(|_| request.discard()),
        }
    }
}
