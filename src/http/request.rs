//! A request together with its response, on either side.

use std::cell::{Cell, Ref, RefCell, RefMut};
use std::ffi::{CStr, c_int};

use super::connection::Connection;
use super::head::Persistence;
use super::parser::{Kind, Parser, Version};
use super::uri::{Component, Uri};
use super::verb::Verb;
use crate::abi::keyvalq::HeaderList;
use crate::abi::request::{self, Exposed, Flags};
use crate::buffer::Buffer;
use crate::diagnostics::leaks;
use crate::mem::{CText, Link, Linked, Method, OutOfMemory, Shared};
use crate::util::log;

/// What C sees of a request.
pub type Fields = request::Fields<Request, Connection, Uri, Buffer>;

/// How a layer above learns of a response, or with `None` of a failure.
pub type ResponseMethod = Method<Option<Shared<Request>>>;

/// What becomes of the body that is coming in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum BodyUse {
    /// It gathers in the input buffer, unless there is a chunk callback.
    Kept,
    /// The program takes each piece as it arrives.
    Streamed,
    /// Nobody will look at it.
    Discarded,
}

/// The finishing call that a worker thread has made.
#[derive(Clone, Copy)]
pub(super) enum Answer {
    /// The request holds the status, the headers and the body.
    Reply,
    /// An error page. A reason, if there is one, is in the request.
    Error { code: c_int, has_reason: bool },
    /// The request was freed.
    Nothing,
}

/// `struct evhttp_request`
#[repr(C)]
pub struct Request {
    pub(crate) fields: Exposed<Fields>,
    /// The count that stands for the program's pointer, until the request is freed.
    life: RefCell<Option<Shared<Request>>>,
    /// Its place in a client connection's queue.
    link: Link<Request>,
    pub(super) parser: RefCell<Parser>,
    /// The name of a method that is not built in.
    pub(super) unknown_method: Cell<Option<CText>>,
    pub(super) body_use: Cell<BodyUse>,
    pub(super) on_response: Cell<Option<ResponseMethod>>,
    /// Set while a worker thread has the request: sends it back to the loop.
    pub(super) on_answer: Cell<Option<Method<Answer>>>,
}

impl Linked for Request {
    fn link(&self) -> &Link<Self> {
        &self.link
    }
}

impl Request {
    /// An empty request, which lives until it is freed.
    pub fn new() -> Result<Shared<Self>, OutOfMemory> {
        let request = Shared::new(Self {
            fields: Exposed::new(Fields::new(Buffer::new_shared()?, Buffer::new_shared()?)?),
            life: RefCell::new(None),
            link: Link::default(),
            parser: RefCell::new(Parser::new(Kind::Request)),
            unknown_method: Cell::new(None),
            body_use: Cell::new(BodyUse::Kept),
            on_response: Cell::new(None),
            on_answer: Cell::new(None),
        })?;
        request.life.replace(Some(request.clone()));
        leaks::note_made(request.as_ptr(), leaks::Kind::Request, 0);
        Ok(request)
    }

    /// Calls `done` in place of a C completion callback, once.
    pub fn on_response(&self, done: ResponseMethod) {
        self.on_response.set(Some(done));
    }

    /// Leaves it to the program to free a client's request.
    pub fn own(&self) {
        self.fields.borrow_mut().flags.insert(Flags::USER_OWNED);
    }

    pub fn is_owned(&self) -> bool {
        self.fields.borrow().flags.contains(Flags::USER_OWNED)
    }

    pub fn method(&self) -> Verb {
        Verb(self.fields.borrow().method)
    }

    pub fn response_code(&self) -> c_int {
        self.fields.borrow().response_code
    }

    pub fn connection(&self) -> Option<Shared<Connection>> {
        self.fields.borrow().connection.clone()
    }

    pub fn input_buffer(&self) -> Shared<Buffer> {
        present(self.fields.borrow().input_buffer.clone())
    }

    pub fn output_buffer(&self) -> Shared<Buffer> {
        present(self.fields.borrow().output_buffer.clone())
    }

    /// The guard must be dropped before anything changes the request.
    pub fn input_headers(&self) -> Ref<'_, HeaderList> {
        Ref::map(self.fields.borrow(), |fields| &*fields.input_headers)
    }

    /// The guard must be dropped before any other use of the request.
    pub fn output_headers(&self) -> RefMut<'_, HeaderList> {
        RefMut::map(self.fields.borrow_mut(), |fields| &mut *fields.output_headers)
    }

    /// The target's host, or else the `Host` header without its port.
    pub fn host(&self) -> Option<Ref<'_, CStr>> {
        self.cache_host_header();
        Ref::filter_map(self.fields.borrow(), |fields| {
            fields.host_cache.as_deref().or_else(|| fields.target_host())
        })
        .ok()
    }

    fn cache_host_header(&self) {
        let mut fields = self.fields.borrow_mut();
        if fields.host_cache.is_none() && fields.target_host().is_none() {
            let host = fields.input_headers.find(b"Host").map(without_port);
            fields.host_cache = host.and_then(|host| CText::new(host).ok());
        }
    }

    pub(super) fn is_freed(&self) -> bool {
        self.life.borrow().is_none()
    }

    pub(super) fn detach(&self) {
        let connection = self.fields.borrow_mut().connection.take();
        drop(connection);
    }

    /// Ends the life of a request that no connection will touch again.
    pub(super) fn release(&self) {
        leaks::note_freed(self);
        self.life.take();
    }

    /// Takes the request from its connection, and frees it unless the program owns it.
    pub(super) fn retire(&self) {
        self.detach();
        self.on_response.take();
        if !self.is_owned() {
            self.release();
        }
    }
}

impl Fields {
    pub fn version(&self) -> Version {
        Version { major: self.major, minor: self.minor }
    }

    pub(super) fn set_version(&mut self, version: Version) {
        (self.major, self.minor) = (version.major, version.minor);
    }

    /// What the headers that came in, and those that go out, say about the connection.
    pub(super) fn persistence(&self, headers: &HeaderList) -> Persistence {
        Persistence::of(headers, self.flags.contains(Flags::PROXY))
    }

    pub(super) fn target_part(&self, component: Component) -> Option<&[u8]> {
        self.parsed_target.as_ref()?.get(component)
    }

    fn target_host(&self) -> Option<&CStr> {
        self.parsed_target.as_ref()?.get_c_str(Component::Host)
    }
}

fn present(buffer: Option<Shared<Buffer>>) -> Shared<Buffer> {
    buffer.unwrap_or_else(|| log::abort(format_args!("an HTTP request's buffer was set to NULL")))
}

fn without_port(host: &[u8]) -> &[u8] {
    match host.iter().rposition(|byte| !byte.is_ascii_digit()) {
        Some(colon) if colon > 0 && host[colon] == b':' => &host[..colon],
        _ => host,
    }
}
