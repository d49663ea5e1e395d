//! Moves an incoming message from a connection's input into a request, for both sides.

use std::cell::{RefCell, RefMut};

use super::parser::{Error, Framing, Limits, Need, RequestLine, Sink, StatusLine};
use super::request::{BodyUse, Fields, Request};
use super::uri::{self, Uri};
use super::verb::Verb;
use crate::abi::keyvalq::SpareEntries;
use crate::abi::request::Bits;
use crate::buffer::{self, Buffer};
use crate::bufferevent::BufferEvent;
use crate::mem::{CText, Shared, try_box};

/// A piece of body below this size is copied. Moving it would keep a whole extent for each of
/// the few bytes that a slow peer sends at a time.
const WORTH_MOVING: usize = 4096;

/// How far one call of [`Request::receive`] came.
pub enum Progress {
    /// The input is used up.
    Waiting,
    /// The headers are in. The caller must begin the body.
    Head,
    /// More of the body is in the request's input buffer.
    Piece,
    Complete,
}

impl Request {
    /// Reads the input of `transport` up to the next point at which the program may be called.
    pub(super) fn receive(
        &self,
        transport: &BufferEvent,
        limits: Limits,
        spare: Option<&RefCell<SpareEntries>>,
    ) -> Result<Progress, Error> {
        let progress = self.receive_from(transport.input(), limits, spare);
        let is_waiting = matches!(progress, Ok(Progress::Waiting));
        transport.set_read_ahead(if is_waiting { self.bytes_before_callback() } else { 0 });
        progress
    }

    /// How much more of the body is sure to come before the program hears of it.
    fn bytes_before_callback(&self) -> usize {
        let parser = self.parser.borrow();
        let is_watched = self.body_use.get() == BodyUse::Streamed
            || (self.has_chunk_callback() && !parser.awaits_rest_of_chunk());
        match parser.need() {
            Need::Data(length) if !is_watched => usize::try_from(length).unwrap_or(usize::MAX),
            _ => 0,
        }
    }

    pub(super) fn has_chunk_callback(&self) -> bool {
        self.fields.borrow().on_chunk.is_some()
    }

    fn receive_from(
        &self,
        input: &Buffer,
        limits: Limits,
        spare: Option<&RefCell<SpareEntries>>,
    ) -> Result<Progress, Error> {
        loop {
            let need = self.parser.borrow().need();
            match need {
                Need::Framing => return Ok(Progress::Head),
                Need::Nothing => return Ok(Progress::Complete),
                _ if input.is_empty() => return Ok(Progress::Waiting),
                Need::Input => self.parse(input, limits, spare)?,
                Need::Data(wanted) => {
                    let length = input.len().min(usize::try_from(wanted).unwrap_or(usize::MAX));
                    self.take_data(input, length, limits)?;
                    return Ok(Progress::Piece);
                }
            }
        }
    }

    pub(super) fn begin_body(&self, framing: Framing, limits: Limits) -> Result<(), Error> {
        self.parser.borrow_mut().begin_body(framing, limits)?;
        if framing == Framing::Chunked {
            self.fields.borrow_mut().bits.insert(Bits::CHUNKED);
        }
        self.publish_progress();
        Ok(())
    }

    fn parse(
        &self,
        input: &Buffer,
        limits: Limits,
        spare: Option<&RefCell<SpareEntries>>,
    ) -> Result<(), Error> {
        let used = {
            let (fields, spare) = (&mut self.fields.borrow_mut(), spare.map(RefCell::borrow_mut));
            let mut sink = Recorder { request: self, fields, spare };
            self.parser.borrow_mut().feed(&input.front(), limits, &mut sink)?
        };
        self.publish_progress();
        Ok(input.drain(used)?)
    }

    fn take_data(&self, input: &Buffer, length: usize, limits: Limits) -> Result<(), Error> {
        self.parser.borrow_mut().took(length as u64, limits)?;
        self.publish_progress();
        if self.body_use.get() == BodyUse::Discarded {
            return Ok(input.drain(length)?);
        }
        self.fields.borrow_mut().body_size += length;
        let body = self.input_buffer();
        if length < WORTH_MOVING && !body.is_empty() {
            body.append(&input.pullup(length)?)?;
            input.drain(length)?;
        } else if input.move_to(&body, length)? < length {
            return Err(Error::OutOfMemory);
        }
        Ok(())
    }

    /// Shows C what the parser has counted.
    fn publish_progress(&self) {
        let (parser, mut fields) = (self.parser.borrow(), self.fields.borrow_mut());
        fields.headers_size = parser.head_size();
        fields.left_to_read = match parser.need() {
            Need::Data(length) => i64::try_from(length).unwrap_or(-1),
            Need::Input => -1,
            Need::Framing | Need::Nothing => 0,
        };
    }
}

impl Shared<Request> {
    /// Runs the header callback, if any, and says whether it lets the message go on.
    pub(super) fn announce_headers(&self) -> bool {
        let (callback, argument) = {
            let fields = self.fields.borrow();
            (fields.on_headers, fields.argument)
        };
        callback.is_none_or(|callback| callback.call(self.as_ptr(), argument) >= 0)
    }

    /// Lends the body so far to the chunk callback, if any, unless a chunk is only partly in.
    pub(super) fn announce_piece(&self) {
        let (callback, argument) = {
            let fields = self.fields.borrow();
            (fields.on_chunk, fields.argument)
        };
        if let Some(callback) = callback.filter(|_| !self.parser.borrow().awaits_rest_of_chunk()) {
            callback.call(self.as_ptr(), argument);
            self.input_buffer().clear();
        }
    }
}

/// Stores what the parser finds.
struct Recorder<'a> {
    request: &'a Request,
    fields: &'a mut Fields,
    spare: Option<RefMut<'a, SpareEntries>>,
}

impl Sink for Recorder<'_> {
    fn request_line(&mut self, line: RequestLine<'_>) -> Result<(), Error> {
        let method = Verb::named(line.method);
        match method {
            Some(method) => self.fields.method = method.0,
            None => self.request.unknown_method.set(Some(CText::new(line.method)?)),
        }
        self.fields.set_version(line.version);
        self.fields.target = Some(CText::new(line.target)?);
        let parse =
            if method == Some(Verb::CONNECT) { Uri::parse_authority } else { Uri::parse_target };
        self.fields.parsed_target = Some(try_box(parse(line.target, uri::Flags::NONCONFORMANT)?)?);
        Ok(())
    }

    fn status_line(&mut self, line: StatusLine<'_>) -> Result<(), Error> {
        self.fields.set_version(line.version);
        self.fields.response_code = line.code;
        self.fields.reason = Some(CText::new(line.reason)?);
        Ok(())
    }

    #[inline]
    fn header(&mut self, name: &[u8], value: &[u8]) -> Result<(), Error> {
        let headers = &mut self.fields.input_headers;
        Ok(match &mut self.spare {
            Some(spare) => spare.push_to(headers, name, value),
            None => headers.push(name, value),
        }?)
    }
}

impl From<uri::Error> for Error {
    fn from(error: uri::Error) -> Self {
        match error {
            uri::Error::Malformed => Self::Malformed,
            uri::Error::OutOfMemory => Self::OutOfMemory,
        }
    }
}

/// A buffer that the program froze has as little room as one that cannot grow.
impl From<buffer::Error> for Error {
    fn from(_: buffer::Error) -> Self {
        Self::OutOfMemory
    }
}
