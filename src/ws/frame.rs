//! The header of a frame (RFC 6455, section 5.2).

#![forbid(unsafe_code)]

use crate::mem::{OutOfMemory, TryGrowVec};

const FINAL: u8 = 0x80;
const EXTENSION_BITS: u8 = 0x70;
const OPCODE_BITS: u8 = 0x0f;
const MASKED: u8 = 0x80;
const LENGTH_BITS: u8 = 0x7f;
const TWO_BYTE_LENGTH: u8 = 126;
const EIGHT_BYTE_LENGTH: u8 = 127;

/// The longest header: two fixed bytes, the longest length and a mask.
pub const MAX_HEADER: usize = 2 + 8 + 4;
/// The longest payload of a close, ping or pong frame.
pub const MAX_CONTROL_PAYLOAD: usize = 125;

/// Which end a frame comes from. A client masks its frames, and a server does not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sender {
    /// The end that connected.
    #[default]
    Client,
    /// The end that accepted.
    Server,
}

/// What a frame carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Opcode {
    /// More of the message that an earlier frame began.
    Continuation = 0x0,
    /// UTF-8 text.
    Text = 0x1,
    /// Any bytes.
    Binary = 0x2,
    /// The sender's last frame.
    Close = 0x8,
    /// Asks for a pong with the same payload.
    Ping = 0x9,
    /// Answers a ping, or is a heartbeat.
    Pong = 0xa,
}

impl Opcode {
    fn from_bits(bits: u8) -> Option<Self> {
        [Self::Continuation, Self::Text, Self::Binary, Self::Close, Self::Ping, Self::Pong]
            .into_iter()
            .find(|&opcode| opcode as u8 == bits)
    }

    /// Control frames stand alone, and may come between the fragments of a message.
    pub fn is_control(self) -> bool {
        matches!(self, Self::Close | Self::Ping | Self::Pong)
    }
}

/// The status code of a close frame (section 7.4).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Status(u16);

impl Status {
    /// The server is shutting down.
    pub const GOING_AWAY: Self = Self(1001);
    /// The peer broke the framing rules.
    pub const PROTOCOL_ERROR: Self = Self(1002);
    /// Text that is not UTF-8.
    pub const INVALID_TEXT: Self = Self(1007);
    /// A message above the limit.
    pub const TOO_BIG: Self = Self(1009);
    /// We cannot go on, for want of memory.
    pub const INTERNAL_ERROR: Self = Self(1011);

    /// The status with this code, if the code may appear on the wire.
    pub fn new(code: u16) -> Option<Self> {
        matches!(code, 1000..=1003 | 1007..=1014 | 3000..=4999).then_some(Self(code))
    }

    /// The number.
    pub fn code(self) -> u16 {
        self.0
    }

    /// The payload of a close frame with this status.
    pub fn to_bytes(self) -> [u8; 2] {
        self.0.to_be_bytes()
    }
}

/// The header of a frame that is coming in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    /// What the frame carries.
    pub opcode: Opcode,
    /// Whether the frame ends its message.
    pub is_final: bool,
    /// The length of the payload.
    pub length: u64,
    /// The key that the payload is XORed with; zero if it has none.
    pub mask: [u8; 4],
}

impl Header {
    /// Parses the header at the start of `bytes`, giving its size too, or `None` if it is not all there.
    pub fn parse(bytes: &[u8], sender: Sender) -> Result<Option<(Self, usize)>, Status> {
        let [first, second, rest @ ..] = bytes else { return Ok(None) };
        let opcode = Opcode::from_bits(first & OPCODE_BITS).ok_or(Status::PROTOCOL_ERROR)?;
        let is_final = first & FINAL != 0;
        let short_length = second & LENGTH_BITS;
        let bad_control =
            opcode.is_control() && (!is_final || usize::from(short_length) > MAX_CONTROL_PAYLOAD);
        let is_masked = second & MASKED != 0;
        if first & EXTENSION_BITS != 0 || is_masked != (sender == Sender::Client) || bad_control {
            return Err(Status::PROTOCOL_ERROR);
        }

        let length = match short_length {
            TWO_BYTE_LENGTH => {
                rest.split_first_chunk().map(|(n, rest)| (u16::from_be_bytes(*n).into(), rest))
            }
            EIGHT_BYTE_LENGTH => {
                rest.split_first_chunk().map(|(n, rest)| (u64::from_be_bytes(*n), rest))
            }
            _ => Some((short_length.into(), rest)),
        };
        let Some((length, rest)) = length else { return Ok(None) };
        if i64::try_from(length).is_err() {
            return Err(Status::PROTOCOL_ERROR);
        }
        let mask = if is_masked { rest.split_first_chunk() } else { Some((&[0; 4], rest)) };
        let Some((&mask, rest)) = mask else { return Ok(None) };
        Ok(Some((Self { opcode, is_final, length, mask }, bytes.len() - rest.len())))
    }
}

/// Writes the header of a server's frame, which is final and unmasked, into `room`.
pub fn encode_header(opcode: Opcode, length: usize, room: &mut [u8; MAX_HEADER]) -> &[u8] {
    let (marker, width) = match u8::try_from(length) {
        Ok(short) if short < TWO_BYTE_LENGTH => (short, 0),
        _ if length <= u16::MAX.into() => (TWO_BYTE_LENGTH, 2),
        _ => (EIGHT_BYTE_LENGTH, 8),
    };
    room[0] = FINAL | opcode as u8;
    room[1] = marker;
    room[2..2 + width].copy_from_slice(&(length as u64).to_be_bytes()[8 - width..]);
    &room[..2 + width]
}

/// A client's whole frame, which is final and masked.
pub fn encode_masked(
    opcode: Opcode,
    payload: &[u8],
    mut mask: [u8; 4],
) -> Result<Vec<u8>, OutOfMemory> {
    let mut frame = Vec::new();
    frame.try_reserve(MAX_HEADER + payload.len())?;
    frame.try_extend_from_slice(encode_header(opcode, payload.len(), &mut [0; MAX_HEADER]))?;
    frame[1] |= MASKED;
    frame.try_extend_from_slice(&mask)?;
    let start = frame.len();
    frame.try_extend_from_slice(payload)?;
    unmask(&mut frame[start..], &mut mask);
    Ok(frame)
}

/// Unmasks a piece of a payload, and turns `mask` to where the next piece starts.
pub fn unmask(piece: &mut [u8], mask: &mut [u8; 4]) {
    let key = u32::from_ne_bytes(*mask);
    let (words, tail) = piece.as_chunks_mut();
    for word in words {
        *word = (u32::from_ne_bytes(*word) ^ key).to_ne_bytes();
    }
    for (byte, key) in tail.iter_mut().zip(*mask) {
        *byte ^= key;
    }
    mask.rotate_left(tail.len());
}
