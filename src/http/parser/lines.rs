//! Cuts a stream into lines that end in CRLF or LF.

use super::Error;
use crate::mem::TryGrowVec;

/// Joins the pieces of a line that arrives in several reads. Whole lines are not copied.
pub struct LineReader {
    /// The line so far. With its LF it has been handed out, and is dropped by the next call.
    partial: Vec<u8>,
}

impl LineReader {
    pub const fn new() -> Self {
        Self { partial: Vec::new() }
    }

    pub fn is_inside_line(&self) -> bool {
        self.partial.last().is_some_and(|&byte| byte != b'\n')
    }

    /// Takes the next line from the front of `input`; or keeps all of `input` for later. A line
    /// longer than `room` gives `too_long` without waiting for its end.
    #[inline]
    pub fn next<'line, 'input: 'line>(
        &'line mut self,
        input: &mut &'input [u8],
        room: usize,
        too_long: Error,
    ) -> Result<Option<Line<'line>>, Error> {
        // Nearly every line is whole and clean, which one search can show.
        if self.partial.is_empty()
            && let Some(end) = memchr::memchr3(b'\r', b'\n', 0, input)
            && let (text, [b'\r', b'\n', rest @ ..]) = input.split_at(end)
            && end <= room
        {
            *input = rest;
            return Ok(Some(Line { raw: text, is_clean: true, ends_in_crlf: true }));
        }
        self.next_in_general(input, room, too_long)
    }

    fn next_in_general<'line, 'input: 'line>(
        &'line mut self,
        input: &mut &'input [u8],
        room: usize,
        too_long: Error,
    ) -> Result<Option<Line<'line>>, Error> {
        if self.partial.ends_with(b"\n") {
            self.partial.clear();
        }
        let end = memchr::memchr(b'\n', input);
        let (mut line, rest) = input.split_at(end.map_or(input.len(), |end| end + 1));
        *input = rest;
        if end.is_none() || !self.partial.is_empty() {
            if self.partial.len() + line.len() > room.saturating_add(b"\r\n".len()) {
                return Err(too_long);
            }
            self.partial.try_extend_from_slice(line)?;
            line = &self.partial;
        }
        let ends_in_crlf = line.ends_with(b"\r\n");
        let line = line.strip_suffix(b"\n").unwrap_or(line);
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        if line.len() > room {
            return Err(too_long);
        }
        let is_clean = || memchr::memchr2(b'\r', 0, line).is_none();
        Ok(end.map(|_| Line { raw: line, is_clean: is_clean(), ends_in_crlf }))
    }
}

/// A line without its end.
#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub raw: &'a [u8],
    pub ends_in_crlf: bool,
    is_clean: bool,
}

impl<'a> Line<'a> {
    /// Refuses CR and NUL, which another parser might take for the end of a line or of a string.
    pub fn checked(self) -> Result<&'a [u8], Error> {
        if self.is_clean { Ok(self.raw) } else { Err(Error::Malformed) }
    }
}

/// Whether `byte` is a space or a tab.
pub fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

/// `text` without spaces and tabs at either end.
#[inline]
pub fn trim(mut text: &[u8]) -> &[u8] {
    while let [b' ' | b'\t', rest @ ..] = text {
        text = rest;
    }
    while let [rest @ .., b' ' | b'\t'] = text {
        text = rest;
    }
    text
}

/// The parts of `text` before and after the first `separator`, which is expected soon.
#[inline]
pub fn split_once(text: &[u8], separator: u8) -> Option<(&[u8], &[u8])> {
    let at = text.iter().position(|&byte| byte == separator)?;
    Some((&text[..at], &text[at + 1..]))
}
