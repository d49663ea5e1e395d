//! Where a body ends (RFC 9112 sections 6 and 7).

use super::Error;
use super::lines::{split_once, trim};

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
        match Self::declared(values)? {
            Some(Self::UntilClose) => Err(Error::Malformed),
            declared => Ok(declared.unwrap_or(Self::EMPTY)),
        }
    }

    /// The same for a response whose status and request allow it a body.
    pub fn of_response<'a, I>(values: impl Fn(&'static [u8]) -> I) -> Result<Self, Error>
    where
        I: Iterator<Item = &'a [u8]>,
    {
        // A peer that gives no length, yet means to stay open, would be waited for in vain.
        let stays_open = values(b"Connection").next().is_some_and(|options| {
            !list_items(options).any(|option| option.eq_ignore_ascii_case(b"close"))
        });
        match Self::declared(values)? {
            None | Some(Self::UntilClose) if stays_open => Ok(Self::EMPTY),
            declared => Ok(declared.unwrap_or(Self::UntilClose)),
        }
    }

    fn declared<'a, I>(values: impl Fn(&'static [u8]) -> I) -> Result<Option<Self>, Error>
    where
        I: Iterator<Item = &'a [u8]>,
    {
        let mut framing = None;
        for codings in values(TRANSFER_ENCODING) {
            framing.get_or_insert(Self::UntilClose);
            for coding in list_items(codings) {
                if framing == Some(Self::Chunked) {
                    return Err(Error::Malformed);
                }
                let name = split_once(coding, b';').map_or(coding, |(name, _)| trim(name));
                if name.eq_ignore_ascii_case(b"chunked") {
                    framing = Some(Self::Chunked);
                }
            }
        }
        for length in values(CONTENT_LENGTH) {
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
