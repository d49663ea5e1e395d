//! Frames mean the same however they are cut up, and text is always UTF-8.

use eventide::ws::decoder::{Decoder, Item};
use eventide::ws::frame::{Opcode, Sender};

use crate::Target;

pub const WEBSOCKET: Target = Target {
    name: "websocket",
    check,
    seeds: &[
        // Text in two fragments, with a ping between them.
        b"\x01\x81\0\0\0\0\xc3\x89\x81\x01\x02\x03\x04p\x80\x81\0\0\0\0\xa9",
        b"\x82\xfe\0\x7e\x01\x02\x03\x04binary",
        b"\x88\x84\0\0\0\0\x03\xe8ok",
        // A server's frames have no mask.
        b"\x81\x02hi\x89\x01p\x88\x02\x03\xe9",
    ],
};

fn check(input: &[u8]) {
    check_from(Sender::Client, input);
    check_from(Sender::Server, input);
}

fn check_from(sender: Sender, input: &[u8]) {
    let whole = decode(sender, input, usize::MAX);
    assert_eq!(decode(sender, input, 1), whole);
    assert_eq!(decode(sender, input, 2 + input.len() % 13), whole);
    for item in whole.0 {
        match item {
            Item::Message(Opcode::Text, text) => assert!(str::from_utf8(&text).is_ok()),
            Item::Ping(payload) => assert!(payload.len() <= 125),
            _ => {}
        }
    }
}

/// The items, and whether the stream was then refused.
fn decode(sender: Sender, input: &[u8], step: usize) -> (Vec<Item>, bool) {
    let (mut decoder, mut items) = (Decoder::new(sender), Vec::new());
    for mut piece in input.chunks(step) {
        while !piece.is_empty() {
            match decoder.next(&mut piece) {
                Ok(item) => items.extend(item),
                Err(_) => return (items, true),
            }
        }
    }
    (items, false)
}
