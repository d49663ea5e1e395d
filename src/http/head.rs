//! Writes the head of a message, and reads the headers that govern a connection.

use super::parser::{Version, list_items};
use crate::abi::keyvalq::{HeaderList, has_line_break};
use crate::mem::{OutOfMemory, TryGrowVec};

pub const CONNECTION: &[u8] = b"Connection";
pub const PROXY_CONNECTION: &[u8] = b"Proxy-Connection";
pub const CONTENT_TYPE: &[u8] = b"Content-Type";
pub const CLOSE: &[u8] = b"close";
pub const KEEP_ALIVE: &[u8] = b"keep-alive";

/// A first line and its headers, ready for the wire. Whatever the program put in them, each
/// takes exactly one line.
pub fn compose(first_line: &[&[u8]], headers: &HeaderList) -> Result<Vec<u8>, OutOfMemory> {
    const USUAL_SIZE: usize = 512;
    let mut head = Vec::new();
    head.try_reserve(USUAL_SIZE)?;
    add_line(&mut head, first_line)?;
    for (name, value) in headers.iter() {
        add_line(&mut head, &[name, b": ", value])?;
    }
    head.try_extend_from_slice(b"\r\n")?;
    Ok(head)
}

#[inline]
fn add_line(head: &mut Vec<u8>, parts: &[&[u8]]) -> Result<(), OutOfMemory> {
    let start = head.len();
    parts.iter().try_for_each(|part| head.try_extend_from_slice(part))?;
    let line = &mut head[start..];
    if has_line_break(line) {
        line.iter_mut().filter(|byte| matches!(byte, b'\r' | b'\n')).for_each(|byte| *byte = b' ');
    }
    head.try_extend_from_slice(b"\r\n")
}

/// `HTTP/1.1`
pub fn protocol(version: Version) -> [u8; 8] {
    let digit = |number: u8| b'0' + number.min(9);
    [b'H', b'T', b'T', b'P', b'/', digit(version.major), b'.', digit(version.minor)]
}

/// A number as text. Every reply has two, and `fmt` takes several times as long.
pub struct Digits {
    room: [u8; 20],
    start: usize,
}

impl Digits {
    pub fn decimal(number: usize) -> Self {
        Self::new::<10>(number)
    }

    pub fn hexadecimal(number: usize) -> Self {
        Self::new::<16>(number)
    }

    fn new<const RADIX: usize>(mut number: usize) -> Self {
        let mut digits = Self { room: [0; 20], start: 20 };
        loop {
            digits.start -= 1;
            digits.room[digits.start] = b"0123456789abcdef"[number % RADIX];
            number /= RADIX;
            if number == 0 {
                return digits;
            }
        }
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.room[self.start..]
    }
}

/// What a message's headers say about keeping the connection.
#[derive(Clone, Copy, Default)]
pub struct Persistence {
    /// It must end after this exchange.
    pub close: bool,
    /// It may stay although the version is older than 1.1.
    pub keep_alive: bool,
}

impl Persistence {
    /// Through a proxy, libevent keeps a connection only if `Proxy-Connection` asks for that.
    pub fn of(headers: &HeaderList, through_proxy: bool) -> Self {
        let mut wish = Self::default();
        for value in headers.values(CONNECTION) {
            match value {
                KEEP_ALIVE => wish.keep_alive = true,
                _ => list_items(value).for_each(|option| wish.note(option)),
            }
        }
        if through_proxy {
            let asked = headers.find(PROXY_CONNECTION);
            wish.close = !asked.is_some_and(|value| value.eq_ignore_ascii_case(KEEP_ALIVE));
        }
        wish
    }

    fn note(&mut self, option: &[u8]) {
        let start = option.get(..KEEP_ALIVE.len()).unwrap_or_default();
        self.keep_alive |= start.eq_ignore_ascii_case(KEEP_ALIVE);
        self.close |= option.eq_ignore_ascii_case(CLOSE);
    }

    /// Whether a message of this `version` ends the connection without having to say so.
    pub fn lapses(self, version: Version) -> bool {
        version < Version::HTTP_1_1 && !self.keep_alive
    }
}

/// What a request's `Expect` header asks of the server.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Expectation {
    Nothing,
    /// Leave to send the body.
    Continue,
    Unknown,
}

impl Expectation {
    pub fn of(headers: &HeaderList, version: Version) -> Self {
        match headers.find(b"Expect").filter(|_| version >= Version::HTTP_1_1) {
            None => Self::Nothing,
            Some(value) if value.eq_ignore_ascii_case(b"100-continue") => Self::Continue,
            Some(_) => Self::Unknown,
        }
    }
}
