//! A message means the same however it is cut up, and no header can start a line of its own.

use eventide::http::parser::{
    Error, Framing, Kind, Limits, Need, Parser, RequestLine, Sink, StatusLine,
};

use crate::Target;

pub const HTTP_REQUEST: Target = Target {
    name: "http_request",
    check: |input| check(Kind::Request, input),
    seeds: &[
        b"GET /a?b=c HTTP/1.1\r\nHost: example.org\r\nFolded: one\r\n two\r\n\r\n",
        b"POST / HTTP/1.0\nContent-Length: 5\n\nhelloGET",
        b"PUT /x y HTTP/1.1\r\nTransfer-Encoding: gzip, chunked\r\n\r\n2;a=b\r\nhi\r\n0\r\nT: v\r\n\r\n",
    ],
};

pub const HTTP_RESPONSE: Target = Target {
    name: "http_response",
    check: |input| check(Kind::Response, input),
    seeds: &[
        b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\nContent-Length: 2\r\n\r\nhi",
        b"\r\nHTTP/1.1 200 OK\r\nContent-Length: 2, 2\r\n\r\nhi",
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked, gzip\r\n\r\nuntil the end",
        b"HTTP/1.0 404\nServer:\tx\n\nuntil the end",
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nA\r\n0123456789\r\n0\r\n\r\n",
    ],
};

const SMALL: Limits = Limits { head: 200, body: 100 };

#[derive(Debug, Default, PartialEq)]
struct Message {
    first_line: String,
    headers: Vec<(Vec<u8>, Vec<u8>)>,
    body: Vec<u8>,
    unused: usize,
}

impl Sink for Message {
    fn request_line(&mut self, line: RequestLine<'_>) -> Result<(), Error> {
        self.first_line = format!("{line:?}");
        Ok(())
    }

    fn status_line(&mut self, line: StatusLine<'_>) -> Result<(), Error> {
        self.first_line = format!("{line:?}");
        Ok(())
    }

    fn header(&mut self, name: &[u8], value: &[u8]) -> Result<(), Error> {
        assert!(!name.iter().chain(value).any(|byte| b"\r\n\0".contains(byte)));
        self.headers.push((name.to_vec(), value.to_vec()));
        Ok(())
    }
}

fn check(kind: Kind, input: &[u8]) {
    for limits in [Limits::DEFAULT, SMALL] {
        let whole = parse(kind, input, usize::MAX, limits);
        for step in [1, 2 + input.len() % 13] {
            assert_eq!(parse(kind, input, step, limits), whole);
        }
        let message = whole.unwrap_or_default();
        assert!(message.body.len() as u64 <= limits.body);
        assert!(message.headers.len() <= limits.fields());
    }
}

/// `None` if the message is refused or unfinished.
fn parse(kind: Kind, mut input: &[u8], step: usize, limits: Limits) -> Option<Message> {
    let (mut parser, mut message) = (Parser::new(kind), Message::default());
    loop {
        let piece = &input[..step.min(input.len())];
        let used = match parser.need() {
            Need::Framing => {
                let values = |wanted: &'static [u8]| {
                    let headers = message.headers.iter();
                    headers
                        .filter(|(name, _)| name.eq_ignore_ascii_case(wanted))
                        .map(|(_, value)| &value[..])
                };
                let framing = match kind {
                    Kind::Request => Framing::of_request(values),
                    Kind::Response => Framing::of_response(values),
                };
                parser.begin_body(framing.ok()?, limits).ok()?;
                0
            }
            Need::Nothing => return Some(Message { unused: input.len(), ..message }),
            _ if piece.is_empty() => return parser.ends_at_close().then_some(message),
            Need::Input => parser.feed(piece, limits, &mut message).ok()?,
            Need::Data(wanted) => {
                let length = wanted.min(piece.len() as u64);
                message.body.extend(&piece[..length as usize]);
                parser.took(length, limits).ok()?;
                length as usize
            }
        };
        input = &input[used..];
    }
}
