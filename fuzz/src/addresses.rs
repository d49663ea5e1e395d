//! Addresses agree with the standard library's parser, and survive being printed.

use std::net::IpAddr;

use eventide::util::address::{self, Presentation};

use crate::Target;

pub const ADDRESSES: Target = Target {
    name: "addresses",
    check,
    seeds: &[b"192.0.2.1", b"2001:db8::1", b"::ffff:1.2.3.4", b"[fe80::1%1]:80", b"10.0.0.1:65535"],
};

fn parse(text: &[u8]) -> Option<IpAddr> {
    address::parse_ipv4(text)
        .map(IpAddr::from)
        .or_else(|| address::parse_ipv6(text).map(IpAddr::from))
}

fn check(text: &[u8]) {
    // We accept more than the standard library does, but never read an address differently.
    if let Some(strict) = str::from_utf8(text).ok().and_then(|text| text.parse().ok()) {
        assert_eq!(parse(text), Some(strict));
    }
    let with_port = address::parse_host_and_port(text).map(|address| address.ip());
    for ip in parse(text).into_iter().chain(with_port) {
        assert_eq!(parse(Presentation(ip).to_string().as_bytes()), Some(ip));
    }
}
