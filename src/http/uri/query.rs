//! Splits `key=value&key=value`.

use std::ffi::c_uint;

use bitflags::bitflags;

use super::Error;
use super::syntax::split_at_first;
use crate::mem::TryGrow;

bitflags! {
    #[derive(Clone, Copy, Debug, Default)]
    pub struct QueryFlags: c_uint {
        /// A key without `=` has an empty value, and an empty key is skipped.
        const NONCONFORMANT = 0x01;
        /// Of keys that differ at most in case, only the last is kept.
        const LAST_VALUE = 0x02;
    }
}

/// A key and its value, both still encoded.
#[derive(Debug, PartialEq, Eq)]
pub struct Parameter<'a> {
    pub key: &'a [u8],
    pub value: &'a [u8],
    position: usize,
}

/// The parameters of `query`, in order. One `&` may end it.
pub fn parse_query(query: &[u8], flags: QueryFlags) -> Result<Vec<Parameter<'_>>, Error> {
    let lenient = flags.contains(QueryFlags::NONCONFORMANT);
    let mut parameters = Vec::new();
    for (position, field) in query.split_inclusive(|&byte| byte == b'&').enumerate() {
        let (key, value) = split_at_first(b'=', field.strip_suffix(b"&").unwrap_or(field));
        if !lenient && (key.is_empty() || value.is_none()) {
            return Err(Error::Malformed);
        }
        if !key.is_empty() {
            parameters.try_push(Parameter { key, value: value.unwrap_or_default(), position })?;
        }
    }
    if flags.contains(QueryFlags::LAST_VALUE) {
        keep_last_of_each_key(&mut parameters);
    }
    Ok(parameters)
}

/// Sorts, because a search for each key would let a long query cost quadratic time.
fn keep_last_of_each_key(parameters: &mut Vec<Parameter<'_>>) {
    parameters.sort_unstable_by(|a, b| {
        let [a_key, b_key] = [a.key, b.key].map(|key| key.iter().map(u8::to_ascii_lowercase));
        a_key.cmp(b_key).then(b.position.cmp(&a.position))
    });
    parameters.dedup_by(|a, b| a.key.eq_ignore_ascii_case(b.key));
    parameters.sort_unstable_by_key(|parameter| parameter.position);
}
