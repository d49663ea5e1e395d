//! Reading a message from front to back. Whatever is damaged or missing gives `None`.

use super::{Header, Name, POINTER, Question};

/// A name has at most 127 labels, and an honest one needs no more pointers than that.
const MOST_POINTERS: usize = 127;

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
    pub ttl: u32,
    pub data: Reader<'message>,
    pub data_len: usize,
}

impl<'message> Reader<'message> {
    pub fn after_header(message: &'message [u8]) -> Self {
        Self { message, at: Header::LEN }
    }

    pub fn bytes(&mut self, len: usize) -> Option<&'message [u8]> {
        let bytes = self.message.get(self.at..)?.get(..len)?;
        self.at += len;
        Some(bytes)
    }

    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.bytes(N)?.try_into().ok()
    }

    fn u16(&mut self) -> Option<u16> {
        self.array().map(u16::from_be_bytes)
    }

    /// A TTL, which counts as zero if its top bit is set (RFC 2181, section 8).
    pub fn ttl(&mut self) -> Option<u32> {
        self.array().map(|bytes| i32::from_be_bytes(bytes).try_into().unwrap_or(0))
    }

    pub fn name(&mut self) -> Option<Name> {
        let mut name = Name::ROOT;
        let mut target = self.labels_into(&mut name)?;
        for _ in 0..=MOST_POINTERS {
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
        let (ttl, data_len) = (self.ttl()?, usize::from(self.u16()?));
        let data = *self;
        self.at += data_len;
        Some(Record { owner, record_type, class, ttl, data, data_len })
    }

    /// The next `count` records, or those before the first damaged one.
    pub fn records(mut self, count: usize) -> impl Iterator<Item = Record<'message>> {
        (0..count).map_while(move |_| self.record())
    }
}
