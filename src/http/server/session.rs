//! The life of an accepted connection, which handles one request at a time.

use std::cell::{Cell, RefCell};
use std::ffi::c_int;
use std::ops::Deref;
use std::time::Duration;

use super::report::{Outcome, Tally};
use super::upload::Upload;
use super::{RequestCallback, Server};
use crate::abi::request::{Bits, Flags, Half};
use crate::bufferevent::{Directions, Events, Notice, Trigger};
use crate::error::Failed;
use crate::http::connection::{Connection, ConnectionCallback, Side};
use crate::http::request::Request;
use crate::http::status;
use crate::http::timer::Timer;
use crate::http::transport::{abort_transport, close_transport};
use crate::mem::{CText, Method, OutOfMemory, Shared};

/// With this much of the next requests waiting, reading stops until the present one is answered.
const MAX_PIPELINED: usize = 64 * 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    /// Waiting for a request, or for the rest of one.
    Reading,
    /// The program has the request, and has sent nothing.
    Handling,
    /// A worker thread has it, and nothing else may touch it.
    HandedOff,
    /// It has sent part of the reply.
    Streaming,
    /// It has queued all of the reply.
    Finishing,
    Closed,
}

pub(super) struct SessionState {
    server: Shared<Server>,
    /// Made when its first byte arrives, so an idle connection has none.
    request: RefCell<Option<Shared<Request>>>,
    exchange: Exchange,
    phase: Cell<Phase>,
    /// Limits the wait for the head of a request.
    timer: Timer,
    lingers: bool,
    /// The client has shut down its sending side.
    saw_eof: Cell<bool>,
}

impl SessionState {
    pub fn new(server: &Shared<Server>) -> Self {
        Self {
            server: server.clone(),
            request: RefCell::new(None),
            exchange: Exchange::default(),
            phase: Cell::new(Phase::Reading),
            timer: Timer::default(),
            lingers: server.settings.lingers.get(),
            saw_eof: Cell::new(false),
        }
    }
}

impl Side for SessionState {
    fn on_notice(&self, connection: &Shared<Connection>, notice: Notice) {
        Session { connection, state: self }.on_notice(notice);
    }
}

/// What the server knows of the present request, beyond its C fields.
#[derive(Default)]
pub(super) struct Exchange {
    /// The error to answer with once the body has been read.
    pub refusal: Cell<Option<c_int>>,
    /// The connection ends with the reply, whatever the headers say.
    pub is_last: Cell<bool>,
    pub on_drained: Cell<Option<ConnectionCallback>>,
    pub on_client_left: Cell<Option<RequestCallback>>,
    pub upload: Upload,
    pub tally: Cell<Tally>,
}

impl Exchange {
    fn reset(&self) {
        let Self { refusal, is_last, on_drained, on_client_left, upload, tally } = self;
        refusal.take();
        is_last.take();
        on_drained.take();
        on_client_left.take();
        upload.reset();
        tally.take();
    }
}

impl Connection {
    /// The server that accepted the connection.
    pub fn server(&self) -> Option<&Shared<Server>> {
        self.side().map(|state: &SessionState| &state.server)
    }
}

impl Shared<Connection> {
    #[inline]
    pub(in crate::http) fn session(&self) -> Option<Session<'_>> {
        self.side().map(|state| Session { connection: self, state })
    }
}

/// A connection, known to be a server's.
#[derive(Clone, Copy)]
pub struct Session<'a> {
    connection: &'a Shared<Connection>,
    state: &'a SessionState,
}

impl Deref for Session<'_> {
    type Target = Shared<Connection>;

    fn deref(&self) -> &Self::Target {
        self.connection
    }
}

impl<'a> Session<'a> {
    pub(super) fn exchange(self) -> &'a Exchange {
        &self.state.exchange
    }

    pub(super) fn timer(self) -> &'a Timer {
        &self.state.timer
    }

    pub(super) fn server(self) -> &'a Shared<Server> {
        &self.state.server
    }

    pub(super) fn phase(self) -> Phase {
        self.state.phase.get()
    }

    pub(super) fn enter(self, phase: Phase) {
        // A buffer's callback may have closed the connection in the middle of any step.
        if self.phase() != Phase::Closed {
            self.state.phase.set(phase);
        }
    }

    /// Runs `action`, which captures nothing, unless the timer is cancelled or started again first.
    pub(super) fn after<F>(self, delay: Duration, action: F) -> Result<(), Failed>
    where
        F: Fn(Session<'_>) + Copy + 'static,
    {
        let method = Method::new(self.connection, move |this, ()| _ = this.session().map(action));
        self.timer().start(&self.transport.base().ok_or(Failed)?, delay, method)
    }

    pub(super) fn lingers(self) -> bool {
        self.state.lingers
    }

    pub(super) fn request(self) -> Option<Shared<Request>> {
        self.state.request.borrow().clone()
    }

    /// Joins the server, and waits for the first request if there is room for one more client.
    pub(super) fn start(self) {
        let (server, settings) = (self.server(), &self.server().settings);
        server.connections.push_back(self.connection);
        server.connection_count.update(|count| count + 1);
        self.limits.set(settings.limits.get());
        self.has_chosen_body_limit.set(settings.has_chosen_body_limit.get());
        self.custom_methods.set(settings.custom_methods.get());
        let (read, write) = (settings.read_timeout.get(), settings.write_timeout.get());
        if read.is_some() || write.is_some() {
            self.set_socket_timeouts(read, write);
        }
        if settings.max_connections.get().is_none_or(|most| server.connection_count() <= most) {
            return self.await_request();
        }
        match self.begin_request() {
            Ok(request) => request.send_error(status::UNAVAILABLE, None),
            Err(OutOfMemory) => self.close(),
        }
    }

    pub(super) fn begin_request(self) -> Result<Shared<Request>, OutOfMemory> {
        let remote_host = self.peer.host.as_ref().map(CText::try_clone).transpose()?;
        let request = Request::new()?;
        {
            let mut fields = request.fields.borrow_mut();
            fields.connection = Some(self.connection.clone());
            fields.flags = Flags::OWN_CONNECTION;
            fields.bits = Bits::USER_DONE;
            fields.half = Half::REQUEST;
            fields.remote_host = remote_host;
            fields.remote_port = self.peer.port;
            fields.argument = self.server().as_ptr().cast();
        }
        self.exchange().reset();
        self.state.request.replace(Some(request.clone()));
        Ok(request)
    }

    /// Takes the request from the connection, and leaves it to the program.
    pub(super) fn detach_request(self) -> Option<Shared<Request>> {
        self.state.request.take().inspect(|request| request.detach())
    }

    pub(super) fn attach_request(self, request: &Shared<Request>) {
        request.fields.borrow_mut().connection = Some(self.connection.clone());
        self.state.request.replace(Some(request.clone()));
    }

    /// Gets ready for the next request. The caller sees to any input that is waiting.
    fn await_request(self) {
        self.enter(Phase::Reading);
        if self.limit_wait_for_head().is_err() {
            return self.close();
        }
        if let Some(callback) = self.server().settings.on_new_request.get() {
            let verdict = self.begin_request().map(|request| callback.call(request.as_ptr()));
            if matches!(verdict, Ok(-1) | Err(OutOfMemory)) {
                return self.close();
            }
        }
        if self.phase() == Phase::Reading && self.transport.input().is_empty() {
            self.await_input();
        }
    }

    /// Reads on, if the client can still send.
    pub(super) fn await_input(self) {
        if self.state.saw_eof.get() { self.close() } else { self.listen() }
    }

    /// The directions to enable while a reply is owed or under way. Reading shows whether the
    /// client is still there, but must not let pipelined requests pile up.
    pub(super) fn directions_while_replying(self) -> Directions {
        let may_read = self.transport.input().len() < MAX_PIPELINED && !self.state.saw_eof.get();
        if may_read { Directions::all() } else { Directions::WRITE }
    }

    fn on_notice(self, notice: Notice) {
        match (notice, self.phase()) {
            (_, Phase::Closed) => {}
            (Notice::Read, Phase::Reading) => self.read_request(),
            (Notice::Read, _) => self.disable(!self.directions_while_replying()),
            (Notice::Write, _) if !self.has_sent_all() => {}
            (Notice::Write, Phase::Streaming) => self.ask_for_more(),
            (Notice::Write, Phase::Finishing) => {
                self.complete();
                self.read_request();
            }
            (Notice::Write, _) => {}
            (Notice::Event(events), _) => self.on_event(events),
        }
    }

    fn on_event(self, events: Events) {
        let is_watching =
            self.phase() == Phase::Handling && self.exchange().on_client_left.get().is_some();
        if events == Events::CONNECTED || self.excuses_timeout(events) {
            // A TLS handshake has ended, or nothing has happened.
        } else if is_watching && events == Events::TIMEOUT | Events::READING {
            self.listen();
        } else if events - Events::READING == Events::EOF && self.is_reply_flowing() {
            // A client that only shut down its sending side still wants the reply.
            self.state.saw_eof.set(true);
            self.disable(Directions::READ);
            self.enable(Directions::WRITE);
        } else {
            self.lose_client();
        }
    }

    /// close_notify ends only its sender's side (RFC 8446 section 6.1), so with TLS a stream goes on
    /// until it falls idle. After that nothing would show that the client has left.
    fn is_reply_flowing(self) -> bool {
        match self.phase() {
            Phase::Streaming => self.transport.is_sending_over_tls() == Some(true),
            phase => phase == Phase::Finishing,
        }
    }

    /// All of a streamed reply so far has been written.
    fn ask_for_more(self) {
        if self.is_listening() {
            self.listen();
        }
        if let Some(callback) = self.exchange().on_drained.get() {
            callback.call(self.as_ptr());
        }
        if self.state.saw_eof.get()
            && self.phase() == Phase::Streaming
            && self.transport.is_sending_over_tls() == Some(false)
        {
            self.lose_client();
        }
    }

    /// All of the reply has been written.
    fn complete(self) {
        let Some(request) = self.state.request.take() else { return };
        let (callback, argument) = {
            let fields = request.fields.borrow();
            (fields.on_complete, fields.on_complete_argument)
        };
        if let Some(callback) = callback.filter(|_| !request.is_freed()) {
            callback.call(request.as_ptr(), argument);
        }
        self.report(&request, Outcome::Sent);
        let is_last = self.ends_after(&request);
        self.server().recycle(&request);
        request.detach();
        request.release();
        drop(request);
        if is_last {
            self.close();
        } else if self.phase() != Phase::Closed {
            self.take_callbacks();
            self.await_request();
        }
    }

    /// Completes the reply inside the program's call. The next handler still runs from the loop.
    pub(super) fn complete_at_once(self) {
        self.complete();
        self.read_later();
    }

    pub(super) fn read_later(self) {
        if self.phase() == Phase::Reading {
            self.transport.trigger(Directions::READ, Trigger::DEFER | Trigger::IGNORE_WATERMARKS);
        }
    }

    /// The program has freed the request.
    pub fn give_up(self) {
        self.exchange().on_client_left.take();
        self.exchange().upload.forget();
        if self.phase() != Phase::Finishing {
            self.lose_client();
        }
    }

    /// Closes the connection, but leaves the program a request that it has yet to answer.
    pub(super) fn lose_client(self) {
        if matches!(self.phase(), Phase::Handling | Phase::Streaming)
            && let Some(request) = self.detach_request()
        {
            self.report(&request, Outcome::Cut);
            if let Some(callback) = self.exchange().on_client_left.take() {
                callback.call(request.as_ptr());
            }
        }
        self.close();
    }

    pub fn close(self) {
        // close_notify would make a reply that only the close delimits look whole.
        let end_transport =
            if self.phase() == Phase::Streaming { abort_transport } else { close_transport };
        if self.leave_server().is_err() {
            return;
        }
        if let Some(request) = self.request() {
            self.abort_upload(&request);
            self.report(&request, Outcome::Cut);
        }
        self.announce_close();
        if let Some(request) = self.state.request.take() {
            request.retire();
        }
        self.server().count_closed();
        end_transport(&self.transport);
    }

    /// Ends HTTP on the connection and frees the request, but leaves the transport open.
    pub(super) fn hand_over(self) -> Result<(), Failed> {
        self.leave_server()?;
        self.transport.clear_callbacks();
        if let Some(request) = self.detach_request() {
            request.release();
        }
        Ok(())
    }

    fn leave_server(self) -> Result<(), Failed> {
        if self.state.phase.replace(Phase::Closed) == Phase::Closed {
            return Err(Failed);
        }
        self.timer().cancel();
        self.server().connections.remove(self.connection);
        Ok(())
    }
}

impl Shared<Request> {
    /// Runs `action` if the request is attached to an open connection of a server.
    pub(super) fn with_session<R>(&self, action: impl FnOnce(Session<'_>) -> R) -> Option<R> {
        let connection = self.connection()?;
        connection.session().filter(|session| session.phase() != Phase::Closed).map(action)
    }

    /// Calls `callback` if the connection is lost before the reply is finished.
    pub fn watch_client(&self, callback: Option<RequestCallback>) -> Result<(), Failed> {
        let watch = |session: Session<'_>| {
            match (session.phase(), callback) {
                (Phase::Handling, Some(_)) => {
                    session.enable(session.directions_while_replying() & Directions::READ);
                    if session.state.saw_eof.get() {
                        session.report_broken();
                    }
                }
                (Phase::Handling, None) => session.disable(Directions::READ),
                (Phase::Streaming, _) => {}
                _ => return Err(Failed),
            }
            session.exchange().on_client_left.set(callback);
            Ok(())
        };
        self.with_session(watch).unwrap_or(Err(Failed))
    }
}
