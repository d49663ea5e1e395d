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

/// Reads all of `text` as a number such as `5`, `+.25` or `1.5e-3`, without the 17 KiB of tables and code
/// that exact rounding takes.
pub fn unsigned_decimal(text: &[u8]) -> Option<f64> {
    let text = text.strip_prefix(b"+").unwrap_or(text);
    let (number, exponent) = match text.iter().position(|byte| matches!(byte, b'e' | b'E')) {
        Some(at) if !text.iter().any(u8::is_ascii_whitespace) => {
            (&text[..at], whole_integer::<i32>(&text[at + 1..])?)
        }
        _ => (text, 0),
    };
    let (whole, fraction) = split_once(number, b'.').unwrap_or((number, b""));
    let mut digits =
        whole.iter().chain(fraction).map(|&byte| char::from(byte).to_digit(10)).peekable();
    digits.peek()?;
    let value = digits.try_fold(0.0, |value, digit| Some(10.0 * value + f64::from(digit?)))?;
    let scale = exponent.checked_sub(fraction.len().try_into().ok()?)?;
    // Dividing by a power of ten, which is exact, makes 0.001 what the compiler makes of it.
    let power = 10_f64.powi(scale.checked_abs()?);
    Some(if scale < 0 { value / power } else { value * power }).filter(|value| value.is_finite())
}

/// The text before and after the first `separator`.
pub fn split_once(text: &[u8], separator: u8) -> Option<(&[u8], &[u8])> {
    memchr::memchr(separator, text).map(|at| (&text[..at], &text[at + 1..]))
}

#[cfg(test)]
mod tests {
    #[test]
    fn decimals_are_read_as_the_standard_library_reads_them() {
        let good =
            ["5", "+5", "5.", ".25", "0.001", "1e-3", "1.5E+3", "007.50", "0", "86400.000001"];
        let bad =
            ["", ".", "+", "e3", "1e", "1e 3", "1.2.3", "1,5", "5s", " 5", "5 ", "++5", "1e1.5"];
        for text in good.into_iter().chain(bad) {
            assert_eq!(super::unsigned_decimal(text.as_bytes()), text.parse().ok(), "{text}");
        }
        for text in ["-1", "inf", "nan", "1e999", "1e99999999999"] {
            assert_eq!(super::unsigned_decimal(text.as_bytes()), None, "{text}");
        }
    }
}
