//! The server: its settings, and the life of what it owns.

mod drain;
mod hand_off;
mod intake;
mod pages;
mod reply;
mod report;
mod routing;
mod session;
mod sockets;
mod upgrade;
mod upload;

use std::cell::{Cell, RefCell};
use std::ffi::{c_char, c_int, c_void};
use std::time::Duration;

use libc::timeval;

use drain::Drain;
use reply::DateCache;
use report::ReportCallback;
use routing::Site;
pub use routing::{Handler, RouteError};
pub use sockets::BoundSocket;
use upgrade::Handover;
pub use upgrade::ServerEnd;

use super::connection::Connection;
use super::parser::Limits;
use super::request::Request;
use super::verb::Verb;
use crate::abi::Callback;
use crate::abi::http_settings::{CustomMethods, KeptText, Returned};
use crate::abi::keyvalq::SpareEntries;
use crate::abi::request::RequestFn;
use crate::buffer::Buffer;
use crate::bufferevent::BufferEvent;
use crate::event::Base;
use crate::mem::{Link, Linked, List, OutOfMemory, Shared};

type RequestCallback<R = ()> = Callback<RequestFn<Request, R>>;
type TransportMaker =
    Callback<unsafe extern "C-unwind" fn(*mut Base, *mut c_void) -> Returned<BufferEvent>>;
type PageMaker = Callback<
    unsafe extern "C-unwind" fn(
        *mut Request,
        *mut Buffer,
        c_int,
        *const c_char,
        *mut c_void,
    ) -> c_int,
>;

/// `struct evhttp`
pub struct Server {
    pub settings: Settings,
    site: Site,
    /// The count that stands for the program's pointer, until the server is freed.
    life: RefCell<Option<Shared<Server>>>,
    /// Its place among another server's virtual hosts.
    link: Link<Server>,
    base: Option<Shared<Base>>,
    sockets: List<BoundSocket>,
    connections: List<Connection>,
    /// Connections that now speak another protocol.
    handovers: List<Handover>,
    /// The length of those two lists.
    connection_count: Cell<usize>,
    drain: Drain,
    date: DateCache,
    spare_entries: RefCell<SpareEntries>,
}

/// What the program may set at any time. Those of a virtual host are ignored.
pub struct Settings {
    /// This and the next five are copied to each connection as it is accepted.
    limits: Cell<Limits>,
    has_chosen_body_limit: Cell<bool>,
    pub read_timeout: Cell<Option<timeval>>,
    pub write_timeout: Cell<Option<timeval>>,
    /// Whether a body that is too large is read to its end before it is refused.
    pub lingers: Cell<bool>,
    pub custom_methods: Cell<Option<CustomMethods>>,
    /// How long a connection may wait for the whole head of its next request.
    pub head_deadline: Cell<Option<Duration>>,
    pub allowed_methods: Cell<u32>,
    pub default_content_type: Cell<Option<KeptText>>,
    pub max_connections: Cell<Option<usize>>,
    pub make_transport: Cell<Option<TransportMaker>>,
    pub make_error_page: Cell<Option<PageMaker>>,
    pub on_new_request: Cell<Option<RequestCallback<c_int>>>,
    pub on_headers: Cell<Option<RequestCallback>>,
    pub on_finished: Cell<Option<ReportCallback>>,
}

impl Default for Settings {
    fn default() -> Self {
        let allowed = Verb::GET.0 | Verb::POST.0 | Verb::HEAD.0 | Verb::PUT.0 | Verb::DELETE.0;
        let content_type = KeptText::constant(c"text/html; charset=ISO-8859-1");
        Self {
            limits: Cell::new(Limits::DEFAULT),
            has_chosen_body_limit: Cell::new(false),
            read_timeout: Cell::new(None),
            write_timeout: Cell::new(None),
            lingers: Cell::new(false),
            custom_methods: Cell::new(None),
            head_deadline: Cell::new(None),
            allowed_methods: Cell::new(allowed),
            default_content_type: Cell::new(Some(content_type)),
            max_connections: Cell::new(None),
            make_transport: Cell::new(None),
            make_error_page: Cell::new(None),
            on_new_request: Cell::new(None),
            on_headers: Cell::new(None),
            on_finished: Cell::new(None),
        }
    }
}

impl Settings {
    pub fn set_head_limit(&self, limit: Option<usize>) {
        self.limits.update(|limits| limits.with_head(limit));
    }

    pub fn set_body_limit(&self, limit: Option<usize>) {
        self.limits.update(|limits| limits.with_body(limit));
        self.has_chosen_body_limit.set(true);
    }

    /// Sets the timeout of both directions.
    pub fn set_timeout(&self, timeout: Option<timeval>) {
        self.read_timeout.set(timeout);
        self.write_timeout.set(timeout);
    }
}

impl Linked for Server {
    fn link(&self) -> &Link<Self> {
        &self.link
    }
}

impl Server {
    /// A server that lives until it is freed. Without a base it uses the current one.
    pub fn new(base: Option<Shared<Base>>) -> Result<Shared<Self>, OutOfMemory> {
        let server = Shared::new(Self {
            settings: Settings::default(),
            site: Site::default(),
            life: RefCell::new(None),
            link: Link::default(),
            base,
            sockets: List::default(),
            connections: List::default(),
            handovers: List::default(),
            connection_count: Cell::new(0),
            drain: Drain::default(),
            date: DateCache::default(),
            spare_entries: RefCell::default(),
        })?;
        server.life.replace(Some(server.clone()));
        Ok(server)
    }

    pub fn connection_count(&self) -> usize {
        self.connection_count.get()
    }

    /// Takes the header entries of a request that the program will not see again.
    fn recycle(&self, request: &Request) {
        // A program may have cut a string short, so only the size of the head bounds its block.
        const LARGEST_HEAD: usize = 4096;
        if request.parser.borrow().head_size() <= LARGEST_HEAD {
            let (mut spare, mut fields) =
                (self.spare_entries.borrow_mut(), request.fields.borrow_mut());
            spare.collect(&mut fields.input_headers);
            spare.collect(&mut fields.output_headers);
        }
    }

    fn is_freed(&self) -> bool {
        self.life.borrow().is_none()
    }
}

impl Shared<Server> {
    /// Closes the sockets and connections, and frees the virtual hosts.
    pub fn free(&self) {
        self.life.take();
        self.drain.abandon();
        while let Some(socket) = self.sockets.front() {
            self.unbind(&socket);
        }
        while let Some(connection) = self.connections.front() {
            connection.session().inspect(|session| session.close());
        }
        while let Some(handover) = self.handovers.pop_front() {
            handover.tell(ServerEnd::Freed);
        }
        self.site.clear();
        self.spare_entries.take();
    }
}
