//! The opening handshake (RFC 6455, section 4.2).

use sha1_smol::Sha1;

use crate::abi::keyvalq::HeaderList;
use crate::error::Failed;
use crate::mem::{OutOfMemory, try_copy};

const KEY_SUFFIX: &[u8] = b"258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
const PROTOCOL: &[u8] = b"Sec-WebSocket-Protocol";

/// What a client asked for.
pub struct Offer {
    proof: [u8; 28],
    first_protocol: Option<Vec<u8>>,
}

impl Offer {
    /// `None` if these are not the headers of a WebSocket request.
    pub fn read(request: &HeaderList) -> Result<Option<Self>, OutOfMemory> {
        let lists =
            |name, wanted| tokens(request, name).any(|token| token.eq_ignore_ascii_case(wanted));
        let upgrades = lists(b"Upgrade", b"websocket") && lists(b"Connection", b"upgrade");
        let Some(key) =
            request.find(b"Sec-WebSocket-Key").filter(|key| upgrades && !key.is_empty())
        else {
            return Ok(None);
        };
        let mut hash = Sha1::new();
        hash.update(key.trim_ascii());
        hash.update(KEY_SUFFIX);
        let first_protocol = tokens(request, PROTOCOL).next().map(try_copy).transpose()?;
        Ok(Some(Self { proof: base64(hash.digest().bytes()), first_protocol }))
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

/// The items of a comma-separated header, however many lines it takes.
fn tokens<'a>(headers: &'a HeaderList, name: &[u8]) -> impl Iterator<Item = &'a [u8]> {
    let items = headers.values(name).flat_map(|value| value.split(|&byte| byte == b','));
    items.map(<[u8]>::trim_ascii).filter(|token| !token.is_empty())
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
