//! The message format of RFC 1035.
#![forbid(unsafe_code)]

mod name;
pub mod query;
mod reader;
pub mod reply;
pub mod response;
#[cfg(test)]
mod tests;

pub use name::{Name, NameText};
use reply::RecordType;

pub const TYPE_A: u16 = 1;
pub const TYPE_NS: u16 = 2;
pub const TYPE_CNAME: u16 = 5;
pub const TYPE_SOA: u16 = 6;
pub const TYPE_PTR: u16 = 12;
pub const TYPE_MX: u16 = 15;
pub const TYPE_TXT: u16 = 16;
pub const TYPE_AAAA: u16 = 28;
pub const TYPE_SRV: u16 = 33;
pub const TYPE_OPT: u16 = 41;
pub const CLASS_IN: u16 = 1;

pub const FLAG_RESPONSE: u16 = 0x8000;
pub const OPCODE_MASK: u16 = 0x7800;
pub const FLAG_AUTHORITATIVE: u16 = 0x0400;
pub const FLAG_TRUNCATED: u16 = 0x0200;
pub const FLAG_RECURSION_DESIRED: u16 = 0x0100;
pub const FLAG_RECURSION_AVAILABLE: u16 = 0x0080;
pub const FLAG_CHECKING_DISABLED: u16 = 0x0010;
pub const CODE_MASK: u16 = 0x000f;

/// The longest datagram that a peer without EDNS takes.
pub const PLAIN_UDP_SIZE: u16 = 512;

/// The two bits that mark a compression pointer.
const POINTER: u16 = 0xc000;

/// The start of every message.
#[derive(Clone, Copy, Debug, Default)]
pub struct Header {
    pub id: u16,
    pub flags: u16,
    pub questions: u16,
    /// How many answer, authority and additional records follow.
    pub records: [u16; 3],
}

impl Header {
    const LEN: usize = 12;

    pub fn parse(message: &[u8]) -> Option<Self> {
        let (fields, _) = message.first_chunk::<{ Self::LEN }>()?.as_chunks();
        let [id, flags, questions, records @ ..] =
            std::array::from_fn::<_, 6, _>(|index| u16::from_be_bytes(fields[index]));
        Some(Self { id, flags, questions, records })
    }

    pub fn has(self, flags: u16) -> bool {
        self.flags & flags != 0
    }

    fn answers(self) -> u16 {
        self.records[0]
    }

    fn authorities(self) -> u16 {
        self.records[1]
    }

    fn record_count(self) -> usize {
        self.records.into_iter().map(usize::from).sum()
    }

    fn to_bytes(self) -> [u8; Self::LEN] {
        let [answers, authorities, additions] = self.records;
        let fields = [self.id, self.flags, self.questions, answers, authorities, additions];
        std::array::from_fn(|index| fields[index / 2].to_be_bytes()[index % 2])
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Question {
    pub name: Name,
    pub record_type: u16,
    pub class: u16,
}

impl Question {
    pub fn new(name: Name, record_type: RecordType) -> Self {
        Self { name, record_type: record_type as u16, class: CLASS_IN }
    }
}

const OPT_LEN: usize = 11;

/// What the OPT record of EDNS (RFC 6891) says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edns {
    /// The longest datagram that the sender takes.
    pub udp_size: u16,
    /// The upper bits of the response code.
    pub extended_code: u8,
    pub version: u8,
}

impl Edns {
    /// The extended code that refuses a version.
    pub const BAD_VERSION: u8 = 1;

    pub fn new(udp_size: u16) -> Self {
        Self { udp_size, extended_code: 0, version: 0 }
    }

    fn to_record(self) -> [u8; OPT_LEN] {
        let mut record = [0; OPT_LEN];
        record[1..3].copy_from_slice(&TYPE_OPT.to_be_bytes());
        record[3..5].copy_from_slice(&self.udp_size.to_be_bytes());
        record[5..7].copy_from_slice(&[self.extended_code, self.version]);
        record
    }
}
