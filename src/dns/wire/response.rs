//! Responses, as a server writes them.

use super::{Edns, FLAG_TRUNCATED, Header, Name, OPT_LEN, POINTER};
use crate::mem::{OutOfMemory, TryGrowVec};

/// How many suffixes are remembered for compression, as in libevent.
const MAX_SUFFIXES: usize = 128;

/// A record as a program gave it. Its names are text, and are checked only when they are written.
pub struct Record {
    pub owner: Vec<u8>,
    pub record_type: u16,
    pub class: u16,
    pub ttl: u32,
    pub data: Vec<u8>,
    pub kind: DataKind,
}

/// What a record's data is.
#[derive(Clone, Copy)]
pub enum DataKind {
    Raw,
    Name,
    /// Addresses of this many bytes each.
    Addresses(usize),
}

pub struct Response<'a, Questions> {
    pub id: u16,
    pub flags: u16,
    /// The name, type and class of each.
    pub questions: Questions,
    pub sections: &'a [Vec<Record>; 3],
    /// The OPT record to end with, if any.
    pub edns: Option<Edns>,
}

/// Whether addresses that were added together share a record.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Packing {
    Apart,
    Together,
}

enum Stop {
    /// The item is too long for the message, or has a name that cannot be written.
    Truncated,
    OutOfMemory,
}

impl<'a, Questions> Response<'a, Questions>
where
    Questions: Iterator<Item = (&'a [u8], u16, u16)> + Clone,
{
    /// Writes at most `limit` bytes. If not everything fits, TC is set and whole records are left out.
    pub fn encode(&self, limit: u16) -> Result<Vec<u8>, OutOfMemory> {
        let (standard, is_whole) = self.encode_as(Packing::Apart, limit)?;
        if is_whole {
            return Ok(standard);
        }
        // Only libevent's resolvers read a record of several addresses, but they may rely on it.
        let (packed, is_whole) = self.encode_as(Packing::Together, limit)?;
        Ok(if is_whole { packed } else { standard })
    }

    fn encode_as(&self, packing: Packing, limit: u16) -> Result<(Vec<u8>, bool), OutOfMemory> {
        let mut header = Header { id: self.id, flags: self.flags, ..Header::default() };
        let mut writer = Writer {
            bytes: Vec::new(),
            limit: usize::from(limit).saturating_sub(self.edns.map_or(0, |_| OPT_LEN)),
            suffixes: [(&[], 0); MAX_SUFFIXES],
            suffix_count: 0,
        };
        writer.bytes.try_reserve(256)?;
        writer.bytes.try_grow_to(Header::LEN)?;
        let is_whole = match self.write_body(&mut writer, &mut header, packing) {
            Ok(()) => true,
            Err(Stop::Truncated) => false,
            Err(Stop::OutOfMemory) => return Err(OutOfMemory),
        };
        if !is_whole {
            header.flags |= FLAG_TRUNCATED;
        }
        if let Some(edns) = self.edns {
            writer.bytes.try_extend_from_slice(&edns.to_record())?;
            header.records[2] += 1;
        }
        writer.bytes[..Header::LEN].copy_from_slice(&header.to_bytes());
        Ok((writer.bytes, is_whole))
    }

    /// Writes items until one fails, and counts them in `header`.
    fn write_body(
        &self,
        writer: &mut Writer<'a>,
        header: &mut Header,
        packing: Packing,
    ) -> Result<(), Stop> {
        for (name, record_type, class) in self.questions.clone() {
            writer.whole(|writer| writer.question(name, record_type, class))?;
            header.questions += 1;
        }
        for (section, count) in self.sections.iter().zip(&mut header.records) {
            for record in section {
                let width = match record.kind {
                    DataKind::Addresses(width) if packing == Packing::Apart => width,
                    _ => usize::MAX,
                };
                let nothing = record.data.is_empty().then_some(&record.data[..]);
                for data in record.data.chunks(width).chain(nothing) {
                    writer.whole(|writer| writer.record(record, data))?;
                    *count += 1;
                }
            }
        }
        Ok(())
    }
}

struct Writer<'a> {
    bytes: Vec<u8>,
    limit: usize,
    /// The ends of names written so far, and where each starts.
    suffixes: [(&'a [u8], u16); MAX_SUFFIXES],
    suffix_count: usize,
}

impl<'a> Writer<'a> {
    /// Takes back what `write` wrote if it fails, after which no name may be written.
    fn whole(&mut self, write: impl FnOnce(&mut Self) -> Result<(), Stop>) -> Result<(), Stop> {
        let start = self.bytes.len();
        write(self).inspect_err(|_| self.bytes.truncate(start))
    }

    fn put(&mut self, bytes: &[u8]) -> Result<(), Stop> {
        if self.bytes.len() + bytes.len() > self.limit {
            return Err(Stop::Truncated);
        }
        self.bytes.try_extend_from_slice(bytes).map_err(|_| Stop::OutOfMemory)
    }

    fn question(&mut self, name: &'a [u8], record_type: u16, class: u16) -> Result<(), Stop> {
        self.name(name)?;
        self.put(&record_type.to_be_bytes())?;
        self.put(&class.to_be_bytes())
    }

    fn record(&mut self, record: &'a Record, data: &'a [u8]) -> Result<(), Stop> {
        self.question(&record.owner, record.record_type, record.class)?;
        self.put(&record.ttl.to_be_bytes())?;
        self.put(&[0; 2])?;
        let start = self.bytes.len();
        match record.kind {
            DataKind::Name => self.name(data)?,
            DataKind::Raw | DataKind::Addresses(_) => self.put(data)?,
        }
        let len = (self.bytes.len() - start) as u16;
        self.bytes[start - 2..start].copy_from_slice(&len.to_be_bytes());
        Ok(())
    }

    /// Compares text exactly, so that compression never changes the case of a name.
    fn name(&mut self, name: &'a [u8]) -> Result<(), Stop> {
        Name::from_text(name).ok_or(Stop::Truncated)?;
        let mut rest = name;
        while !matches!(rest, b"" | b".") {
            let known = &self.suffixes[..self.suffix_count];
            if let Some(&(_, offset)) = known.iter().find(|(suffix, _)| *suffix == rest) {
                return self.put(&(POINTER | offset).to_be_bytes());
            }
            self.remember(rest);
            let label = rest.split(|&byte| byte == b'.').next().unwrap_or(rest);
            self.put(&[label.len() as u8])?;
            self.put(label)?;
            rest = rest.get(label.len() + 1..).unwrap_or_default();
        }
        self.put(&[0])
    }

    fn remember(&mut self, suffix: &'a [u8]) {
        let offset = self.bytes.len() as u16;
        if let Some(free) =
            self.suffixes.get_mut(self.suffix_count).filter(|_| offset & POINTER == 0)
        {
            *free = (suffix, offset);
            self.suffix_count += 1;
        }
    }
}
