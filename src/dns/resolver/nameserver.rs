//! A name server and its UDP socket.

use std::cell::Cell;
use std::ffi::c_int;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::ops::BitOr;

use super::health::{FailureReason, Health};
use super::tcp::Connection;
use super::{Request, Resolver};
use crate::dns::config::Options;
use crate::dns::log::report;
use crate::dns::wire::Header;
use crate::dns::{DATAGRAM_BUFFER_LEN, MESSAGES_PER_TURN};
use crate::error::Failed;
use crate::event::{OwnedEvent, What};
use crate::mem::{Shared, Slot, TryGrowVec};
use crate::sys::fd::OwnedFd;
use crate::sys::net::{self, SocketAddress, SocketOption};
use crate::sys::{Errno, Fd, c};

/// The numbers are those that libevent returns.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AddServerError {
    OutOfMemory = -1,
    NoSocket = 1,
    Unusable = 2,
    Duplicate = 3,
    Unparsable = 4,
}

/// Some of a resolver's servers, as one bit each. Beyond 64 servers some share a bit.
#[derive(Clone, Copy, Default)]
pub(super) struct ServerSet(u64);

impl ServerSet {
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn contains(self, server: &Nameserver) -> bool {
        self.0 & server.bit != 0
    }

    pub fn insert(&mut self, server: &Nameserver) {
        self.0 |= server.bit;
    }
}

impl BitOr for ServerSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// Only a connected UDP socket hears of a closed port. That helps when there is another server to
/// ask, so the socket of a lone server stays unconnected, as in libevent.
#[derive(Clone, Copy, PartialEq, Eq)]
enum SocketState {
    Unconnected,
    Connected,
    /// Connecting fixed the socket's source address, and the machine may have lost that address.
    NeedsReconnect,
}

pub(super) struct Nameserver {
    readable: OwnedEvent,
    writable: OwnedEvent,
    /// Activated when the server cannot be reached, to move its queries elsewhere.
    unreachable: OwnedEvent,
    pub health: Health,
    socket: Cell<Option<OwnedFd>>,
    socket_state: Cell<SocketState>,
    pub resolver: Shared<Resolver>,
    /// As the program gave it.
    pub address: SocketAddress,
    pub peer: SocketAddr,
    /// What `bind-to` was when the server was added.
    pub source: Option<SocketAddr>,
    /// What stands for this server in a [`ServerSet`].
    bit: u64,
    /// The connection that queries over TCP share.
    pub connection: Slot<Connection>,
}

impl Nameserver {
    /// `number` counts the resolver's servers in the order of adding.
    pub fn new(
        resolver: &Shared<Resolver>,
        address: SocketAddress,
        peer: SocketAddr,
        number: usize,
    ) -> Result<Shared<Self>, AddServerError> {
        let base = resolver.event_base().map_err(|Failed| AddServerError::Unusable)?;
        let options = resolver.options.get();
        let source = options.source.filter(|_| !peer.ip().is_loopback());
        let socket = open_socket(address.family(), source, &options)?;
        let fd = socket.raw();
        let this = Shared::new(Self {
            readable: OwnedEvent::default(),
            writable: OwnedEvent::default(),
            unreachable: OwnedEvent::default(),
            health: Health::default(),
            socket: Some(socket).into(),
            socket_state: Cell::new(SocketState::Unconnected),
            resolver: resolver.clone(),
            address,
            peer,
            source,
            bit: 1 << (number % 64),
            connection: Slot::default(),
        });
        let this = this.map_err(|_| AddServerError::OutOfMemory)?;
        this.readable.bind(base, &this, fd, What::READ | What::PERSIST, Self::on_readable);
        this.writable.bind(base, &this, fd, What::WRITE, Self::on_writable);
        this.unreachable.bind(base, &this, -1, What::empty(), Self::on_unreachable);
        this.health.bind(base, &this);
        Ok(this)
    }

    pub fn fd(&self) -> Fd {
        self.readable.fd()
    }

    pub fn listen(&self) -> Result<(), Failed> {
        if self.readable.pending(What::READ).is_empty() { self.readable.add(None) } else { Ok(()) }
    }

    /// After `EAGAIN`, the blocked queries are sent when the socket is writable.
    pub fn send(&self, datagram: &[u8]) -> Result<(), Errno> {
        let result = if self.resolver.count_servers() > 1 {
            self.connect().and_then(|()| net::send_without_signal(self.fd(), datagram))
        } else {
            net::send_to(self.fd(), datagram, &self.address)
        };
        if result == Err(Errno::EAGAIN) {
            // Should this fail, the timeout sends the query again.
            let _ = self.writable.add(None);
        }
        result.map(drop)
    }

    fn connect(&self) -> Result<(), Errno> {
        match self.socket_state.get() {
            SocketState::Connected => return Ok(()),
            SocketState::NeedsReconnect => self.disconnect(),
            SocketState::Unconnected => {}
        }
        net::connect(self.fd(), &self.address)?;
        self.socket_state.set(SocketState::Connected);
        Ok(())
    }

    /// Forgets the source address but keeps the port, to which late replies will come.
    fn disconnect(&self) {
        let local = net::local_address(self.fd()).ok().and_then(|address| address.inet());
        // The BSDs report an error although they disconnect.
        let _ = net::disconnect(self.fd());
        if let Some(local) = local {
            let mut kept = self.source.unwrap_or((unspecified_like(local.ip()), 0).into());
            kept.set_port(local.port());
            // Linux gives up a port that it chose itself. Where the port stays, this fails.
            let _ = net::bind(self.fd(), &kept.into());
        }
        self.socket_state.set(SocketState::Unconnected);
    }

    pub fn reconnect_before_next_send(&self) {
        if self.socket_state.get() == SocketState::Connected {
            self.socket_state.set(SocketState::NeedsReconnect);
        }
    }

    /// Marks the server down. Its queries move later, since the caller may be sending one.
    pub fn report_unreachable(&self, errno: Errno) {
        self.reconnect_before_next_send();
        self.unreachable.activate(What::TIMEOUT);
        self.mark_down(FailureReason::Unreachable(errno));
    }

    fn on_unreachable(this: &Shared<Self>, _: What) {
        let _guard = this.resolver.lock.guard();
        this.resolver.in_flight.iter().for_each(|request| Request::on_unreachable(&request, this));
        this.resolver.send_waiting();
    }

    fn on_writable(this: &Shared<Self>, _: What) {
        let _guard = this.resolver.lock.guard();
        let requests = this.resolver.in_flight.iter();
        for request in requests.filter(|request| request.exchange.is_blocked_at(this)) {
            request.send_datagram(this);
        }
    }

    fn on_readable(this: &Shared<Self>, _: What) {
        let _guard = this.resolver.lock.guard();
        let (mut usual, mut large) = ([0; DATAGRAM_BUFFER_LEN], Vec::new());
        let promised = this.resolver.options.get().udp_size.into();
        let buffer = if promised > DATAGRAM_BUFFER_LEN && large.try_grow_to(promised).is_ok() {
            &mut large[..]
        } else {
            &mut usual[..]
        };
        for _ in 0..MESSAGES_PER_TURN {
            // The socket may have been closed meanwhile, and its number be another's.
            if this.readable.pending(What::READ).is_empty() {
                break;
            }
            match net::receive_from(this.fd(), buffer) {
                Ok((len, sender)) => Self::on_datagram(this, &buffer[..len], sender.inet()),
                Err(Errno::EAGAIN | Errno::EINTR) => break,
                Err(errno) => return this.report_unreachable(errno),
            }
        }
    }

    fn on_datagram(this: &Shared<Self>, message: &[u8], sender: Option<SocketAddr>) {
        let Some(sender) = sender else { return };
        if !this.has_address(sender.ip()) {
            return report!(
                Warning,
                "Address mismatch on received DNS packet: it came from {sender}"
            );
        }
        if sender.port() != this.peer.port() {
            return;
        }
        this.note_message_received();
        let request =
            Header::parse(message).and_then(|header| this.resolver.in_flight.find(header.id));
        if let Some(request) = request
            && request.exchange.awaits_datagram_from(this)
            && Request::on_message(&request, this, message)
        {
            this.resolver.send_waiting();
        }
    }

    /// The kernel takes 0.0.0.0 and :: for this machine, and replies then come from loopback.
    fn has_address(&self, address: IpAddr) -> bool {
        address == self.peer.ip() || (self.peer.ip().is_unspecified() && address.is_loopback())
    }

    pub fn stop_listening(&self) {
        self.readable.delete();
        self.writable.delete();
        self.unreachable.delete();
        self.connection.take().inspect(|connection| connection.close());
    }

    pub fn close(&self) {
        self.stop_probing();
        self.stop_listening();
        self.socket.take();
    }
}

fn unspecified_like(address: IpAddr) -> IpAddr {
    if address.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() }
}

fn open_socket(
    family: c_int,
    source: Option<SocketAddr>,
    options: &Options,
) -> Result<OwnedFd, AddServerError> {
    let socket = net::socket(family, c::SOCK_DGRAM | net::SOCK_NONBLOCK | net::SOCK_CLOEXEC)
        .map_err(|_| AddServerError::NoSocket)?;
    if let Some(source) = source
        && net::bind(socket.raw(), &source.into()).is_err()
    {
        report!(Warning, "Couldn't bind to outgoing address {source}");
        return Err(AddServerError::Unusable);
    }
    for (option, size) in [
        (SocketOption::RECEIVE_BUFFER, options.receive_buffer),
        (SocketOption::SEND_BUFFER, options.send_buffer),
    ] {
        if size != 0 {
            option.set(socket.raw(), size).map_err(|_| AddServerError::Unusable)?;
        }
    }
    Ok(socket)
}
