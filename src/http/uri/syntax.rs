//! The grammar of RFC 3986: splits a URI reference into borrowed components and checks each of them.

use memchr::{memchr, memchr2, memchr3, memrchr};

use super::{Component, Flags};
use crate::util::address::parse_ipv6;

/// The components of a URI reference, as slices of its text.
#[derive(Default)]
pub(super) struct Pieces<'a> {
    pub scheme: Option<&'a [u8]>,
    pub userinfo: Option<&'a [u8]>,
    pub host: Option<&'a [u8]>,
    pub unix_socket: Option<&'a [u8]>,
    pub port: Option<u32>,
    pub path: &'a [u8],
    pub query: Option<&'a [u8]>,
    pub fragment: Option<&'a [u8]>,
}

impl<'a> Pieces<'a> {
    /// Splits `[scheme:][//authority]path[?query][#fragment]`.
    pub fn of_reference(text: &'a [u8], flags: Flags) -> Option<Self> {
        let mut pieces = Self::default();
        let mut rest = text;

        // A colon in the first segment can only end a scheme.
        let first_delimiter = rest.iter().position(|byte| b":/?#".contains(byte));
        if let Some(colon) = first_delimiter.filter(|&at| rest[at] == b':') {
            pieces.scheme = Some(&rest[..colon]);
            rest = &rest[colon + 1..];
        }
        if let Some(authority) = rest.strip_prefix(b"//") {
            rest = pieces.take_authority(authority, flags)?;
        }
        pieces.with_path(rest, flags)
    }

    /// Completes the pieces with `path[?query][#fragment]`.
    pub fn with_path(mut self, mut rest: &'a [u8], flags: Flags) -> Option<Self> {
        (rest, self.fragment) = split_at_first(b'#', rest);
        (self.path, self.query) = split_at_first(b'?', rest);
        self.checked(flags)
    }

    /// Splits `[userinfo@]host[:port]`, ignoring any path that follows.
    pub fn of_authority(text: &'a [u8], flags: Flags) -> Option<Self> {
        let mut pieces = Self::default();
        pieces.take_authority(text, flags)?;
        pieces.checked(flags)
    }

    /// The components that are present.
    pub fn components(&self) -> impl Iterator<Item = (Component, &'a [u8])> + use<'a> {
        [
            (Component::Scheme, self.scheme),
            (Component::Userinfo, self.userinfo),
            (Component::Host, self.host),
            (Component::UnixSocket, self.unix_socket),
            (Component::Path, Some(self.path)),
            (Component::Query, self.query),
            (Component::Fragment, self.fragment),
        ]
        .into_iter()
        .filter_map(|(component, text)| Some((component, text?)))
    }

    fn checked(self, flags: Flags) -> Option<Self> {
        self.components().all(|(component, text)| is_valid(component, text, flags)).then_some(self)
    }

    /// Records the authority that `text` starts with, and returns what follows it.
    fn take_authority(&mut self, text: &'a [u8], flags: Flags) -> Option<&'a [u8]> {
        let end = memchr3(b'/', b'?', b'#', text).unwrap_or(text.len());
        let mut start = 0;
        if let Some(at) = memchr(b'@', &text[..end]) {
            self.userinfo = Some(&text[..at]);
            start = at + 1;
        }

        // A socket's name holds slashes, so it is a colon that ends it.
        if flags.contains(Flags::UNIX_SOCKET)
            && let Some(socket) = text[start..].strip_prefix(b"unix:")
        {
            let (socket, rest) = split_at_first(b':', socket);
            self.unix_socket = Some(socket);
            return rest;
        }

        let mut host = &text[start..end];
        if let Some(colon) = memrchr(b':', host).filter(|_| !host.ends_with(b"]")) {
            let digits = &host[colon + 1..];
            if !digits.is_empty() {
                self.port = Some(parse_port(digits)?.into());
            }
            host = &host[..colon];
        }
        self.host = Some(host);
        Some(&text[end..])
    }
}

/// Returns what precedes the first `delimiter` and, if there is one, what follows it.
pub(super) fn split_at_first(delimiter: u8, text: &[u8]) -> (&[u8], Option<&[u8]>) {
    match memchr(delimiter, text) {
        Some(at) => (&text[..at], Some(&text[at + 1..])),
        None => (text, None),
    }
}

/// The address inside `[...]`, if `host` has that form.
pub(super) fn inside_brackets(host: &[u8]) -> Option<&[u8]> {
    host.strip_prefix(b"[")?.strip_suffix(b"]")
}

/// Whether `text` may stand as that component. No component may hold a NUL, since C reads them as strings.
pub(super) fn is_valid(component: Component, text: &[u8], flags: Flags) -> bool {
    let lenient = flags.contains(Flags::NONCONFORMANT);
    match component {
        Component::Scheme => is_scheme(text),
        Component::Userinfo => is_escaped(text, b":"),
        Component::Host => {
            inside_brackets(text).map_or_else(|| is_escaped(text, b""), is_ip_literal)
        }
        Component::UnixSocket => memchr(0, text).is_none(),
        Component::Path if lenient => memchr3(0, b'?', b'#', text).is_none(),
        Component::Query if lenient => memchr2(0, b'#', text).is_none(),
        Component::Fragment if lenient => memchr(0, text).is_none(),
        Component::Path => is_escaped(text, b":@/"),
        Component::Query | Component::Fragment => is_escaped(text, b":@/?"),
    }
}

pub(super) fn is_unreserved(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'.' | b'_' | b'~')
}

fn is_sub_delimiter(byte: u8) -> bool {
    matches!(byte, b'!' | b'$' | b'&' | b'\'' | b'(' | b')' | b'*' | b'+' | b',' | b';' | b'=')
}

fn is_scheme(text: &[u8]) -> bool {
    text.first().is_some_and(u8::is_ascii_alphabetic)
        && text.iter().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte))
}

/// Whether `text` holds only unreserved bytes, sub-delimiters, `%XX` escapes and bytes of `also`.
fn is_escaped(mut text: &[u8], also: &[u8]) -> bool {
    loop {
        text = match text {
            [] => return true,
            [b'%', high, low, rest @ ..] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => {
                rest
            }
            [byte, rest @ ..]
                if is_unreserved(*byte) || is_sub_delimiter(*byte) || also.contains(byte) =>
            {
                rest
            }
            _ => return false,
        };
    }
}

/// An IPv6 address, or `v<hex>.<anything>` for versions to come.
fn is_ip_literal(text: &[u8]) -> bool {
    let Some(future) = text.strip_prefix(b"v") else {
        return parse_ipv6(text).is_some();
    };
    let (version, Some(address)) = split_at_first(b'.', future) else {
        return false;
    };
    !version.is_empty()
        && version.iter().all(u8::is_ascii_hexdigit)
        && address.iter().all(|&byte| is_unreserved(byte) || is_sub_delimiter(byte) || byte == b':')
}

fn parse_port(digits: &[u8]) -> Option<u16> {
    digits.iter().try_fold(0u16, |port, &digit| {
        let value = digit.is_ascii_digit().then(|| digit - b'0')?;
        port.checked_mul(10)?.checked_add(value.into())
    })
}
