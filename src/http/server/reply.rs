//! Replies, whole and streamed.

use std::cell::{Cell, RefCell};
use std::ffi::c_int;

use super::session::{Phase, Session};
use crate::abi::http_settings::HEEDS_PROXY_CONNECTION;
use crate::abi::keyvalq::{HeaderList, SpareEntries};
use crate::abi::request::{Bits, Flags, Half};
use crate::buffer::Buffer;
use crate::bufferevent::Directions;
use crate::error::Failed;
use crate::http::connection::ConnectionCallback;
use crate::http::head::{
    self, CLOSE, CONNECTION, CONTENT_TYPE, Digits, KEEP_ALIVE, PROXY_CONNECTION,
};
use crate::http::parser::{CONTENT_LENGTH, Need, TRANSFER_ENCODING, Version};
use crate::http::request::{Fields, Request};
use crate::http::status;
use crate::http::verb::Verb;
use crate::mem::{CText, OutOfMemory, Shared, Text};
use crate::sys::clock;
use crate::util::date::Date;

/// The value of the `Date` header, formatted once a second.
#[derive(Default)]
pub(super) struct DateCache {
    second: Cell<Option<i64>>,
    text: RefCell<Text>,
}

impl DateCache {
    fn add_to(
        &self,
        headers: &mut HeaderList,
        spare: &mut SpareEntries,
    ) -> Result<(), OutOfMemory> {
        let now = clock::wall().div_euclid(clock::MICROS_PER_SECOND);
        let mut text = self.text.borrow_mut();
        if self.second.take() != Some(now) {
            text.truncate(0);
            write!(text, "{}", Date::from_unix(now))?;
        }
        self.second.set(Some(now));
        spare.push_to(headers, b"Date", &text)
    }
}

/// How much of the body is known when the head is written.
#[derive(Clone, Copy)]
pub(super) enum Extent {
    Whole(usize),
    Streamed,
}

impl Shared<Request> {
    /// Sends the output buffer and `body`, and frees the request once they are written.
    pub fn send_reply(&self, code: c_int, reason: Option<&[u8]>, body: Option<&Buffer>) {
        if self.is_handed_off() {
            return self.post_reply(code, reason, body);
        }
        self.finish(&|session| {
            self.set_status(code, reason)?;
            session.queue_reply(self, body)
        });
    }

    /// Sends the head of a reply whose body follows in chunks.
    pub fn start_reply(&self, code: c_int, reason: Option<&[u8]>) {
        self.with_session(|session| {
            if !session.may_begin_reply(self) {
                return;
            }
            session.send(self, Phase::Streaming, &|| {
                self.set_status(code, reason)?;
                session.queue(&session.head_of(self, Extent::Streamed)?)?;
                let early_bytes = self.output_buffer();
                self.discard_if_forbidden(&early_bytes);
                session.queue_chunk(self, &early_bytes)
            });
        });
    }

    /// Sends and empties `data`, and calls `on_drained` when all so far has been written.
    pub fn send_chunk(&self, data: &Buffer, on_drained: Option<ConnectionCallback>) {
        self.with_session(|session| {
            let is_bodiless = self.fields.borrow().is_bodiless();
            if data.is_empty() || is_bodiless || session.phase() == Phase::Finishing {
                return;
            }
            session.send(self, Phase::Streaming, &|| session.queue_chunk(self, data));
            session.exchange().on_drained.set(on_drained);
        });
    }

    /// Ends a streamed reply.
    pub fn end_reply(&self) {
        let is_chunked = self.fields.borrow().bits.contains(Bits::CHUNKED);
        let is_written = self.finishing(|session| {
            session.send(self, Phase::Finishing, &|| {
                self.fields.borrow_mut().bits.remove(Bits::CHUNKED);
                if is_chunked { session.queue(b"0\r\n\r\n") } else { Ok(()) }
            });
            !is_chunked && session.transport.unsent() == 0
        });
        if is_written == Some(true) {
            self.with_session(|session| session.complete_at_once());
        }
    }

    /// Ends the request with a whole reply, which `queue` provides.
    pub(super) fn finish(&self, queue: &dyn Fn(Session<'_>) -> Result<(), Failed>) {
        self.finishing(|session| {
            if session.may_begin_reply(self) {
                session.send(self, Phase::Finishing, &|| queue(session));
            } else {
                // A second head would pass for body. Closing shows that the reply is cut short.
                session.exchange().is_last.set(true);
                session.send(self, Phase::Finishing, &|| Ok(()));
            }
        });
    }

    /// Runs `action` for the first finishing call. Without a connection, that call just frees.
    fn finishing<R>(&self, action: impl FnOnce(Session<'_>) -> R) -> Option<R> {
        self.fields.borrow_mut().bits.insert(Bits::USER_DONE);
        self.with_session(|session| (session.phase() != Phase::Finishing).then(|| action(session)))
            .unwrap_or_else(|| {
                self.free_unanswered();
                None
            })
    }
}

impl Request {
    pub(super) fn set_status(&self, code: c_int, reason: Option<&[u8]>) -> Result<(), OutOfMemory> {
        let reason = CText::new(reason.unwrap_or(status::reason(code).as_bytes()))?;
        let mut fields = self.fields.borrow_mut();
        fields.half = Half::RESPONSE;
        fields.response_code = code;
        fields.reason = Some(reason);
        Ok(())
    }

    /// Empties `body` if the client would take it for the next reply. After CONNECT and 101 it
    /// belongs to the tunnel.
    fn discard_if_forbidden(&self, body: &Buffer) {
        let (method, code) = (self.method(), self.response_code());
        let is_tunnel = method == Verb::CONNECT || code == status::SWITCHING_PROTOCOLS;
        if !is_tunnel && self.fields.borrow().is_bodiless() {
            body.clear();
        }
    }

    /// Adds the headers that the program may leave to us.
    fn complete_headers(&self, session: Session<'_>, extent: Extent) -> Result<(), OutOfMemory> {
        let (server, is_last) = (session.server(), &session.exchange().is_last);
        let fields = &mut *self.fields.borrow_mut();
        let asked = fields.persistence(&fields.input_headers);
        let (version, has_body) = (fields.version(), !fields.is_bodiless());
        let is_modern = version >= Version::HTTP_1_1;
        let (headers, spare) =
            (&mut *fields.output_headers, &mut *server.spare_entries.borrow_mut());
        let needs_length = has_body && headers.find(CONTENT_LENGTH).is_none();
        let coding = headers.find(TRANSFER_ENCODING);
        let (has_coding, says_chunked) = (
            coding.is_some(),
            coding.is_some_and(|coding| coding.eq_ignore_ascii_case(b"chunked")),
        );

        if let Extent::Streamed = extent {
            fields.bits.set(Bits::CHUNKED, needs_length && is_modern);
            if needs_length && !is_modern {
                is_last.set(true);
            } else if needs_length && !says_chunked {
                spare.push_to(headers, TRANSFER_ENCODING, b"chunked")?;
            }
        }
        if is_modern && headers.find(b"Date").is_none() {
            server.date.add_to(headers, spare)?;
        }
        let is_kept_1_0 = version == Version::HTTP_1_0 && asked.keep_alive;
        if is_kept_1_0 && !is_last.get() {
            spare.push_to(headers, CONNECTION, KEEP_ALIVE)?;
        }
        if let Extent::Whole(length) = extent
            && (is_modern || is_kept_1_0)
            && needs_length
            && !has_coding
        {
            spare.push_to(headers, CONTENT_LENGTH, Digits::decimal(length).as_bytes())?;
        }
        if has_body
            && headers.find(CONTENT_TYPE).is_none()
            && let Some(content_type) = server.settings.default_content_type.get()
        {
            spare.push_to(headers, CONTENT_TYPE, content_type.bytes())?;
        }
        if asked.close {
            headers.remove(CONNECTION);
            if HEEDS_PROXY_CONNECTION {
                headers.remove(PROXY_CONNECTION);
            }
        }
        let is_unannounced = || is_last.get() && headers.find(CONNECTION).is_none();
        if !fields.flags.contains(Flags::PROXY) && (asked.close || (is_modern && is_unannounced()))
        {
            spare.push_to(headers, CONNECTION, CLOSE)?;
        }
        Ok(())
    }
}

impl Fields {
    fn is_bodiless(&self) -> bool {
        status::is_bodiless(self.response_code)
            || matches!(Verb(self.method), Verb::HEAD | Verb::CONNECT)
    }

    /// The status line and the output headers as they are.
    pub(super) fn reply_head(&self) -> Result<Vec<u8>, OutOfMemory> {
        let space_and_sign: &[u8] = if self.response_code < 0 { b" -" } else { b" " };
        let code = Digits::decimal(self.response_code.unsigned_abs() as usize);
        let reason = self.reason.as_deref().unwrap_or_default().to_bytes();
        let protocol = head::protocol(self.version());
        head::compose(
            &[&protocol, space_and_sign, code.as_bytes(), b" ", reason],
            &self.output_headers,
        )
    }
}

impl Session<'_> {
    /// Whether the connection closes after the reply to `request`.
    pub(super) fn ends_after(self, request: &Request) -> bool {
        let fields = request.fields.borrow();
        let asked = fields.persistence(&fields.input_headers);
        let said_close = || asked.close || fields.persistence(&fields.output_headers).close;
        self.exchange().is_last.get()
            || asked.lapses(fields.version())
            || (Verb(fields.method) != Verb::CONNECT && said_close())
    }

    /// A reply has one head, apart from interim ones.
    fn may_begin_reply(self, request: &Request) -> bool {
        match self.phase() {
            Phase::Reading | Phase::Handling => true,
            Phase::Streaming => request.response_code() < 200,
            Phase::HandedOff | Phase::Finishing | Phase::Closed => false,
        }
    }

    /// What every send call does around its bytes, after which the connection is in `phase`.
    fn send(self, request: &Request, phase: Phase, queue: &dyn Fn() -> Result<(), Failed>) {
        if self.phase() == Phase::Reading {
            self.timer().cancel();
            self.exchange().upload.forget();
            // What is left of the request must not be taken for the next one.
            if request.parser.borrow().need() != Need::Nothing {
                self.exchange().is_last.set(true);
            }
        }
        // In this phase we ignore the write notices that a filter gives as we go.
        self.enter(Phase::Handling);
        self.take_callbacks();
        self.enable(self.directions_while_replying());
        let queued = self.transport.queue_message(queue);
        self.enter(phase);
        match queued {
            Ok(()) => self.expect_write_notice(),
            Err(Failed) => {
                self.exchange().is_last.set(true);
                self.report_broken();
            }
        }
    }

    pub(super) fn send_continue(self, request: &Request) {
        let protocol = head::protocol(request.fields.borrow().version());
        self.enable(Directions::WRITE);
        if self.queue_all(&[&protocol, b" 100 Continue\r\n\r\n"]).is_err() {
            self.report_broken();
        }
    }

    /// Queues the head, the request's output buffer, and `more`.
    pub(super) fn queue_reply(
        self,
        request: &Request,
        more: Option<&Buffer>,
    ) -> Result<(), Failed> {
        let body = request.output_buffer();
        if let Some(more) = more {
            body.append_buffer(more)?;
        }
        let head = self.head_of(request, Extent::Whole(body.len()))?;
        request.discard_if_forbidden(&body);
        self.count_queued(head.len() + body.len());
        Ok(self.transport.output().append_message(&head, &body)?)
    }

    fn head_of(self, request: &Request, extent: Extent) -> Result<Vec<u8>, OutOfMemory> {
        if self.server().drain.has_begun() && !status::is_interim(request.response_code()) {
            self.exchange().is_last.set(true);
        }
        request.complete_headers(self, extent)?;
        request.fields.borrow().reply_head()
    }

    fn queue_chunk(self, request: &Request, data: &Buffer) -> Result<(), Failed> {
        if data.is_empty() || !request.fields.borrow().bits.contains(Bits::CHUNKED) {
            return self.queue_buffer(data);
        }
        self.queue_all(&[Digits::hexadecimal(data.len()).as_bytes(), b"\r\n"])?;
        self.queue_buffer(data)?;
        self.queue(b"\r\n")
    }

    pub(super) fn queue(self, bytes: &[u8]) -> Result<(), Failed> {
        self.count_queued(bytes.len());
        Ok(self.transport.output().append(bytes)?)
    }

    fn queue_all(self, parts: &[&[u8]]) -> Result<(), Failed> {
        self.count_queued(parts.iter().map(|part| part.len()).sum());
        Ok(self.transport.output().append_all(parts)?)
    }

    fn queue_buffer(self, data: &Buffer) -> Result<(), Failed> {
        self.count_queued(data.len());
        Ok(self.transport.output().append_buffer(data)?)
    }
}
