//! The encodings of tags and integers.
//!
//! A tag is written in groups of 7 bits, lowest first, and every byte but the last has its top bit
//! set. An integer is written in nibbles, high half of each byte first: the number of hex digits
//! minus one, the digits from the lowest, and padding to a whole byte.

use std::ops::Deref;

const MAX_TAG_LEN: usize = 5;
/// The longest tag followed by the longest length, and also two 32-bit integers or a 64-bit one.
pub const MAX_LEN: usize = 10;

const MORE_GROUPS: u8 = 0x80;

/// The types that travel as integers.
pub trait Integer: Copy + Into<u64> + TryFrom<u64> {
    const MAX_DIGITS: usize = 2 * size_of::<Self>();
}

impl Integer for u32 {}
impl Integer for u64 {}

/// A few encoded bytes on the stack.
#[derive(Default)]
pub struct Encoded {
    bytes: [u8; MAX_LEN],
    len: usize,
}

impl Encoded {
    pub fn tag(mut tag: u32) -> Self {
        let mut encoded = Self::default();
        while tag >= u32::from(MORE_GROUPS) {
            encoded.push(tag as u8 | MORE_GROUPS);
            tag >>= 7;
        }
        encoded.push(tag as u8);
        encoded
    }

    pub fn integer(value: impl Integer) -> Self {
        let value: u64 = value.into();
        let last_digit = (value | 1).ilog2() / 4;
        let mut nibbles = u128::from(value) << 4 | u128::from(last_digit);
        let mut encoded = Self::default();
        for _ in 0..integer_len(last_digit as usize + 1) {
            encoded.push((nibbles as u8).rotate_left(4));
            nibbles >>= 8;
        }
        encoded
    }

    /// As many of the first `bytes` as any encoding can take.
    pub fn prefix(bytes: impl Iterator<Item = u8>) -> Self {
        let mut encoded = Self::default();
        bytes.take(MAX_LEN).for_each(|byte| encoded.push(byte));
        encoded
    }

    fn push(&mut self, byte: u8) {
        self.bytes[self.len] = byte;
        self.len += 1;
    }
}

impl Deref for Encoded {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes[..self.len]
    }
}

/// A value, and the number of bytes that it took.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decoded<T> {
    pub value: T,
    pub len: usize,
}

/// The tag that `bytes` starts with, unless it is incomplete or exceeds 32 bits.
pub fn decode_tag(bytes: &[u8]) -> Option<Decoded<u32>> {
    let len = 1 + bytes.iter().take(MAX_TAG_LEN).position(|byte| byte & MORE_GROUPS == 0)?;
    let tag = bytes[..len].iter().rfold(0, |tag, byte| tag << 7 | u64::from(byte & !MORE_GROUPS));
    Some(Decoded { value: tag.try_into().ok()?, len })
}

/// The integer that `bytes` starts with, unless it is incomplete or has too many digits for a `T`.
pub fn decode_integer<T: Integer>(bytes: &[u8]) -> Option<Decoded<T>> {
    let digits = usize::from(bytes.first()? >> 4) + 1;
    if digits > T::MAX_DIGITS {
        return None;
    }
    let len = integer_len(digits);
    let nibbles =
        bytes.get(..len)?.iter().rfold(0, |all, byte| all << 8 | u128::from(byte.rotate_left(4)));
    let value = (nibbles >> 4) as u64 & u64::MAX >> (64 - 4 * digits);
    Some(Decoded { value: value.try_into().ok()?, len })
}

fn integer_len(digits: usize) -> usize {
    (1 + digits).div_ceil(2)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each power of two with its neighbours, where encodings change their length.
    fn edges() -> impl Iterator<Item = u64> {
        (0..64).flat_map(|bit| [(1 << bit) - 1, 1 << bit, u64::MAX >> bit])
    }

    #[test]
    fn only_a_whole_encoding_decodes() {
        for value in edges() {
            let (integer, tag) = (Encoded::integer(value), Encoded::tag(value as u32));
            assert_eq!(decode_integer(&integer), Some(Decoded { value, len: integer.len() }));
            assert_eq!(decode_tag(&tag), Some(Decoded { value: value as u32, len: tag.len() }));
            assert_eq!(decode_integer::<u32>(&integer).is_some(), value >> 32 == 0);
            assert!((0..integer.len()).all(|len| decode_integer::<u64>(&integer[..len]).is_none()));
            assert!((0..tag.len()).all(|len| decode_tag(&tag[..len]).is_none()));
        }
    }
}
