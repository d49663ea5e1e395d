//! What a reply means to the resolver that asked.

use super::reader::{Reader, Record};
use super::{
    CLASS_IN, CODE_MASK, FLAG_RESPONSE, FLAG_TRUNCATED, Header, Name, Question, TYPE_A, TYPE_CNAME,
    TYPE_PTR, TYPE_SOA,
};
use crate::dns::Error;
use crate::mem::{CText, TryGrow};

/// Programs size their arrays by libevent's limit.
pub const MOST_ADDRESSES: usize = 32;

/// How far a chain of CNAME records is followed. It may be a loop.
const MOST_ALIASES: usize = 32;

/// The result of a query, and how many seconds it may be kept.
#[derive(Debug)]
pub struct Outcome {
    pub result: Result<Answer, Error>,
    pub ttl: u32,
}

#[derive(Debug)]
pub struct Answer {
    pub data: Data,
    /// Where the CNAME records lead from the name asked.
    pub canonical_name: Option<CText>,
}

#[derive(Debug)]
pub enum Data {
    V4(Vec<[u8; 4]>),
    V6(Vec<[u8; 16]>),
    Host(CText),
}

impl From<Error> for Outcome {
    fn from(error: Error) -> Self {
        Self { result: Err(error), ttl: 0 }
    }
}

/// Judges a message whose ID is that of an A, AAAA or PTR query. `None` if it is no reply to it.
pub fn interpret(message: &[u8], asked: &Question) -> Option<Outcome> {
    let header = Header::parse(message).filter(|header| header.has(FLAG_RESPONSE))?;
    let name_exists = match Error((header.flags & CODE_MASK).into()) {
        _ if header.has(FLAG_TRUNCATED) => return Some(Error::TRUNCATED.into()),
        Error(0) => true,
        Error::NO_SUCH_NAME => false,
        Error(6..) => return Some(Error::UNKNOWN.into()),
        error => return Some(error.into()),
    };
    let damaged = if name_exists { Error::UNKNOWN } else { Error::NO_SUCH_NAME };

    let mut reader = Reader::after_header(message);
    let matches = (0..header.questions)
        .try_fold(false, |matches, _| Some((reader.question()? == *asked) || matches));
    match matches {
        Some(true) => {}
        Some(false) if header.questions > 0 => return None,
        _ => return Some(damaged.into()),
    }

    let [answers, authorities, _] = header.records;
    let sections = Sections { reader, answers, authorities };
    let outcome =
        if name_exists { sections.answer(asked) } else { sections.denial(Error::NO_SUCH_NAME) };
    Some(outcome.unwrap_or_else(|| damaged.into()))
}

/// The records after the questions. Methods give `None` for damage, or for want of memory.
#[derive(Clone, Copy)]
struct Sections<'message> {
    reader: Reader<'message>,
    answers: u16,
    authorities: u16,
}

impl Sections<'_> {
    fn answer(self, asked: &Question) -> Option<Outcome> {
        let mut data = None;
        let mut ttl = u32::MAX;
        let mut reader = self.reader;
        for _ in 0..self.answers {
            let mut record = reader.record()?;
            if record.is(asked.record_type) && record.data_len > 0 {
                let is_full = add_record(&mut data, &mut record)?;
                ttl = ttl.min(record.ttl);
                if is_full {
                    break;
                }
            }
        }
        let Some(data) = data else { return self.denial(Error::NO_DATA) };
        let ttl = self.aliases().fold(ttl, |ttl, alias| ttl.min(alias.ttl));
        let canonical_name = match self.end_of_aliases(asked.name) {
            Some(name) => Some(to_c_text(&name)?),
            None => None,
        };
        Some(Outcome { result: Ok(Answer { data, canonical_name }), ttl })
    }

    /// `error`, for as long as the zone's SOA record allows (RFC 2308, section 5).
    fn denial(mut self, error: Error) -> Option<Outcome> {
        for _ in 0..self.answers {
            self.reader.record()?;
        }
        let mut ttl = None;
        for _ in 0..self.authorities {
            let mut record = self.reader.record()?;
            if record.is(TYPE_SOA) {
                let (_server, _mailbox) = (record.data.name()?, record.data.name()?);
                let _serial_and_intervals = record.data.bytes(16)?;
                ttl = Some(record.ttl.min(record.data.ttl()?).min(ttl.unwrap_or(u32::MAX)));
            }
        }
        Some(Outcome { result: Err(error), ttl: ttl.unwrap_or(0) })
    }

    fn aliases(&self) -> impl Iterator<Item = Record<'_>> {
        self.reader.records(self.answers.into()).filter(|record| record.is(TYPE_CNAME))
    }

    fn end_of_aliases(&self, name: Name) -> Option<Name> {
        let target = |name: &Name| self.aliases().find(|alias| alias.owner == *name)?.data.name();
        std::iter::successors(target(&name), target).take(MOST_ALIASES).last()
    }
}

impl Record<'_> {
    fn is(&self, record_type: u16) -> bool {
        self.record_type == record_type && self.class == CLASS_IN
    }
}

/// Says whether no more records are wanted.
fn add_record(data: &mut Option<Data>, record: &mut Record<'_>) -> Option<bool> {
    let data = match (data, record.record_type) {
        (Some(data), _) => data,
        (none, TYPE_PTR) => none.insert(Data::Host(to_c_text(&record.data.name()?)?)),
        (none, TYPE_A) => none.insert(Data::V4(Vec::new())),
        (none, _) => none.insert(Data::V6(Vec::new())),
    };
    match data {
        Data::V4(addresses) => add_addresses(addresses, record),
        Data::V6(addresses) => add_addresses(addresses, record),
        Data::Host(_) => Some(true),
    }
}

/// libevent's servers put several addresses in one record.
fn add_addresses<const N: usize>(all: &mut Vec<[u8; N]>, record: &mut Record<'_>) -> Option<bool> {
    let (addresses, []) = record.data.bytes(record.data_len)?.as_chunks() else { return None };
    for &address in addresses.iter().take(MOST_ADDRESSES - all.len()) {
        all.try_push(address).ok()?;
    }
    Some(all.len() == MOST_ADDRESSES)
}

fn to_c_text(name: &Name) -> Option<CText> {
    CText::new(name.to_text().as_bytes()).ok()
}
