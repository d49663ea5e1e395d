//! The syntax of HTTP/1.x messages.
//!
//! The parser does no I/O and looks at each byte a fixed number of times, however the input is
//! cut up. It never sees body data: it says how many bytes are data, and the caller moves them.

#![forbid(unsafe_code)]

mod fields;
mod framing;
mod lines;
mod start_line;
#[cfg(test)]
mod tests;

use crate::mem::OutOfMemory;
use fields::FieldReader;
pub use framing::{CONTENT_LENGTH, Framing, TRANSFER_ENCODING, list_items};
use lines::{Line, LineReader, is_blank};
pub use start_line::{RequestLine, StatusLine, Version};

/// The longest line that may give a chunk's size, extensions included.
const MAX_CHUNK_LINE: usize = 16 * 1024;
/// The longest chunk that is worth gathering, for a reader who takes each chunk for a record.
const MAX_WHOLE_CHUNK: u64 = 4 << 20;
/// About what a header costs in memory beyond its text: a list entry and two more blocks.
const FIELD_OVERHEAD: usize = 128;

/// Which of the two kinds of message is being read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// From a client.
    Request,
    /// From a server.
    Response,
}

/// Why a message was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    /// The bytes break the grammar, or leave the message's length in doubt.
    Malformed,
    /// The first line, headers and trailers exceed [`Limits::head`].
    HeadTooLarge,
    /// There are more headers than [`Limits::fields`].
    TooManyFields,
    /// The body exceeds [`Limits::body`].
    BodyTooLarge,
    /// There was no memory to hold a line or a header.
    OutOfMemory,
}

impl From<OutOfMemory> for Error {
    fn from(_: OutOfMemory) -> Self {
        Self::OutOfMemory
    }
}

/// The largest sizes that pass.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Bytes of first line, headers and trailers, without line ends.
    pub head: usize,
    /// Bytes of decoded body.
    pub body: u64,
}

impl Limits {
    /// No limit but that a length fit `ev_int64_t`.
    pub const NONE: Self = Self { head: usize::MAX, body: i64::MAX.unsigned_abs() };
    /// What applies until the program says otherwise.
    pub const DEFAULT: Self = Self { head: 1 << 20, ..Self::NONE };

    /// The most headers: 8192, and more in proportion under a higher limit for the head.
    pub fn fields(self) -> usize {
        self.head.max(Self::DEFAULT.head) / FIELD_OVERHEAD
    }

    /// These limits with another one, or none, for the head.
    pub fn with_head(self, head: Option<usize>) -> Self {
        Self { head: head.unwrap_or(Self::NONE.head), ..self }
    }

    /// These limits with another one, or none, for the body.
    pub fn with_body(self, body: Option<usize>) -> Self {
        Self { body: body.map_or(Self::NONE.body, |body| body as u64), ..self }
    }
}

/// Receives the parts of a message's head. An error stops the parser.
pub trait Sink {
    /// The first line of a request.
    fn request_line(&mut self, line: RequestLine<'_>) -> Result<(), Error>;
    /// The first line of a response.
    fn status_line(&mut self, line: StatusLine<'_>) -> Result<(), Error>;
    /// One header, trimmed and unfolded. Trailers are checked, but never come here.
    fn header(&mut self, name: &[u8], value: &[u8]) -> Result<(), Error>;
}

/// What the parser needs next from its caller.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// More input, through [`Parser::feed`].
    Input,
    /// The head is complete: call [`Parser::begin_body`].
    Framing,
    /// Up to this many bytes are body data: take them and call [`Parser::took`].
    Data(u64),
    /// The message is complete.
    Nothing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    StartLine,
    Headers,
    HeadDone,
    SizedBody,
    BodyUntilClose,
    ChunkSize,
    ChunkData,
    HugeChunkData,
    ChunkEnd,
    Trailers,
    Done,
}

/// Reads one message.
pub struct Parser {
    lines: LineReader,
    message: Message,
}

/// What the complete lines so far add up to.
struct Message {
    kind: Kind,
    state: State,
    fields: FieldReader,
    field_count: usize,
    head_size: usize,
    body_size: u64,
    /// Data left in a sized body or in the current chunk.
    remaining: u64,
}

impl Parser {
    /// A parser at the start of a message. It allocates only for a line that arrives in pieces.
    pub const fn new(kind: Kind) -> Self {
        let message = Message {
            kind,
            state: State::StartLine,
            fields: FieldReader::new(),
            field_count: 0,
            head_size: 0,
            body_size: 0,
            remaining: 0,
        };
        Self { lines: LineReader::new(), message }
    }

    /// What to do next.
    pub fn need(&self) -> Need {
        match self.message.state {
            State::HeadDone => Need::Framing,
            State::SizedBody | State::ChunkData | State::HugeChunkData => {
                Need::Data(self.message.remaining)
            }
            State::BodyUntilClose => Need::Data(u64::MAX),
            State::Done => Need::Nothing,
            _ => Need::Input,
        }
    }

    /// Reads from `input` for as long as [`Need::Input`] holds, and returns the bytes used.
    pub fn feed(
        &mut self,
        input: &[u8],
        limits: Limits,
        sink: &mut impl Sink,
    ) -> Result<usize, Error> {
        let mut rest = input;
        while self.need() == Need::Input {
            let (room, too_long) = self.message.room_for_line(limits);
            let Some(line) = self.lines.next(&mut rest, room, too_long)? else {
                break;
            };
            self.message.take_line(line, rest.first().copied(), limits, sink)?;
        }
        Ok(input.len() - rest.len())
    }

    /// Says how the body is delimited. After [`Error::BodyTooLarge`] the body may still be read,
    /// by calling again with a higher limit.
    pub fn begin_body(&mut self, framing: Framing, limits: Limits) -> Result<(), Error> {
        match framing {
            Framing::Length(0) => self.message.state = State::Done,
            Framing::Length(length) => self.message.expect(length, State::SizedBody, limits)?,
            Framing::Chunked => self.message.state = State::ChunkSize,
            Framing::UntilClose => self.message.state = State::BodyUntilClose,
        }
        Ok(())
    }

    /// Notes that the caller took `length` bytes, at most what [`Need::Data`] offered.
    pub fn took(&mut self, length: u64, limits: Limits) -> Result<(), Error> {
        let message = &mut self.message;
        message.body_size = message.body_size.saturating_add(length);
        message.remaining = message.remaining.saturating_sub(length);
        match (message.state, message.remaining) {
            (State::SizedBody, 0) => message.state = State::Done,
            (State::ChunkData | State::HugeChunkData, 0) => message.state = State::ChunkEnd,
            (State::BodyUntilClose, _) if message.body_size > limits.body => {
                return Err(Error::BodyTooLarge);
            }
            _ => {}
        }
        Ok(())
    }

    /// Whether more than empty lines has been read.
    pub fn has_begun(&self) -> bool {
        self.message.state != State::StartLine || self.lines.is_inside_line()
    }

    /// Bytes of decoded body so far.
    pub fn body_size(&self) -> u64 {
        self.message.body_size
    }

    /// Whether the end of the stream would complete the message.
    pub fn ends_at_close(&self) -> bool {
        self.message.state == State::BodyUntilClose
    }

    /// Whether part of a chunk is still to come, and the chunk is small enough to wait for.
    pub fn awaits_rest_of_chunk(&self) -> bool {
        self.message.state == State::ChunkData
    }

    /// Whether the parser has gone on from the head to the body.
    pub fn is_past_head(&self) -> bool {
        !matches!(self.message.state, State::StartLine | State::Headers | State::HeadDone)
    }

    /// Bytes of first line, headers and trailers so far, without line ends.
    pub fn head_size(&self) -> usize {
        self.message.head_size
    }
}

impl Message {
    /// The longest that the next line may be, and the error for one that is longer.
    fn room_for_line(&self, limits: Limits) -> (usize, Error) {
        match self.state {
            State::ChunkSize => (MAX_CHUNK_LINE, Error::Malformed),
            State::ChunkEnd => (0, Error::Malformed),
            _ => (limits.head.saturating_sub(self.head_size), Error::HeadTooLarge),
        }
    }

    /// `next` is the byte after the line, if it has arrived.
    fn take_line(
        &mut self,
        line: Line<'_>,
        next: Option<u8>,
        limits: Limits,
        sink: &mut impl Sink,
    ) -> Result<(), Error> {
        match self.state {
            State::StartLine => self.take_start_line(line, sink),
            State::Headers => self.take_header(line.checked()?, next, limits, sink),
            State::Trailers if !line.raw.is_empty() => {
                self.take_field(line.checked()?, next, |_, _| Ok(()))
            }
            // A bare LF may end only a first line or a field (RFC 9112 section 2.2).
            _ if !line.ends_in_crlf => Err(Error::Malformed),
            _ => self.take_chunk_line(line.checked()?, limits),
        }
    }

    fn take_start_line(&mut self, line: Line<'_>, sink: &mut impl Sink) -> Result<(), Error> {
        match self.kind {
            // Some peers send a line end after a body (RFC 9112 sections 2.2 and 9.2).
            _ if line.raw.is_empty() => return Ok(()),
            Kind::Request => sink.request_line(RequestLine::parse(line.checked()?)?)?,
            // A reason phrase decides nothing, and is kept byte for byte.
            Kind::Response => sink.status_line(StatusLine::parse(line.raw)?)?,
        }
        self.head_size = line.raw.len();
        self.state = State::Headers;
        Ok(())
    }

    fn take_header(
        &mut self,
        line: &[u8],
        next: Option<u8>,
        limits: Limits,
        sink: &mut impl Sink,
    ) -> Result<(), Error> {
        match line.first() {
            None => self.state = State::HeadDone,
            Some(&byte) if is_blank(byte) => {}
            Some(_) if self.field_count >= limits.fields() => return Err(Error::TooManyFields),
            Some(_) => self.field_count += 1,
        }
        self.take_field(line, next, |name, value| sink.header(name, value))
    }

    /// A chunk's size, or the empty line after its data or after the trailers.
    fn take_chunk_line(&mut self, line: &[u8], limits: Limits) -> Result<(), Error> {
        self.state = match self.state {
            State::Trailers => State::Done,
            _ if line.is_empty() => State::ChunkSize,
            _ => match framing::chunk_size(line)? {
                0 => State::Trailers,
                size @ ..=MAX_WHOLE_CHUNK => return self.expect(size, State::ChunkData, limits),
                size => return self.expect(size, State::HugeChunkData, limits),
            },
        };
        Ok(())
    }

    fn take_field(
        &mut self,
        line: &[u8],
        next: Option<u8>,
        emit: impl FnMut(&[u8], &[u8]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.head_size += line.len();
        self.fields.take_line(self.kind, line, next, emit)
    }

    /// Enters `state` to read `length` bytes of data, unless they would pass the limit.
    fn expect(&mut self, length: u64, state: State, limits: Limits) -> Result<(), Error> {
        if self.body_size.saturating_add(length) > limits.body {
            return Err(Error::BodyTooLarge);
        }
        self.remaining = length;
        self.state = state;
        Ok(())
    }
}
