//! The plain conversions of `printf`, at a fraction of the cost of libc's general machinery.

use std::ffi::c_long;

use crate::sys::Room;

/// The arguments of a call, each taken as the type that the format names.
pub trait Arguments {
    /// An `int` or `unsigned`.
    fn int(&mut self) -> i32;
    /// A `size_t` or `ssize_t`.
    fn size(&mut self) -> isize;
    fn long(&mut self) -> c_long;
    fn long_long(&mut self) -> i64;
    /// `None` for a null pointer.
    fn string(&mut self) -> Option<&[u8]>;
}

/// Prints text and its NUL, if the format has only `%s`, `%c`, `%%`, and `%d`, `%i`, `%u` or `%x`
/// with `l`, `ll`, `z` or nothing. `None` says that it has more, or that the text may not fit.
///
/// `format` gives the bytes of a C string, with its NUL.
#[inline(always)]
pub fn print_plain(
    mut format: impl Iterator<Item = u8>,
    arguments: &mut impl Arguments,
    out: &mut Room<'_>,
) -> Option<()> {
    loop {
        match format.next()? {
            b'%' => convert(&mut format, arguments, out)?,
            0 => return out.push(0),
            byte => out.push(byte)?,
        }
    }
}

/// Prints the conversion that `format` starts with.
#[inline(always)]
fn convert(
    format: &mut impl Iterator<Item = u8>,
    arguments: &mut impl Arguments,
    out: &mut Room<'_>,
) -> Option<()> {
    let is_integer = |kind: &u8| matches!(kind, b'd' | b'i' | b'u' | b'x');
    let (kind, (signed, unsigned)) = match format.next()? {
        kind if is_integer(&kind) => {
            let value = arguments.int();
            (kind, (value.into(), value.cast_unsigned().into()))
        }
        b's' => {
            // If it is cut short, there is no room for the NUL either.
            out.put(arguments.string()?);
            return Some(());
        }
        b'l' => match format.next()? {
            #[allow(clippy::useless_conversion)]
            kind if is_integer(&kind) => {
                let value = arguments.long();
                (kind, (value.into(), value.cast_unsigned().into()))
            }
            b'l' => {
                let (kind, value) = (format.next().filter(is_integer)?, arguments.long_long());
                (kind, (value, value.cast_unsigned()))
            }
            _ => return None,
        },
        b'z' => {
            let (kind, value) = (format.next().filter(is_integer)?, arguments.size());
            (kind, (value as i64, value.cast_unsigned() as u64))
        }
        b'c' => return out.push(arguments.int() as u8),
        b'%' => return out.push(b'%'),
        _ => return None,
    };
    if kind == b'x' {
        return put_hexadecimal(unsigned, out);
    }
    let mut magnitude = unsigned;
    if signed < 0 && kind != b'u' {
        std::hint::cold_path();
        out.push(b'-')?;
        magnitude = signed.unsigned_abs();
    }
    put_decimal(magnitude, out)
}

fn put_hexadecimal(value: u64, out: &mut Room<'_>) -> Option<()> {
    let mut places = (0..=(value | 1).ilog2() / 4).rev();
    places.try_for_each(|place| out.push(b"0123456789abcdef"[(value >> (4 * place)) as usize % 16]))
}

/// Eight digits at a time, with no loop over them: its length would be mispredicted for each number.
#[inline(always)]
fn put_decimal(value: u64, out: &mut Room<'_>) -> Option<()> {
    const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);
    const POWERS: [u64; 7] = [10, 100, 1000, 10_000, 100_000, 1_000_000, 10_000_000];
    const GROUP: u64 = 100_000_000;
    let mut group = value;
    if value >= GROUP {
        std::hint::cold_path();
        out.lend(usize::MAX, |rest| put_high_digits(value / GROUP, rest))?;
        group %= GROUP;
    }
    // Counting apart from the digits lets the processor go on to the next text before it has them.
    let leading_zeros = POWERS.map(|power| usize::from(value < power)).iter().sum::<usize>();
    let text = (eight_digits(group) | ZEROS) >> (8 * leading_zeros);
    out.push_start_of(text.to_le_bytes(), 8 - leading_zeros)
}

#[inline(never)]
fn put_high_digits(value: u64, out: &mut Room<'_>) -> Option<()> {
    put_decimal(value, out)
}

/// The digits of a number below 10^8, one to a byte, with the first in the lowest.
///
/// Each step splits every lane of the word in two. The products divide by 100 and by 10.
#[inline(always)]
fn eight_digits(value: u64) -> u64 {
    let fours = (value / 10_000) | (value % 10_000) << 32;
    let hundreds = ((fours * 10_486) >> 20) & 0x7f_0000_007f;
    let twos = hundreds | (fours - 100 * hundreds) << 16;
    let tens = ((twos * 103) >> 10) & 0x000f_000f_000f_000f;
    tens | (twos - 10 * tens) << 8
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_group_of_four_digits_is_right_in_both_halves() {
        for half in 0..10_000 {
            let value = half * 10_000 + (9_999 - half);
            let digits = super::eight_digits(value).to_le_bytes();
            assert!(digits.iter().all(|&digit| digit < 10));
            assert_eq!(digits.iter().fold(0, |sum, &digit| 10 * sum + u64::from(digit)), value);
        }
    }
}
