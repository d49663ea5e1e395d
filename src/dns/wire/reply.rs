//! What a reply means to the resolver that asked.

use super::reader::{Reader, Record};
use super::{
    CLASS_IN, CODE_MASK, FLAG_AUTHORITATIVE, FLAG_RESPONSE, FLAG_TRUNCATED, Header, Name, Question,
    TYPE_A, TYPE_AAAA, TYPE_CNAME, TYPE_MX, TYPE_NS, TYPE_PTR, TYPE_SOA, TYPE_SRV, TYPE_TXT,
};
use crate::abi::dns_records::{MxRecord, SrvRecord, TxtRecord};
use crate::abi::version::MAX_ADDRESSES_PER_REPLY;
use crate::dns::Error;
use crate::mem::{CText, TryGrow, TryGrowVec};

/// How far a chain of CNAME records is followed. It may be a loop.
const MAX_ALIASES: usize = 32;

/// The types that a resolver asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u16)]
pub enum RecordType {
    A = TYPE_A,
    Ptr = TYPE_PTR,
    Mx = TYPE_MX,
    Txt = TYPE_TXT,
    Aaaa = TYPE_AAAA,
    Srv = TYPE_SRV,
}

#[derive(Debug)]
pub enum Reply {
    Final(Outcome),
    /// The server does not recurse for us, and only names others (RFC 2308, section 2.2).
    Referral,
}

/// The result of a query, and how many seconds it may be kept.
#[derive(Debug)]
pub struct Outcome {
    pub result: Result<Answer, Error>,
    pub ttl: u32,
}

#[derive(Debug)]
pub struct Answer {
    /// Never empty.
    pub data: Data,
    /// Where the CNAME records lead from the name asked.
    pub canonical_name: Option<CText>,
}

/// The records of an answer, as C programs get them.
#[derive(Debug)]
pub enum Data {
    A(Vec<[u8; 4]>),
    Aaaa(Vec<[u8; 16]>),
    /// Only the first name, as in libevent.
    Ptr(Option<CText>),
    Mx(Vec<MxRecord>),
    Txt(Vec<TxtRecord>),
    Srv(Vec<SrvRecord>),
}

impl From<Error> for Outcome {
    fn from(error: Error) -> Self {
        Self { result: Err(error), ttl: 0 }
    }
}

impl From<Error> for Reply {
    fn from(error: Error) -> Self {
        Self::Final(error.into())
    }
}

/// Judges a message that has the ID of a query. `None` if it is no reply to that query.
pub fn interpret(message: &[u8], name: &Name, record_type: RecordType) -> Option<Reply> {
    let header = Header::parse(message).filter(|header| header.has(FLAG_RESPONSE))?;
    let asked = Question::new(*name, record_type);
    let mut reader = Reader::after_header(message);
    let repeats_question = (0..header.questions)
        .try_fold(false, |found, _| Some((reader.question()? == asked) || found));
    // Servers may leave the question out of an error, but another question is another's reply.
    if repeats_question == Some(false) && header.questions > 0 {
        return None;
    }

    let sections = (repeats_question == Some(true)).then_some(Sections { header, reader });
    Some(match Error((header.flags & CODE_MASK).into()) {
        _ if header.has(FLAG_TRUNCATED) => Error::TRUNCATED.into(),
        Error(0) => {
            let reply = sections.and_then(|sections| sections.answer(name, record_type));
            reply.unwrap_or(Error::UNKNOWN.into())
        }
        Error::NO_SUCH_NAME => {
            let ttl = sections.and_then(|sections| sections.authority()?.negative_ttl);
            Reply::Final(Outcome { result: Err(Error::NO_SUCH_NAME), ttl: ttl.unwrap_or(0) })
        }
        Error(6..) => Error::UNKNOWN.into(),
        error => error.into(),
    })
}

/// The records after the questions. Methods give `None` for damage, or for want of memory.
#[derive(Clone, Copy)]
struct Sections<'message> {
    header: Header,
    reader: Reader<'message>,
}

/// What the authority section says of a reply that has no answer.
#[derive(Default)]
struct Authority {
    /// How long the zone's SOA record lets the denial be kept (RFC 2308, section 5).
    negative_ttl: Option<u32>,
    names_servers: bool,
}

/// The names that CNAME records lead to from the name asked, in order.
struct AliasChain {
    targets: Vec<Name>,
    ttl: u32,
}

impl Sections<'_> {
    /// Only records of `name` and of its aliases count (RFC 2181, section 5.4.1).
    fn answer(self, name: &Name, record_type: RecordType) -> Option<Reply> {
        let AliasChain { targets, mut ttl } = self.alias_chain(name)?;
        let mut data = Data::new(record_type);
        let mut reader = self.reader;
        for _ in 0..self.header.answers() {
            let record = reader.record()?;
            if record.is(record_type as u16)
                && record.data_len > 0
                && (record.owner == *name || targets.contains(&record.owner))
            {
                data.add(&record)?;
                ttl = ttl.min(record.ttl());
                if data.is_full() {
                    break;
                }
            }
        }
        if data.count() == 0 {
            return self.no_data();
        }
        let canonical_name = match targets.last() {
            Some(name) => Some(to_c_text(name)?),
            None => None,
        };
        Some(Reply::Final(Outcome { result: Ok(Answer { data, canonical_name }), ttl }))
    }

    /// A CNAME record with a damaged target ends the chain.
    fn alias_chain(self, name: &Name) -> Option<AliasChain> {
        let mut chain = AliasChain { targets: Vec::new(), ttl: u32::MAX };
        while chain.targets.len() < MAX_ALIASES {
            let owner = chain.targets.last().unwrap_or(name);
            let mut answers = self.reader.records(self.header.answers().into());
            let alias = answers.find(|record| record.is(TYPE_CNAME) && record.owner == *owner);
            let Some(mut alias) = alias else { break };
            let Some(target) = alias.data.name() else { break };
            chain.ttl = chain.ttl.min(alias.ttl());
            chain.targets.try_push(target).ok()?;
        }
        Some(chain)
    }

    fn no_data(self) -> Option<Reply> {
        // EDNS keeps the upper bits of the response code in its record (RFC 6891, section 6.1.3).
        let mut records = self.reader.records(self.header.record_count());
        if records.any(|record| record.edns().is_some_and(|edns| edns.extended_code != 0)) {
            return Some(Error::UNKNOWN.into());
        }
        let Authority { negative_ttl, names_servers } = self.authority()?;
        if names_servers && negative_ttl.is_none() && !self.header.has(FLAG_AUTHORITATIVE) {
            return Some(Reply::Referral);
        }
        Some(Reply::Final(Outcome { result: Err(Error::NO_DATA), ttl: negative_ttl.unwrap_or(0) }))
    }

    fn authority(mut self) -> Option<Authority> {
        for _ in 0..self.header.answers() {
            self.reader.record()?;
        }
        let mut authority = Authority::default();
        for _ in 0..self.header.authorities() {
            let mut record = self.reader.record()?;
            authority.names_servers |= record.is(TYPE_NS);
            if record.is(TYPE_SOA) {
                let (_server, _mailbox) = (record.data.name()?, record.data.name()?);
                let _serial_and_intervals = record.data.bytes(16)?;
                let ttl = record.ttl().min(record.data.ttl()?);
                authority.negative_ttl = Some(ttl.min(authority.negative_ttl.unwrap_or(u32::MAX)));
            }
        }
        Some(authority)
    }
}

impl Record<'_> {
    fn is(&self, record_type: u16) -> bool {
        self.record_type == record_type && self.class == CLASS_IN
    }

    /// Reads `N` numbers and then a host's name, which together must be the whole of the data.
    fn numbers_and_host<const N: usize>(&self) -> Option<([u16; N], CText)> {
        let (mut data, mut numbers) = (self.data, [0; N]);
        for number in &mut numbers {
            *number = data.u16()?;
        }
        let host = data.name().filter(Name::is_printable)?;
        (data.offset() - self.data.offset() == self.data_len).then_some(())?;
        Some((numbers, to_c_text(&host)?))
    }

    /// The strings of a TXT record, joined.
    fn text(&self) -> Option<Vec<u8>> {
        let (mut rest, mut text) = (self.data_bytes()?, Vec::new());
        while let Some((&len, after)) = rest.split_first() {
            let string;
            (string, rest) = after.split_at_checked(len.into())?;
            text.try_extend_from_slice(string).ok()?;
        }
        Some(text)
    }
}

impl Data {
    fn new(record_type: RecordType) -> Self {
        match record_type {
            RecordType::A => Self::A(Vec::new()),
            RecordType::Aaaa => Self::Aaaa(Vec::new()),
            RecordType::Ptr => Self::Ptr(None),
            RecordType::Mx => Self::Mx(Vec::new()),
            RecordType::Txt => Self::Txt(Vec::new()),
            RecordType::Srv => Self::Srv(Vec::new()),
        }
    }

    pub fn count(&self) -> usize {
        match self {
            Self::A(all) => all.len(),
            Self::Aaaa(all) => all.len(),
            Self::Ptr(name) => name.is_some().into(),
            Self::Mx(all) => all.len(),
            Self::Txt(all) => all.len(),
            Self::Srv(all) => all.len(),
        }
    }

    fn is_full(&self) -> bool {
        match self {
            Self::A(_) | Self::Aaaa(_) => self.count() == MAX_ADDRESSES_PER_REPLY,
            Self::Ptr(name) => name.is_some(),
            Self::Mx(_) | Self::Txt(_) | Self::Srv(_) => false,
        }
    }

    fn add(&mut self, record: &Record<'_>) -> Option<()> {
        match self {
            Self::A(all) => add_addresses(all, record),
            Self::Aaaa(all) => add_addresses(all, record),
            Self::Ptr(name) => {
                let mut data = record.data;
                *name = Some(to_c_text(&data.name()?)?);
                Some(())
            }
            Self::Mx(all) => {
                let ([preference], exchange) = record.numbers_and_host()?;
                all.try_push(MxRecord { exchange, preference }).ok()
            }
            Self::Txt(all) => all.try_push(TxtRecord::new(&record.text()?).ok()?).ok(),
            Self::Srv(all) => {
                let ([priority, weight, port], target) = record.numbers_and_host()?;
                all.try_push(SrvRecord { target, port, priority, weight }).ok()
            }
        }
    }
}

/// libevent's servers put several addresses in one record.
fn add_addresses<const N: usize>(all: &mut Vec<[u8; N]>, record: &Record<'_>) -> Option<()> {
    let (addresses, []) = record.data_bytes()?.as_chunks() else { return None };
    let mut wanted = addresses.iter().take(MAX_ADDRESSES_PER_REPLY - all.len());
    wanted.try_for_each(|&address| all.try_push(address).ok())
}

fn to_c_text(name: &Name) -> Option<CText> {
    CText::new(name.to_text().as_bytes()).ok()
}
