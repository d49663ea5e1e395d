//! Joining undoes parsing, decoding undoes encoding, and escaped text holds no markup.

use eventide::http::uri::{self, Component, Flags, Plus, QueryFlags, Uri};

use crate::Target;

pub const URI: Target = Target {
    name: "uri",
    check,
    seeds: &[
        b"http://user:pw@example.org:8080/a/b%20c?x=1&y=%41+z#top",
        b"//[::1]:80/p",
        b"http://unix:/run/a.sock:/x",
        b"a=1&A=2&=3&b&<c>='\"",
        b"[v1.x]:443",
    ],
};

const COMPONENTS: [Component; 7] = [
    Component::Scheme,
    Component::Userinfo,
    Component::Host,
    Component::UnixSocket,
    Component::Path,
    Component::Query,
    Component::Fragment,
];

fn check(input: &[u8]) {
    let encoded: Vec<u8> = uri::encode(input, true).collect();
    assert!(uri::decode(&encoded, Plus::Space).eq(input.iter().copied()));
    assert!(uri::decode(input, Plus::Literal).count() <= input.len());
    assert!(!uri::escape_html(input).flatten().any(|byte| b"<>\"'".contains(byte)));

    // The rest takes C strings.
    let text = input.split(|&byte| byte == 0).next().unwrap_or_default();
    for flags in [QueryFlags::empty(), QueryFlags::all()] {
        let parameters = uri::parse_query(text, flags).unwrap_or_default();
        assert!(parameters.iter().all(|parameter| !parameter.key.is_empty()));
    }
    for flags in [Flags::empty(), Flags::NONCONFORMANT, Flags::all()] {
        if let Ok(authority) = Uri::parse_authority(text, flags) {
            assert_eq!(authority.get(Component::Query), None);
        }
        let Ok(parsed) = Uri::parse(text, flags) else { continue };
        let again = Uri::parse(&parsed.join().expect("it joins"), flags).expect("it parses again");
        assert_eq!(COMPONENTS.map(|part| again.get(part)), COMPONENTS.map(|part| parsed.get(part)));
        assert_eq!(again.port(), parsed.port());
    }
}
