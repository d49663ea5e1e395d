//! Domain names.

use std::fmt;
use std::io::Write;
use std::net::IpAddr;

const MAX_LABEL_LEN: usize = 63;
const MAX_NAME_LEN: usize = 255;

/// A valid name, uncompressed, as it goes on the wire. Equality ignores case (RFC 4343).
#[derive(Clone, Copy)]
pub struct Name {
    /// Zero from the root label on.
    bytes: [u8; MAX_NAME_LEN],
    /// Where the root label is.
    end: u8,
}

impl Name {
    pub const ROOT: Self = Self { bytes: [0; MAX_NAME_LEN], end: 0 };

    /// Splits raw bytes at dots. `None` if a label is empty or too long, or the whole too long.
    pub fn from_text(text: &[u8]) -> Option<Self> {
        Self::ROOT.followed_by(text)
    }

    /// This name with the labels of `domain` after its own.
    pub fn followed_by(mut self, domain: &[u8]) -> Option<Self> {
        let domain = domain.strip_suffix(b".").unwrap_or(domain);
        if !domain.is_empty() {
            domain.split(|&byte| byte == b'.').try_for_each(|label| self.push(label))?;
        }
        Some(self)
    }

    /// The name under which `address` has its PTR record.
    pub fn reverse_of(address: IpAddr) -> Option<Self> {
        let mut text = [0; MAX_NAME_LEN];
        let mut rest = &mut text[..];
        match address {
            IpAddr::V4(address) => {
                let [a, b, c, d] = address.octets();
                write!(rest, "{d}.{c}.{b}.{a}.in-addr.arpa").ok()?;
            }
            IpAddr::V6(address) => {
                for octet in address.octets().into_iter().rev() {
                    write!(rest, "{:x}.{:x}.", octet & 0xf, octet >> 4).ok()?;
                }
                rest.write_all(b"ip6.arpa").ok()?;
            }
        }
        let len = MAX_NAME_LEN - rest.len();
        Self::from_text(&text[..len])
    }

    /// Adds a label before the root.
    pub(super) fn push(&mut self, label: &[u8]) -> Option<()> {
        let start = usize::from(self.end);
        let end = start + 1 + label.len();
        if !(1..=MAX_LABEL_LEN).contains(&label.len()) || end >= MAX_NAME_LEN {
            return None;
        }
        self.bytes[start] = label.len() as u8;
        self.bytes[start + 1..end].copy_from_slice(label);
        self.end = end as u8;
        Some(())
    }

    pub fn as_wire(&self) -> &[u8] {
        &self.bytes[..=usize::from(self.end)]
    }

    /// Gives each letter the case that its bit of `noise` says.
    pub fn scramble_case(&mut self, noise: &[u8; 32]) {
        // No label is long enough for its length to look like a letter.
        for (index, byte) in self.bytes[..usize::from(self.end)].iter_mut().enumerate() {
            match noise[index / 8] >> (index % 8) & 1 {
                0 => byte.make_ascii_lowercase(),
                _ => byte.make_ascii_uppercase(),
            }
        }
    }

    /// Whether its text is safe to show and names the same host: labels hold only visible ASCII
    /// characters, and no dot.
    pub fn is_printable(&self) -> bool {
        let mut rest = self.as_wire();
        while let Some((&len, after)) = rest.split_first() {
            let label;
            (label, rest) = after.split_at(len.into());
            if !label.iter().all(|&byte| byte.is_ascii_graphic() && byte != b'.') {
                return false;
            }
        }
        true
    }

    pub fn to_text(&self) -> NameText {
        let mut text = NameText(*self);
        let mut at = 0;
        while self.bytes[at] != 0 {
            text.0.bytes[at] = b'.';
            at += 1 + usize::from(self.bytes[at]);
        }
        text
    }
}

impl PartialEq for Name {
    fn eq(&self, other: &Self) -> bool {
        self.as_wire().eq_ignore_ascii_case(other.as_wire())
    }
}

impl Eq for Name {}

impl fmt::Debug for Name {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}", self.to_text().as_bytes().escape_ascii())
    }
}

/// A name's labels joined by dots, unescaped and with no dot at the end.
pub struct NameText(Name);

impl NameText {
    pub fn as_bytes(&self) -> &[u8] {
        self.0.bytes.get(1..usize::from(self.0.end)).unwrap_or_default()
    }
}
