//! IP addresses to and from text, in libevent's dialect, which is laxer than libc's.
#![forbid(unsafe_code)]

use std::cmp::Ordering;
use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV6};

use super::ascii::{leading_integer, split_once, whole_integer};
use crate::sys::netdb::interface_index;

/// Parses four decimal parts. A part may start with blanks, a sign, or zeros, which are not octal.
pub fn parse_ipv4(text: &[u8]) -> Option<Ipv4Addr> {
    let mut parts = text.split(|&byte| byte == b'.');
    let mut octets = [0; 4];
    for octet in &mut octets {
        *octet = whole_integer(parts.next()?)?;
    }
    parts.next().is_none().then_some(octets.into())
}

/// Parses an IPv6 address without brackets or zone.
pub fn parse_ipv6(text: &[u8]) -> Option<Ipv6Addr> {
    let mut groups = Groups::default();
    let mut gap = None;
    let (mut rest, dotted_tail) = split_dotted_tail(text)?;
    while !rest.is_empty() {
        if let [b':', b':', after @ ..] = rest {
            if gap.replace(groups.len).is_some() {
                return None;
            }
            rest = after;
            continue;
        }
        let (group, after) = rest.split_at(memchr::memchr(b':', rest).unwrap_or(rest.len()));
        groups.push(parse_group(group)?)?;
        // A lone colon ends the group, even the last one.
        rest = if after.starts_with(b"::") { after } else { after.get(1..).unwrap_or_default() };
    }
    if let Some(tail) = dotted_tail.map(Ipv4Addr::to_bits) {
        groups.push((tail >> 16) as u16)?;
        groups.push(tail as u16)?;
    }
    match (gap, groups.values.len() - groups.len) {
        (None, 0) => {}
        (Some(gap), missing @ 1..) => groups.values[gap..].rotate_right(missing),
        _ => return None,
    }
    Some(groups.values.into())
}

#[derive(Default)]
struct Groups {
    values: [u16; 8],
    len: usize,
}

impl Groups {
    fn push(&mut self, group: u16) -> Option<()> {
        *self.values.get_mut(self.len)? = group;
        self.len += 1;
        Some(())
    }
}

/// Splits `::ffff:1.2.3.4` after its last colon. `None` if there is a dot but no such tail.
fn split_dotted_tail(text: &[u8]) -> Option<(&[u8], Option<Ipv4Addr>)> {
    if !text.contains(&b'.') {
        return Some((text, None));
    }
    let (groups, tail) = text.split_at(memchr::memrchr(b':', text)? + 1);
    tail.first().filter(|byte| byte.is_ascii_digit())?;
    Some((groups, Some(parse_ipv4(tail)?)))
}

/// Up to four characters of hex, of which libevent lets the first two be `0x`.
fn parse_group(text: &[u8]) -> Option<u16> {
    let ([b'0', b'x' | b'X', digits @ ..] | digits) = text;
    if digits.is_empty() || text.len() > 4 {
        return None;
    }
    digits
        .iter()
        .try_fold(0, |group, &digit| Some(group << 4 | char::from(digit).to_digit(16)? as u16))
}

/// Parses an IPv6 address and the index of its `%zone`, an interface's name or number; 0 with none.
pub fn parse_scoped_ipv6(text: &[u8]) -> Option<(Ipv6Addr, u32)> {
    let (address, zone) = split_once(text, b'%').unwrap_or((text, b""));
    let address = parse_ipv6(address)?;
    let index = match zone {
        [] => 0,
        _ => interface_index(zone).or_else(|| whole_integer(zone))?,
    };
    Some((address, index))
}

/// Parses a bare IPv4 address, or an IPv6 one with an optional zone, and gives it `port`.
pub fn parse_host(text: &[u8], port: u16) -> Option<SocketAddr> {
    if text.contains(&b':') {
        ipv6_with_port(text, port)
    } else {
        Some((parse_ipv4(text)?, port).into())
    }
}

/// Parses `1.2.3.4`, `1.2.3.4:80`, `::1`, `[::1]` or `[::1]:80`. A missing port is 0.
pub fn parse_host_and_port(text: &[u8]) -> Option<SocketAddr> {
    if let Some(bracketed) = text.strip_prefix(b"[") {
        let (host, after) = split_once(bracketed, b']')?;
        // Like libevent, ignore anything after the bracket that is not a port.
        return ipv6_with_port(host, after.strip_prefix(b":").map_or(Some(0), parse_port)?);
    }
    match split_once(text, b':') {
        Some((host, port)) if !port.contains(&b':') => parse_host(host, parse_port(port)?),
        _ => parse_host(text, 0),
    }
}

fn ipv6_with_port(host: &[u8], port: u16) -> Option<SocketAddr> {
    let (address, zone) = parse_scoped_ipv6(host)?;
    Some(SocketAddrV6::new(address, port, 0, zone).into())
}

/// A port from 1 to 65535, read as by `atoi`: what follows the digits is ignored.
fn parse_port(text: &[u8]) -> Option<u16> {
    u16::try_from(leading_integer(text)?.0).ok().filter(|&port| port != 0)
}

/// Displays an address as `evutil_inet_ntop` does.
#[derive(Clone, Copy)]
pub struct Presentation(pub IpAddr);

impl fmt::Display for Presentation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        // RFC 5952 as in `std`, but the obsolete IPv4-compatible addresses stay dotted.
        if let IpAddr::V6(address) = self.0
            && let [0, 0, 0, 0, 0, 0, 1..=0xffff, 1..=0xffff] = address.segments()
        {
            return write!(out, "::{}", Ipv4Addr::from_bits(address.to_bits() as u32));
        }
        self.0.fmt(out)
    }
}

/// Orders by family, address and then, if asked, port. Zones do not count.
pub fn compare(left: SocketAddr, right: SocketAddr, include_port: bool) -> Ordering {
    // Programs that sort addresses see libevent's order, which takes IPv4 addresses and ports as
    // they lie in memory.
    let key = |address: SocketAddr| {
        let host = match address.ip() {
            IpAddr::V4(host) => u128::from(host.to_bits().to_be()),
            IpAddr::V6(host) => host.to_bits(),
        };
        (address.is_ipv6(), host, include_port.then_some(address.port().to_be()))
    };
    key(left).cmp(&key(right))
}
