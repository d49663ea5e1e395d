//! Properties of the wire format.

// Tests may abort when memory runs out.
#![allow(clippy::disallowed_methods, clippy::disallowed_macros)]

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::query::{Encoded, Query};
use super::reader::Reader;
use super::reply::{Data, RecordType, Reply, interpret};
use super::response::{DataKind, Record, Response};
use super::{CLASS_IN, FLAG_RESPONSE, FLAG_TRUNCATED, Header, Name, Question, TYPE_A, TYPE_CNAME};
use crate::abi::version::MAX_ADDRESSES_PER_REPLY;

/// Few letters, so that names share suffixes.
const NAME: &str = "[abA]{1,3}(\\.[abA]{1,3}){0,4}";

fn question(name: &str) -> Question {
    Question::new(Name::from_text(name.as_bytes()).unwrap(), RecordType::A)
}

/// The addresses that a resolver which asked for `name` takes from `message`.
fn addresses_in(message: &[u8], name: &str) -> Option<Vec<[u8; 4]>> {
    let Reply::Final(outcome) = interpret(message, &question(name).name, RecordType::A)? else {
        return None;
    };
    if let Data::A(addresses) = outcome.result.ok()?.data { Some(addresses) } else { None }
}

fn record(owner: &str, record_type: u16, data: &[u8], kind: DataKind) -> Record {
    Record { owner: owner.into(), record_type, class: CLASS_IN, ttl: 60, data: data.into(), kind }
}

fn aliases(pairs: &[(String, String)]) -> Vec<Record> {
    let alias =
        |(from, to): &(String, String)| record(from, TYPE_CNAME, to.as_bytes(), DataKind::Name);
    pairs.iter().map(alias).collect()
}

fn respond(name: &str, answers: Vec<Record>, limit: u16) -> Vec<u8> {
    let questions = std::iter::once((name.as_bytes(), TYPE_A, CLASS_IN));
    let sections = &[answers, Vec::new(), Vec::new()];
    Response { id: 1, flags: FLAG_RESPONSE, questions, sections, edns: None }.encode(limit).unwrap()
}

proptest! {
    #![proptest_config(Config {
        cases: 64,
        rng_seed: RngSeed::Fixed(1035),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn a_server_reads_what_a_resolver_asks(name in NAME, id: u16, udp_size in 512_u16..) {
        let encoded = Encoded::new(id, &question(&name), udp_size);
        let query = Query::parse(encoded.as_bytes()).unwrap();
        prop_assert_eq!(query.header.id, id);
        prop_assert_eq!(query.edns().next().map(|edns| edns.udp_size), (udp_size > 512).then_some(udp_size));
        let names: Vec<_> = query.questions().map(|q| q.name.to_text().as_bytes().to_vec()).collect();
        prop_assert_eq!(names, [name.as_bytes()]);
    }

    #[test]
    fn a_resolver_reads_what_a_server_answers(name in NAME, all in vec(any::<[u8; 4]>(), 1..100)) {
        let answer = record(&name, TYPE_A, all.as_flattened(), DataKind::Addresses(4));
        let found = addresses_in(&respond(&name, vec![answer], 512), &name).unwrap();
        prop_assert_eq!(found, all.get(..MAX_ADDRESSES_PER_REPLY).unwrap_or(&all));
    }

    #[test]
    fn an_address_counts_only_if_aliases_lead_to_its_owner(
        pairs in vec(("[a-e]", "[a-e]"), 0..6),
        owner in "[a-e]",
    ) {
        let target = |name: &&str| pairs.iter().find(|(from, _)| from == name).map(|(_, to)| &**to);
        let is_on_chain = std::iter::successors(Some("a"), target).take(6).any(|name| name == owner);
        let mut answers = vec![record(&owner, TYPE_A, &[7; 4], DataKind::Raw)];
        answers.extend(aliases(&pairs));
        prop_assert_eq!(addresses_in(&respond("a", answers, 512), "a").is_some(), is_on_chain);
    }

    #[test]
    fn a_response_holds_whole_records_with_their_names_intact(
        pairs in vec((NAME, NAME), 0..200),
        limit in 100_u16..5000,
    ) {
        let message = respond("a", aliases(&pairs), limit);
        let header = Header::parse(&message).unwrap();
        let count = usize::from(header.records[0]);
        prop_assert!(message.len() <= limit.into());
        prop_assert_eq!(header.has(FLAG_TRUNCATED), count < pairs.len());
        let mut reader = Reader::after_header(&message);
        reader.question().unwrap();
        for (from, to) in &pairs[..count] {
            let mut record = reader.record().unwrap();
            let (owner, target) = (record.owner.to_text(), record.data.name().unwrap().to_text());
            prop_assert_eq!((owner.as_bytes(), target.as_bytes()), (from.as_bytes(), to.as_bytes()));
        }
        prop_assert_eq!(reader.bytes(1), None);
    }

    #[test]
    fn damage_gives_at_worst_an_error(
        pairs in vec((NAME, NAME), 0..10),
        damage in vec((any::<prop::sample::Index>(), any::<u8>()), 1..6),
    ) {
        let mut answers = aliases(&pairs);
        answers.push(record("a", TYPE_A, &[7; 160], DataKind::Raw));
        let mut message = respond("a", answers, 512);
        for (index, byte) in damage {
            *index.get_mut(&mut message) = byte;
        }
        if let Some(found) = addresses_in(&message, "a") {
            prop_assert!((1..=MAX_ADDRESSES_PER_REPLY).contains(&found.len()));
        }
        message[2] = 0;
        if let Some(query) = Query::parse(&message) {
            prop_assert_eq!(query.questions().count(), usize::from(query.header.questions));
        }
    }
}
