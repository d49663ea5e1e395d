//! Percent-encoding and HTML escaping. All are lazy, so a caller can measure, compare or copy without allocating.

use std::{iter, slice};

use super::syntax::is_unreserved;

/// What `+` stands for in encoded text.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Plus {
    /// Itself, as in a path.
    Literal,
    /// A space, as in a form.
    Space,
    /// Itself before the first `?`, and a space after it.
    SpaceInQuery,
}

/// Replaces each byte that is not unreserved by `%XX`, or a space by `+` if `space_as_plus`.
pub fn encode(text: &[u8], space_as_plus: bool) -> impl Iterator<Item = u8> + Clone {
    let hex = |nibble: u8| b"0123456789ABCDEF"[usize::from(nibble)];
    text.iter().flat_map(move |&byte| {
        let (bytes, count) = match byte {
            _ if is_unreserved(byte) => ([byte; 3], 1),
            b' ' if space_as_plus => ([b'+'; 3], 1),
            _ => ([b'%', hex(byte >> 4), hex(byte & 0xf)], 3),
        };
        bytes.into_iter().take(count)
    })
}

/// Replaces each `%XX` by its byte, in one pass. A `%` that starts no escape stays as it is.
pub fn decode(mut text: &[u8], mut plus: Plus) -> impl Iterator<Item = u8> + Clone {
    iter::from_fn(move || {
        if let [b'%', high, low, rest @ ..] = text
            && let (Some(high), Some(low)) = (hex_value(*high), hex_value(*low))
        {
            text = rest;
            return Some(high << 4 | low);
        }
        let byte = *text.split_off_first()?;
        match (byte, plus) {
            (b'+', Plus::Space) => return Some(b' '),
            (b'?', Plus::SpaceInQuery) => plus = Plus::Space,
            _ => {}
        }
        Some(byte)
    })
}

/// The pieces of `text` with `<`, `>`, `&` and both quotes replaced by entities.
pub fn escape_html(text: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    text.iter().map(|byte| match byte {
        b'<' => b"&lt;".as_slice(),
        b'>' => b"&gt;",
        b'&' => b"&amp;",
        b'"' => b"&quot;",
        b'\'' => b"&#039;",
        _ => slice::from_ref(byte),
    })
}

fn hex_value(digit: u8) -> Option<u8> {
    char::from(digit).to_digit(16).and_then(|value| u8::try_from(value).ok())
}
