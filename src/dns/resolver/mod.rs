//! The stub resolver.
//!
//! One lock guards a resolver with its servers, requests and lookups. The program is called back
//! from the loop, without that lock. The parts hold counts on the resolver and it holds counts on
//! them, until [`Resolver::close`] lets go.

mod configure;
mod exchange;
mod health;
mod in_flight;
mod local;
mod lookup;
mod nameserver;
mod ordering;
mod request;
mod servers;
mod tcp;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::VecDeque;
use std::ffi::c_int;

pub use configure::ConfigError;
use in_flight::InFlight;
pub(super) use local::distinct_addresses;
pub use lookup::{Lookup, LookupCallback, LookupRecipient, Progress};
pub use nameserver::AddServerError;
use nameserver::Nameserver;
pub use request::{QueryFlags, Request, ResolveCallback};

use super::cache::Cache;
use super::config::{ConfigFlags, Hosts, Options, SearchList};
use super::log::report;
use super::{Error, new_lock};
use crate::error::Failed;
use crate::event::{self, Base, Deferred};
use crate::mem::{List, Shared};
use crate::sync::Lock;

bitflags::bitflags! {
    /// The `EVDNS_BASE_*` bits.
    #[derive(Clone, Copy)]
    pub struct ResolverFlags: c_int {
        const INITIALIZE_NAMESERVERS = 1;
        const NO_CACHE = 0x10;
        const DISABLE_WHEN_INACTIVE = 0x8000;
        const NO_DEFAULT_NAMESERVER = 0x1_0000;
    }
}

/// `struct evdns_base`.
pub struct Resolver {
    /// Empty until a program in the style of 1.4 has called `event_init`.
    base: OnceCell<Shared<Base>>,
    lock: Lock,
    flags: ResolverFlags,
    closed: Cell<bool>,
    options: Cell<Options>,
    search_list: RefCell<SearchList>,
    hosts: RefCell<Hosts>,
    cache: RefCell<Cache>,
    /// What `EVUTIL_AI_ADDRCONFIG` makes of an unspecified family.
    configured_family: OnceCell<c_int>,
    /// A ring, which starts at the server whose turn is next.
    servers: RefCell<VecDeque<Shared<Nameserver>>>,
    /// Whether the servers' sockets are watched, which keeps the loop running.
    listening: Cell<bool>,
    waiting: List<Request>,
    in_flight: InFlight,
}

impl Resolver {
    pub fn new(base: Option<Shared<Base>>, flags: c_int) -> Result<Shared<Self>, Failed> {
        let flags = ResolverFlags::from_bits(flags).unwrap_or_else(|| {
            report!(
                Warning,
                "evdns_base_new: unknown flags {flags:#x}; reading the system's files"
            );
            ResolverFlags::INITIALIZE_NAMESERVERS
        });
        let resolver = Shared::new(Self {
            base: base.map_or_else(OnceCell::new, OnceCell::from),
            lock: new_lock()?,
            flags,
            closed: Cell::new(false),
            options: Cell::default(),
            search_list: RefCell::default(),
            hosts: RefCell::default(),
            cache: RefCell::default(),
            configured_family: OnceCell::new(),
            servers: RefCell::default(),
            listening: Cell::new(!flags.contains(ResolverFlags::DISABLE_WHEN_INACTIVE)),
            waiting: List::default(),
            in_flight: InFlight::default(),
        })?;
        if flags.contains(ResolverFlags::INITIALIZE_NAMESERVERS) {
            let mut parts = ConfigFlags::all();
            let no_default = flags.contains(ResolverFlags::NO_DEFAULT_NAMESERVER);
            parts.set(ConfigFlags::NO_DEFAULT_NAMESERVER, no_default);
            match Self::read_system_settings(&resolver, parts) {
                // Without the file, resolv.conf(5) has the local server asked.
                Ok(()) | Err(ConfigError::NoNameserver | ConfigError::CannotOpen) => {}
                Err(_) => {
                    resolver.close(false);
                    return Err(Failed);
                }
            }
        }
        Ok(resolver)
    }

    /// Ends every request, with a shutdown error or silently. Later ones are refused.
    pub fn close(&self, fail_requests: bool) {
        let _guard = self.lock.guard();
        self.closed.set(true);
        for request in self.waiting.iter().chain(self.in_flight.iter()) {
            if fail_requests {
                Request::finish(&request, Error::SHUTDOWN.into());
            } else {
                Request::abandon(&request);
            }
        }
        self.remove_servers();
        self.hosts.take();
        self.cache.take();
    }

    /// Forgets the servers, and puts the requests in flight ahead of those that wait.
    pub fn suspend(&self) {
        let _guard = self.lock.guard();
        self.remove_servers();
        let reversed = List::<Request>::default();
        for request in self.in_flight.iter() {
            Request::withdraw(&request);
            reversed.push_front(&request);
        }
        while let Some(request) = reversed.pop_front() {
            self.waiting.push_front(&request);
        }
        self.update_listening();
    }

    pub fn resume(&self) {
        let _guard = self.lock.guard();
        self.send_waiting();
    }

    /// Sends waiting requests, up to `max-inflight`. Whatever may have ended one calls this last.
    fn send_waiting(&self) {
        while self.has_room()
            && let Some(request) = self.waiting.pop_front()
        {
            Request::launch(&request);
        }
        self.update_listening();
    }

    fn has_room(&self) -> bool {
        self.in_flight.len() < self.options.get().max_in_flight.into()
            && !self.servers.borrow().is_empty()
    }

    fn event_base(&self) -> Result<&Shared<Base>, Failed> {
        match self.base.get() {
            Some(base) => Ok(base),
            None => event::current_base().map(|base| self.base.get_or_init(|| base)).ok_or(Failed),
        }
    }

    /// Has the loop make a call to the program, in the order that results were decided.
    fn defer<T: 'static>(
        &self,
        call: &Deferred,
        owner: &Shared<T>,
        run: impl Fn(&Shared<T>) + Copy + 'static,
    ) {
        if let Ok(base) = self.event_base() {
            call.schedule(base, base.default_priority(), owner, run);
        }
    }
}
