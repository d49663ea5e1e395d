//! A request in flight: sending it, sending it again, and acting on replies.
//!
//! As resolv.conf(5) describes, a query goes to each server in turn, and `attempts` counts those
//! rounds. A server that refuses the query, or only refers it elsewhere, is not asked again.

use std::cell::{Cell, RefCell};

use super::health::FailureReason;
use super::nameserver::ServerSet;
use super::tcp::Connection;
use super::{Nameserver, QueryFlags, Request};
use crate::dns::Error;
use crate::dns::wire::query::Encoded;
use crate::dns::wire::reply::{self, Outcome, Reply};
use crate::dns::wire::{PLAIN_UDP_SIZE, Question};
use crate::error::Failed;
use crate::event::What;
use crate::mem::{Shared, Slot};
use crate::sys::Errno;
use crate::util::random;

/// The state of the query for one name.
#[derive(Default)]
pub(super) struct Exchange {
    /// Where it went last.
    server: Slot<Nameserver>,
    transport: RefCell<Transport>,
    history: Cell<History>,
}

/// How the present attempt travels.
#[derive(Default, PartialEq)]
enum Transport {
    /// Nothing has been sent, or sending failed.
    #[default]
    None,
    /// The server's UDP socket was full. The query leaves when it is writable.
    UdpBlocked,
    Udp,
    Tcp(Shared<Connection>),
}

/// What the attempts so far have shown.
#[derive(Clone, Copy, Default)]
struct History {
    /// The servers that were sent a datagram. Their replies count, however late.
    sent_datagram: ServerSet,
    asked_this_round: ServerSet,
    /// The servers that refused the query or sent a referral.
    lame: ServerSet,
    finished_rounds: u8,
    got_server_failure: bool,
    edns_was_rejected: bool,
}

impl Exchange {
    pub fn reset(&self) {
        self.set_transport(Transport::None);
        self.server.take().inspect(|server| server.note_query_ended());
        self.history.take();
    }

    fn set_transport(&self, transport: Transport) {
        if let Transport::Tcp(connection) = self.transport.replace(transport) {
            Connection::leave(&connection);
        }
    }

    fn record(&self, change: impl FnOnce(&mut History)) {
        let mut history = self.history.get();
        change(&mut history);
        self.history.set(history);
    }

    fn is_at(&self, server: &Shared<Nameserver>) -> bool {
        self.server.get().as_ref() == Some(server)
    }

    fn is_over_tcp(&self) -> bool {
        matches!(*self.transport.borrow(), Transport::Tcp(_))
    }

    pub fn is_blocked_at(&self, server: &Shared<Nameserver>) -> bool {
        *self.transport.borrow() == Transport::UdpBlocked && self.is_at(server)
    }

    pub fn uses(&self, connection: &Shared<Connection>) -> bool {
        matches!(&*self.transport.borrow(), Transport::Tcp(used) if used == connection)
    }

    pub fn awaits_datagram_from(&self, server: &Nameserver) -> bool {
        self.history.get().sent_datagram.contains(server) && !self.is_over_tcp()
    }
}

impl Request {
    /// Puts the request in flight under a new ID, and sends it.
    pub(super) fn launch(this: &Shared<Self>) {
        let [id_high, id_low, noise @ ..] = random::array::<34>();
        if this.resolver.options.get().randomize_case {
            let mut name = this.name.get();
            name.scramble_case(&noise);
            this.name.set(name);
        }
        this.resolver.in_flight.insert(this, u16::from_be_bytes([id_high, id_low]));
        match this.routing.first_server(&this.resolver) {
            Some(server) => Self::send(this, &server),
            None => Self::finish(this, Error::UNKNOWN.into()),
        }
    }

    /// Makes one attempt. If that fails at once, a later callback brings the next.
    fn send(this: &Shared<Self>, server: &Shared<Nameserver>) {
        let exchange = &this.exchange;
        exchange.set_transport(Transport::None);
        exchange.server.set(server);
        exchange.record(|history| history.asked_this_round.insert(server));
        if this.start_timer().and_then(|()| server.listen()).is_err() {
            return Self::finish(this, Error::UNKNOWN.into());
        }
        if !this.flags.contains(QueryFlags::TCP) {
            this.send_datagram(server);
        } else if let Err(errno) = Connection::shared(server).and_then(|tcp| this.send_over(&tcp)) {
            server.report_unreachable(errno);
        }
    }

    pub(super) fn send_datagram(&self, server: &Nameserver) {
        self.exchange.record(|history| history.sent_datagram.insert(server));
        self.exchange.set_transport(match server.send(self.encode().as_bytes()) {
            Ok(()) => Transport::Udp,
            Err(Errno::EAGAIN) => Transport::UdpBlocked,
            Err(errno) => {
                server.report_unreachable(errno);
                Transport::None
            }
        });
    }

    fn send_over(&self, connection: &Shared<Connection>) -> Result<(), Errno> {
        self.exchange.set_transport(Transport::Tcp(connection.clone()));
        connection.join(self.encode().as_bytes()).map_err(|Failed| Errno::ENOMEM)
    }

    fn encode(&self) -> Encoded {
        let question = Question::new(self.name.get(), self.record_type);
        Encoded::new(self.id.get(), &question, self.udp_size())
    }

    fn udp_size(&self) -> u16 {
        let was_rejected = self.exchange.history.get().edns_was_rejected;
        if was_rejected { PLAIN_UDP_SIZE } else { self.resolver.options.get().udp_size }
    }

    fn start_timer(&self) -> Result<(), Failed> {
        self.timer.add(Some(self.resolver.options.get().timeout.into()))
    }

    pub(super) fn on_timer(this: &Shared<Self>, _: What) {
        let _guard = this.resolver.lock.guard();
        // Another thread may have ended the request, or sent it anew, while we waited for the lock.
        if this.timer.pending(What::TIMEOUT).is_empty() {
            this.exchange.server.get().inspect(|server| server.reconnect_before_next_send());
            Self::give_up_attempt(this);
            this.resolver.send_waiting();
        }
    }

    /// Stops waiting for `server`, which cannot be reached. With no better server to turn to, the
    /// timeout runs its course: a local server that is restarting is back by the next attempt.
    pub(super) fn on_unreachable(this: &Shared<Self>, server: &Shared<Nameserver>) {
        if !this.exchange.is_at(server) || this.exchange.is_over_tcp() {
            return;
        }
        let History { asked_this_round, lame, .. } = this.exchange.history.get();
        let other = |skipped| this.routing.server_after(server, skipped);
        if other(asked_this_round | lame).is_some() || other(lame).is_some_and(|it| it.is_up()) {
            Self::give_up_attempt(this);
        }
    }

    /// Acts on silence, or on something that is no better.
    pub(super) fn give_up_attempt(this: &Shared<Self>) {
        let Some(server) = this.exchange.server.get() else { return };
        if this.exchange.is_over_tcp() && !this.flags.contains(QueryFlags::TCP) {
            Self::conclude(this, Error::TRUNCATED.into());
        } else if let Some(next) = this.take_next_server(&server) {
            server.note_timeout();
            Self::send(this, &next);
        } else {
            Self::run_out_of_attempts(this);
            server.mark_down(FailureReason::LastAttemptTimedOut);
        }
    }

    /// Starts another round if this one is over. `None` after the last.
    fn take_next_server(&self, last: &Shared<Nameserver>) -> Option<Shared<Nameserver>> {
        let History { asked_this_round, lame, finished_rounds, .. } = self.exchange.history.get();
        self.routing.server_after(last, asked_this_round | lame).or_else(|| {
            if finished_rounds + 1 >= self.resolver.options.get().attempts {
                return None;
            }
            self.exchange.record(|history| {
                history.finished_rounds += 1;
                history.asked_this_round = ServerSet::default();
            });
            self.routing.server_after(last, lame)
        })
    }

    fn run_out_of_attempts(this: &Shared<Self>) {
        let was_answered = this.exchange.history.get().got_server_failure;
        let error = if was_answered { Error::SERVER_FAILED } else { Error::TIMEOUT };
        Self::conclude(this, error.into());
    }

    /// Sends the query to the same server again, at no cost in attempts.
    pub(super) fn repeat_attempt(this: &Shared<Self>) {
        if let Some(server) = this.exchange.server.get() {
            Self::send(this, &server);
        }
    }

    /// Acts on a message from `server` that has this request's ID. Says whether it was a reply.
    pub(super) fn on_message(
        this: &Shared<Self>,
        server: &Shared<Nameserver>,
        message: &[u8],
    ) -> bool {
        match reply::interpret(message, &this.name.get(), this.record_type) {
            None => return false,
            Some(Reply::Final(outcome)) => Self::on_outcome(this, server, outcome),
            Some(Reply::Referral) if this.routing.is_probe() => server.mark_up(),
            Some(Reply::Referral) => {
                server.mark_up();
                Self::on_lame_server(this, server, Error::NO_DATA);
            }
        }
        true
    }

    fn on_outcome(this: &Shared<Self>, server: &Shared<Nameserver>, outcome: Outcome) {
        match outcome.result {
            // The server may be too old for EDNS (RFC 6891, section 7).
            Err(Error::FORMAT | Error::NOT_IMPLEMENTED) if this.udp_size() > PLAIN_UDP_SIZE => {
                this.exchange.record(|history| history.edns_was_rejected = true);
                Self::send(this, server);
            }
            Err(Error::SERVER_FAILED) => Self::on_server_failure(this, server),
            Err(refusal @ (Error::NOT_IMPLEMENTED | Error::REFUSED)) => {
                // If a second server refuses too, the fault may well be the name's.
                if this.exchange.history.get().lame.is_empty() {
                    server.mark_down(FailureReason::Refused(refusal));
                }
                Self::on_lame_server(this, server, refusal);
            }
            // Any other reply is all that a probe wants, and marking the server up ends it.
            _ if this.routing.is_probe() => server.mark_up(),
            Err(Error::TRUNCATED) if this.may_retry_over_tcp() => {
                server.mark_up();
                Self::retry_over_tcp(this, server);
            }
            _ => {
                server.mark_up();
                Self::conclude(this, outcome);
            }
        }
    }

    fn on_server_failure(this: &Shared<Self>, server: &Shared<Nameserver>) {
        this.exchange.record(|history| history.got_server_failure = true);
        // If the query has gone on to another server, this one's attempt is over already.
        if this.exchange.is_at(server) {
            this.exchange.set_transport(Transport::None);
            Self::give_up_attempt(this);
        }
    }

    /// Leaves out a server that will not answer this query. If none is left, `error` stands.
    fn on_lame_server(this: &Shared<Self>, server: &Shared<Nameserver>, error: Error) {
        server.avoid();
        this.exchange.record(|history| history.lame.insert(server));
        if !this.exchange.is_at(server) {
            return;
        }
        if this.routing.server_after(server, this.exchange.history.get().lame).is_none() {
            return Self::conclude(this, error.into());
        }
        match this.take_next_server(server) {
            Some(next) => Self::send(this, &next),
            None => Self::run_out_of_attempts(this),
        }
    }

    fn may_retry_over_tcp(&self) -> bool {
        !self.exchange.is_over_tcp() && !self.flags.contains(QueryFlags::NO_RETRY_OVER_TCP)
    }

    /// Each retry has its own connection, since some servers answer only one query on each.
    fn retry_over_tcp(this: &Shared<Self>, server: &Shared<Nameserver>) {
        this.exchange.server.set(server);
        let sent = Connection::open(server).and_then(|connection| this.send_over(&connection));
        if sent.is_err() || this.start_timer().is_err() {
            Self::conclude(this, Error::TRUNCATED.into());
        }
    }

    /// Ends the query for this name. After an error the search may go on with another.
    fn conclude(this: &Shared<Self>, outcome: Outcome) {
        let Err(error) = outcome.result else { return Self::finish(this, outcome) };
        let next = this.search.borrow_mut().next_after(error);
        match next {
            Ok(name) => {
                Self::withdraw(this);
                this.name.set(name);
                Self::launch(this);
            }
            Err(verdict) if verdict == error => Self::finish(this, outcome),
            Err(verdict) => Self::finish(this, verdict.into()),
        }
    }
}
