//! Hands a connection over to another protocol.

use super::Server;
use super::session::{Phase, Session};
use crate::bufferevent::{BufferEvent, Directions};
use crate::error::Failed;
use crate::http::transport::close_transport;
use crate::http::{Request, status};
use crate::mem::{Link, Linked, Method, Shared};

/// A server's note of a connection that it has handed over.
pub(super) struct Tenant {
    on_server_free: Method,
    link: Link<Tenant>,
}

impl Linked for Tenant {
    fn link(&self) -> &Link<Self> {
        &self.link
    }
}

impl Tenant {
    pub fn evict(&self) {
        self.on_server_free.call(());
    }
}

/// A connection that no longer speaks HTTP, but still counts as its server's. Dropping it frees
/// the bufferevent and closes the socket.
pub struct Upgraded {
    transport: Shared<BufferEvent>,
    server: Shared<Server>,
    tenant: Shared<Tenant>,
}

impl Upgraded {
    /// It has no callbacks or timeouts, and holds whatever the client sent after its request.
    pub fn bufferevent(&self) -> &Shared<BufferEvent> {
        &self.transport
    }
}

impl Drop for Upgraded {
    fn drop(&mut self) {
        self.server.tenants.remove(&self.tenant);
        self.server.connection_count.update(|count| count - 1);
        close_transport(&self.transport);
    }
}

impl Shared<Request> {
    /// Replies 101 with the output headers, and frees the request and its connection without
    /// the close callback. Freeing the server calls `on_server_free`, which must drop the result.
    ///
    /// On failure nothing has been sent, and the request is still to be answered.
    pub fn switch_protocols(&self, on_server_free: Method) -> Result<Upgraded, Failed> {
        self.with_session(|session| session.upgrade(self, on_server_free)).unwrap_or(Err(Failed))
    }
}

impl Session<'_> {
    fn upgrade(self, request: &Request, on_server_free: Method) -> Result<Upgraded, Failed> {
        if self.phase() != Phase::Handling {
            return Err(Failed);
        }
        let tenant = Shared::new(Tenant { on_server_free, link: Link::default() })?;
        request.set_status(status::SWITCHING_PROTOCOLS, None)?;
        let head = request.fields.borrow().reply_head()?;
        self.enable(Directions::WRITE);
        self.queue(&head)?;
        self.set_socket_timeouts(None, None);
        self.hand_over()?;
        self.server().tenants.push_back(&tenant);
        Ok(Upgraded { transport: self.transport.clone(), server: self.server().clone(), tenant })
    }
}
