//! Comparing and scanning ASCII text the way C does, in any locale.
#![forbid(unsafe_code)]

use std::cmp::Ordering;
use std::ffi::c_char;

/// Orders two C strings without regard to case. Each ends with its NUL or at a limit.
pub fn compare_ignoring_case(
    left: impl Iterator<Item = u8>,
    right: impl Iterator<Item = u8>,
) -> Ordering {
    // Comparing as `char`, as libevent does, puts bytes above 127 first where it is signed.
    let fold = |byte: u8| byte.to_ascii_lowercase() as c_char;
    left.map(fold).cmp(right.map(fold))
}

/// Reads a number as `strtol` does in base 10: blanks, a sign, digits. Returns it and what follows.
///
/// A number too large for the result saturates. `None` if there is no digit.
pub fn leading_integer(text: &[u8]) -> Option<(i64, &[u8])> {
    let blanks = text.iter().take_while(|byte| matches!(byte, b' ' | b'\t'..=b'\r')).count();
    let (sign, unsigned) = match &text[blanks..] {
        [b'-', rest @ ..] => (-1, rest),
        [b'+', rest @ ..] | rest => (1, rest),
    };
    let (digits, rest) =
        unsigned.split_at(unsigned.iter().take_while(|byte| byte.is_ascii_digit()).count());
    let value = digits.iter().fold(0_i64, |value, digit| {
        value.saturating_mul(10).saturating_add(i64::from(digit - b'0'))
    });
    (!digits.is_empty()).then_some((sign * value, rest))
}

/// [`leading_integer`] for text that must hold nothing else, and a value that must fit `T`.
pub fn whole_integer<T: TryFrom<i64>>(text: &[u8]) -> Option<T> {
    match leading_integer(text)? {
        (value, []) => T::try_from(value).ok(),
        _ => None,
    }
}

/// The text before and after the first `separator`.
pub fn split_once(text: &[u8], separator: u8) -> Option<(&[u8], &[u8])> {
    memchr::memchr(separator, text).map(|at| (&text[..at], &text[at + 1..]))
}
