//! A client's connections, and the calls that wait for one of them.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::time::Duration;

use super::{Call, Hooks, Outcome};
use crate::event::Base;
use crate::http::{Client, Connection, Wait};
use crate::mem::{OutOfMemory, Shared, TryGrow};
use crate::sys::clock;

/// `struct evrpc_pool`
#[derive(Default)]
#[repr(C)]
pub struct Pool {
    /// First, as in a service, since the hook functions are given either.
    pub(super) hooks: Hooks,
    base: Option<Shared<Base>>,
    /// `None` leaves the connections' own timeouts to apply, and zero means no limit at all.
    timeout: Cell<Option<Duration>>,
    connections: RefCell<Vec<Shared<Connection>>>,
    waiting: RefCell<VecDeque<Shared<Call>>>,
    /// How many finished calls have yet to pass their turn on.
    turns_to_pass: Cell<usize>,
    closed: Cell<bool>,
}

impl Pool {
    pub fn new(base: Option<Shared<Base>>) -> Result<Shared<Self>, OutOfMemory> {
        Shared::new(Self { base, ..Self::default() })
    }

    /// Takes over a connection, or frees it if there is no memory to keep it.
    pub fn add_connection(&self, connection: &Shared<Connection>) {
        if self.connections.borrow_mut().try_push(connection.clone()).is_err() {
            return connection.free();
        }
        let Some(client) = connection.client() else { return };
        if let Some(base) = &self.base {
            // A connection that was given another base works just as well there.
            _ = client.set_base(base);
        }
        if !client.has_timeout() {
            self.apply_timeout(connection);
        }
        self.start_one();
    }

    pub fn remove_connection(&self, connection: &Shared<Connection>) {
        self.connections.borrow_mut().retain(|each| each != connection);
    }

    pub fn set_timeout(&self, timeout: Option<Duration>) {
        self.timeout.set(timeout);
        self.connections.borrow().iter().for_each(|connection| self.apply_timeout(connection));
    }

    fn apply_timeout(&self, connection: &Shared<Connection>) {
        match self.timeout.get() {
            Some(Duration::ZERO) => [Wait::Connect, Wait::Read, Wait::Write]
                .into_iter()
                .for_each(|phase| connection.set_phase_timeout(phase, None)),
            timeout => connection.set_timeout(
                timeout.map(|timeout| clock::from_fields(timeout.as_secs().cast_signed(), 0)),
            ),
        }
    }

    /// How long a call may take once its HTTP request is made.
    pub(super) fn time_limit(&self) -> Option<Duration> {
        self.timeout.get().filter(|timeout| !timeout.is_zero())
    }

    /// Queues a call. Its callback runs even if that fails.
    pub(super) fn submit(&self, call: &Shared<Call>) -> Result<(), OutOfMemory> {
        let queued = self.waiting.borrow_mut().try_push(call.clone());
        match queued {
            Ok(()) => self.start_one(),
            Err(_) => call.report(Outcome::Unstarted, None),
        }
        queued
    }

    /// Starts the next call after one has finished. That one may fail at once too, and so may all
    /// the rest, so they take turns in a loop instead of on the stack.
    pub(super) fn pass_turn(&self) {
        let is_looping = self.turns_to_pass.get() > 0;
        self.turns_to_pass.update(|turns| turns + 1);
        while !is_looping && self.turns_to_pass.get() > 0 {
            self.start_one();
            self.turns_to_pass.update(|turns| turns - 1);
        }
    }

    fn start_one(&self) {
        let idle = self
            .connections
            .borrow()
            .iter()
            .find(|each| each.client().is_some_and(Client::is_idle))
            .cloned();
        let Some(connection) = idle else { return };
        let Some(call) = self.waiting.borrow_mut().pop_front() else { return };
        Call::start(&call, connection);
    }

    pub(super) fn is_closed(&self) -> bool {
        self.closed.get()
    }

    /// Frees the connections, and drops every call without its callback.
    pub fn close(&self) {
        self.closed.set(true);
        self.waiting.take();
        self.hooks.close();
        self.connections.take().iter().for_each(|connection| connection.free());
    }
}
