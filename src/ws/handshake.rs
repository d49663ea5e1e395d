//! The opening handshake (RFC 6455, section 4).

use sha1_smol::Sha1;

use crate::abi::keyvalq::HeaderList;
use crate::error::Failed;
use crate::http::parser::{Version, list_items};
use crate::http::{Request, Verb, status};
use crate::mem::{Shared, try_copy};
use crate::util::random;

const KEY_SUFFIX: &[u8] = b"258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
const KEY: &[u8] = b"Sec-WebSocket-Key";
const ACCEPT: &[u8] = b"Sec-WebSocket-Accept";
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
        let upgrades = request.method() == Verb::GET
            && request.fields.borrow().version() >= Version::HTTP_1_1
            && names_upgrade(&headers);
        let key = headers.find(KEY).filter(|key| upgrades && !key.is_empty());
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
        set_upgrade(reply, &[(ACCEPT, &self.proof)])?;
        match &self.first_protocol {
            Some(protocol) if reply.find(PROTOCOL).is_none() => reply.add(PROTOCOL, protocol),
            _ => Ok(()),
        }
    }
}

/// Adds the headers with which a client asks for a WebSocket.
pub fn make_offer(request: &mut HeaderList) -> Result<(), Failed> {
    let key: [u8; 24] = base64(&random::array::<16>());
    set_upgrade(request, &[(KEY, &key), (VERSION, OUR_VERSION)])
}

/// Whether the response to `request` accepts its offer, and adds nothing that we cannot speak.
pub fn is_accepted(request: &Request) -> bool {
    let fields = request.fields.borrow();
    let (asked, reply) = (&fields.output_headers, &fields.input_headers);
    fields.response_code == status::SWITCHING_PROTOCOLS
        && names_upgrade(reply)
        && asked.find(KEY).is_some_and(|key| reply.values(ACCEPT).eq([&proof_of(key)[..]]))
        && tokens(reply, b"Sec-WebSocket-Extensions").next().is_none()
        && reply.values(PROTOCOL).all(|chosen| tokens(asked, PROTOCOL).any(|name| name == chosen))
}

fn names_upgrade(headers: &HeaderList) -> bool {
    let lists =
        |name, wanted| tokens(headers, name).any(|token| token.eq_ignore_ascii_case(wanted));
    lists(b"Upgrade", b"websocket") && lists(b"Connection", b"upgrade")
}

/// Sets the two headers that both ends send, and `more`, in place of any of the same names.
fn set_upgrade(headers: &mut HeaderList, more: &[(&[u8], &[u8])]) -> Result<(), Failed> {
    let upgrade: [(&[u8], &[u8]); 2] = [(b"Upgrade", b"websocket"), (b"Connection", b"Upgrade")];
    upgrade.iter().chain(more).try_for_each(|(name, value)| {
        while headers.remove(name) {}
        headers.add(name, value)
    })
}

/// The `Sec-WebSocket-Accept` that answers `key`.
fn proof_of(key: &[u8]) -> [u8; 28] {
    let mut hash = Sha1::new();
    hash.update(key.trim_ascii());
    hash.update(KEY_SUFFIX);
    base64(&hash.digest().bytes())
}

/// The items of a comma-separated header, however many lines it takes.
fn tokens<'a>(headers: &'a HeaderList, name: &[u8]) -> impl Iterator<Item = &'a [u8]> {
    headers.values(name).flat_map(list_items)
}

fn base64<const LENGTH: usize>(data: &[u8]) -> [u8; LENGTH] {
    const DIGITS: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let mut text = [b'='; LENGTH];
    for (bytes, digits) in data.chunks(3).zip(text.chunks_mut(4)) {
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
