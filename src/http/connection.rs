//! What the connections of servers and clients have in common.

use std::any::Any;
use std::cell::Cell;
use std::ffi::{CStr, c_void};

use libc::{sockaddr, timeval};

use super::parser::Limits;
use crate::abi::Callback;
use crate::abi::http_settings::CustomMethods;
use crate::bufferevent::{BufferEvent, Directions, Events, Notice, Trigger, Wanted};
use crate::mem::{CText, Link, Linked, Method, OutOfMemory, Shared, try_box};
use crate::sys::c::sockaddr_in6;
use crate::sys::net::SocketAddress;

const READ_TIMEOUT: Events = Events::TIMEOUT.union(Events::READING);
const WRITE_TIMEOUT: Events = Events::TIMEOUT.union(Events::WRITING);

pub type ConnectionCallback = Callback<unsafe extern "C-unwind" fn(*mut Connection, *mut c_void)>;

/// `struct evhttp_connection`
pub struct Connection {
    pub(super) transport: Shared<BufferEvent>,
    pub(super) limits: Cell<Limits>,
    pub(super) has_chosen_body_limit: Cell<bool>,
    pub(super) custom_methods: Cell<Option<CustomMethods>>,
    on_close: Cell<Option<ConnectionCallback>>,
    /// The low bits of what was unsent at a filter's last write timeout, to tell whether any left.
    unsent_at_timeout: Cell<u32>,
    pub(super) peer: Peer,
    /// Its place among a server's connections.
    link: Link<Connection>,
    side: Box<dyn Side>,
}

/// The state of the client or the server whose connection it is.
pub(super) trait Side: Any {
    fn on_notice(&self, connection: &Shared<Connection>, notice: Notice);
}

/// The other end, by name and by address.
pub(super) struct Peer {
    pub host: Option<CText>,
    pub port: u16,
    address: Cell<InetStorage>,
}

/// Room for an IPv4 or IPv6 `sockaddr`, in a quarter of the size of `sockaddr_storage`.
#[derive(Clone, Copy, Default)]
#[repr(C, align(4))]
struct InetStorage([u8; size_of::<sockaddr_in6>()]);

impl Peer {
    pub fn new(host: Option<CText>, port: u16) -> Self {
        Self { host, port, address: Cell::default() }
    }

    /// Of an address that does not fit, only the family is kept.
    pub fn set_address(&self, address: &SocketAddress) {
        let mut storage = InetStorage::default();
        let mut bytes = address.as_bytes();
        if bytes.len() > storage.0.len() {
            bytes = &bytes[..std::mem::offset_of!(sockaddr, sa_data)];
        }
        storage.0[..bytes.len()].copy_from_slice(bytes);
        self.address.set(storage);
    }
}

impl Linked for Connection {
    fn link(&self) -> &Link<Self> {
        &self.link
    }
}

impl Connection {
    /// Takes over the callbacks of `transport`, which then keeps the connection alive until
    /// it is freed.
    pub(super) fn new(
        transport: Shared<BufferEvent>,
        peer: Peer,
        side: impl Side,
    ) -> Result<Shared<Self>, OutOfMemory> {
        let connection = Shared::new(Self {
            transport,
            limits: Cell::new(Limits::DEFAULT),
            has_chosen_body_limit: Cell::new(false),
            custom_methods: Cell::new(None),
            on_close: Cell::new(None),
            unsent_at_timeout: Cell::new(0),
            peer,
            link: Link::default(),
            side: try_box(side)?,
        })?;
        connection.take_callbacks();
        Ok(connection)
    }

    pub fn transport(&self) -> &Shared<BufferEvent> {
        &self.transport
    }

    /// Its state, if that is of this kind.
    #[inline]
    pub(super) fn side<T: Side>(&self) -> Option<&T> {
        (&*self.side as &dyn Any).downcast_ref()
    }

    pub fn peer(&self) -> (Option<&CStr>, u16) {
        (self.peer.host.as_deref(), self.peer.port)
    }

    /// The peer's address, which lasts as long as the connection.
    pub fn peer_address(&self) -> *const sockaddr {
        if let Some(address) = self.transport.connect_address() {
            self.peer.set_address(&address);
        }
        self.peer.address.as_ptr().cast_const().cast()
    }

    pub fn set_close_callback(&self, callback: Option<ConnectionCallback>) {
        self.on_close.set(callback);
    }

    pub fn set_custom_methods(&self, methods: Option<CustomMethods>) {
        self.custom_methods.set(methods);
    }

    pub fn set_head_limit(&self, limit: Option<usize>) {
        self.limits.update(|limits| limits.with_head(limit));
    }

    pub fn set_body_limit(&self, limit: Option<usize>) {
        self.limits.update(|limits| limits.with_body(limit));
        self.has_chosen_body_limit.set(true);
    }

    /// Starts reading, or restarts the read timeout.
    pub(super) fn listen(&self) {
        self.enable(Directions::READ);
    }

    pub(super) fn enable(&self, directions: Directions) {
        if self.transport.enable(directions).is_err() {
            self.report_broken();
        }
    }

    pub(super) fn disable(&self, directions: Directions) {
        // Only a descriptor that is already closed can fail to leave the back end.
        _ = self.transport.disable(directions);
    }

    pub(super) fn is_listening(&self) -> bool {
        self.transport.enabled().contains(Directions::READ)
    }

    /// Fails the connection from the loop, so that no callback surprises the present caller.
    pub(super) fn report_broken(&self) {
        self.transport.trigger_event(Events::ERROR, Trigger::DEFER);
    }

    /// Makes sure of a write notice for what was just queued. A filter takes output as it is
    /// added, and gives its notice before we are ready for it.
    pub(super) fn expect_write_notice(&self) {
        self.unsent_at_timeout.set(0);
        if self.transport.output().is_empty() {
            self.transport.trigger(Directions::WRITE, Trigger::DEFER);
        }
    }

    /// Whether all that was queued has left. If not, another write notice will come.
    pub(super) fn has_sent_all(&self) -> bool {
        let is_sent = self.transport.unsent() == 0;
        if !is_sent {
            self.transport.await_sending();
        }
        is_sent
    }

    /// Carries on after a timeout that shows no fault, and says whether `events` were one.
    pub(super) fn excuses_timeout(&self, events: Events) -> bool {
        let unsent = self.transport.unsent();
        let directions = match events {
            // The peer may be silent while we send: the write timeout watches over that.
            READ_TIMEOUT if unsent > 0 => Directions::READ,
            // A filter's write timer runs with nothing to write, and sees no progress below.
            WRITE_TIMEOUT if self.transport.underlying().is_some() => {
                if self.unsent_at_timeout.replace(unsent as u32) == unsent as u32 && unsent > 0 {
                    return false;
                }
                Directions::WRITE
            }
            _ => return false,
        };
        self.enable(directions);
        true
    }

    pub(super) fn set_socket_timeouts(&self, read: Option<timeval>, write: Option<timeval>) {
        if self.transport.set_raw_timeouts(read, write).is_err() {
            self.report_broken();
        }
    }
}

impl Shared<Connection> {
    /// Puts our callbacks on the transport, where a program may have put its own.
    pub(super) fn take_callbacks(&self) {
        let handler = Method::new(self, |this, notice| this.side.on_notice(this, notice));
        self.transport.set_handler(handler, Wanted::all());
    }

    pub(super) fn announce_close(&self) {
        if let Some(callback) = self.on_close.get() {
            callback.call(self.as_ptr());
        }
    }
}
