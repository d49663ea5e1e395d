//! Reads a request, checks it, and hands it to its handler.

use std::ffi::c_int;

use super::session::{Phase, Session};
use crate::abi::http_settings::{HEEDS_PROXY_CONNECTION, METHODS_BEYOND_MASK, UNKNOWN_METHOD};
use crate::abi::request::{Bits, Flags};
use crate::error::Failed;
use crate::http::head::Expectation;
use crate::http::parser::{Error, Framing, Limits, Version};
use crate::http::receive::Progress;
use crate::http::request::{BodyUse, Request};
use crate::http::status;
use crate::http::uri::Component;
use crate::http::verb::Verb;
use crate::mem::Shared;

/// The longest body that a server holds in memory, until the program sets a limit of its own.
const DEFAULT_BODY_LIMIT: usize = 1 << 30;

/// The status of the error page with which a request is turned away.
struct Refusal(c_int);

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self(match error {
            Error::Malformed | Error::HeadTooLarge => status::BAD_REQUEST,
            Error::TooManyFields => status::FIELDS_TOO_LARGE,
            Error::BodyTooLarge => status::TOO_LARGE,
            Error::OutOfMemory => status::INTERNAL_ERROR,
        })
    }
}

impl Session<'_> {
    /// Starts the time that the client has for the head of its next request.
    pub(super) fn limit_wait_for_head(self) -> Result<(), Failed> {
        if self.server().drain.has_begun() {
            return self.close_unless_used();
        }
        self.start_head_deadline()
    }

    pub(super) fn start_head_deadline(self) -> Result<(), Failed> {
        let Some(delay) = self.server().settings.head_deadline.get() else { return Ok(()) };
        self.after(delay, |session| match session.begun_request() {
            Some(request) => request.refuse(status::REQUEST_TIMEOUT),
            None => session.close(),
        })
    }

    /// The present request, if any of it has arrived.
    pub(super) fn begun_request(self) -> Option<Shared<Request>> {
        self.request().filter(|request| request.parser.borrow().has_begun())
    }

    /// Works through the input, as far as the end of one request.
    pub(super) fn read_request(self) {
        if self.phase() != Phase::Reading {
            return;
        }
        let request = match self.request() {
            Some(request) => request,
            None if self.transport.input().is_empty() => return,
            None => match self.begin_request() {
                Ok(request) => request,
                Err(_) => return self.close(),
            },
        };
        self.note_arrival(&request);
        if let Err(Refusal(code)) = self.read(&request) {
            self.abort_upload(&request);
            if self.is_reading(&request) {
                self.identify_proxy_request(&request);
                request.refuse(code);
            }
        }
    }

    /// Whether the callbacks so far have left `request` to be read on.
    fn is_reading(self, request: &Shared<Request>) -> bool {
        self.phase() == Phase::Reading && self.request().as_ref() == Some(request)
    }

    fn read(self, request: &Shared<Request>) -> Result<(), Refusal> {
        while self.is_reading(request) && !self.exchange().upload.is_paused() {
            match request.receive(
                &self.transport,
                self.limits_for(request),
                Some(&self.server().spare_entries),
            )? {
                Progress::Head => self.admit(request)?,
                Progress::Piece if request.body_use.get() == BodyUse::Discarded => {}
                Progress::Piece => self.pass_on_piece(request),
                Progress::Complete => return self.dispatch(request),
                Progress::Waiting => {
                    self.await_rest(request);
                    break;
                }
            }
        }
        Ok(())
    }

    fn limits_for(self, request: &Request) -> Limits {
        let limits = self.limits.get();
        if self.has_chosen_body_limit.get() || request.passes_body_on() {
            return limits;
        }
        limits.with_body(Some(DEFAULT_BODY_LIMIT))
    }

    fn await_rest(self, request: &Request) {
        if self.exchange().upload.owes_continue.take() {
            self.send_continue(request);
        }
        if !self.is_listening() {
            self.await_input();
        }
    }

    /// Decides what to do about the body of a request whose headers are in.
    fn admit(self, request: &Shared<Request>) -> Result<(), Refusal> {
        self.timer().cancel();
        self.identify_method(request)?;
        self.identify_proxy_request(request);
        if !request.announce_headers() {
            self.close();
        }
        if !self.is_reading(request) {
            return Ok(());
        }
        let framing = request.check_head()?;
        if framing != Framing::EMPTY {
            self.prepare_for_body(request, framing)?;
        }
        self.begin_body(request, framing, self.limits.get())?;
        if let Some(callback) = self.server().settings.on_headers.get()
            && self.exchange().refusal.get().is_none()
        {
            callback.call(request.as_ptr());
        }
        // Only now is it known whether we would have to hold the body.
        if framing != Framing::EMPTY && self.is_reading(request) && !request.passes_body_on() {
            self.begin_body(request, framing, self.limits_for(request))?;
            if self.exchange().refusal.get().is_none()
                && self.server().handler_for(request).is_none()
            {
                self.refuse_after_body(request, status::NOT_FOUND);
            }
        }
        Ok(())
    }

    fn begin_body(self, request: &Request, framing: Framing, limits: Limits) -> Result<(), Error> {
        match request.begin_body(framing, limits) {
            Err(Error::BodyTooLarge) if self.lingers() => {
                self.refuse_after_body(request, status::TOO_LARGE);
                self.exchange().upload.owes_continue.set(false);
                request.begin_body(framing, Limits::NONE)
            }
            result => result,
        }
    }

    fn refuse_after_body(self, request: &Request, code: c_int) {
        self.exchange().refusal.set(Some(code));
        request.body_use.set(BodyUse::Discarded);
    }

    fn prepare_for_body(self, request: &Request, framing: Framing) -> Result<(), Refusal> {
        let version = request.fields.borrow().version();
        // HTTP/1.0 has no chunks, so what follows them cannot be trusted (RFC 9112 section 6.1).
        self.exchange().is_last.set(framing == Framing::Chunked && version < Version::HTTP_1_1);
        match Expectation::of(&request.input_headers(), version) {
            Expectation::Nothing => {}
            Expectation::Continue => {
                self.exchange().upload.owes_continue.set(self.transport.input().is_empty());
            }
            Expectation::Unknown => return Err(Refusal(status::EXPECTATION_FAILED)),
        }
        Ok(())
    }

    /// Settles the request's command, whether it may have a body, and whether it is allowed.
    fn identify_method(self, request: &Request) -> Result<(), Refusal> {
        let allowed = self.server().settings.allowed_methods.get();
        let custom = self.custom_methods.get();
        let known = match (request.unknown_method.take(), custom) {
            (None, _) => {
                let method = request.method();
                // To a program written for 2.1, WebDAV's methods are unknown ones.
                Some((method.0, !matches!(method, Verb::HEAD | Verb::TRACE)))
                    .filter(|_| method.is_basic() || method.0 & allowed != 0)
            }
            (Some(name), Some(custom)) => {
                let command = custom.command(&name).map_err(|_| Refusal(status::BAD_REQUEST))?;
                command.map(|command| (command, custom.describe(command).is_some_and(|is| is.1)))
            }
            (Some(_), None) => None,
        };
        let (command, has_body) = known.unwrap_or((UNKNOWN_METHOD, false));
        request.fields.borrow_mut().method = command;
        if !has_body {
            request.body_use.set(BodyUse::Discarded);
        }
        // The bit by which 2.1 allows unknown methods is MOVE to a program that names its own.
        let is_refused = known.is_none() && custom.is_some();
        if is_refused || command & (allowed | METHODS_BEYOND_MASK) == 0 {
            self.refuse_after_body(request, status::NOT_IMPLEMENTED);
        }
        Ok(())
    }

    fn identify_proxy_request(self, request: &Request) {
        let mut fields = request.fields.borrow_mut();
        if HEEDS_PROXY_CONNECTION
            && let Some(scheme) = fields.target_part(Component::Scheme)
            && let Some(host) = fields.target_part(Component::Host)
            && (scheme.eq_ignore_ascii_case(b"http") || scheme.eq_ignore_ascii_case(b"https"))
            && self.server().host_named(host).is_none()
        {
            fields.flags.insert(Flags::PROXY);
        }
    }

    fn dispatch(self, request: &Shared<Request>) -> Result<(), Refusal> {
        if let Some(code) = self.exchange().refusal.get() {
            return Err(Refusal(code));
        }
        self.enter(Phase::Handling);
        request.fields.borrow_mut().bits.remove(Bits::USER_DONE);
        // The program may take its time, and may take the transport too. One that replies at once
        // enables both directions again before the kernel has heard anything.
        self.transport.while_disabled(|| {
            if self.finish_upload(request) {
                return;
            }
            match self.server().handler_for(request) {
                Some(handler) => handler.call(request),
                None => request.refuse(status::NOT_FOUND),
            }
        });
        Ok(())
    }
}

impl Request {
    /// Refuses a head that a proxy in front might have read differently.
    fn check_head(&self) -> Result<Framing, Error> {
        let headers = self.input_headers();
        if headers.values(b"Host").nth(1).is_some() {
            return Err(Error::Malformed);
        }
        Framing::of_request(|name| headers.values(name))
    }

    /// Whether the program gets the body in pieces, which are then dropped.
    fn passes_body_on(&self) -> bool {
        self.body_use.get() == BodyUse::Streamed || self.has_chunk_callback()
    }
}
