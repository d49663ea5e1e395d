//! A TCP connection to a name server (RFC 7766).

use std::cell::Cell;

use super::{Nameserver, Request};
use crate::dns::MESSAGES_PER_TURN;
use crate::dns::stream::{Stream, StreamError};
use crate::dns::wire::Header;
use crate::error::Failed;
use crate::event::{OwnedEvent, What};
use crate::mem::Shared;
use crate::sys::{Errno, net};

pub(super) struct Connection {
    stream: Stream,
    idle_timer: OwnedEvent,
    server: Shared<Nameserver>,
    /// How many requests await their reply here.
    users: Cell<usize>,
    has_answered: Cell<bool>,
}

impl Connection {
    /// Starts a connection that closes when its last user leaves.
    pub fn open(server: &Shared<Nameserver>) -> Result<Shared<Self>, Errno> {
        let socket = net::tcp_socket(server.address.family())?;
        if let Some(mut source) = server.source {
            // A fixed port would allow only one connection at a time.
            source.set_port(0);
            net::bind(socket.raw(), &source.into())?;
        }
        match net::connect(socket.raw(), &server.address) {
            Ok(()) | Err(Errno::EINPROGRESS | Errno::EINTR) => {}
            Err(errno) => return Err(errno),
        }
        let this = Shared::new(Self {
            stream: Stream::default(),
            idle_timer: OwnedEvent::default(),
            server: server.clone(),
            users: Cell::new(0),
            has_answered: Cell::new(false),
        })?;
        let opened = server.resolver.event_base().and_then(|base| {
            this.idle_timer.bind(base, &this, -1, What::empty(), Self::on_idle);
            this.stream.open(base, &this, socket, Self::on_ready)
        });
        opened.map(|()| this).map_err(|Failed| Errno::ENOMEM)
    }

    /// The server's own connection, which lingers for the next query.
    pub fn shared(server: &Shared<Nameserver>) -> Result<Shared<Self>, Errno> {
        match server.connection.get().filter(|connection| connection.stream.is_open()) {
            Some(connection) => Ok(connection),
            None => Self::open(server).inspect(|connection| server.connection.set(connection)),
        }
    }

    /// Sends a query. Even after a failure the caller must [`Self::leave`].
    pub fn join(&self, query: &[u8]) -> Result<(), Failed> {
        self.users.set(self.users.get() + 1);
        self.idle_timer.delete();
        self.stream.queue(query)
    }

    pub fn leave(this: &Shared<Self>) {
        this.users.set(this.users.get() - 1);
        if this.users.get() > 0 {
            return;
        }
        // One that has answered nothing, or takes no more, may be stuck.
        let lingers = this.is_shared() && this.has_answered.get() && !this.stream.has_output();
        let timeout = this.server.resolver.options.get().tcp_idle_timeout;
        if !(lingers && this.stream.is_open() && this.idle_timer.add(Some(timeout.into())).is_ok())
        {
            this.close();
        }
    }

    pub fn close(&self) {
        self.idle_timer.delete();
        self.stream.close();
    }

    fn is_shared(&self) -> bool {
        self.server.connection.get().is_some_and(|shared| std::ptr::eq(&*shared, self))
    }

    fn on_idle(this: &Shared<Self>, _: What) {
        let _guard = this.server.resolver.lock.guard();
        if this.users.get() == 0 {
            this.close();
        }
    }

    fn on_ready(this: &Shared<Self>, _: What) {
        let resolver = &this.server.resolver;
        let _guard = resolver.lock.guard();
        if Self::read_replies(this).and_then(|()| this.stream.flush()).is_err() {
            let is_routine = this.is_shared() && this.has_answered.get();
            this.close();
            for request in resolver.in_flight.iter().filter(|request| request.exchange.uses(this)) {
                if is_routine {
                    Request::repeat_attempt(&request);
                } else {
                    Request::give_up_attempt(&request);
                }
            }
        }
        resolver.send_waiting();
    }

    fn read_replies(this: &Shared<Self>) -> Result<(), StreamError> {
        for _ in 0..MESSAGES_PER_TURN {
            let Some(message) = this.stream.receive()? else { break };
            this.server.note_message_received();
            let in_flight = &this.server.resolver.in_flight;
            let request = Header::parse(&message).and_then(|header| in_flight.find(header.id));
            if let Some(request) = request.filter(|request| request.exchange.uses(this)) {
                // Set beforehand, since the request may leave during the call.
                let had_answered = this.has_answered.replace(true);
                let is_reply = Request::on_message(&request, &this.server, &message);
                this.has_answered.set(had_answered || is_reply);
            }
        }
        Ok(())
    }
}
