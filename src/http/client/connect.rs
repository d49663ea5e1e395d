//! Opening the socket, and trying again.

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_int};
use std::time::Duration;

use super::{Client, ClientFlags, Failure, Phase};
use crate::bufferevent::{Directions, Events};
use crate::dns::{self, Resolver};
use crate::error::Failed;
use crate::http::connection::Peer;
use crate::http::request::Request;
use crate::http::transport::local_address;
use crate::mem::{CText, List, Shared};
use crate::sys::net::{self, SocketAddress, SocketOption};
use crate::sys::{Errno, c};

const FIRST_RETRY_DELAY: Duration = Duration::from_secs(2);
const LONGEST_RETRY_DELAY: Duration = Duration::from_secs(3600);
/// A connect that fails at once starts the next request's from inside itself. Beyond this depth
/// the next waits for the loop, so that a long queue cannot overflow the stack.
const MAX_NESTED_CONNECTS: u8 = 16;

/// Where a client connects to.
pub enum Destination<'a> {
    /// A host, looked up at each connect; without a resolver the lookup blocks.
    Host { name: &'a CStr, port: u16, resolver: Option<Shared<Resolver>> },
    /// The Unix socket at this path.
    Unix(&'a CStr),
    /// Nowhere: the transport is connected already.
    Connected,
}

enum Remote {
    Host(Option<Shared<Resolver>>),
    Address(SocketAddress),
    Unknown,
}

/// All that goes into opening a socket, apart from the peer's name.
pub(super) struct Route {
    remote: Remote,
    family: Cell<c_int>,
    local_host: RefCell<Option<CText>>,
    local_port: Cell<u16>,
    nested_connects: Cell<u8>,
}

impl Destination<'_> {
    pub(super) fn resolve(self) -> Result<(Peer, Route), Failed> {
        let (name, port, remote) = match self {
            Self::Host { name, port, resolver } => (Some(name), port, Remote::Host(resolver)),
            Self::Unix(path) => (
                Some(path),
                0,
                Remote::Address(SocketAddress::unix(path.to_bytes()).ok_or(Failed)?),
            ),
            Self::Connected => (None, 0, Remote::Unknown),
        };
        let route = Route {
            remote,
            family: Cell::new(c::AF_UNSPEC),
            local_host: RefCell::new(None),
            local_port: Cell::new(0),
            nested_connects: Cell::new(0),
        };
        Ok((Peer::new(name.map(|name| CText::new(name.to_bytes())).transpose()?, port), route))
    }
}

pub(super) struct Retries {
    /// `None` is without end.
    limit: Cell<Option<u32>>,
    used: Cell<u32>,
    first_delay: Cell<Duration>,
}

impl Default for Retries {
    fn default() -> Self {
        Self {
            limit: Cell::new(Some(0)),
            used: Cell::new(0),
            first_delay: Cell::new(FIRST_RETRY_DELAY),
        }
    }
}

impl Retries {
    fn are_used_up(&self) -> bool {
        self.limit.get().is_some_and(|limit| self.used.get() >= limit)
    }

    /// Uses one up, and gives the time to wait before it.
    fn take(&self) -> Option<Duration> {
        if self.are_used_up() {
            return None;
        }
        let doublings = self.used.replace(self.used.get().saturating_add(1));
        let delay = self.first_delay.get().saturating_mul(2_u32.saturating_pow(doublings));
        Some(delay.min(LONGEST_RETRY_DELAY))
    }
}

impl Client<'_> {
    /// The family of the addresses to look up.
    pub fn set_family(self, family: c_int) {
        self.state.route.family.set(family);
    }

    pub fn set_local_host(self, host: Option<CText>) {
        self.state.route.local_host.replace(host);
    }

    pub fn set_local_port(self, port: u16) {
        self.state.route.local_port.set(port);
    }

    /// How often a refused or timed-out connect is tried again; `None` is without end.
    pub fn set_retries(self, limit: Option<u32>) {
        self.state.retries.limit.set(limit);
    }

    /// `None` restores the default.
    pub fn set_first_retry_delay(self, delay: Option<Duration>) {
        self.state.retries.first_delay.set(delay.unwrap_or(FIRST_RETRY_DELAY));
    }

    /// Starts connecting for the first request. Fails, without a callback, only if the local end
    /// cannot be set up.
    pub(super) fn connect(self) -> Result<(), Failed> {
        if self.state.retries.are_used_up() {
            self.state.retries.used.set(0);
        }
        let depth = &self.state.route.nested_connects;
        if depth.get() == MAX_NESTED_CONNECTS {
            return self.attempt_after(Duration::ZERO);
        }
        depth.update(|depth| depth + 1);
        let started = self.attempt();
        depth.update(|depth| depth - 1);
        started
    }

    fn attempt_after(self, delay: Duration) -> Result<(), Failed> {
        self.after(delay, |client| {
            client.attempt().unwrap_or_else(|_| client.connect_failed(Failure::Eof))
        })?;
        self.enter(Phase::WaitingToRetry);
        Ok(())
    }

    fn attempt(self) -> Result<(), Failed> {
        self.bind_local_end()?;
        self.enter(Phase::Connecting);
        self.take_callbacks();
        self.apply_timeouts();
        self.enable(Directions::WRITE);

        let reuses = self.state.flags.get().contains(ClientFlags::REUSE_CONNECTED_ADDRESS);
        let last_address = self.transport.connect_address().filter(|_| reuses);
        match (&self.state.route.remote, &last_address) {
            (Remote::Address(address), _) | (_, Some(address)) => {
                self.transport.connect(address).unwrap_or_else(|_| self.fail(Failure::Eof));
            }
            (Remote::Host(resolver), None) => {
                let family = self.state.route.family.get();
                let (host, port) = self.peer();
                dns::connect_hostname(
                    &self.transport,
                    resolver.as_ref(),
                    family,
                    host.unwrap_or_default(),
                    port.into(),
                )
                .unwrap_or_else(|_| self.connect_failed(Failure::Eof));
            }
            (Remote::Unknown, None) => self.fail(Failure::Eof),
        }
        Ok(())
    }

    fn bind_local_end(self) -> Result<(), Failed> {
        let route = &self.state.route;
        let host = route.local_host.borrow().as_ref().map(CText::try_clone).transpose()?;
        if host.is_none() && route.local_port.get() == 0 {
            return Ok(());
        }
        let address = local_address(host.as_deref(), route.local_port.get(), route.family.get())?;
        let kind = c::SOCK_STREAM | net::SOCK_NONBLOCK | net::SOCK_CLOEXEC;
        let socket = net::socket(address.family(), kind)?;
        SocketOption::KEEP_ALIVE.set(socket.raw(), 1)?;
        net::bind(socket.raw(), &address)?;
        self.transport.set_fd(socket.raw())?;
        socket.into_raw();
        Ok(())
    }

    pub(super) fn on_connect_event(self, events: Events) {
        let was_not_reached = events.contains(Events::ERROR)
            && self.transport.dns_error() == 0
            && matches!(Errno::last(), Errno::ECONNREFUSED | Errno::ETIMEDOUT);
        if events.contains(Events::CONNECTED) {
            self.state.retries.used.set(0);
            self.enter(Phase::Idle);
            self.apply_timeouts();
            self.advance();
        } else if was_not_reached || events.contains(Events::TIMEOUT) {
            let timed_out = events.contains(Events::TIMEOUT) || Errno::last() == Errno::ETIMEDOUT;
            self.connect_failed(if timed_out { Failure::Timeout } else { Failure::Eof });
        } else {
            self.fail(Failure::Eof);
        }
    }

    /// Tries again later, or else fails every request. Unlike after any other failure, libevent
    /// gives the completion callback a request, with no response in it.
    pub(super) fn connect_failed(self, failure: Failure) {
        let errno = Errno::last();
        self.disconnect();
        if self.state.retries.take().is_some_and(|delay| self.attempt_after(delay).is_ok()) {
            return;
        }
        // The callbacks may queue new requests, which deserve an attempt of their own.
        let unsent = List::<Request>::default();
        while let Some(request) = self.state.queue.pop_front() {
            request.detach();
            unsent.push_back(&request);
        }
        while let Some(request) = unsent.pop_front() {
            if !request.is_freed() {
                errno.set();
                request.announce_failure(failure);
            }
            errno.set();
            request.deliver();
        }
        self.free_if_done();
    }
}
