//! WebSocket (RFC 6455), on a connection taken over from the HTTP server or peer.

#![forbid(unsafe_code)]

mod connect;
pub mod decoder;
pub mod frame;
mod handshake;
mod keepalive;
#[cfg(test)]
mod tests;

use std::cell::{Cell, RefCell};
use std::ffi::{c_int, c_void};
use std::time::Duration;

pub use self::connect::connect;
use self::decoder::{Decoder, Item};
use self::frame::{MAX_HEADER, Opcode, Sender, Status};
use self::handshake::Offer;
use self::keepalive::Keepalive;
pub use self::keepalive::Schedule;
use crate::abi::Callback;
use crate::bufferevent::{BufferEvent, Directions, Events, Finishing, Notice, Trigger, Wanted};
use crate::error::Failed;
use crate::http::{Request, ServerEnd, Upgraded};
use crate::mem::{Method, Shared, Slot};
use crate::util::random;

/// With more output than this waiting, only the latest ping is answered (section 5.5.3), so that a
/// peer which never reads cannot make the output grow.
const PONG_BACKLOG: usize = 64 << 10;
/// How long the last bytes may take to arrive once they have left the output.
const LINGER: Duration = Duration::from_secs(60);
/// How long a refused peer must be silent before we take it to have finished sending.
const QUIET: Duration = Duration::from_millis(200);

/// Stands for the status of a close frame that has none (section 7.4.1).
const NO_STATUS: u16 = 1005;

const END_OF_INPUT: Events = Events::READING.union(Events::EOF);
const SILENCE: Events = Events::READING.union(Events::TIMEOUT);

pub type MessageCallback =
    Callback<unsafe extern "C-unwind" fn(*mut WebSocket, c_int, *const u8, usize, *mut c_void)>;
pub type CloseCallback = Callback<unsafe extern "C-unwind" fn(*mut WebSocket, *mut c_void)>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Open,
    /// Like `Closing`, for a peer that may be in the middle of sending what we refused. Cut off
    /// there, it would see a reset in place of our status.
    Refusing,
    /// Our close frame is the last thing to send, and nothing more is delivered.
    Closing,
    Ended,
}

/// `struct evws_connection`. The lock of its bufferevent guards it.
pub struct WebSocket {
    transport: Shared<BufferEvent>,
    connection: Cell<Option<Upgraded>>,
    peer: Sender,
    /// The count that stands for the program's pointer.
    life: Slot<Self>,
    finishing: Cell<Option<Finishing>>,
    phase: Cell<Phase>,
    decoder: RefCell<Decoder>,
    owed_pong: Cell<Option<Vec<u8>>>,
    keepalive: Keepalive,
    /// The code in the peer's close frame, once that has come.
    peer_status: Cell<Option<u16>>,
    on_message: Option<MessageCallback>,
    on_close: Cell<Option<CloseCallback>>,
}

impl WebSocket {
    /// Answers `request`, with 101 or else with an error.
    pub fn accept(
        request: &Shared<Request>,
        on_message: Option<MessageCallback>,
        thread_safe: bool,
    ) -> Option<Shared<Self>> {
        let accepted = Offer::read(request)
            .and_then(|offer| Ok(Self::take_over(request, &offer, on_message, thread_safe)?));
        accepted.inspect_err(|refusal| refusal.send(request)).ok()
    }

    fn take_over(
        request: &Shared<Request>,
        offer: &Offer,
        on_message: Option<MessageCallback>,
        thread_safe: bool,
    ) -> Result<Shared<Self>, Failed> {
        let transport = request.connection().ok_or(Failed)?.transport().clone();
        let socket = Self::new(transport, Sender::Client, on_message, thread_safe)?;
        offer.accept(&mut request.output_headers())?;
        let on_server_end = Method::new(&socket, |socket, end| match end {
            ServerEnd::Draining => socket.close(Some(Status::GOING_AWAY)),
            ServerEnd::Freed => socket.end(),
        });
        socket.start(request.switch_protocols(on_server_end)?);
        Ok(socket)
    }

    fn new(
        transport: Shared<BufferEvent>,
        peer: Sender,
        on_message: Option<MessageCallback>,
        thread_safe: bool,
    ) -> Result<Shared<Self>, Failed> {
        if thread_safe {
            transport.enable_locking()?;
        }
        Ok(Shared::new(Self {
            transport,
            connection: Cell::new(None),
            peer,
            life: Slot::default(),
            finishing: Cell::new(None),
            phase: Cell::new(Phase::Open),
            decoder: RefCell::new(Decoder::new(peer)),
            owed_pong: Cell::new(None),
            keepalive: Keepalive::default(),
            peer_status: Cell::new(None),
            on_message,
            on_close: Cell::new(None),
        })?)
    }

    pub fn peer_status(&self) -> Option<u16> {
        let _entered = self.transport.enter();
        self.peer_status.get()
    }

    /// The bytes that have been queued but not yet written.
    pub fn unsent(&self) -> usize {
        let _entered = self.transport.enter();
        self.transport.unsent()
    }

    pub fn bufferevent(&self) -> &Shared<BufferEvent> {
        &self.transport
    }

    pub fn set_close_callback(&self, callback: Option<CloseCallback>) {
        let _entered = self.transport.enter();
        self.on_close.set(callback);
    }

    /// Sends one frame. If there is no memory for it, closes rather than leave a gap.
    pub fn send(&self, opcode: Opcode, payload: &[u8]) -> Result<(), Failed> {
        let _entered = self.transport.enter();
        if self.phase.get() != Phase::Open {
            return Err(Failed);
        }
        self.queue(opcode, payload).inspect_err(|_| self.close(Some(Status::INTERNAL_ERROR)))
    }

    /// Sends a close frame behind the output. The end comes later, from the loop.
    pub fn close(&self, status: Option<Status>) {
        let _entered = self.transport.enter();
        if self.phase.get() != Phase::Open {
            return;
        }
        self.phase.set(Phase::Closing);
        self.decoder.take();
        let payload = status.map(Status::to_bytes);
        if self.queue(Opcode::Close, payload.as_ref().map_or(&[], |code| code)).is_err() {
            self.transport.trigger(Directions::WRITE, Trigger::DEFER);
        }
    }

    /// Tells the program, and closes the connection with nothing more sent.
    pub fn end(&self) {
        let _entered = self.transport.enter();
        if self.phase.replace(Phase::Ended) == Phase::Ended {
            return;
        }
        self.finishing.take();
        self.keepalive.stop();
        self.transport.clear_callbacks();
        // Taken first, as the callback may free the server.
        let (_connection, life) = (self.connection.take(), self.life.take());
        if let (Some(life), Some(callback)) = (life, self.on_close.get()) {
            callback.call(life.as_ptr());
        }
    }

    fn refuse(&self, status: Status) {
        self.close(Some(status));
        if self.transport.set_timeouts(Some(QUIET), Some(LINGER)).is_ok() {
            self.phase.set(Phase::Refusing);
        }
    }

    fn queue(&self, opcode: Opcode, payload: &[u8]) -> Result<(), Failed> {
        if self.peer == Sender::Server {
            let frame = frame::encode_masked(opcode, payload, random::array())?;
            return Ok(self.transport.output().append(&frame)?);
        }
        let mut room = [0; MAX_HEADER];
        let header = frame::encode_header(opcode, payload.len(), &mut room);
        self.transport.output().append_all(&[header, payload]).map_err(|_| Failed)
    }

    fn answer_ping(&self, payload: Vec<u8>) {
        if self.transport.unsent() > PONG_BACKLOG {
            self.owed_pong.set(Some(payload));
            self.transport.await_sending();
        } else {
            self.owed_pong.take();
            _ = self.send(Opcode::Pong, &payload);
        }
    }
}

impl Shared<WebSocket> {
    /// Takes charge of the connection, once the handshake has succeeded.
    fn start(&self, connection: Upgraded) {
        self.connection.set(Some(connection));
        self.life.set(self);
        let transport = &self.transport;
        transport.set_handler(Method::new(self, Self::on_notice), Wanted::all());
        if transport.enable(Directions::READ).is_err() {
            transport.trigger_event(Events::READING | Events::ERROR, Trigger::DEFER);
        } else if !transport.input().is_empty() {
            transport.trigger(Directions::READ, Trigger::DEFER);
        }
    }

    fn on_notice(&self, notice: Notice) {
        let _entered = self.transport.enter();
        let phase = self.phase.get();
        match notice {
            Notice::Read => self.receive(),
            Notice::Write if phase == Phase::Closing => self.finish(),
            Notice::Write => _ = self.owed_pong.take().map(|payload| self.answer_ping(payload)),
            // A TLS renegotiation.
            Notice::Event(Events::CONNECTED) => {}
            Notice::Event(END_OF_INPUT) if phase != Phase::Open => self.stop_listening(),
            Notice::Event(SILENCE) if phase == Phase::Refusing => self.stop_listening(),
            Notice::Event(_) => self.end(),
        }
    }

    fn receive(&self) {
        self.note_sign_of_life();
        let input = self.transport.input();
        while self.phase.get() == Phase::Open && !input.is_empty() {
            let piece = input.front();
            let mut rest = &piece[..];
            let decoded = self.decoder.borrow_mut().next(&mut rest);
            if input.drain(piece.len() - rest.len()).is_err() {
                return self.close(Some(Status::INTERNAL_ERROR));
            }
            match decoded {
                Ok(None) => {}
                Ok(Some(Item::Message(kind, message))) => self.deliver(kind, &message),
                Ok(Some(Item::Ping(payload))) => self.answer_ping(payload),
                Ok(Some(Item::Close(status))) => {
                    self.peer_status.set(Some(status.map_or(NO_STATUS, Status::code)));
                    self.close(status);
                }
                Err(status) => self.refuse(status),
            }
        }
        // Reading goes on while we close, or a peer blocked on writing would never read.
        input.clear();
        self.transport.set_read_ahead(self.decoder.borrow().missing());
    }

    fn deliver(&self, kind: Opcode, message: &[u8]) {
        // An empty vector has no address that C could pass to `printf` or `memcpy`.
        let start = if message.is_empty() { c"".as_ptr().cast() } else { message.as_ptr() };
        if let Some(callback) = self.on_message {
            callback.call(self.as_ptr(), kind as c_int, start, message.len());
        }
    }

    /// The peer has said all that it will, and may be waiting for our close frame.
    fn stop_listening(&self) {
        self.phase.set(Phase::Closing);
        let timed = self.transport.set_timeouts(None, Some(LINGER));
        match timed.and_then(|()| self.transport.enable(Directions::WRITE)) {
            Ok(()) => self.finish(),
            Err(Failed) => self.end(),
        }
    }

    /// Closing a socket on which more arrives resets it, which can cost the peer our last frames.
    fn finish(&self) {
        if self.transport.output().is_empty() {
            let on_done = Method::new(self, |socket, ()| socket.end());
            match self.transport.finish(LINGER.into(), on_done) {
                Ok(finishing) => self.finishing.set(Some(finishing)),
                Err(Failed) => self.end(),
            }
        }
    }
}
