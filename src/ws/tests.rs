//! Properties of the decoder, over seeded random streams.

#![allow(clippy::disallowed_methods, clippy::disallowed_macros)]

use super::decoder::{Decoder, Item};
use super::frame::{self, MAX_HEADER, Opcode, Status};

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) as usize % bound
    }

    fn cut<'a>(&mut self, bytes: &mut &'a [u8], longest: usize) -> &'a [u8] {
        let len = self.below(longest + 1).min(bytes.len());
        bytes.split_off(..len).unwrap()
    }
}

fn client_frame(random: &mut Random, opcode: Opcode, is_final: bool, payload: &[u8]) -> Vec<u8> {
    let mut bytes = frame::encode_header(opcode, payload.len(), &mut [0; MAX_HEADER]).to_vec();
    bytes[0] = u8::from(is_final) << 7 | opcode as u8;
    bytes[1] |= 0x80;
    let mask = [(); 4].map(|()| random.below(256) as u8);
    bytes.extend(mask);
    bytes.extend(payload.iter().zip(mask.iter().cycle()).map(|(byte, key)| byte ^ key));
    bytes
}

/// Text messages cut into fragments anywhere, even inside a character, with pings between them.
fn conversation(random: &mut Random) -> (Vec<u8>, Vec<Item>) {
    let (mut stream, mut items) = (Vec::new(), Vec::new());
    for _ in 0..5 {
        let text: String =
            (0..random.below(200)).map(|_| ['a', 'é', '€', '🌙'][random.below(4)]).collect();
        let (mut rest, mut opcode) = (text.as_bytes(), Opcode::Text);
        while opcode == Opcode::Text || !rest.is_empty() {
            let ping = vec![0xff; random.below(126)];
            stream.extend(client_frame(random, Opcode::Ping, true, &ping));
            items.push(Item::Ping(ping));
            let fragment = random.cut(&mut rest, 300);
            stream.extend(client_frame(random, opcode, rest.is_empty(), fragment));
            opcode = Opcode::Continuation;
        }
        items.push(Item::Message(Opcode::Text, text.into_bytes()));
    }
    (stream, items)
}

fn decode(
    random: &mut Random,
    mut stream: &[u8],
    longest_piece: usize,
) -> (Vec<Item>, Option<Status>) {
    let (mut decoder, mut items) = (Decoder::default(), Vec::new());
    while !stream.is_empty() {
        let mut piece = random.cut(&mut stream, longest_piece);
        while !piece.is_empty() {
            match decoder.next(&mut piece) {
                Ok(item) => items.extend(item),
                Err(status) => return (items, Some(status)),
            }
        }
    }
    (items, None)
}

#[test]
fn messages_survive_any_fragmenting_and_any_reads() {
    for seed in 0..200 {
        let random = &mut Random(seed);
        let (stream, items) = conversation(random);
        let longest_piece = [2, 20, 5000][random.below(3)];
        assert_eq!(decode(random, &stream, longest_piece), (items, None), "seed {seed}");
    }
}

#[test]
fn a_damaged_stream_has_the_same_outcome_however_it_arrives() {
    let mut refused = 0;
    for seed in 0..500 {
        let random = &mut Random(seed);
        let (mut stream, _) = conversation(random);
        let at = random.below(stream.len());
        stream[at] = random.below(256) as u8;
        let outcome = decode(random, &stream, 100_000);
        refused += usize::from(outcome.1.is_some());
        assert_eq!(decode(random, &stream, 3), outcome, "seed {seed}");
    }
    assert!(refused > 100);
}
