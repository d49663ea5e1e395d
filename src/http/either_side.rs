//! Calls that mean one thing for a client's connection or request, and another for a server's.

use libc::timeval;

use super::client::Wait;
use super::connection::Connection;
use super::request::Request;
use super::status;
use crate::bufferevent::Direction;
use crate::event::Base;
use crate::mem::Shared;

impl Shared<Connection> {
    /// As in libevent, a client that was not given a base has none to show.
    pub fn base(&self) -> Option<Shared<Base>> {
        match self.client() {
            Some(client) => client.given_base(),
            None => self.transport.base(),
        }
    }

    /// Closes the connection and frees its requests, with only the close callback.
    pub fn free(&self) {
        if let Some(client) = self.client() {
            client.free();
        } else if let Some(session) = self.session() {
            session.close();
        }
    }

    /// Sets all timeouts; `None` gives a client's defaults, also on a server's connection.
    pub fn set_timeout(&self, timeout: Option<timeval>) {
        match self.client() {
            Some(client) => client.set_timeout(timeout),
            None => self.set_socket_timeouts(
                timeout.or(Some(Wait::Read.default_timeout())),
                timeout.or(Some(Wait::Write.default_timeout())),
            ),
        }
    }

    /// Sets one timeout; `None` means none.
    pub fn set_phase_timeout(&self, wait: Wait, timeout: Option<timeval>) {
        let present = |direction| self.transport.raw_timeout(direction);
        match (self.client(), wait) {
            (Some(client), _) => client.set_phase_timeout(wait, timeout),
            (None, Wait::Read) => self.set_socket_timeouts(timeout, present(Direction::Write)),
            (None, Wait::Write) => self.set_socket_timeouts(present(Direction::Read), timeout),
            (None, Wait::Connect) => {}
        }
    }
}

impl Shared<Request> {
    /// Frees the request. A connection that is still working on it gives up, silently.
    pub fn free(&self) {
        self.on_response.take();
        let Some(connection) = self.connection() else { return self.free_unanswered() };
        self.release();
        self.fields.borrow_mut().on_error = None;
        if let Some(client) = connection.client() {
            client.cancel(self);
        } else if let Some(session) = connection.session() {
            session.give_up();
        }
    }

    /// Gives up on a client's request, without its completion callback. As in libevent, a
    /// server's is answered as a bad one.
    pub fn cancel(&self) {
        let connection = self.connection();
        match connection.as_ref().map(|connection| connection.client()) {
            Some(Some(client)) => client.cancel(self),
            None if !self.is_handed_off() => self.retire(),
            _ => self.send_error(status::BAD_REQUEST, None),
        }
    }
}
