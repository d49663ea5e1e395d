//! The client: a queue of requests, sent one at a time over a socket that is opened as needed.

mod connect;
mod response;
mod send;
mod timeouts;

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_int, c_uint};
use std::ops::Deref;
use std::ptr;
use std::time::Duration;

use bitflags::bitflags;

pub use connect::Destination;
use connect::{Retries, Route};
use timeouts::Timeouts;
pub use timeouts::Wait;

use super::connection::{Connection, Side};
use super::parser::Version;
use super::request::Request;
use super::timer::Timer;
use super::transport::{Upgraded, close_socket, close_transport};
use super::verb::Verb;
use crate::abi::keyvalq::has_line_break;
use crate::abi::request::Half;
use crate::bufferevent::{BufferEvent, Events, Notice, Options};
use crate::error::Failed;
use crate::event::Base;
use crate::mem::{CText, List, Method, Shared};
use crate::sys::Errno;
use crate::util::finally::finally;

bitflags! {
    #[derive(Clone, Copy, Default)]
    pub struct ClientFlags: c_int {
        /// Connect to the last address again, without a lookup.
        const REUSE_CONNECTED_ADDRESS = 0x08;
        /// Deliver the response of a server that closed before it had the whole request.
        const READ_ON_WRITE_ERROR = 0x10;
    }
}

/// Why a request failed; the values are those of `enum evhttp_request_error`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Failure {
    Timeout,
    Eof,
    InvalidHeader,
    Buffer,
    Cancelled,
    DataTooLong,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Disconnected,
    WaitingToRetry,
    /// Looking the host up, connecting, or in a TLS handshake.
    Connecting,
    /// Connected, with nothing to send.
    Idle,
    Writing,
    Reading,
    /// In the close callback.
    Closing,
    Freed,
}

struct ClientState {
    queue: List<Request>,
    phase: Cell<Phase>,
    route: Route,
    retries: Retries,
    /// For the next retry, or for a server that may never speak.
    timer: Timer,
    timeouts: Timeouts,
    flags: Cell<ClientFlags>,
    /// The count that stands for the program's pointer, until the connection is freed.
    life: RefCell<Option<Shared<Connection>>>,
    was_given_base: Cell<bool>,
    frees_itself: Cell<bool>,
    /// The body of the present request waits for `100 Continue`.
    withholds_body: Cell<bool>,
    /// The open socket is no good for another request.
    is_spent: Cell<bool>,
}

impl Side for ClientState {
    fn on_notice(&self, connection: &Shared<Connection>, notice: Notice) {
        Client { connection, state: self }.on_notice(notice);
    }
}

impl Shared<Connection> {
    /// What only the connections of clients can do.
    pub fn client(&self) -> Option<Client<'_>> {
        self.side().map(|state| Client { connection: self, state })
    }
}

impl Connection {
    /// A client's connection, which lives until it is freed. It takes charge of `transport`,
    /// unless it fails. Without a base it uses the current one, or waits for one.
    pub fn client_of(
        destination: Destination<'_>,
        base: Option<&Shared<Base>>,
        transport: Option<Shared<BufferEvent>>,
    ) -> Result<Shared<Self>, Failed> {
        let is_connected = matches!(destination, Destination::Connected);
        let (peer, route) = destination.resolve()?;
        let state = ClientState {
            queue: List::default(),
            phase: Cell::new(if is_connected { Phase::Idle } else { Phase::Disconnected }),
            route,
            retries: Retries::default(),
            timer: Timer::default(),
            timeouts: Timeouts::default(),
            flags: Cell::default(),
            life: RefCell::new(None),
            was_given_base: Cell::new(base.is_some()),
            frees_itself: Cell::new(false),
            withholds_body: Cell::new(false),
            is_spent: Cell::new(false),
        };
        let is_ours = transport.is_none();
        let transport = match transport {
            Some(transport) => transport,
            None => BufferEvent::socket(base, -1, Options::empty())?,
        };
        let connection = Self::new(transport.clone(), peer, state).inspect_err(|_| {
            if is_ours {
                transport.free();
            }
        })?;
        if let Some(client) = connection.client() {
            client.state.life.replace(Some(connection.clone()));
            client.apply_timeouts();
        }
        Ok(connection)
    }
}

/// A connection, known to be a client's.
#[derive(Clone, Copy)]
pub struct Client<'a> {
    connection: &'a Shared<Connection>,
    state: &'a ClientState,
}

impl Deref for Client<'_> {
    type Target = Shared<Connection>;

    fn deref(&self) -> &Self::Target {
        self.connection
    }
}

impl Client<'_> {
    pub(super) fn given_base(self) -> Option<Shared<Base>> {
        self.transport.base().filter(|_| self.state.was_given_base.get())
    }

    /// Whether no request is queued.
    pub fn is_idle(self) -> bool {
        self.state.queue.is_empty()
    }

    pub fn set_flags(self, flags: ClientFlags) {
        self.state.flags.set(flags);
    }

    /// Makes the connection free itself when it has neither a request nor a socket left.
    pub fn free_on_completion(self) {
        self.state.frees_itself.set(true);
    }

    /// Gives a base to a connection that has no socket and was not given another.
    pub fn set_base(self, base: &Shared<Base>) -> Result<(), Failed> {
        match self.given_base() {
            Some(given) if given == *base => return Ok(()),
            None if self.is_disconnected() => self.transport.set_base(base)?,
            _ => return Err(Failed),
        }
        self.state.was_given_base.set(true);
        Ok(())
    }

    /// Queues `request`. Its callbacks may run before this returns.
    ///
    /// A request that cannot be written is freed, unless the program owns it. One that fails
    /// because the local address cannot be bound is left to the caller, as libevent leaves it.
    pub fn make_request(
        self,
        request: &Shared<Request>,
        method: Verb,
        target: &CStr,
    ) -> Result<(), Failed> {
        if request.connection().is_some() {
            return Err(Failed);
        }
        self.prepare(request, method, target).inspect_err(|_| request.retire())?;
        request.fields.borrow_mut().connection = Some(self.connection.clone());
        self.state.queue.push_back(request);
        if self.phase() != Phase::Disconnected {
            self.advance();
            return Ok(());
        }
        self.connect().inspect_err(|_| {
            self.state.queue.remove(request);
            request.detach();
        })
    }

    fn prepare(self, request: &Request, method: Verb, target: &CStr) -> Result<(), Failed> {
        let is_usable = self.phase() != Phase::Freed && self.transport.base().is_some();
        if !is_usable || has_line_break(target.to_bytes()) {
            return Err(Failed);
        }
        let target = CText::new(target.to_bytes())?;
        let mut fields = request.fields.borrow_mut();
        fields.half = Half::REQUEST;
        fields.method = method.0;
        fields.target = Some(target);
        if (fields.major, fields.minor) == (0, 0) {
            fields.set_version(Version::HTTP_1_1);
        }
        Ok(())
    }

    pub(super) fn cancel(self, request: &Shared<Request>) {
        if self.state.queue.front().as_ref() == Some(request) {
            self.fail(Failure::Cancelled);
        } else {
            self.state.queue.remove(request);
            request.retire();
        }
    }

    /// Frees an open connection that has no request, but leaves its transport open.
    pub fn hand_over(self) -> Result<Upgraded, Failed> {
        if self.phase() != Phase::Idle || !self.is_idle() {
            return Err(Failed);
        }
        self.state.phase.set(Phase::Freed);
        self.set_socket_timeouts(None, None);
        self.transport.clear_callbacks();
        self.state.life.take();
        Ok(Upgraded::new(&self.transport, None))
    }

    pub(super) fn free(self) {
        let was_connected = self.is_connected();
        if self.state.phase.replace(Phase::Freed) == Phase::Freed {
            return;
        }
        self.state.timer.cancel();
        if was_connected {
            self.announce_close();
        }
        while let Some(request) = self.state.queue.pop_front() {
            request.retire();
        }
        close_transport(&self.transport);
        self.state.life.take();
    }

    fn on_notice(self, notice: Notice) {
        match (notice, self.phase()) {
            (Notice::Event(events), Phase::Connecting) => self.on_connect_event(events),
            (Notice::Event(events), _) if events == Events::CONNECTED => {}
            (Notice::Event(events), _) if self.is_connected() && self.excuses_timeout(events) => {}
            (Notice::Event(events), Phase::Writing | Phase::Reading) => {
                self.on_exchange_event(events)
            }
            (Notice::Read, Phase::Idle) if self.transport.input().is_empty() => {}
            (Notice::Event(_) | Notice::Read, Phase::Idle) => self.close_idle(),
            (Notice::Write, Phase::Writing) if self.transport.output().is_empty() => {
                self.await_response()
            }
            (Notice::Read, Phase::Writing) => self.read_early_response(),
            (Notice::Read, Phase::Reading) => self.read_response(),
            _ => {}
        }
    }

    fn phase(self) -> Phase {
        self.state.phase.get()
    }

    fn enter(self, phase: Phase) {
        if self.phase() != Phase::Freed {
            self.state.phase.set(phase);
        }
    }

    /// Runs `action`, which captures nothing, unless the timer is cancelled or started again first.
    fn after<F>(self, delay: Duration, action: F) -> Result<(), Failed>
    where
        F: Fn(Client<'_>) + Copy + 'static,
    {
        let method =
            Method::new(self.connection, move |connection, ()| _ = connection.client().map(action));
        self.state.timer.start(&self.transport.base().ok_or(Failed)?, delay, method)
    }

    fn is_connected(self) -> bool {
        matches!(self.phase(), Phase::Idle | Phase::Writing | Phase::Reading)
    }

    /// Whether there is no socket, and none on its way.
    pub fn is_disconnected(self) -> bool {
        matches!(self.phase(), Phase::Disconnected | Phase::WaitingToRetry)
    }

    /// Starts on the next request, if there is one and nothing is under way.
    fn advance(self) {
        if self.phase() == Phase::Idle && self.state.is_spent.get() && !self.is_idle() {
            self.disconnect();
        }
        match (self.phase(), self.state.queue.front()) {
            (Phase::Disconnected, Some(_)) => {
                self.connect().unwrap_or_else(|_| self.connect_failed(Failure::Eof))
            }
            (Phase::Idle, Some(request)) => self.send(&request),
            _ => {}
        }
    }

    /// Closes the socket, or stops trying to open one. The queue stays.
    fn disconnect(self) {
        if matches!(self.phase(), Phase::Closing | Phase::Freed) {
            return;
        }
        self.state.timer.cancel();
        let was_connected = self.is_connected();
        self.enter(Phase::Closing);
        if was_connected {
            self.announce_close();
        }
        if self.phase() == Phase::Closing {
            close_socket(&self.transport);
            self.state.is_spent.set(false);
            self.enter(Phase::Disconnected);
        }
    }

    fn close_idle(self) {
        self.disconnect();
        self.advance();
        self.free_if_done();
    }

    fn free_if_done(self) {
        if self.state.frees_itself.get() && self.is_idle() && self.phase() == Phase::Disconnected {
            self.free();
        }
    }

    /// Gives up on the first request and on the socket, and goes on with the next.
    fn fail(self, failure: Failure) {
        let errno = Errno::last();
        let Some(request) = self.state.queue.pop_front() else { return self.close_idle() };
        let (on_error, on_response, argument) = {
            let fields = request.fields.borrow();
            (fields.on_error, fields.on_response, fields.argument)
        };
        let method = request.on_response.take();
        request.retire();
        drop(request);
        self.close_idle();

        if let Some(callback) = on_error {
            errno.set();
            callback.call(failure as c_uint, argument);
        }
        errno.set();
        match (method, on_response) {
            _ if failure == Failure::Cancelled => {}
            (Some(method), _) => method.call(None),
            (None, Some(callback)) => callback.call(ptr::null_mut(), argument),
            (None, None) => {}
        }
    }
}

impl Shared<Request> {
    fn announce_failure(&self, failure: Failure) {
        let (callback, argument) = {
            let fields = self.fields.borrow();
            (fields.on_error, fields.argument)
        };
        callback.inspect(|callback| callback.call(failure as c_uint, argument));
    }

    /// Runs the completion callback of a detached request, and then frees it unless the callback
    /// has kept it or sent it again.
    fn deliver(&self) {
        if self.is_freed() {
            return;
        }
        let (callback, argument) = {
            let fields = self.fields.borrow();
            (fields.on_response, fields.argument)
        };
        let call = || match (self.on_response.take(), callback) {
            (Some(method), _) => method.call(Some(self.clone())),
            (None, Some(callback)) => callback.call(self.as_ptr(), argument),
            (None, None) => {}
        };
        finally(call, || {
            if self.connection().is_none() {
                self.retire();
            }
        });
    }
}
