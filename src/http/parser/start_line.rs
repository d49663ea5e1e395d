//! The first line of a request or a response.

use super::Error;
use super::lines::split_once;

/// A protocol version, ordered by age.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    /// The digit before the dot.
    pub major: u8,
    /// The digit after it.
    pub minor: u8,
}

impl Version {
    /// The version in which keeping a connection has to be asked for.
    pub const HTTP_1_0: Self = Self { major: 1, minor: 0 };
    /// The first version with chunks, and with persistence by default.
    pub const HTTP_1_1: Self = Self { major: 1, minor: 1 };

    fn parse(text: &[u8]) -> Result<Self, Error> {
        match text.strip_prefix(b"HTTP/") {
            Some(&[major @ (b'0' | b'1'), b'.', minor @ b'0'..=b'9']) => {
                Ok(Self { major: major - b'0', minor: minor - b'0' })
            }
            _ => Err(Error::Malformed),
        }
    }
}

/// `GET /index.html HTTP/1.1`
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RequestLine<'a> {
    /// Everything before the first space.
    pub method: &'a [u8],
    /// Everything between the first space and the last; careless clients put spaces in it.
    pub target: &'a [u8],
    /// What follows the last space.
    pub version: Version,
}

impl<'a> RequestLine<'a> {
    pub(super) fn parse(mut line: &'a [u8]) -> Result<Self, Error> {
        while let [rest @ .., b' '] = line {
            line = rest;
        }
        if line.len() < b"GET / HTTP/1.0".len() {
            return Err(Error::Malformed);
        }
        let (method, rest) = split_once(line, b' ').ok_or(Error::Malformed)?;
        let last_space = rest.iter().rposition(|&byte| byte == b' ');
        let last_space = last_space.filter(|&at| at > 0).ok_or(Error::Malformed)?;
        let version = Version::parse(&rest[last_space + 1..])?;
        Ok(Self { method, target: &rest[..last_space], version })
    }
}

/// `HTTP/1.1 200 OK`
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StatusLine<'a> {
    /// What precedes the first space.
    pub version: Version,
    /// Any number but 0.
    pub code: i32,
    /// The rest of the line, which may be empty.
    pub reason: &'a [u8],
}

impl<'a> StatusLine<'a> {
    pub(super) fn parse(line: &'a [u8]) -> Result<Self, Error> {
        let (version, rest) = split_once(line, b' ').ok_or(Error::Malformed)?;
        let (code, reason) = split_once(rest, b' ').unwrap_or((rest, b""));
        let code = leading_integer(code);
        if code == 0 || line.contains(&0) {
            return Err(Error::Malformed);
        }
        Ok(Self { version: Version::parse(version)?, code, reason })
    }
}

/// Reads a number as `atoi` does, since libevent accepts such status codes as `20x`.
fn leading_integer(text: &[u8]) -> i32 {
    let (sign, digits) = match text.trim_ascii_start() {
        [b'-', rest @ ..] => (-1, rest),
        [b'+', rest @ ..] | rest => (1, rest),
    };
    let digits = digits.iter().take_while(|byte| byte.is_ascii_digit());
    sign * digits.fold(0_i32, |n, digit| n.saturating_mul(10).saturating_add((digit - b'0').into()))
}
