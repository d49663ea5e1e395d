//! Where a body ends (RFC 9112 sections 6 and 7).

use super::lines::{split_once, trim};
use super::{Error, Kind};

pub const CONTENT_LENGTH: &[u8] = b"Content-Length";
pub const TRANSFER_ENCODING: &[u8] = b"Transfer-Encoding";

/// How a body is delimited.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Framing {
    /// By its size in bytes.
    Length(u64),
    /// By a last, empty chunk.
    Chunked,
    /// By the end of the stream.
    UntilClose,
}

impl Framing {
    /// No body at all.
    pub const EMPTY: Self = Self::Length(0);

    /// The framing of a request whose headers of a given name have the values that `values` yields.
    pub fn of_request<'a, I>(values: impl Fn(&'static [u8]) -> I) -> Result<Self, Error>
    where
        I: Iterator<Item = &'a [u8]>,
    {
        match Self::declared(Kind::Request, values)? {
            Some(Self::UntilClose) => Err(Error::Malformed),
            declared => Ok(declared.unwrap_or(Self::EMPTY)),
        }
    }

    /// The same for a response whose status and request allow it a body.
    pub fn of_response<'a, I>(values: impl Fn(&'static [u8]) -> I) -> Result<Self, Error>
    where
        I: Iterator<Item = &'a [u8]>,
    {
        Ok(Self::declared(Kind::Response, values)?.unwrap_or(Self::UntilClose))
    }

    fn declared<'a, I>(
        kind: Kind,
        values: impl Fn(&'static [u8]) -> I,
    ) -> Result<Option<Self>, Error>
    where
        I: Iterator<Item = &'a [u8]>,
    {
        let mut framing = None;
        let mut was_chunked = false;
        for codings in values(TRANSFER_ENCODING) {
            framing.get_or_insert(Self::UntilClose);
            for coding in list_items(codings) {
                let name = split_once(coding, b';').map_or(coding, |(name, _)| trim(name));
                let is_chunked = name.eq_ignore_ascii_case(b"chunked");
                if is_chunked && was_chunked {
                    return Err(Error::Malformed);
                }
                was_chunked |= is_chunked;
                framing = Some(if is_chunked { Self::Chunked } else { Self::UntilClose });
            }
        }
        // A proxy may have joined a response's repeated lengths into a list.
        let is_separator = |&byte: &u8| byte == b',' && kind == Kind::Response;
        for length in values(CONTENT_LENGTH).flat_map(|lengths| lengths.split(is_separator)) {
            let length = Self::Length(number(trim(length), 10)?);
            if *framing.get_or_insert(length) != length {
                return Err(Error::Malformed);
            }
        }
        Ok(framing)
    }
}

/// The non-empty items of a comma-separated header value, trimmed.
pub fn list_items(value: &[u8]) -> impl Iterator<Item = &[u8]> {
    value.split(|&byte| byte == b',').map(trim).filter(|item| !item.is_empty())
}

/// The size at the start of a chunk's first line. Extensions are ignored.
pub fn chunk_size(line: &[u8]) -> Result<u64, Error> {
    let end = line.iter().position(|byte| matches!(byte, b' ' | b'\t' | b';'));
    number(&line[..end.unwrap_or(line.len())], 16)
}

/// Digits and nothing else. A number too large to hold saturates, and so exceeds every limit.
fn number(digits: &[u8], radix: u32) -> Result<u64, Error> {
    if digits.is_empty() {
        return Err(Error::Malformed);
    }
    digits.iter().try_fold(0_u64, |number, &digit| {
        let digit = char::from(digit).to_digit(radix).ok_or(Error::Malformed)?;
        Ok(number.saturating_mul(radix.into()).saturating_add(digit.into()))
    })
}
