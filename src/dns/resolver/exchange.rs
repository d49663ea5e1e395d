//! A request in flight: sending it, sending it again, and acting on replies.

use std::cell::Cell;

use super::health::Fault;
use super::tcp::Connection;
use super::{Nameserver, QueryFlags, Request};
use crate::dns::Error;
use crate::dns::wire::Question;
use crate::dns::wire::query::Encoded;
use crate::dns::wire::reply::{self, Outcome};
use crate::error::Failed;
use crate::event::What;
use crate::mem::{Shared, Slot};
use crate::sys::Errno;
use crate::util::random;

/// How the query for one name is getting on.
#[derive(Default)]
pub(super) struct Exchange {
    /// Where it went last.
    server: Slot<Nameserver>,
    /// The marks of the servers whose replies count.
    asked: Cell<u64>,
    sends: Cell<u8>,
    /// Whether a server has refused it.
    moved: Cell<bool>,
    /// Whether the server's socket had no room for it.
    unsent: Cell<bool>,
    /// Where the reply is awaited, if not in a datagram.
    connection: Slot<Connection>,
}

impl Exchange {
    pub fn reset(&self) {
        self.leave_connection();
        self.server.take().inspect(|server| server.note_departure());
        self.asked.set(0);
        self.sends.set(0);
        self.moved.set(false);
        self.unsent.set(false);
    }

    fn leave_connection(&self) {
        self.connection.take().inspect(Connection::leave);
    }

    pub fn is_waiting_for_room_at(&self, server: &Shared<Nameserver>) -> bool {
        self.unsent.get() && self.server.get().as_ref() == Some(server)
    }

    pub fn uses(&self, connection: &Shared<Connection>) -> bool {
        self.connection.get().as_ref() == Some(connection)
    }

    pub fn awaits_datagram_from(&self, server: &Nameserver) -> bool {
        self.asked.get() & server.mark != 0 && self.connection.get().is_none()
    }
}

impl Request {
    /// Puts the request in flight under a new ID, and sends it.
    pub(super) fn launch(this: &Shared<Self>) {
        let [id_high, id_low, noise @ ..] = random::array::<34>();
        if this.resolver.options.get().randomize_case {
            let mut question = this.question.get();
            question.name.scramble_case(&noise);
            this.question.set(question);
        }
        this.resolver.flight.insert(this, u16::from_be_bytes([id_high, id_low]));
        Self::send_to_next_server(this);
    }

    fn send_to_next_server(this: &Shared<Self>) {
        match this.probed.clone().or_else(|| this.resolver.next_server()) {
            Some(server) => Self::send(this, &server),
            None => Self::finish(this, Error::UNKNOWN.into()),
        }
    }

    /// Makes one attempt. If that fails at once, the timeout brings the next.
    fn send(this: &Shared<Self>, server: &Shared<Nameserver>) {
        let exchange = &this.exchange;
        exchange.leave_connection();
        exchange.server.set(server);
        exchange.sends.set(exchange.sends.get().saturating_add(1));
        if this.start_timer().and_then(|()| server.listen()).is_err() {
            return Self::finish(this, Error::UNKNOWN.into());
        }
        if !this.flags.contains(QueryFlags::TCP) {
            this.send_datagram(server);
        } else if let Err(errno) = Connection::shared(server).and_then(|tcp| this.send_over(&tcp)) {
            server.mark_down(Fault::Unreachable(errno));
        }
    }

    pub(super) fn send_datagram(&self, server: &Nameserver) {
        self.exchange.asked.set(self.exchange.asked.get() | server.mark);
        let result = server.send(self.encode().as_bytes());
        self.exchange.unsent.set(result == Err(Errno::EAGAIN));
        if let Some(errno) = result.err().filter(|&errno| errno != Errno::EAGAIN) {
            server.mark_down(Fault::Unreachable(errno));
        }
    }

    fn send_over(&self, connection: &Shared<Connection>) -> Result<(), Errno> {
        self.exchange.unsent.set(false);
        self.exchange.connection.set(connection);
        connection.join(self.encode().as_bytes()).map_err(|Failed| Errno::ENOMEM)
    }

    fn encode(&self) -> Encoded {
        Encoded::new(self.id.get(), &self.question.get(), self.resolver.options.get().udp_size)
    }

    fn start_timer(&self) -> Result<(), Failed> {
        self.timer.add(Some(self.resolver.options.get().timeout.into()))
    }

    pub(super) fn on_timer(this: &Shared<Self>, _: What) {
        let _guard = this.resolver.lock.guard();
        // Another thread may have ended the request, or sent it anew, while we waited for the lock.
        if this.timer.pending(What::TIMEOUT).is_empty() {
            Self::give_up_attempt(this);
            this.resolver.send_waiting();
        }
    }

    /// Acts on silence, or on something that is no better.
    pub(super) fn give_up_attempt(this: &Shared<Self>) {
        let Some(server) = this.exchange.server.get() else { return };
        if this.is_retrying_over_tcp() {
            Self::conclude(this, Error::TRUNCATED.into());
        } else if this.exchange.sends.get() >= this.resolver.options.get().attempts {
            Self::finish(this, Error::TIMEOUT.into());
            server.mark_down(Fault::TimedOut);
        } else {
            server.note_timeout();
            Self::send_to_next_server(this);
        }
    }

    /// Sends the query again at no cost in attempts: a server may close a connection at any time.
    pub(super) fn repeat_attempt(this: &Shared<Self>) {
        if let Some(server) = this.exchange.server.get() {
            this.exchange.sends.set(this.exchange.sends.get().saturating_sub(1));
            Self::send(this, &server);
        }
    }

    fn is_retrying_over_tcp(&self) -> bool {
        self.exchange.connection.get().is_some() && !self.flags.contains(QueryFlags::TCP)
    }

    /// Acts on a message from `server` that has this request's ID. Says whether it was a reply.
    pub(super) fn on_message(
        this: &Shared<Self>,
        server: &Shared<Nameserver>,
        message: &[u8],
    ) -> bool {
        let Some(outcome) = reply::interpret(message, &this.question.get()) else { return false };
        match outcome.result {
            Err(Error::SERVER_FAILED) => Self::on_server_failure(this, server),
            Err(refusal @ (Error::NOT_IMPLEMENTED | Error::REFUSED)) => {
                Self::on_refusal(this, server, refusal);
            }
            // Any other reply is all that a probe wants, and marking the server up ends it.
            _ if this.probed.is_some() => server.mark_up(),
            Err(Error::TRUNCATED) if this.may_retry_over_tcp() => {
                server.mark_up();
                Self::retry_over_tcp(this, server);
            }
            _ => {
                server.mark_up();
                Self::conclude(this, outcome);
            }
        }
        true
    }

    fn on_server_failure(this: &Shared<Self>, server: &Shared<Nameserver>) {
        // If the query has gone on to another server, this one's attempt is over already.
        if this.exchange.server.get().as_ref() == Some(server) {
            this.exchange.leave_connection();
            Self::give_up_attempt(this);
        }
    }

    fn on_refusal(this: &Shared<Self>, server: &Shared<Nameserver>, refusal: Error) {
        if this.probed.is_none() && !this.exchange.moved.get() {
            server.mark_down(Fault::Refused(refusal));
            if let Some(other) = this.resolver.next_server_besides(server) {
                this.exchange.reset();
                this.exchange.moved.set(true);
                return Self::send(this, &other);
            }
        }
        Self::conclude(this, refusal.into());
    }

    fn may_retry_over_tcp(&self) -> bool {
        self.exchange.connection.get().is_none()
            && !self.flags.contains(QueryFlags::NO_RETRY_OVER_TCP)
    }

    /// Each retry has its own connection, since some servers answer only one query on each.
    fn retry_over_tcp(this: &Shared<Self>, server: &Shared<Nameserver>) {
        this.exchange.server.set(server);
        let sent = Connection::open(server).and_then(|connection| this.send_over(&connection));
        if sent.is_err() || this.start_timer().is_err() {
            Self::conclude(this, Error::TRUNCATED.into());
        }
    }

    /// Ends the query for this name. After an error the search goes on, if it has another.
    fn conclude(this: &Shared<Self>, outcome: Outcome) {
        let next = outcome.result.is_err().then(|| this.search.borrow_mut().next()).flatten();
        let Some(name) = next else { return Self::finish(this, outcome) };
        Self::withdraw(this);
        this.question.set(Question { name, ..this.question.get() });
        Self::launch(this);
    }
}
