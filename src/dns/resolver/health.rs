//! Marking servers down, and probing them until they are back.

use std::cell::Cell;
use std::fmt;

use super::request::{Plan, Recipient};
use super::{Nameserver, QueryFlags, Request};
use crate::dns::Error;
use crate::dns::config::Search;
use crate::dns::log::report;
use crate::dns::wire::{Name, TYPE_A};
use crate::event::{Base, OwnedEvent, What};
use crate::mem::{Method, Shared, Slot};
use crate::sys::Errno;
use crate::sys::clock::{self, Micros};
use crate::util::log::ErrorText;

/// What libevent asks for, and so what programs' own servers and filters expect.
const PROBE_NAME: &[u8] = b"google.com";

/// Why a server is marked down.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fault {
    /// A query's last attempt went unanswered.
    TimedOut,
    TooManyTimeouts,
    Refused(Error),
    Unreachable(Errno),
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::TimedOut | Self::TooManyTimeouts => out.write_str("request timed out."),
            Self::Refused(error) => {
                let meaning = error.description().to_bytes().escape_ascii();
                write!(out, "Bad response {} ({meaning})", error.0)
            }
            Self::Unreachable(errno) => ErrorText(errno).fmt(out),
        }
    }
}

#[derive(Default)]
pub(super) struct Health {
    timer: OwnedEvent,
    is_down: Cell<bool>,
    /// Timeouts since the last thing heard from the server.
    timeouts: Cell<u8>,
    failed_probes: Cell<u32>,
    /// When the next probe is due, if one is planned.
    probe_time: Cell<Option<Micros>>,
    probe: Slot<Request>,
    /// Whether probing goes on in a resolver that would otherwise let go of the loop. As in
    /// libevent, it does from a query's final timeout until another query ends on the server.
    probes_when_idle: Cell<bool>,
}

impl Health {
    pub fn bind(&self, base: &Shared<Base>, server: &Shared<Nameserver>) {
        self.timer.bind(base, server, -1, What::empty(), Nameserver::on_probe_timer);
    }
}

impl Nameserver {
    pub fn is_up(&self) -> bool {
        !self.health.is_down.get()
    }

    pub fn note_sign_of_life(&self) {
        self.health.timeouts.set(0);
    }

    pub fn note_timeout(&self) {
        match self.health.timeouts.get() {
            count if count < self.resolver.options.get().max_timeouts => {
                self.health.timeouts.set(count + 1);
            }
            _ => self.mark_down(Fault::TooManyTimeouts),
        }
    }

    /// A query has ended here, or has been moved away.
    pub fn note_departure(&self) {
        if self.health.probe.get().is_none() {
            self.health.probes_when_idle.set(false);
        }
    }

    pub fn mark_down(&self, fault: Fault) {
        if self.health.is_down.replace(true) {
            return;
        }
        self.health.timeouts.set(0);
        self.health.failed_probes.set(0);
        self.health.probes_when_idle.set(fault == Fault::TimedOut);
        self.plan_probe();
        report!(Message, "Nameserver {} has failed: {fault}", self.peer);
        if !self.resolver.servers().any(|server| server.is_up()) {
            report!(Message, "All nameservers have failed");
        }
    }

    pub fn mark_up(&self) {
        if self.health.is_down.replace(false) {
            self.stop_probing();
            report!(Message, "Nameserver {} is back up", self.peer);
        }
    }

    pub fn stop_probing(&self) {
        self.health.timer.delete();
        self.health.probe_time.set(None);
        self.health.probe.take().inspect(Request::abandon);
    }

    pub fn pause_probing(&self) {
        if !self.health.probes_when_idle.get() {
            self.health.timer.delete();
        }
    }

    pub fn resume_probing(&self) {
        if let (Some(time), Ok(base)) = (self.health.probe_time.get(), self.resolver.event_base()) {
            let wait = clock::to_timeval(time.saturating_sub(base.now()).max(0));
            // Without the timer, the server still comes back when it answers a query.
            let _ = self.health.timer.add(Some(wait.into()));
        }
    }

    fn plan_probe(&self) {
        let delay = self.resolver.options.get().probe_delay(self.health.failed_probes.get());
        let now = self.resolver.event_base().ok().map(|base| base.now());
        self.health.probe_time.set(now.map(|now| now + delay.as_micros() as Micros));
        self.resume_probing();
    }

    fn on_probe_timer(this: &Shared<Self>, _: What) {
        let _guard = this.resolver.lock.guard();
        if this.health.probe_time.take().is_none() {
            return;
        }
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
        if this.resolver.flight.is_full() {
            return None;
        }
        let search = Search::only(Name::from_text(PROBE_NAME)?);
        let probed = Some(this.clone());
        let plan = Plan { search, record_type: TYPE_A, flags: QueryFlags::empty(), probed };
        // A probe that succeeds is abandoned, so only failures come here.
        let on_failure = Method::new(this, |server, _| server.on_probe_failure());
        Request::new(&this.resolver, plan, Some(Recipient::Library(on_failure))).ok()
    }

    fn on_probe_failure(&self) {
        self.health.probe.take();
        self.health.failed_probes.set(self.health.failed_probes.get().saturating_add(1));
        self.plan_probe();
    }
}
