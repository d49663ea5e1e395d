//! Sends a request over the open socket, and reads its response.

use super::{Client, ClientFlags, Failure, Phase};
use crate::abi::request::{Bits, Half};
use crate::bufferevent::{Directions, Events};
use crate::error::Failed;
use crate::http::head::{self, Digits, Expectation, PROXY_CONNECTION};
use crate::http::parser::{CONTENT_LENGTH, Error, Framing, Kind, Parser, TRANSFER_ENCODING};
use crate::http::receive::Progress;
use crate::http::{Request, Verb, status};
use crate::mem::Shared;

impl Client<'_> {
    pub(super) fn send(self, request: &Request) {
        self.take_callbacks();
        self.write(|| {
            self.queue_head(request)?;
            if self.state.withholds_body.get() { Ok(()) } else { self.queue_body(request) }
        });
    }

    fn write(self, queue: impl FnOnce() -> Result<(), Failed>) {
        // In this phase we ignore the write notices that a filter gives as we go.
        self.enter(Phase::Reading);
        self.enable(Directions::all());
        let queued = queue();
        if self.phase() == Phase::Reading {
            self.enter(Phase::Writing);
            match queued {
                Ok(()) => self.expect_write_notice(),
                Err(Failed) => self.report_broken(),
            }
        }
    }

    fn queue_head(self, request: &Request) -> Result<(), Failed> {
        let method = request.method();
        let custom = self.custom_methods.get().filter(|_| method.name().is_none());
        let custom = custom.and_then(|methods| methods.describe(method.0));
        let name = method.name().or(custom.as_ref().map(|(name, _)| name.bytes())).ok_or(Failed)?;
        let length = request.output_buffer().len();
        let head = {
            let fields = &mut *request.fields.borrow_mut();
            let version = fields.version();
            let headers = &mut fields.output_headers;
            headers.remove(PROXY_CONNECTION);
            let has_body =
                matches!(method, Verb::POST | Verb::PUT) || (length > 0 && method != Verb::CONNECT);
            if has_body
                && headers.find(CONTENT_LENGTH).or(headers.find(TRANSFER_ENCODING)).is_none()
            {
                headers.push(CONTENT_LENGTH, Digits::decimal(length).as_bytes())?;
            }
            let expects = Expectation::of(headers, version) == Expectation::Continue;
            self.state.withholds_body.set(expects && length > 0);
            let target = fields.target.as_deref().unwrap_or_default().to_bytes();
            head::compose(&[name, b" ", target, b" ", &head::protocol(version)], headers)?
        };
        Ok(self.transport.output().append(&head)?)
    }

    fn queue_body(self, request: &Request) -> Result<(), Failed> {
        Ok(self.transport.output().append_buffer(&request.output_buffer())?)
    }

    /// A response is not parsed until the request has gone, so the limits cannot yet refuse it.
    pub(super) fn limit_early_response(self) {
        let limits = self.limits.get();
        if self.transport.input().len().saturating_sub(limits.head) as u64 > limits.body {
            self.disable(Directions::READ);
        }
    }

    /// All that we have to say has been written.
    pub(super) fn await_response(self) {
        if let Some(request) = self.state.queue.front() {
            request.expect_response();
        }
        self.enter(Phase::Reading);
        self.listen();
        self.read_response();
    }

    pub(super) fn read_response(self) {
        let Some(request) = self.state.queue.front() else { return };
        let Err(error) = self.read(&request) else { return };
        let failure = match error {
            Error::OutOfMemory => Failure::Buffer,
            Error::BodyTooLarge => Failure::DataTooLong,
            _ if request.parser.borrow().is_past_head() => Failure::DataTooLong,
            Error::Malformed | Error::HeadTooLarge => Failure::InvalidHeader,
        };
        if self.is_reading(&request) {
            drop(request);
            self.fail(failure);
        }
    }

    /// Whether the callbacks so far have left `request` to be read on.
    fn is_reading(self, request: &Shared<Request>) -> bool {
        self.phase() == Phase::Reading && self.state.queue.front().as_ref() == Some(request)
    }

    fn read(self, request: &Shared<Request>) -> Result<(), Error> {
        while self.is_reading(request) {
            match request.receive(&self.transport, self.limits.get())? {
                Progress::Waiting => break,
                Progress::Head => self.take_head(request)?,
                Progress::Piece => request.announce_piece(),
                Progress::Complete => {
                    self.complete(request);
                    break;
                }
            }
        }
        Ok(())
    }

    fn take_head(self, request: &Shared<Request>) -> Result<(), Error> {
        request.check_codings()?;
        let is_accepted = request.announce_headers();
        let code = request.response_code();
        if !self.is_reading(request) {
            // The callback has cancelled it.
        } else if !is_accepted {
            self.fail(Failure::Eof);
        } else if code == status::CONTINUE && self.state.withholds_body.take() {
            self.write(|| self.queue_body(request));
        } else if status::is_interim(code) {
            request.expect_response();
        } else {
            request.begin_body(request.response_framing()?, self.limits.get())?;
        }
        Ok(())
    }

    fn complete(self, request: &Shared<Request>) {
        let (said_close, lapses) = request.effect_on_connection();
        // A server that never got the body which it was promised may still be waiting for it.
        if lapses || self.state.withholds_body.take() {
            self.state.is_spent.set(true);
        }
        self.state.queue.remove(request);
        request.detach();
        self.enter(Phase::Idle);
        if said_close {
            self.disconnect();
        }
        self.advance();
        request.deliver();
        self.free_if_done();
    }

    pub(super) fn on_exchange_event(self, events: Events) {
        let reads_on = self.state.flags.get().contains(ClientFlags::READ_ON_WRITE_ERROR);
        if events.contains(Events::TIMEOUT) {
            self.fail(Failure::Timeout);
        } else if self.phase() == Phase::Writing && reads_on {
            self.salvage_response(events);
        } else {
            self.end_of_stream(events);
        }
    }

    /// The server has closed before it had the whole request. It may have said why.
    fn salvage_response(self, events: Events) {
        let request = self.state.queue.front();
        self.state.is_spent.set(true);
        self.disable(Directions::WRITE);
        self.transport.output().clear();
        self.await_response();
        // After a failed write there may be more to read, up to an end of its own.
        if !events.contains(Events::WRITING)
            && request.is_some_and(|request| self.is_reading(&request))
        {
            self.end_of_stream(events);
        }
    }

    fn end_of_stream(self, events: Events) {
        let ends_here = |request: &Shared<Request>| {
            events.contains(Events::EOF)
                && self.is_reading(request)
                && request.parser.borrow().ends_at_close()
        };
        let Some(request) = self.state.queue.front().filter(ends_here) else {
            return self.fail(Failure::Eof);
        };
        self.state.is_spent.set(true);
        self.complete(&request);
        if self.phase() == Phase::Idle {
            self.close_idle();
        }
    }
}

impl Request {
    /// Forgets any earlier response, be it an interim one or from an earlier use of the request.
    fn expect_response(&self) {
        self.parser.replace(Parser::new(Kind::Response));
        let mut fields = self.fields.borrow_mut();
        fields.half = Half::RESPONSE;
        fields.body_size = 0;
        fields.input_headers.clear();
    }

    /// As in libevent, codings are judged before the header callback, which can see the result.
    fn check_codings(&self) -> Result<(), Error> {
        let is_chunked = self.input_headers().find(TRANSFER_ENCODING).is_some() && {
            self.response_framing()?;
            let headers = self.input_headers();
            Framing::of_response(|name| headers.values(name)) == Ok(Framing::Chunked)
        };
        self.fields.borrow_mut().bits.set(Bits::CHUNKED, is_chunked);
        Ok(())
    }

    fn response_framing(&self) -> Result<Framing, Error> {
        if status::is_bodiless(self.response_code())
            || matches!(self.method(), Verb::HEAD | Verb::CONNECT)
        {
            return Ok(Framing::EMPTY);
        }
        let headers = self.input_headers();
        Framing::of_response(|name| headers.values(name))
    }

    /// Whether either side asked to close, and whether the server will close without saying so.
    fn effect_on_connection(&self) -> (bool, bool) {
        let fields = self.fields.borrow();
        if Verb(fields.method) == Verb::CONNECT {
            return (false, false);
        }
        let answered = fields.persistence(&fields.input_headers);
        let said_close = answered.close || fields.persistence(&fields.output_headers).close;
        (said_close, answered.lapses(fields.version()))
    }
}
