//! A resolver's name servers: the ring in which they take turns, and which one gets a query.

use std::net::SocketAddr;

use super::nameserver::{AddServerError, Nameserver, ServerSet};
use super::{Resolver, ResolverFlags};
use crate::dns::log::report;
use crate::error::Failed;
use crate::mem::{Shared, TryGrow};
use crate::sys::Fd;
use crate::sys::net::SocketAddress;
use crate::util::address::parse_host_and_port;

const DNS_PORT: u16 = 53;

/// Which servers a request goes to.
pub(super) enum Routing {
    /// First to the server whose turn it is, and then around the ring.
    InTurn,
    /// The same, but the next request gets that turn too. The two queries of a lookup thus meet
    /// the same servers, and neither is left waiting at a dead one when the other is answered.
    SharingTurn,
    /// Only to this server, to learn whether it is back.
    Probe(Shared<Nameserver>),
}

impl Routing {
    pub fn is_probe(&self) -> bool {
        matches!(self, Self::Probe(_))
    }

    pub fn first_server(&self, resolver: &Resolver) -> Option<Shared<Nameserver>> {
        if let Self::Probe(server) = self {
            return Some(server.clone());
        }
        let (index, server) = resolver.best_server(0, ServerSet::default())?;
        let steps = if matches!(self, Self::InTurn) { index + 1 } else { index };
        resolver.servers.borrow_mut().rotate_left(steps);
        Some(server)
    }

    /// The server to try after `last`, which comes last itself, leaving out those in `skipped`.
    pub fn server_after(
        &self,
        last: &Shared<Nameserver>,
        skipped: ServerSet,
    ) -> Option<Shared<Nameserver>> {
        if self.is_probe() {
            return (!skipped.contains(last)).then(|| last.clone());
        }
        let index = last.resolver.servers().position(|server| server == *last)?;
        last.resolver.best_server(index + 1, skipped).map(|(_, server)| server)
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
        let count = this.count_servers();
        let server = Nameserver::new(this, address, peer, count)?;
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
        self.servers.borrow().get(index).map(|server| (server.address, server.fd()))
    }

    /// Holds no borrow between items.
    pub(super) fn servers(&self) -> impl Iterator<Item = Shared<Nameserver>> {
        (0..).map_while(|index| self.servers.borrow().get(index).cloned())
    }

    /// The first of the healthiest servers, going around the ring from `start`, and its index.
    fn best_server(&self, start: usize, skipped: ServerSet) -> Option<(usize, Shared<Nameserver>)> {
        let ring = self.servers.borrow();
        let indices = (start..ring.len()).chain(0..start);
        let candidates = indices.filter(|&index| !skipped.contains(&ring[index]));
        let best = candidates.min_by_key(|&index| ring[index].preference())?;
        Some((best, ring[best].clone()))
    }

    pub(super) fn remove_servers(&self) {
        self.servers.take().iter().for_each(|server| server.close());
    }

    /// If the program asked for it, lets go of the loop while nothing is in flight.
    pub(super) fn update_listening(&self) {
        let wanted =
            self.in_flight.len() > 0 || !self.flags.contains(ResolverFlags::DISABLE_WHEN_INACTIVE);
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
