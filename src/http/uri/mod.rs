//! URI references (RFC 3986), queries and escaping.

#![forbid(unsafe_code)]

mod escape;
mod query;
mod syntax;
#[cfg(test)]
mod tests;

use std::ffi::{CStr, c_uint};
use std::ops::Range;

use bitflags::bitflags;

pub use escape::{Plus, decode, encode, escape_html};
pub use query::{Parameter, QueryFlags, parse_query};
use syntax::{Pieces, inside_brackets, is_valid};

use crate::mem::{CText, OutOfMemory, Text, TryGrowVec};

bitflags! {
    #[derive(Clone, Copy, Debug, Default)]
    pub struct Flags: c_uint {
        /// The path, query and fragment may hold any byte that does not end them.
        const NONCONFORMANT = 0x01;
        /// An IP literal is stored without its brackets.
        const HOST_STRIP_BRACKETS = 0x04;
        /// The authority may be `unix:<socket>:`.
        const UNIX_SOCKET = 0x08;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    Malformed,
    OutOfMemory,
}

impl From<OutOfMemory> for Error {
    fn from(_: OutOfMemory) -> Self {
        Self::OutOfMemory
    }
}

/// The parts of a URI that are text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Component {
    Scheme,
    Userinfo,
    Host,
    UnixSocket,
    Path,
    Query,
    Fragment,
}

/// Where a component's text is kept. Programs hold pointers to one component while they set
/// another, so no text ever moves.
#[derive(Default)]
enum Slot {
    #[default]
    Absent,
    /// In [`Uri::parsed`], followed by a NUL.
    Parsed(Range<usize>),
    Assigned(CText),
}

/// A URI reference. Nothing in it is decoded or changed in case.
#[derive(Default)]
pub struct Uri {
    /// All that the parser found, in one block, as a server parses a URI for each request.
    parsed: Vec<u8>,
    slots: [Slot; Component::Fragment as usize + 1],
    port: Option<u32>,
    flags: Flags,
    host_lost_brackets: bool,
}

impl Uri {
    /// Parses an absolute URI or a relative reference. The result always has a path.
    pub fn parse(text: &[u8], flags: Flags) -> Result<Self, Error> {
        Self::copy_of(Pieces::of_reference(text, flags).ok_or(Error::Malformed)?, flags)
    }

    /// Parses the target of a request. One that starts with a slash has no host, even if a second
    /// slash follows (RFC 9112 section 3.2.1).
    pub fn parse_target(text: &[u8], flags: Flags) -> Result<Self, Error> {
        if !text.starts_with(b"/") {
            return Self::parse(text, flags);
        }
        Self::copy_of(Pieces::default().with_path(text, flags).ok_or(Error::Malformed)?, flags)
    }

    /// Parses the `host:port` of a CONNECT request.
    pub fn parse_authority(text: &[u8], flags: Flags) -> Result<Self, Error> {
        Self::copy_of(Pieces::of_authority(text, flags).ok_or(Error::Malformed)?, flags)
    }

    fn copy_of(mut pieces: Pieces<'_>, flags: Flags) -> Result<Self, Error> {
        let mut uri = Self { port: pieces.port, flags, ..Self::default() };
        if let Some(address) = uri.without_brackets(pieces.host) {
            pieces.host = Some(address);
            uri.host_lost_brackets = true;
        }
        let size = pieces.components().map(|(_, text)| text.len() + 1).sum();
        uri.parsed.try_grow_to(size)?;
        let mut start = 0;
        for (component, text) in pieces.components() {
            let range = start..start + text.len();
            start = range.end + 1;
            uri.parsed[range.clone()].copy_from_slice(text);
            uri.slots[component as usize] = Slot::Parsed(range);
        }
        Ok(uri)
    }

    pub fn get(&self, component: Component) -> Option<&[u8]> {
        match &self.slots[component as usize] {
            Slot::Absent => None,
            Slot::Parsed(range) => Some(&self.parsed[range.clone()]),
            Slot::Assigned(text) => Some(text.to_bytes()),
        }
    }

    pub fn get_c_str(&self, component: Component) -> Option<&CStr> {
        match &self.slots[component as usize] {
            Slot::Absent => None,
            Slot::Parsed(range) => CStr::from_bytes_until_nul(&self.parsed[range.start..]).ok(),
            Slot::Assigned(text) => Some(text),
        }
    }

    /// Replaces or removes one component, which is checked alone. An error changes nothing.
    pub fn set(&mut self, component: Component, mut text: Option<CText>) -> Result<(), Error> {
        let bytes = text.as_deref().map(CStr::to_bytes);
        if bytes.is_some_and(|bytes| !is_valid(component, bytes, self.flags)) {
            return Err(Error::Malformed);
        }
        if component == Component::Host {
            let address = self.without_brackets(bytes).map(CText::new).transpose()?;
            self.host_lost_brackets = address.is_some();
            text = address.or(text);
        }
        self.slots[component as usize] = text.map_or(Slot::Absent, Slot::Assigned);
        Ok(())
    }

    pub fn port(&self) -> Option<u32> {
        self.port
    }

    pub fn set_port(&mut self, port: Option<u32>) {
        self.port = port;
    }

    /// Sets the flags under which later components are checked and stored.
    pub fn set_flags(&mut self, flags: Flags) {
        self.flags = flags;
    }

    /// Puts the components together again. A relative path cannot follow a host.
    pub fn join(&self) -> Result<Text, Error> {
        let mut text = Text::new();
        let path = self.get(Component::Path).unwrap_or_default();
        self.append(&mut text, b"", Component::Scheme, b":")?;
        if self.get(Component::UnixSocket).is_some() {
            text.append(b"//")?;
            self.append(&mut text, b"", Component::Userinfo, b"@")?;
            self.append(&mut text, b"unix:", Component::UnixSocket, b":")?;
        } else if self.get(Component::Host).is_some() {
            if !matches!(path, [] | [b'/', ..]) {
                return Err(Error::Malformed);
            }
            self.append_authority(&mut text)?;
        }
        text.append(path)?;
        self.append(&mut text, b"?", Component::Query, b"")?;
        self.append(&mut text, b"#", Component::Fragment, b"")?;
        Ok(text)
    }

    fn append_authority(&self, text: &mut Text) -> Result<(), OutOfMemory> {
        text.append(b"//")?;
        self.append(text, b"", Component::Userinfo, b"@")?;
        if self.host_lost_brackets {
            self.append(text, b"[", Component::Host, b"]")?;
        } else {
            self.append(text, b"", Component::Host, b"")?;
        }
        self.port.map_or(Ok(()), |port| write!(text, ":{port}"))
    }

    /// Appends a component between its delimiters, if it is present.
    fn append(
        &self,
        text: &mut Text,
        before: &[u8],
        component: Component,
        after: &[u8],
    ) -> Result<(), OutOfMemory> {
        let Some(value) = self.get(component) else { return Ok(()) };
        [before, value, after].into_iter().try_for_each(|part| text.append(part))
    }

    /// The bare address, if `host` is an IP literal and the flags ask for that.
    fn without_brackets<'a>(&self, host: Option<&'a [u8]>) -> Option<&'a [u8]> {
        host.filter(|_| self.flags.contains(Flags::HOST_STRIP_BRACKETS)).and_then(inside_brackets)
    }
}
