//! Turns the peer's bytes into whole messages and control frames.

#![forbid(unsafe_code)]

use std::mem;

use super::frame::{self, Header, MAX_HEADER, Opcode, Sender, Status};
use crate::mem::TryGrowVec;

/// The longest message, however many frames it comes in.
pub const MAX_MESSAGE: usize = 10 << 20;

/// Something that the peer has finished saying.
#[derive(Debug, PartialEq, Eq)]
pub enum Item {
    /// A text or binary message.
    Message(Opcode, Vec<u8>),
    Ping(Vec<u8>),
    Close(Option<Status>),
}

/// Takes the stream in pieces of any size. It keeps only bytes that have arrived, so a length
/// that a frame merely announces costs nothing.
#[derive(Default)]
pub struct Decoder {
    sender: Sender,
    header: [u8; MAX_HEADER],
    header_len: usize,
    /// The frame whose payload is arriving. Its length counts down.
    frame: Option<Header>,
    /// The opcode of the message in progress.
    kind: Option<Opcode>,
    message: Vec<u8>,
    /// How much of a text message is known to be UTF-8.
    checked: usize,
    control: Vec<u8>,
}

impl Decoder {
    pub fn new(sender: Sender) -> Self {
        Self { sender, ..Self::default() }
    }

    /// Consumes `bytes` up to the end of the next item, or else all of them.
    ///
    /// An error gives the status to close with; the decoder is of no use after it.
    pub fn next(&mut self, bytes: &mut &[u8]) -> Result<Option<Item>, Status> {
        loop {
            let Some(mut frame) = self.take_header(bytes)? else { return Ok(None) };
            self.take_payload(&mut frame, bytes)?;
            if frame.length > 0 {
                self.frame = Some(frame);
                return Ok(None);
            }
            if let Some(item) = self.finish(frame)? {
                return Ok(Some(item));
            }
        }
    }

    /// The bytes that the present frame still lacks.
    pub fn missing(&self) -> usize {
        self.frame.map_or(0, |frame| frame.length as usize)
    }

    fn take_header(&mut self, bytes: &mut &[u8]) -> Result<Option<Header>, Status> {
        if self.frame.is_some() {
            return Ok(self.frame.take());
        }
        let held = mem::take(&mut self.header_len);
        let offered = bytes.len().min(MAX_HEADER - held);
        self.header[held..held + offered].copy_from_slice(&bytes[..offered]);
        let Some((header, size)) = Header::parse(&self.header[..held + offered], self.sender)?
        else {
            self.header_len = held + offered;
            *bytes = &bytes[offered..];
            return Ok(None);
        };
        *bytes = &bytes[size - held..];
        if !header.opcode.is_control() {
            self.admit_fragment(header)?;
        }
        Ok(Some(header))
    }

    fn admit_fragment(&mut self, header: Header) -> Result<(), Status> {
        if (header.opcode == Opcode::Continuation) != self.kind.is_some() {
            return Err(Status::PROTOCOL_ERROR);
        }
        if header.length > (MAX_MESSAGE - self.message.len()) as u64 {
            return Err(Status::TOO_BIG);
        }
        self.kind.get_or_insert(header.opcode);
        Ok(())
    }

    fn take_payload(&mut self, frame: &mut Header, bytes: &mut &[u8]) -> Result<(), Status> {
        let (piece, rest) = bytes.split_at(bytes.len().min(frame.length as usize));
        let is_control = frame.opcode.is_control();
        let payload = if is_control { &mut self.control } else { &mut self.message };
        let start = payload.len();
        payload.try_extend_from_slice(piece).map_err(|_| Status::INTERNAL_ERROR)?;
        frame::unmask(&mut payload[start..], &mut frame.mask);
        frame.length -= piece.len() as u64;
        *bytes = rest;
        if !is_control && self.kind == Some(Opcode::Text) {
            self.check_text(frame.is_final && frame.length == 0)?;
        }
        Ok(())
    }

    /// Refuses bad text as soon as it shows. Until the message ends, it may stop inside a character.
    fn check_text(&mut self, is_whole: bool) -> Result<(), Status> {
        self.checked += match str::from_utf8(&self.message[self.checked..]) {
            Ok(text) => text.len(),
            Err(error) if error.error_len().is_none() && !is_whole => error.valid_up_to(),
            Err(_) => return Err(Status::INVALID_TEXT),
        };
        Ok(())
    }

    fn finish(&mut self, frame: Header) -> Result<Option<Item>, Status> {
        let control = mem::take(&mut self.control);
        Ok(match frame.opcode {
            Opcode::Close => Some(Item::Close(parse_close(&control)?)),
            Opcode::Ping => Some(Item::Ping(control)),
            Opcode::Pong => None,
            _ if !frame.is_final => None,
            _ => {
                self.checked = 0;
                self.kind.take().map(|kind| Item::Message(kind, mem::take(&mut self.message)))
            }
        })
    }
}

/// A close frame is empty, or holds a status and then a reason in UTF-8.
fn parse_close(payload: &[u8]) -> Result<Option<Status>, Status> {
    if payload.is_empty() {
        return Ok(None);
    }
    let (code, reason) = payload.split_first_chunk().ok_or(Status::PROTOCOL_ERROR)?;
    let status = Status::new(u16::from_be_bytes(*code)).ok_or(Status::PROTOCOL_ERROR)?;
    str::from_utf8(reason).map_err(|_| Status::INVALID_TEXT)?;
    Ok(Some(status))
}
