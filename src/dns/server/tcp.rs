//! A server port's TCP clients.

use std::cell::Cell;
use std::time::Duration;

use super::{Sent, ServerPort};
use crate::dns::MESSAGES_PER_TURN;
use crate::dns::stream::{Stream, StreamError};
use crate::error::Failed;
use crate::event::{Deferred, OwnedEvent, What};
use crate::listener::{Accepted, Listener};
use crate::mem::{Link, Linked, List, Method, Shared, Slot};
use crate::sys::fd::{OwnedFd, set_nonblocking};
use crate::sys::net::SocketAddress;

pub(super) struct TcpPort {
    listener: Slot<Listener>,
    all: List<Client>,
    count: Cell<usize>,
    pub max: Cell<usize>,
    pub idle_timeout: Cell<Duration>,
}

impl TcpPort {
    pub fn new(listener: &Shared<Listener>) -> Self {
        let clients = Self {
            listener: Slot::default(),
            all: List::default(),
            count: Cell::new(0),
            max: Cell::new(10),
            idle_timeout: Cell::new(Duration::from_secs(10)),
        };
        clients.listener.set(listener);
        clients
    }

    pub fn accept_from(listener: &Listener, port: &Shared<ServerPort>) {
        // A connection that cannot be served is closed.
        listener.set_handler(Method::new(port, |port, accepted| _ = Client::admit(port, accepted)));
    }

    /// Stops reading from every client, and returns the listener for the caller to close.
    pub fn begin_close(&self) -> Option<Shared<Listener>> {
        for client in self.all.iter() {
            client.input_ended.set(true);
            Client::update(&client);
        }
        self.listener.take()
    }
}

pub(super) struct Client {
    stream: Stream,
    idle_timer: OwnedEvent,
    /// Closes a client that is still being written to when the base is freed.
    on_base_free: Deferred,
    link: Link<Self>,
    port: Shared<ServerPort>,
    peer: SocketAddress,
    /// Its requests that the program holds.
    unanswered: Cell<usize>,
    /// Whether no more queries are to come.
    input_ended: Cell<bool>,
}

impl Linked for Client {
    fn link(&self) -> &Link<Self> {
        &self.link
    }
}

impl Client {
    fn admit(port: &Shared<ServerPort>, Accepted { fd, peer }: Accepted) -> Result<(), Failed> {
        let socket = OwnedFd::adopt(fd);
        let _guard = port.lock.guard();
        let has_room =
            |clients: &&TcpPort| port.is_open() && clients.count.get() < clients.max.get();
        let clients = port.clients().filter(has_room).ok_or(Failed)?;
        set_nonblocking(fd, true)?;
        let this = Shared::new(Self {
            stream: Stream::default(),
            idle_timer: OwnedEvent::default(),
            on_base_free: Deferred::default(),
            link: Link::default(),
            port: port.clone(),
            peer,
            unanswered: Cell::new(0),
            input_ended: Cell::new(false),
        })?;
        this.idle_timer.bind(&port.base, &this, -1, What::empty(), Self::on_idle);
        this.stream.open(&port.base, &this, socket, Self::on_ready)?;
        this.restart_idle_timer()?;
        this.on_base_free.at_close(&port.base, &this, Self::close);
        clients.all.push_back(&this);
        clients.count.set(clients.count.get() + 1);
        Ok(())
    }

    pub fn begin_request(&self) {
        self.unanswered.set(self.unanswered.get() + 1);
    }

    pub fn end_request(this: &Shared<Self>) {
        this.unanswered.set(this.unanswered.get() - 1);
        Self::update(this);
    }

    pub fn send(&self, message: &[u8]) -> Result<Sent, Failed> {
        if !self.stream.is_open() {
            return Ok(Sent::NotYet);
        }
        self.restart_idle_timer()?;
        self.stream.queue(message)?;
        if self.stream.flush().is_err() {
            self.stream.close();
            return Ok(Sent::NotYet);
        }
        Ok(Sent::Now)
    }

    /// Only whole messages count as activity, so that a trickle of bytes cannot hold a place.
    fn restart_idle_timer(&self) -> Result<(), Failed> {
        let timeout = self.port.clients().map(|clients| clients.idle_timeout.get());
        match timeout.filter(|timeout| !timeout.is_zero()) {
            Some(timeout) => self.idle_timer.add(Some(timeout.into()))?,
            None => self.idle_timer.delete(),
        }
        Ok(())
    }

    fn on_idle(this: &Shared<Self>, _: What) {
        let _guard = this.port.lock.guard();
        Self::close(this);
    }

    fn on_ready(this: &Shared<Self>, _: What) {
        let _guard = this.port.lock.guard();
        match this.stream.flush().and_then(|()| Self::read_queries(this)) {
            Ok(()) => {}
            Err(StreamError::EndOfInput) => this.input_ended.set(true),
            Err(StreamError::Failed) => this.stream.close(),
        }
        Self::update(this);
    }

    fn read_queries(this: &Shared<Self>) -> Result<(), StreamError> {
        for _ in (0..MESSAGES_PER_TURN).take_while(|_| this.may_ask()) {
            let Some(message) = this.stream.receive()? else { break };
            this.restart_idle_timer().map_err(|Failed| StreamError::Failed)?;
            ServerPort::on_message(&this.port, &message, this.peer, Some(this));
        }
        Ok(())
    }

    /// A client that does not read its responses is not read either, so they cannot pile up.
    fn may_ask(&self) -> bool {
        !self.input_ended.get() && !self.stream.has_output()
    }

    /// Reads, waits or closes, as the client's state requires.
    fn update(this: &Shared<Self>) {
        let is_done =
            this.input_ended.get() && this.unanswered.get() == 0 && !this.stream.has_output();
        if is_done || !this.stream.is_open() || this.stream.set_reading(this.may_ask()).is_err() {
            Self::close(this);
        }
    }

    fn close(this: &Shared<Self>) {
        this.on_base_free.cancel(&this.port.base);
        this.idle_timer.delete();
        this.stream.close();
        if let Some(clients) = this.port.clients().filter(|clients| clients.all.remove(this)) {
            clients.count.set(clients.count.get() - 1);
        }
    }
}
