//! Tagged data: a series of items, each a tag, the length of its payload, and the payload.
//!
//! As in libevent, reading is not atomic: what was understood before a failure stays consumed.

#![forbid(unsafe_code)]

pub mod wire;

use std::ffi::c_int;

use wire::{Decoded, Encoded, Integer, decode_integer, decode_tag};

use crate::buffer::Buffer;
use crate::error::Failed;
use crate::mem::OutOfMemory;

/// Appends an item whose payload is all of `parts`, or nothing if it cannot be appended whole.
pub fn write(buffer: &Buffer, tag: u32, parts: [&[u8]; 2]) -> Result<(), Failed> {
    let [first, second] = parts;
    let len = encode_length(first.len() + second.len())?;
    buffer.append_all(&[&Encoded::tag(tag), &len, first, second]).or(Err(Failed))
}

/// Appends an item, moving the contents of `payload` into it.
pub fn write_buffer(buffer: &Buffer, tag: u32, payload: &Buffer) -> Result<(), Failed> {
    let len = encode_length(payload.len())?;
    buffer.append_all(&[&Encoded::tag(tag), &len]).or(Err(Failed))?;
    buffer.append_buffer(payload).or(Err(Failed))
}

fn encode_length(len: usize) -> Result<Encoded, Failed> {
    u32::try_from(len).map(Encoded::integer).or(Err(Failed))
}

pub fn peek_tag(buffer: &Buffer) -> Result<Decoded<u32>, Failed> {
    decode_tag(&front_of(buffer, buffer.len())).ok_or(Failed)
}

/// The length of the first item's payload, which need not have arrived, and the size of its header.
pub fn peek_length(buffer: &Buffer) -> Result<Decoded<u32>, Failed> {
    let front = front_of(buffer, buffer.len());
    let tag = decode_tag(&front).ok_or(Failed)?;
    let length = decode_integer(&front[tag.len..]).ok_or(Failed)?;
    Ok(Decoded { value: length.value, len: tag.len + length.len })
}

/// The size of the first item, header included.
pub fn peek_total(buffer: &Buffer) -> Result<u32, Failed> {
    let Decoded { value, len } = peek_length(buffer)?;
    value.checked_add(len as u32).ok_or(Failed)
}

pub fn take_tag(buffer: &Buffer) -> Result<Decoded<u32>, Failed> {
    let tag = peek_tag(buffer)?;
    skip(buffer, tag.len)?;
    Ok(tag)
}

/// Takes an integer that has no header.
pub fn take_integer<T: Integer>(buffer: &Buffer) -> Result<T, Failed> {
    let integer = decode_integer(&front_of(buffer, buffer.len())).ok_or(Failed)?;
    skip(buffer, integer.len)?;
    Ok(integer.value)
}

/// A payload that lies whole at the front of its buffer, its header having been taken.
pub struct Payload<'a> {
    buffer: &'a Buffer,
    len: usize,
}

impl<'a> Payload<'a> {
    /// Takes the length that follows a tag. C is told lengths as `int`s, so no more is accepted.
    pub fn after_tag(buffer: &'a Buffer) -> Result<Self, Failed> {
        let len = take_integer::<u32>(buffer)? as usize;
        if len > buffer.len() || c_int::try_from(len).is_err() {
            return Err(Failed);
        }
        Ok(Self { buffer, len })
    }

    pub fn size(&self) -> c_int {
        self.len as c_int
    }

    pub fn skip(self) -> Result<(), Failed> {
        skip(self.buffer, self.len)
    }

    /// Copies rather than moves, since a program may reuse memory that the source referred to.
    pub fn append_to(self, target: &Buffer) -> Result<(), Failed> {
        self.buffer.pullup(self.len).and_then(|bytes| target.append(&bytes)).or(Err(Failed))?;
        self.skip()
    }

    /// Takes the payload, keeping as much of its start as numbers can fill.
    fn take_numbers(self) -> Result<Encoded, Failed> {
        let front = front_of(self.buffer, self.len);
        self.skip().map(|()| front)
    }
}

pub fn read_integer<T: Integer>(buffer: &Buffer, wanted: u32) -> Result<Decoded<T>, Failed> {
    if take_tag(buffer)?.value != wanted {
        return Err(Failed);
    }
    decode_integer(&Payload::after_tag(buffer)?.take_numbers()?).ok_or(Failed)
}

/// Reads the seconds and microseconds of a time.
pub fn read_pair(buffer: &Buffer, wanted: u32) -> Result<(u32, u32), Failed> {
    let tag = take_tag(buffer)?.value;
    let numbers = Payload::after_tag(buffer)?.take_numbers()?;
    let first = decode_integer(&numbers).filter(|_| tag == wanted).ok_or(Failed)?;
    let second = decode_integer(&numbers[first.len..]).ok_or(Failed)?;
    Ok((first.value, second.value))
}

/// Reads a payload, of exactly `len` bytes if that is given, by lending it to `copy`.
pub fn read_bytes<T>(
    buffer: &Buffer,
    wanted: u32,
    len: Option<usize>,
    copy: impl FnOnce(&[u8]) -> Result<T, OutOfMemory>,
) -> Result<T, Failed> {
    let tag = take_tag(buffer)?.value;
    let payload = Payload::after_tag(buffer)?;
    if tag != wanted || len.is_some_and(|len| len != payload.len) {
        return Err(Failed);
    }
    let value = copy(&buffer.pullup(payload.len).or(Err(Failed))?)?;
    payload.skip().map(|()| value)
}

fn skip(buffer: &Buffer, len: usize) -> Result<(), Failed> {
    buffer.drain(len).or(Err(Failed))
}

/// A copy of the first few bytes, at most `len`, which may lie in as many extents.
fn front_of(buffer: &Buffer, len: usize) -> Encoded {
    let extent = buffer.front();
    Encoded::prefix(
        (0..len).map_while(|at| {
            extent.get(at).copied().or_else(|| buffer.slice_at(at).first().copied())
        }),
    )
}
