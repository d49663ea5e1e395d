// Tests may abort when memory runs out.
#![allow(clippy::disallowed_methods, clippy::disallowed_macros)]

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

/// All that a caller learns of one message.
#[derive(Debug, Default, PartialEq)]
struct Seen {
    first_line: String,
    headers: Vec<(Vec<u8>, Vec<u8>)>,
    body: Vec<u8>,
    complete: bool,
    unused: usize,
}

impl Sink for Seen {
    fn request_line(&mut self, line: RequestLine<'_>) -> Result<(), Error> {
        self.first_line = format!("{line:?}");
        Ok(())
    }

    fn status_line(&mut self, line: StatusLine<'_>) -> Result<(), Error> {
        self.first_line = format!("{line:?}");
        Ok(())
    }

    fn header(&mut self, name: &[u8], value: &[u8]) -> Result<(), Error> {
        self.headers.push((name.to_vec(), value.to_vec()));
        Ok(())
    }
}

impl Seen {
    fn framing(&self, kind: Kind) -> Result<Framing, Error> {
        let values = |wanted: &'static [u8]| {
            let named = self.headers.iter().filter(|(name, _)| name.eq_ignore_ascii_case(wanted));
            named.map(|(_, value)| value.as_slice())
        };
        match kind {
            Kind::Request => Framing::of_request(values),
            Kind::Response => Framing::of_response(values),
        }
    }
}

/// Parses `message` as it would arrive in reads of `step` bytes.
fn parse(kind: Kind, message: &[u8], step: usize, limits: Limits) -> Result<Seen, Error> {
    let mut parser = Parser::new(kind);
    let mut seen = Seen::default();
    let mut rest = message;
    loop {
        let read = &rest[..step.min(rest.len())];
        match parser.need() {
            Need::Framing => parser.begin_body(seen.framing(kind)?, limits)?,
            Need::Input if !read.is_empty() => {
                rest = &rest[parser.feed(read, limits, &mut seen)?..];
            }
            Need::Data(wanted) if !read.is_empty() => {
                let length = read.len().min(usize::try_from(wanted).unwrap_or(usize::MAX));
                seen.body.extend_from_slice(&read[..length]);
                parser.took(length as u64, limits)?;
                rest = &rest[length..];
            }
            // How many headers have been passed on so far does depend on the cuts.
            _ if !parser.is_past_head() => return Ok(Seen { headers: Vec::new(), ..seen }),
            need => {
                return Ok(Seen { complete: need == Need::Nothing, unused: rest.len(), ..seen });
            }
        }
    }
}

fn first_line(kind: Kind) -> &'static [u8] {
    match kind {
        Kind::Request => b"POST /a b HTTP/1.1\r\n",
        Kind::Response => b"HTTP/1.1 200 OK\r\n",
    }
}

/// Fragments that join into messages both valid and nearly so.
fn near_message() -> impl Strategy<Value = (Kind, Vec<u8>)> {
    const WORDS: &[&[u8]] = &[
        b"\r\n",
        b"\r\n",
        b"\n",
        b"\r",
        b"\0",
        b" more\r\n",
        b"Name: value\r\n",
        b"Name :\t\n",
        b": nameless\r\n",
        b"Content-Length: 5\r\n",
        b"Transfer-Encoding: chunked\r\n\r\n",
        b"5;a=b\r\nhello\r\n",
        b"0\r\n",
        b"ffffffffffffffffff",
    ];
    let kind = prop::sample::select(&[Kind::Request, Kind::Response][..]);
    (kind, prop::collection::vec(prop::sample::select(WORDS), 0..10))
        .prop_map(|(kind, words)| (kind, [first_line(kind), &words.concat()].concat()))
}

proptest! {
    #![proptest_config(Config {
        cases: 2000,
        rng_seed: RngSeed::Fixed(9112),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn the_result_does_not_depend_on_how_the_input_is_cut(
        (kind, message) in near_message(),
        step in 1_usize..12,
        head in 10_usize..200,
        body in 0_u64..20,
    ) {
        let limits = Limits { head, body };
        let whole = parse(kind, &message, usize::MAX, limits);
        prop_assert_eq!(parse(kind, &message, step, limits), whole);
    }

    #[test]
    fn chunks_decode_to_their_data_and_leave_what_follows(
        chunks in prop::collection::vec(prop::collection::vec(any::<u8>(), 1..40), 0..5),
        step in 1_usize..100,
    ) {
        let mut message = [first_line(Kind::Request), b"Transfer-Encoding: chunked\r\n\r\n"].concat();
        for chunk in &chunks {
            message.extend([format!("{:x}\r\n", chunk.len()).as_bytes(), chunk, b"\r\n"].concat());
        }
        message.extend(b"0\r\nTrailer: dropped\r\n\r\nnext");
        let seen = parse(Kind::Request, &message, step, Limits::DEFAULT).unwrap();
        prop_assert_eq!((seen.complete, seen.headers.len(), seen.unused), (true, 1, 4));
        prop_assert_eq!(seen.body, chunks.concat());
    }

    #[test]
    fn no_header_holds_a_line_break_or_a_nul((kind, message) in near_message()) {
        let seen = parse(kind, &message, 7, Limits::DEFAULT).unwrap_or_default();
        for (name, value) in seen.headers {
            prop_assert!(!name.is_empty());
            prop_assert!(!name.iter().chain(&value).any(|byte| b"\r\n\0".contains(byte)));
        }
    }
}

#[test]
fn an_endless_line_is_refused_before_it_ends() {
    let limits = Limits { head: 100, ..Limits::DEFAULT };
    assert_eq!(parse(Kind::Request, &[b'a'; 101], 1, limits), Err(Error::HeadTooLarge));

    let head = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1;";
    let message = [&head[..], &[b'a'; MAX_CHUNK_LINE]].concat();
    assert_eq!(parse(Kind::Response, &message, 512, Limits::NONE), Err(Error::Malformed));
}
