//! Hands a connection over to another protocol.

use super::Server;
use super::report::Outcome;
use super::session::{Phase, Session};
use crate::bufferevent::Directions;
use crate::error::Failed;
use crate::http::request::Request;
use crate::http::status;
use crate::http::transport::Upgraded;
use crate::mem::{Link, Linked, Method, Shared};

/// What a server tells the protocol to which it has handed a connection.
#[derive(Clone, Copy)]
pub enum ServerEnd {
    /// Wind the connection up.
    Draining,
    /// Drop the [`Upgraded`] now.
    Freed,
}

/// A server's note of a connection that it has handed over, and that still counts as its own.
pub(super) struct Handover {
    server: Shared<Server>,
    on_server_end: Method<ServerEnd>,
    link: Link<Handover>,
}

impl Linked for Handover {
    fn link(&self) -> &Link<Self> {
        &self.link
    }
}

impl Shared<Handover> {
    fn forget(&self, (): ()) {
        self.server.handovers.remove(self);
        self.server.count_closed();
    }
}

impl Handover {
    pub fn tell(&self, end: ServerEnd) {
        self.on_server_end.call(end);
    }
}

impl Shared<Request> {
    /// Whether its server is draining, and so starts nothing that would last.
    pub fn is_too_late_to_upgrade(&self) -> bool {
        self.with_session(|session| session.server().drain.has_begun()) == Some(true)
    }

    /// Replies 101 with the output headers, and frees the request and its connection without
    /// the close callback.
    ///
    /// On failure nothing has been sent, and the request is still to be answered.
    pub fn switch_protocols(&self, on_server_end: Method<ServerEnd>) -> Result<Upgraded, Failed> {
        self.with_session(|session| session.upgrade(self, on_server_end)).unwrap_or(Err(Failed))
    }
}

impl Session<'_> {
    fn upgrade(
        self,
        request: &Shared<Request>,
        on_server_end: Method<ServerEnd>,
    ) -> Result<Upgraded, Failed> {
        if self.phase() != Phase::Handling {
            return Err(Failed);
        }
        let server = self.server().clone();
        let handover = Shared::new(Handover { server, on_server_end, link: Link::default() })?;
        request.set_status(status::SWITCHING_PROTOCOLS, None)?;
        let head = request.fields.borrow().reply_head()?;
        self.enable(Directions::WRITE);
        self.queue(&head)?;
        self.set_socket_timeouts(None, None);
        self.report(request, Outcome::Sent);
        self.hand_over()?;
        self.server().handovers.push_back(&handover);
        Ok(Upgraded::new(&self.transport, Some(Method::new(&handover, Shared::<Handover>::forget))))
    }
}
