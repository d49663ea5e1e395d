//! What `evdns_getaddrinfo` can answer without asking a server.

use std::ffi::{CStr, c_int};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use super::{Resolver, ResolverFlags};
use crate::abi::addrinfo::{self, AddressList, Hints, LookupError};
use crate::dns::cache::Entry;
use crate::mem::{CText, OutOfMemory, TryGrow};
use crate::sys::clock::{self, MICROS_PER_SECOND, Micros};
use crate::sys::{c, netdb};
use crate::util::address::parse_host;
use crate::util::ascii::whole_integer;

pub(super) type LookupResult = Result<AddressList, LookupError>;

/// Which addresses a caller wants, and how they are to be listed.
#[derive(Clone, Copy)]
pub(super) struct AddressSpec {
    pub hints: Hints,
    port: u16,
}

impl AddressSpec {
    pub fn new(service: Option<&CStr>, hints: Hints) -> Result<Self, LookupError> {
        if !matches!(hints.family, c::AF_UNSPEC | c::AF_INET | c::AF_INET6) {
            return Err(LookupError::FAMILY);
        }
        let protocol = match (hints.protocol, hints.socket_type) {
            (0, c::SOCK_STREAM) => c::IPPROTO_TCP,
            (0, c::SOCK_DGRAM) => c::IPPROTO_UDP,
            (given, _) => given,
        };
        let port = service.map_or(Some(0), |service| {
            let by_name = || netdb::service_port(service, protocol);
            let may_be_named = hints.flags & addrinfo::AI_NUMERICSERV == 0;
            whole_integer(service.to_bytes()).or_else(|| may_be_named.then(by_name)?)
        });
        Ok(Self { hints, port: port.ok_or(LookupError::NO_NAME)? })
    }

    pub fn permits(self, family: c_int) -> bool {
        self.hints.family == c::AF_UNSPEC || self.hints.family == family
    }

    fn accepts(self, address: &SocketAddr) -> bool {
        self.permits(if address.is_ipv4() { c::AF_INET } else { c::AF_INET6 })
    }

    fn wants_canonical_name(self) -> bool {
        self.hints.flags & c::AI_CANONNAME != 0
    }

    /// Lists those of `addresses` that have a permitted family.
    pub fn list(self, addresses: &[SocketAddr], canonical_name: Option<&CStr>) -> LookupResult {
        let mut list = AddressList::new();
        for mut address in addresses.iter().copied().filter(|address| self.accepts(address)) {
            address.set_port(self.port);
            list.push(address, self.hints)?;
        }
        if let Some(name) = canonical_name.filter(|_| self.wants_canonical_name()) {
            list.set_canonical_name(name.to_bytes())?;
        }
        if list.is_empty() { Err(LookupError::ADDRESS_FAMILY) } else { Ok(list) }
    }

    /// The answer when no host is named.
    pub fn list_this_machine(self) -> LookupResult {
        let addresses: [IpAddr; 2] = if self.hints.flags & addrinfo::AI_PASSIVE != 0 {
            [Ipv4Addr::UNSPECIFIED.into(), Ipv6Addr::UNSPECIFIED.into()]
        } else {
            [Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()]
        };
        self.list(&addresses.map(|address| (address, 0).into()), None)
    }

    /// `None` if the entry lacks a canonical name that is wanted.
    fn list_cached(self, entry: &Entry) -> Option<LookupResult> {
        let name = entry.canonical_name.as_deref();
        (name.is_some() || !self.wants_canonical_name()).then(|| self.list(&entry.addresses, name))
    }
}

impl Resolver {
    /// Obeys `EVUTIL_AI_ADDRCONFIG`. Like libevent, this looks at the interfaces only once.
    pub(super) fn narrow_family(&self, mut hints: Hints) -> Hints {
        if hints.family == c::AF_UNSPEC && hints.flags & addrinfo::AI_ADDRCONFIG != 0 {
            hints.family = *self.configured_family.get_or_init(only_usable_family);
        }
        hints
    }

    /// The answer for a numeric address, or for a name in the hosts table or the cache.
    pub(super) fn find_locally(&self, host: &[u8], spec: AddressSpec) -> Option<LookupResult> {
        if let Some(address) = parse_host(host, 0).filter(|address| spec.accepts(address)) {
            return Some(spec.list(&[address], None));
        }
        match self.hosts.borrow().find(host) {
            Ok([]) => {}
            Ok(addresses) => return Some(spec.list(addresses, None)),
            Err(error) => return Some(Err(error.into())),
        }
        if self.flags.contains(ResolverFlags::NO_CACHE) {
            return None;
        }
        let cache = self.cache.borrow();
        let covers = |entry: &&Entry| [c::AF_UNSPEC, spec.hints.family].contains(&entry.family);
        spec.list_cached(cache.get(host, now()).filter(covers)?)
    }

    /// `None` for a miss.
    pub fn read_cache(&self, name: &[u8], hints: Hints, port: u16) -> Option<LookupResult> {
        let _guard = self.lock.guard();
        AddressSpec { hints, port }.list_cached(self.cache.borrow().get(name, now())?)
    }

    /// Replaces what is cached for `name`. An empty list, or a failed allocation, removes it.
    pub fn write_cache<'list>(
        &self,
        name: &[u8],
        list: impl Iterator<Item = addrinfo::Entry<'list>>,
        ttl: u32,
    ) {
        let _guard = self.lock.guard();
        let mut cache = self.cache.borrow_mut();
        match entry_from(list, ttl) {
            Ok(entry) if !entry.addresses.is_empty() => _ = cache.insert(name, entry),
            _ => cache.remove(name),
        }
    }
}

fn entry_from<'list>(
    list: impl Iterator<Item = addrinfo::Entry<'list>>,
    ttl: u32,
) -> Result<Entry, OutOfMemory> {
    let mut name = None;
    let addresses = distinct_addresses(list.inspect(|each| name = name.or(each.canonical_name)))?;
    let canonical_name = name.map(|name| CText::new(name.to_bytes())).transpose()?;
    Ok(Entry { addresses, canonical_name, family: c::AF_UNSPEC, expiry: expiry_after(ttl) })
}

/// The addresses of a list, which names each once for every socket type.
pub(in crate::dns) fn distinct_addresses<'list>(
    list: impl Iterator<Item = addrinfo::Entry<'list>>,
) -> Result<Vec<SocketAddr>, OutOfMemory> {
    let mut addresses = Vec::new();
    list.filter_map(|each| each.address.inet()).try_for_each(|each| addresses.try_push(each))?;
    addresses.dedup();
    Ok(addresses)
}

pub(super) fn expiry_after(ttl: u32) -> Micros {
    now() + Micros::from(ttl) * MICROS_PER_SECOND
}

fn now() -> Micros {
    clock::monotonic().unwrap_or_else(clock::wall)
}

/// `AF_UNSPEC`, unless the machine can reach the Internet by exactly one family.
fn only_usable_family() -> c_int {
    let (mut has_v4, mut has_v6) = (false, false);
    netdb::for_each_interface_address(|address| match address {
        IpAddr::V4(v4) => {
            has_v4 |= !(v4.is_unspecified() || v4.is_loopback() || v4.is_link_local());
        }
        // Global unicast addresses are those of 2000::/3.
        IpAddr::V6(v6) => has_v6 |= v6.segments()[0] >> 13 == 1,
    });
    match (has_v4, has_v6) {
        (true, false) => c::AF_INET,
        (false, true) => c::AF_INET6,
        _ => c::AF_UNSPEC,
    }
}
