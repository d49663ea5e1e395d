//! Queries, as a resolver writes them and a server reads them.

use super::reader::Reader;
use super::{
    Edns, FLAG_RECURSION_DESIRED, FLAG_RESPONSE, Header, OPT_LEN, PLAIN_UDP_SIZE, Question,
};

/// About what a datagram holds. It keeps a small message from unpacking into megabytes of names.
const MAX_QUESTIONS: u16 = 300;

/// One question, ready to send.
pub struct Encoded {
    bytes: [u8; Header::LEN + 255 + 4 + OPT_LEN],
    len: usize,
}

impl Encoded {
    /// A `udp_size` above the usual 512 bytes is announced by EDNS.
    pub fn new(id: u16, question: &Question, udp_size: u16) -> Self {
        let uses_edns = udp_size > PLAIN_UDP_SIZE;
        let records = [0, 0, uses_edns.into()];
        let mut query = Self { bytes: [0; _], len: 0 };
        query.put(&Header { id, flags: FLAG_RECURSION_DESIRED, questions: 1, records }.to_bytes());
        query.put(question.name.as_wire());
        query.put(&question.record_type.to_be_bytes());
        query.put(&question.class.to_be_bytes());
        if uses_edns {
            query.put(&Edns::new(udp_size).to_record());
        }
        query
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.len]
    }

    fn put(&mut self, bytes: &[u8]) {
        self.bytes[self.len..][..bytes.len()].copy_from_slice(bytes);
        self.len += bytes.len();
    }
}

/// A query whose header and questions are whole.
pub struct Query<'message> {
    pub header: Header,
    questions: Reader<'message>,
    records: Reader<'message>,
}

impl<'message> Query<'message> {
    pub fn parse(message: &'message [u8]) -> Option<Self> {
        let header = Header::parse(message)?;
        if header.has(FLAG_RESPONSE) || !(1..=MAX_QUESTIONS).contains(&header.questions) {
            return None;
        }
        let questions = Reader::after_header(message);
        let mut records = questions;
        for _ in 0..header.questions {
            records.question()?;
        }
        Some(Self { header, questions, records })
    }

    pub fn questions(&self) -> impl Iterator<Item = Question> {
        let mut reader = self.questions;
        (0..self.header.questions).map_while(move |_| reader.question())
    }

    /// What its OPT records say. A valid query has at most one.
    pub fn edns(&self) -> impl Iterator<Item = Edns> {
        self.records.records(self.header.record_count()).filter_map(|record| record.edns())
    }
}
