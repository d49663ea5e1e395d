//! Reads a response, and decides where it ends (RFC 9112 section 6.3).

use std::time::Duration;

use super::{Client, ClientFlags, Failure, Phase};
use crate::abi::request::{Bits, Half};
use crate::bufferevent::{Directions, Events};
use crate::http::head::CONNECTION;
use crate::http::parser::{Error, Framing, Kind, Need, Parser, TRANSFER_ENCODING, Version};
use crate::http::receive::Progress;
use crate::http::request::Request;
use crate::http::status;
use crate::http::verb::Verb;
use crate::mem::Shared;

/// How long a server that gives no length, yet may stay open, must be silent to have finished.
const SILENCE: Duration = Duration::from_millis(500);

/// What a complete response leaves of its socket.
#[derive(PartialEq, Eq)]
enum Reuse {
    Open,
    /// It stays open for now, but the next request needs another.
    Spent,
    Close,
}

impl Client<'_> {
    pub(super) fn read_response(self) {
        let Some(request) = self.state.queue.front() else { return };
        if let Err(error) = self.read(&request) {
            self.reject(request, error);
        }
    }

    /// Input has come while the request is still going out. libevent leaves it for later, and
    /// programs that have not asked for early responses count on that.
    pub(super) fn read_early_response(self) {
        let Some(request) = self.state.queue.front() else { return };
        if self.reads_early() {
            match self.read_early_head(&request) {
                Ok(true) if request.is_turned_away() => return self.stop_sending(),
                Ok(_) => {}
                Err(error) => return self.reject(request, error),
            }
        }
        let limits = self.limits.get();
        if self.transport.input().len().saturating_sub(limits.head) as u64 > limits.body {
            self.disable(Directions::READ);
        }
    }

    fn reads_early(self) -> bool {
        self.state.flags.get().contains(ClientFlags::READ_ON_WRITE_ERROR)
    }

    /// Says whether the head of the final response is in.
    fn read_early_head(self, request: &Shared<Request>) -> Result<bool, Error> {
        while self.is_at(Phase::Writing, request)
            && let Progress::Head = request.receive(&self.transport, self.limits.get(), None)?
        {
            if !status::is_interim(request.response_code()) {
                return Ok(true);
            }
            self.take_head(request)?;
        }
        Ok(false)
    }

    /// Whether the callbacks so far have left `request` under way, and in `phase`.
    fn is_at(self, phase: Phase, request: &Shared<Request>) -> bool {
        self.phase() == phase && self.state.queue.front().as_ref() == Some(request)
    }

    fn reject(self, request: Shared<Request>, error: Error) {
        let failure = match error {
            Error::OutOfMemory => Failure::Buffer,
            Error::BodyTooLarge => Failure::DataTooLong,
            _ if request.parser.borrow().is_past_head() => Failure::DataTooLong,
            Error::Malformed | Error::HeadTooLarge | Error::TooManyFields => Failure::InvalidHeader,
        };
        if self.is_at(Phase::Reading, &request) || self.is_at(Phase::Writing, &request) {
            drop(request);
            self.fail(failure);
        }
    }

    fn read(self, request: &Shared<Request>) -> Result<(), Error> {
        while self.is_at(Phase::Reading, request) {
            match request.receive(&self.transport, self.limits.get(), None)? {
                Progress::Waiting if request.may_end_in_silence() => {
                    return self.await_silence();
                }
                Progress::Waiting => break,
                Progress::Head => self.take_head(request)?,
                Progress::Piece => {
                    self.state.timer.cancel();
                    request.announce_piece();
                }
                Progress::Complete => {
                    self.complete(request);
                    break;
                }
            }
        }
        Ok(())
    }

    fn take_head(self, request: &Shared<Request>) -> Result<(), Error> {
        request.note_head()?;
        let phase = self.phase();
        let is_accepted = request.announce_headers();
        let code = request.response_code();
        if !self.is_at(phase, request) {
            // The callback has cancelled it.
        } else if !is_accepted {
            self.fail(Failure::Eof);
        } else if status::is_interim(code) {
            request.forget_response();
            if code == status::CONTINUE {
                self.release_body();
            }
        } else {
            // A server that never got the body which it was promised may still be waiting for it.
            if self.state.withholds_body.take() {
                self.state.timer.cancel();
                self.state.is_spent.set(true);
            }
            request.begin_body(request.response_framing()?, self.limits.get())?;
        }
        Ok(())
    }

    fn await_silence(self) -> Result<(), Error> {
        self.after(SILENCE, |client| client.end_in_silence()).or(Err(Error::OutOfMemory))
    }

    fn end_in_silence(self) {
        let Some(request) = self.state.queue.front() else { return };
        if self.is_listening() {
            self.complete(&request);
        } else if let Err(error) = self.await_silence() {
            self.reject(request, error);
        }
    }

    fn complete(self, request: &Shared<Request>) {
        self.state.timer.cancel();
        self.transport.set_read_ahead(0);
        let reuse = request.reuse(self.has_stray_input());
        if reuse == Reuse::Spent {
            self.state.is_spent.set(true);
        }
        self.state.queue.remove(request);
        request.detach();
        self.enter(Phase::Idle);
        if reuse == Reuse::Close {
            self.disconnect();
        }
        self.advance();
        request.deliver();
        self.free_if_done();
    }

    /// Whether more than a spare line end follows the response.
    fn has_stray_input(self) -> bool {
        let input = self.transport.input();
        !input.is_empty() && !matches!(&input.front()[..], b"\r\n" | b"\n" if input.len() <= 2)
    }

    pub(super) fn on_exchange_event(self, events: Events) {
        let Some(request) = self.state.queue.front() else { return self.close_idle() };
        let timed_out = events.contains(Events::TIMEOUT);
        let has_answer = request.parser.borrow().need() == Need::Framing;
        if self.phase() == Phase::Writing && self.reads_early() && (has_answer || !timed_out) {
            // The server takes no more of the request. It may have said why.
            self.stop_sending();
            // After a failed write there may be more to read, up to an end of its own.
            if timed_out
                || events.contains(Events::WRITING)
                || !self.is_at(Phase::Reading, &request)
            {
                return;
            }
        }
        let is_the_end = if timed_out {
            request.may_end_in_silence()
        } else {
            events.contains(Events::EOF) && request.parser.borrow().ends_at_close()
        };
        if !is_the_end {
            drop(request);
            return self.fail(if timed_out { Failure::Timeout } else { Failure::Eof });
        }
        self.complete(&request);
        if self.phase() == Phase::Idle {
            self.close_idle();
        }
    }
}

impl Request {
    /// Forgets any earlier response, be it an interim one or from an earlier use of the request.
    pub(super) fn forget_response(&self) {
        self.parser.replace(Parser::new(Kind::Response));
        let mut fields = self.fields.borrow_mut();
        fields.body_size = 0;
        fields.input_headers.clear();
    }

    /// As in libevent, codings are judged before the header callback, which can see the result.
    fn note_head(&self) -> Result<(), Error> {
        let is_chunked = self.input_headers().find(TRANSFER_ENCODING).is_some() && {
            self.response_framing()?;
            let headers = self.input_headers();
            Framing::of_response(|name| headers.values(name)) == Ok(Framing::Chunked)
        };
        let mut fields = self.fields.borrow_mut();
        fields.half = Half::RESPONSE;
        fields.bits.set(Bits::CHUNKED, is_chunked);
        Ok(())
    }

    fn response_framing(&self) -> Result<Framing, Error> {
        if status::is_bodiless(self.response_code())
            || self.method() == Verb::HEAD
            || self.opens_tunnel()
        {
            return Ok(Framing::EMPTY);
        }
        let headers = self.input_headers();
        Framing::of_response(|name| headers.values(name))
    }

    fn opens_tunnel(&self) -> bool {
        self.method() == Verb::CONNECT && status::is_success(self.response_code())
    }

    fn server_says_close(&self) -> bool {
        let fields = self.fields.borrow();
        fields.persistence(&fields.input_headers).close
    }

    /// Whether an early response shows that the server wants no more of the body (RFC 9112
    /// section 9.5). One that agrees and stays open may well be reading on.
    fn is_turned_away(&self) -> bool {
        !status::is_success(self.response_code()) || self.server_says_close()
    }

    /// Whether the body runs to the close, but the server may never close. libevent reads no body
    /// from one that means to stay open, and itself refuses a CONNECT with a body of no length.
    fn may_end_in_silence(&self) -> bool {
        let may_have_no_body = || {
            self.fields.borrow().body_size == 0 && self.input_headers().find(CONNECTION).is_some()
        };
        self.parser.borrow().ends_at_close()
            && !self.server_says_close()
            && (self.method() == Verb::CONNECT || may_have_no_body())
    }

    fn reuse(&self, has_stray_input: bool) -> Reuse {
        let fields = self.fields.borrow();
        let answered = fields.persistence(&fields.input_headers);
        let said_close = answered.close || fields.persistence(&fields.output_headers).close;
        // HTTP/1.0 has no chunks, and what follows a response is no answer to the next request
        // (RFC 9112 sections 6.1 and 9.2).
        let is_in_doubt = has_stray_input
            || (fields.version() < Version::HTTP_1_1 && fields.bits.contains(Bits::CHUNKED));
        let ends =
            said_close || answered.lapses(fields.version()) || self.parser.borrow().ends_at_close();
        if self.opens_tunnel() {
            Reuse::Open
        } else if said_close && self.method() != Verb::CONNECT {
            Reuse::Close
        } else if ends || is_in_doubt {
            Reuse::Spent
        } else {
            Reuse::Open
        }
    }
}
