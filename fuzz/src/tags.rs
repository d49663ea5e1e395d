//! Decoding stays within its input, and what was decoded survives being encoded.

use eventide::buffer::Buffer;
use eventide::tag::{self, Payload, wire};

use crate::Target;

pub const TAGS: Target = Target {
    name: "tags",
    check,
    seeds: &[b"\x01\x01\x05", b"\x81\x01\x03abc\x02\x00", b"\xf1\x23\x45\x67\x89\xab\xcd\xef\x10"],
};

fn check(input: &[u8]) {
    if let Some(tag) = wire::decode_tag(input) {
        let encoded = wire::Encoded::tag(tag.value);
        assert!(encoded.len() <= tag.len && tag.len <= input.len());
        assert_eq!(wire::decode_tag(&encoded).map(|again| again.value), Some(tag.value));
    }
    if let Some(integer) = wire::decode_integer::<u64>(input) {
        let encoded = wire::Encoded::integer(integer.value);
        assert!(encoded.len() <= integer.len && integer.len <= input.len());
        assert_eq!(wire::decode_integer(&encoded).map(|again| again.value), Some(integer.value));
    }

    let buffer = Buffer::new_shared().expect("there is memory");
    buffer.append(input).expect("there is memory");
    while let Ok(total) = tag::peek_total(&buffer) {
        let before = buffer.len();
        let skipped = tag::take_tag(&buffer).and_then(|_| Payload::after_tag(&buffer)?.skip());
        assert_eq!(skipped.is_ok(), total as usize <= before);
        if skipped.is_err() {
            break;
        }
        assert_eq!(buffer.len(), before - total as usize);
    }
}
