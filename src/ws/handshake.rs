//! The opening handshake (RFC 6455, section 4.2).

use sha1_smol::Sha1;

use crate::abi::keyvalq::HeaderList;
use crate::error::Failed;
use crate::http::parser::{Version, list_items};
use crate::http::{Request, Verb, status};
use crate::mem::{Shared, try_copy};

const KEY_SUFFIX: &[u8] = b"258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
const PROTOCOL: &[u8] = b"Sec-WebSocket-Protocol";
const VERSION: &[u8] = b"Sec-WebSocket-Version";
const OUR_VERSION: &[u8] = b"13";

/// Why a request does not become a WebSocket.
pub enum Refusal {
    NoUpgrade,
    OtherVersion,
    Draining,
    /// Memory or locks are lacking.
    Failed,
}

impl From<Failed> for Refusal {
    fn from(_: Failed) -> Self {
        Self::Failed
    }
}

impl Refusal {
    pub fn send(&self, request: &Shared<Request>) {
        match self {
            Self::NoUpgrade => request.send_error(status::BAD_REQUEST, None),
            Self::OtherVersion => request.send_error_with(
                status::UPGRADE_REQUIRED,
                c"Upgrade Required",
                VERSION,
                OUR_VERSION,
            ),
            Self::Draining => request.send_error(status::UNAVAILABLE, None),
            Self::Failed => request.send_error(status::INTERNAL_ERROR, None),
        }
    }
}

/// What a client asked for.
pub struct Offer {
    proof: [u8; 28],
    first_protocol: Option<Vec<u8>>,
}

impl Offer {
    pub fn read(request: &Shared<Request>) -> Result<Self, Refusal> {
        let headers = request.input_headers();
        let lists =
            |name, wanted| tokens(&headers, name).any(|token| token.eq_ignore_ascii_case(wanted));
        let upgrades = request.method() == Verb::GET
            && request.fields.borrow().version() >= Version::HTTP_1_1
            && lists(b"Upgrade", b"websocket")
            && lists(b"Connection", b"upgrade");
        let key = headers.find(b"Sec-WebSocket-Key").filter(|key| upgrades && !key.is_empty());
        let key = key.ok_or(Refusal::NoUpgrade)?;
        // libevent's clients may name no version.
        if headers.values(VERSION).any(|version| version != OUR_VERSION) {
            return Err(Refusal::OtherVersion);
        }
        if request.is_too_late_to_upgrade() {
            return Err(Refusal::Draining);
        }
        let first_protocol = tokens(&headers, PROTOCOL).next().map(try_copy).transpose();
        Ok(Self { proof: proof_of(key), first_protocol: first_protocol.or(Err(Failed))? })
    }

    /// Adds the headers that accept the offer. A subprotocol that the program has chosen stays;
    /// otherwise the client gets its first choice, as a reply may name only one.
    pub fn accept(&self, reply: &mut HeaderList) -> Result<(), Failed> {
        let fields: [(&[u8], &[u8]); 3] = [
            (b"Upgrade", b"websocket"),
            (b"Connection", b"Upgrade"),
            (b"Sec-WebSocket-Accept", &self.proof),
        ];
        for (name, value) in fields {
            while reply.remove(name) {}
            reply.add(name, value)?;
        }
        match &self.first_protocol {
            Some(protocol) if reply.find(PROTOCOL).is_none() => reply.add(PROTOCOL, protocol),
            _ => Ok(()),
        }
    }
}

/// The `Sec-WebSocket-Accept` that answers `key`.
fn proof_of(key: &[u8]) -> [u8; 28] {
    let mut hash = Sha1::new();
    hash.update(key.trim_ascii());
    hash.update(KEY_SUFFIX);
    base64(hash.digest().bytes())
}

/// The items of a comma-separated header, however many lines it takes.
fn tokens<'a>(headers: &'a HeaderList, name: &[u8]) -> impl Iterator<Item = &'a [u8]> {
    headers.values(name).flat_map(list_items)
}

fn base64(digest: [u8; 20]) -> [u8; 28] {
    const DIGITS: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let mut text = [b'='; 28];
    for (bytes, digits) in digest.chunks(3).zip(text.chunks_mut(4)) {
        let bits = bytes
            .iter()
            .zip([16, 8, 0])
            .fold(0, |bits, (&byte, at)| bits | usize::from(byte) << at);
        for (digit, at) in digits[..=bytes.len()].iter_mut().zip([18, 12, 6, 0]) {
            *digit = DIGITS[bits >> at & 63];
        }
    }
    text
}
