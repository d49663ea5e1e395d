//! Avoiding servers that fail, marking them down, and probing them until they are back.

use std::cell::Cell;
use std::fmt;
use std::time::Duration;

use super::request::{Recipient, RequestParams};
use super::servers::Routing;
use super::{Nameserver, QueryFlags, Request};
use crate::dns::Error;
use crate::dns::config::Search;
use crate::dns::log::report;
use crate::dns::wire::Name;
use crate::dns::wire::reply::RecordType;
use crate::event::{Base, OwnedEvent, What};
use crate::mem::{Method, Shared, Slot};
use crate::sys::Errno;
use crate::sys::clock::{self, Micros};
use crate::util::log::ErrorText;

/// What libevent asks for, and so what programs' own servers and filters expect.
const PROBE_NAME: &[u8] = b"google.com";

/// Why a server is marked down.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FailureReason {
    LastAttemptTimedOut,
    TooManyTimeouts,
    Refused(Error),
    Unreachable(Errno),
}

impl fmt::Display for FailureReason {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::LastAttemptTimedOut | Self::TooManyTimeouts => {
                out.write_str("request timed out.")
            }
            Self::Refused(error) => {
                let meaning = error.description().to_bytes().escape_ascii();
                write!(out, "Bad response {} ({meaning})", error.0)
            }
            Self::Unreachable(errno) => ErrorText(errno).fmt(out),
        }
    }
}

/// A query goes to a server of the first of these classes that has one.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Preference {
    Answering,
    RecentlyFailed,
    Down,
}

#[derive(Clone, Copy)]
enum State {
    Up(Up),
    Down(Down),
}

impl Default for State {
    fn default() -> Self {
        Self::Up(Up::default())
    }
}

#[derive(Clone, Copy, Default)]
struct Up {
    /// Timeouts since the last message from the server.
    timeouts: u8,
    /// Until when the other servers are preferred.
    avoided_until: Option<Micros>,
}

#[derive(Clone, Copy)]
struct Down {
    failed_probes: u32,
    /// When the next probe is due. `None` while one is in flight.
    probe_time: Option<Micros>,
    /// Whether probing goes on in a resolver that would otherwise let go of the loop. As in
    /// libevent, it does from a query's final timeout until another query ends on the server.
    probes_when_idle: bool,
}

#[derive(Default)]
pub(super) struct Health {
    state: Cell<State>,
    probe_timer: OwnedEvent,
    probe: Slot<Request>,
}

impl Health {
    pub fn bind(&self, base: &Shared<Base>, server: &Shared<Nameserver>) {
        self.probe_timer.bind(base, server, -1, What::empty(), Nameserver::on_probe_timer);
    }

    fn up(&self) -> Option<Up> {
        if let State::Up(up) = self.state.get() { Some(up) } else { None }
    }

    fn down(&self) -> Option<Down> {
        if let State::Down(down) = self.state.get() { Some(down) } else { None }
    }
}

impl Nameserver {
    pub fn is_up(&self) -> bool {
        self.health.up().is_some()
    }

    pub fn preference(&self) -> Preference {
        match self.health.state.get() {
            State::Up(Up { avoided_until: Some(end), .. }) if self.now() < end => {
                Preference::RecentlyFailed
            }
            State::Up(_) => Preference::Answering,
            State::Down(_) => Preference::Down,
        }
    }

    pub fn note_message_received(&self) {
        if self.is_up() {
            self.health.state.take();
        }
    }

    pub fn note_timeout(&self) {
        let Some(up) = self.health.up() else { return };
        if up.timeouts >= self.resolver.options.get().max_timeouts {
            return self.mark_down(FailureReason::TooManyTimeouts);
        }
        self.health.state.set(State::Up(Up { timeouts: up.timeouts + 1, ..up }));
        self.avoid();
    }

    /// Lets the other servers go first, for as long as a probe would wait.
    pub fn avoid(&self) {
        if let Some(up) = self.health.up() {
            let avoided_until = Some(self.time_after(self.resolver.options.get().probe_delay(0)));
            self.health.state.set(State::Up(Up { avoided_until, ..up }));
        }
    }

    pub fn note_query_ended(&self) {
        if let Some(down) = self.health.down().filter(|_| self.health.probe.get().is_none()) {
            self.health.state.set(State::Down(Down { probes_when_idle: false, ..down }));
        }
    }

    pub fn mark_down(&self, reason: FailureReason) {
        if !self.is_up() {
            return;
        }
        self.plan_probe(0, reason == FailureReason::LastAttemptTimedOut);
        report!(Message, "Nameserver {} has failed: {reason}", self.peer);
        if !self.resolver.servers().any(|server| server.is_up()) {
            report!(Message, "All nameservers have failed");
        }
    }

    pub fn mark_up(&self) {
        if !self.is_up() {
            self.stop_probing();
            report!(Message, "Nameserver {} is back up", self.peer);
        }
    }

    /// Leaves the server up.
    pub fn stop_probing(&self) {
        self.health.state.take();
        self.health.probe_timer.delete();
        self.health.probe.take().inspect(Request::abandon);
    }

    pub fn pause_probing(&self) {
        if self.health.down().is_some_and(|down| !down.probes_when_idle) {
            self.health.probe_timer.delete();
        }
    }

    pub fn resume_probing(&self) {
        if let Some(time) = self.health.down().and_then(|down| down.probe_time) {
            let wait = clock::to_timeval(time.saturating_sub(self.now()).max(0));
            // Without the timer, the server still comes back when it answers a query.
            let _ = self.health.probe_timer.add(Some(wait.into()));
        }
    }

    fn plan_probe(&self, failed_probes: u32, probes_when_idle: bool) {
        let delay = self.resolver.options.get().probe_delay(failed_probes);
        let probe_time = Some(self.time_after(delay));
        self.health.state.set(State::Down(Down { failed_probes, probe_time, probes_when_idle }));
        self.resume_probing();
    }

    fn on_probe_timer(this: &Shared<Self>, _: What) {
        let _guard = this.resolver.lock.guard();
        // Another thread may have closed the server while we waited for the lock.
        let Some(down @ Down { probe_time: Some(_), .. }) = this.health.down() else { return };
        this.health.state.set(State::Down(Down { probe_time: None, ..down }));
        match Self::new_probe(this) {
            Some(probe) => {
                this.health.probe.set(&probe);
                Request::launch(&probe);
                this.resolver.update_listening();
            }
            None => this.on_probe_failure(),
        }
    }

    fn new_probe(this: &Shared<Self>) -> Option<Shared<Request>> {
        if this.resolver.in_flight.is_full() {
            return None;
        }
        let params = RequestParams {
            search: Search::only(Name::from_text(PROBE_NAME)?),
            record_type: RecordType::A,
            flags: QueryFlags::empty(),
            routing: Routing::Probe(this.clone()),
        };
        // A probe that succeeds is abandoned, so only failures come here.
        let on_failure = Method::new(this, |server, _| server.on_probe_failure());
        Request::new(&this.resolver, params, Some(Recipient::Library(on_failure))).ok()
    }

    fn on_probe_failure(&self) {
        self.health.probe.take();
        if let Some(down) = self.health.down() {
            self.plan_probe(down.failed_probes.saturating_add(1), down.probes_when_idle);
        }
    }

    fn now(&self) -> Micros {
        self.resolver.event_base().map_or(0, |base| base.now())
    }

    fn time_after(&self, delay: Duration) -> Micros {
        self.now() + delay.as_micros() as Micros
    }
}
