//! A name server, its UDP socket, and the ring in which servers take turns.

use std::cell::Cell;
use std::ffi::c_int;
use std::net::SocketAddr;

use super::health::Health;
use super::tcp::Connection;
use super::{Request, Resolver, ResolverFlags};
use crate::dns::config::Options;
use crate::dns::log::report;
use crate::dns::wire::Header;
use crate::dns::{DATAGRAM_ROOM, MESSAGES_PER_TURN};
use crate::error::Failed;
use crate::event::{OwnedEvent, What};
use crate::mem::{Shared, Slot, TryGrow, TryGrowVec};
use crate::sys::fd::OwnedFd;
use crate::sys::net::{self, SocketAddress, SocketOption};
use crate::sys::{Errno, Fd};
use crate::util::address::parse_host_and_port;

const DNS_PORT: u16 = 53;

/// The numbers are those that libevent returns.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AddServerError {
    OutOfMemory = -1,
    NoSocket = 1,
    Unusable = 2,
    Duplicate = 3,
    Unparsable = 4,
}

pub(super) struct Nameserver {
    readable: OwnedEvent,
    writable: OwnedEvent,
    pub health: Health,
    socket: Cell<Option<OwnedFd>>,
    pub resolver: Shared<Resolver>,
    /// As the program gave it.
    pub address: SocketAddress,
    pub peer: SocketAddr,
    /// What `bind-to` was when the server was added.
    pub source: Option<SocketAddr>,
    /// One bit, by which a request remembers having asked. Beyond 64 servers some share theirs.
    pub mark: u64,
    /// The connection that queries over TCP share.
    pub connection: Slot<Connection>,
}

impl Nameserver {
    pub fn listen(&self) -> Result<(), Failed> {
        if self.readable.pending(What::READ).is_empty() { self.readable.add(None) } else { Ok(()) }
    }

    /// After `EAGAIN`, the queries that found no room are sent when there is some.
    pub fn send(&self, datagram: &[u8]) -> Result<(), Errno> {
        let result = net::send_to(self.readable.fd(), datagram, &self.address);
        if result == Err(Errno::EAGAIN) {
            // Should this fail, the timeout sends the query again.
            let _ = self.writable.add(None);
        }
        result.map(drop)
    }

    fn on_writable(this: &Shared<Self>, _: What) {
        let _guard = this.resolver.lock.guard();
        let requests = this.resolver.flight.iter();
        for request in requests.filter(|request| request.exchange.is_waiting_for_room_at(this)) {
            request.send_datagram(this);
        }
    }

    fn on_readable(this: &Shared<Self>, _: What) {
        let _guard = this.resolver.lock.guard();
        let (mut usual, mut large) = ([0; DATAGRAM_ROOM], Vec::new());
        let promised = this.resolver.options.get().udp_size.into();
        let room = if promised > DATAGRAM_ROOM && large.try_grow_to(promised).is_ok() {
            &mut large[..]
        } else {
            &mut usual[..]
        };
        for _ in 0..MESSAGES_PER_TURN {
            // The socket may have been closed meanwhile, and its number be another's.
            if this.readable.pending(What::READ).is_empty() {
                break;
            }
            match net::receive_from(this.readable.fd(), room) {
                Ok((len, sender)) => Self::on_datagram(this, &room[..len], sender.inet()),
                Err(_) => break,
            }
        }
    }

    fn on_datagram(this: &Shared<Self>, message: &[u8], sender: Option<SocketAddr>) {
        let Some(sender) = sender else { return };
        if sender.ip() != this.peer.ip() {
            return report!(
                Warning,
                "Address mismatch on received DNS packet: it came from {sender}"
            );
        }
        if sender.port() != this.peer.port() {
            return;
        }
        this.note_sign_of_life();
        let request =
            Header::parse(message).and_then(|header| this.resolver.flight.find(header.id));
        if let Some(request) = request
            && request.exchange.awaits_datagram_from(this)
            && Request::on_message(&request, this, message)
        {
            this.resolver.send_waiting();
        }
    }

    fn stop_listening(&self) {
        self.readable.delete();
        self.writable.delete();
        self.connection.take().inspect(|connection| connection.close());
    }

    fn close(&self) {
        self.stop_probing();
        self.stop_listening();
        self.socket.take();
    }
}

impl Resolver {
    /// Adds a server given as text, at port 53 unless it names another.
    pub fn add_server_by_text(this: &Shared<Self>, text: &[u8]) -> Result<(), AddServerError> {
        let Some(mut peer) = parse_host_and_port(text) else {
            report!(Warning, "Unable to parse nameserver address {}", text.escape_ascii());
            return Err(AddServerError::Unparsable);
        };
        if peer.port() == 0 {
            peer.set_port(DNS_PORT);
        }
        Self::add_server(this, peer.into())
    }

    pub fn add_server_by_ipv4(this: &Shared<Self>, octets: [u8; 4]) -> Result<(), AddServerError> {
        Self::add_server(this, SocketAddr::from((octets, DNS_PORT)).into())
    }

    pub fn add_server(this: &Shared<Self>, address: SocketAddress) -> Result<(), AddServerError> {
        let _guard = this.lock.guard();
        let peer = address.inet().ok_or(AddServerError::NoSocket)?;
        let is_same = |other: SocketAddr| (other.ip(), other.port()) == (peer.ip(), peer.port());
        if this.servers().any(|server| is_same(server.peer)) {
            return Err(AddServerError::Duplicate);
        }
        let base = this.event_base().map_err(|Failed| AddServerError::Unusable)?;
        let options = this.options.get();
        let source = options.source.filter(|_| !peer.ip().is_loopback());
        let socket = open_socket(address.family(), source, &options)?;
        let (fd, count) = (socket.raw(), this.count_servers());
        let server = Shared::new(Nameserver {
            readable: OwnedEvent::default(),
            writable: OwnedEvent::default(),
            health: Health::default(),
            socket: Some(socket).into(),
            resolver: this.clone(),
            address,
            peer,
            source,
            mark: 1 << (count % 64),
            connection: Slot::default(),
        });
        let server = server.map_err(|_| AddServerError::OutOfMemory)?;
        server.readable.bind(
            base,
            &server,
            fd,
            What::READ | What::PERSIST,
            Nameserver::on_readable,
        );
        server.writable.bind(base, &server, fd, What::WRITE, Nameserver::on_writable);
        server.health.bind(base, &server);
        if this.listening.get() {
            server.listen().map_err(|Failed| AddServerError::Unusable)?;
        }
        // Like libevent, put it after the server whose turn is next.
        let added = this.servers.borrow_mut().try_insert(count.min(1), server);
        added.map_err(|_| AddServerError::OutOfMemory)?;
        report!(Debug, "Added nameserver {peer}");
        Ok(())
    }

    pub fn count_servers(&self) -> usize {
        let _guard = self.lock.guard();
        self.servers.borrow().len()
    }

    /// The address and socket of a server, counted from the one whose turn is next.
    pub fn describe_server(&self, index: usize) -> Option<(SocketAddress, Fd)> {
        let _guard = self.lock.guard();
        self.servers.borrow().get(index).map(|server| (server.address, server.readable.fd()))
    }

    /// Holds no borrow between items.
    pub(super) fn servers(&self) -> impl Iterator<Item = Shared<Nameserver>> {
        (0..).map_while(|index| self.servers.borrow().get(index).cloned())
    }

    /// Takes the turn of the next server that is up, or of any if none is.
    pub(super) fn next_server(&self) -> Option<Shared<Nameserver>> {
        let mut ring = self.servers.borrow_mut();
        let up = ring.iter().position(|server| server.is_up());
        let steps = up.map_or(ring.len().min(1), |index| index + 1);
        ring.rotate_left(steps);
        // With all down, libevent turns the ring first and then takes its head.
        if up.is_some() { ring.back() } else { ring.front() }.cloned()
    }

    pub(super) fn next_server_besides(
        &self,
        avoided: &Shared<Nameserver>,
    ) -> Option<Shared<Nameserver>> {
        std::iter::from_fn(|| self.next_server()).take(2).find(|server| server != avoided)
    }

    pub(super) fn remove_servers(&self) {
        self.servers.take().iter().for_each(|server| server.close());
    }

    /// If the program asked for it, lets go of the loop while nothing is in flight.
    pub(super) fn update_listening(&self) {
        let wanted =
            self.flight.len() > 0 || !self.flags.contains(ResolverFlags::RELEASE_LOOP_WHEN_IDLE);
        let was_listening = self.listening.replace(wanted);
        if !wanted {
            for server in self.servers() {
                server.stop_listening();
                server.pause_probing();
            }
        } else if !was_listening {
            // Each server listens again once it is sent something.
            self.servers().for_each(|server| server.resume_probing());
        }
    }
}

fn open_socket(
    family: c_int,
    source: Option<SocketAddr>,
    options: &Options,
) -> Result<OwnedFd, AddServerError> {
    let socket = net::socket(family, libc::SOCK_DGRAM | net::SOCK_NONBLOCK | net::SOCK_CLOEXEC)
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
