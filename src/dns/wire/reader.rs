//! Reading a message from front to back. Whatever is damaged or missing gives `None`.

use super::{Edns, Header, Name, PLAIN_UDP_SIZE, POINTER, Question, TYPE_OPT};

/// A name has at most 127 labels, and an honest one needs no more pointers than that.
const MAX_POINTERS: usize = 127;

#[derive(Clone, Copy)]
pub(super) struct Reader<'message> {
    message: &'message [u8],
    at: usize,
}

/// A record whose data has not been looked at, and may run past the end of the message.
pub(super) struct Record<'message> {
    pub owner: Name,
    pub record_type: u16,
    pub class: u16,
    /// EDNS uses these bytes for other things.
    ttl_field: [u8; 4],
    pub data: Reader<'message>,
    pub data_len: usize,
}

impl<'message> Record<'message> {
    pub fn ttl(&self) -> u32 {
        to_ttl(self.ttl_field)
    }

    pub fn data_bytes(&self) -> Option<&'message [u8]> {
        let mut data = self.data;
        data.bytes(self.data_len)
    }

    /// `None` unless this is an OPT record.
    pub fn edns(&self) -> Option<Edns> {
        let [extended_code, version, ..] = self.ttl_field;
        let udp_size = self.class.max(PLAIN_UDP_SIZE);
        (self.record_type == TYPE_OPT).then_some(Edns { udp_size, extended_code, version })
    }
}

/// A TTL counts as zero if its top bit is set (RFC 2181, section 8).
fn to_ttl(field: [u8; 4]) -> u32 {
    i32::from_be_bytes(field).try_into().unwrap_or(0)
}

impl<'message> Reader<'message> {
    pub fn after_header(message: &'message [u8]) -> Self {
        Self { message, at: Header::LEN }
    }

    /// From the start of the message.
    pub fn offset(&self) -> usize {
        self.at
    }

    pub fn bytes(&mut self, len: usize) -> Option<&'message [u8]> {
        let bytes = self.message.get(self.at..)?.get(..len)?;
        self.at += len;
        Some(bytes)
    }

    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.bytes(N)?.try_into().ok()
    }

    pub fn u16(&mut self) -> Option<u16> {
        self.array().map(u16::from_be_bytes)
    }

    pub fn ttl(&mut self) -> Option<u32> {
        self.array().map(to_ttl)
    }

    pub fn name(&mut self) -> Option<Name> {
        let mut name = Name::ROOT;
        let mut target = self.labels_into(&mut name)?;
        for _ in 0..=MAX_POINTERS {
            let Some(at) = target else { return Some(name) };
            target = Self { at, ..*self }.labels_into(&mut name)?;
        }
        None
    }

    /// Reads labels up to the root, or up to a pointer and returns its target.
    fn labels_into(&mut self, name: &mut Name) -> Option<Option<usize>> {
        loop {
            match self.array()? {
                [0] => return Some(None),
                [high @ 0xc0..=0xff] => {
                    let [low] = self.array()?;
                    return Some(Some(usize::from(u16::from_be_bytes([high, low]) & !POINTER)));
                }
                [len] => name.push(self.bytes(len.into())?)?,
            }
        }
    }

    pub fn question(&mut self) -> Option<Question> {
        Some(Question { name: self.name()?, record_type: self.u16()?, class: self.u16()? })
    }

    pub fn record(&mut self) -> Option<Record<'message>> {
        let Question { name: owner, record_type, class } = self.question()?;
        let (ttl_field, data_len) = (self.array()?, usize::from(self.u16()?));
        let data = *self;
        self.at += data_len;
        Some(Record { owner, record_type, class, ttl_field, data, data_len })
    }

    /// The next `count` records, or those before the first damaged one.
    pub fn records(mut self, count: usize) -> impl Iterator<Item = Record<'message>> {
        (0..count).map_while(move |_| self.record())
    }
}
