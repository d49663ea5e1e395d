//! The parts of a name server: a port takes queries, and the program answers them.

mod request;
mod tcp;
mod udp;

use std::cell::Cell;
use std::ffi::c_void;
use std::time::Duration;

pub use request::{Sent, ServerRequest};
use tcp::{Client, Clients};
use udp::Datagrams;

use super::wire::OPCODE_MASK;
use super::wire::query::Query;
use super::{Error, new_lock};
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
    /// `None` once the port is closed.
    callback: Cell<Option<QueryCallback>>,
}

#[expect(clippy::large_enum_variant, reason = "events must be stored in their owner")]
enum Transport {
    Udp(Datagrams),
    Tcp(Clients),
}

impl ServerPort {
    /// Serves on a bound, non-blocking socket, which is the port's unless this fails.
    pub fn on_socket(
        base: Shared<Base>,
        fd: Fd,
        callback: QueryCallback,
    ) -> Result<Shared<Self>, Failed> {
        let port = Self::new(base, Transport::Udp(Datagrams::default()), callback)?;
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
        callback: QueryCallback,
    ) -> Result<Shared<Self>, Failed> {
        let port = Self::new(base, Transport::Tcp(Clients::new(listener)), callback)?;
        Clients::accept_from(listener, &port);
        Ok(port)
    }

    fn new(
        base: Shared<Base>,
        transport: Transport,
        callback: QueryCallback,
    ) -> Result<Shared<Self>, Failed> {
        let callback = Cell::new(Some(callback));
        Ok(Shared::new(Self { transport, base, lock: new_lock()?, callback })?)
    }

    /// Takes no more queries. A socket closes once those that came by it are answered or dropped.
    pub fn close(&self) {
        let guard = self.lock.guard();
        self.callback.set(None);
        match &self.transport {
            Transport::Udp(datagrams) => datagrams.wind_down(),
            Transport::Tcp(clients) => {
                let listener = clients.wind_down();
                // The listener calls us with its own lock held, so that one must not come second.
                drop(guard);
                listener.inspect(|listener| listener.close());
            }
        }
    }

    /// Fails for a UDP port.
    pub fn set_most_clients(&self, count: usize) -> Result<(), Failed> {
        let _guard = self.lock.guard();
        self.clients().map(|clients| clients.most.set(count)).ok_or(Failed)
    }

    /// Zero means none. Fails for a UDP port.
    pub fn set_idle_timeout(&self, timeout: Duration) -> Result<(), Failed> {
        let _guard = self.lock.guard();
        self.clients().map(|clients| clients.idle_timeout.set(timeout)).ok_or(Failed)
    }

    fn datagrams(&self) -> Option<&Datagrams> {
        if let Transport::Udp(datagrams) = &self.transport { Some(datagrams) } else { None }
    }

    fn clients(&self) -> Option<&Clients> {
        if let Transport::Tcp(clients) = &self.transport { Some(clients) } else { None }
    }

    fn is_open(&self) -> bool {
        self.callback.get().is_some()
    }

    /// Hands a query to the program. Anything else is dropped, as is a query with no memory for it.
    fn on_message(
        this: &Shared<Self>,
        message: &[u8],
        peer: SocketAddress,
        client: Option<&Shared<Client>>,
    ) {
        let Some((query, callback)) = Query::parse(message).zip(this.callback.get()) else {
            return;
        };
        let Ok(request) = ServerRequest::new(this, &query, peer, client) else { return };
        if !query.header.has(OPCODE_MASK) {
            callback.call(request.into_raw());
        } else if request.respond(Error::NOT_IMPLEMENTED.0).is_err() {
            request.discard();
        }
    }
}
