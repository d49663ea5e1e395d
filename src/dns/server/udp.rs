//! A server port's UDP socket.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;

use super::{Sent, ServerPort};
use crate::dns::log::report;
use crate::dns::{DATAGRAM_BUFFER_LEN, MESSAGES_PER_TURN};
use crate::error::Failed;
use crate::event::{Deferred, OwnedEvent, What};
use crate::mem::{Shared, TryGrow};
use crate::sys::net::{self, SocketAddress};
use crate::sys::{Errno, Fd, fd};
use crate::util::log::ErrorText;

/// Responses beyond this many are dropped while the socket has no room. Their clients ask again.
const MAX_BACKLOG: usize = 4096;

#[derive(Default)]
pub(super) struct UdpPort {
    readable: OwnedEvent,
    writable: OwnedEvent,
    /// The requests that the program holds.
    unanswered: Cell<usize>,
    backlog: RefCell<VecDeque<(Vec<u8>, SocketAddress)>>,
    /// Keeps a port alive for its backlog after the program has closed it, until the base is freed.
    on_base_free: Deferred,
    /// Whether the socket is to be closed when nothing needs it any more.
    is_closing: Cell<bool>,
}

impl UdpPort {
    pub fn open(&self, port: &Shared<ServerPort>, fd: Fd) -> Result<(), Failed> {
        self.readable.bind(&port.base, port, fd, What::READ | What::PERSIST, Self::on_readable);
        self.writable.bind(&port.base, port, fd, What::WRITE | What::PERSIST, Self::on_writable);
        self.readable.add(None)
    }

    pub fn begin_close(&self) {
        self.readable.delete();
        self.is_closing.set(true);
        self.close_if_done();
    }

    pub fn begin_request(&self) {
        self.unanswered.set(self.unanswered.get() + 1);
    }

    pub fn end_request(&self) {
        self.unanswered.set(self.unanswered.get() - 1);
        self.close_if_done();
    }

    fn close_if_done(&self) {
        if self.unanswered.get() == 0 && self.backlog.borrow().is_empty() && self.is_closing.take()
        {
            let _ = fd::close(self.readable.fd());
        }
    }

    pub fn send(&self, port: &Shared<ServerPort>, message: Vec<u8>, peer: SocketAddress) -> Sent {
        match net::send_to(self.writable.fd(), &message, &peer) {
            Ok(_) => return Sent::Now,
            Err(Errno::EAGAIN) => {
                let mut backlog = self.backlog.borrow_mut();
                if backlog.len() < MAX_BACKLOG && self.writable.add(None).is_ok() {
                    self.on_base_free.at_close(&port.base, port, Self::drop_backlog);
                    if backlog.try_push((message, peer)).is_err() && backlog.is_empty() {
                        self.stop_sending(port);
                    }
                }
            }
            Err(errno) => report!(Debug, "Dropping a response: {}", ErrorText(errno)),
        }
        Sent::NotYet
    }

    fn stop_sending(&self, port: &ServerPort) {
        self.writable.delete();
        self.on_base_free.cancel(&port.base);
    }

    fn drop_backlog(port: &Shared<ServerPort>) {
        let _guard = port.lock.guard();
        let Some(this) = port.datagrams() else { return };
        this.backlog.take();
        this.close_if_done();
    }

    fn on_writable(port: &Shared<ServerPort>, _: What) {
        let _guard = port.lock.guard();
        let Some(this) = port.datagrams() else { return };
        let mut backlog = this.backlog.borrow_mut();
        while let Some((message, peer)) = backlog.front() {
            if net::send_to(this.writable.fd(), message, peer) == Err(Errno::EAGAIN) {
                return;
            }
            backlog.pop_front();
        }
        drop(backlog);
        this.stop_sending(port);
        this.close_if_done();
    }

    fn on_readable(port: &Shared<ServerPort>, _: What) {
        let _guard = port.lock.guard();
        let Some(this) = port.datagrams() else { return };
        let mut buffer = [0; DATAGRAM_BUFFER_LEN];
        for _ in (0..MESSAGES_PER_TURN).take_while(|_| port.is_open()) {
            match net::receive_from(this.readable.fd(), &mut buffer) {
                Ok((len, peer)) => ServerPort::on_message(port, &buffer[..len], peer, None),
                Err(Errno::EAGAIN | Errno::EINTR) => return,
                Err(errno) => {
                    return report!(Warning, "Error reading a query: {}", ErrorText(errno));
                }
            }
        }
    }
}
