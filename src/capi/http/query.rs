//! Query strings.

use std::ffi::{c_char, c_int, c_uint};

use crate::abi::keyvalq::HeaderList;
use crate::capi::convert::{c_bytes, status};
use crate::http::uri::{Component, Error, Flags, Plus, QueryFlags, Uri, decode, parse_query};
use crate::mem::Text;

/// Query flag: a key without `=` gets the value "", and an empty key is skipped.
pub const EVHTTP_URI_QUERY_NONCONFORMANT: c_int = 0x01;
/// Query flag: of a key that repeats, in any case, only the last is kept.
pub const EVHTTP_URI_QUERY_LAST_VAL: c_int = 0x02;

/// Calls evhttp_parse_query_str() on the query of a whole `uri`, which must follow RFC 3986. A URI
/// without a query gives an empty list.
///
/// # Safety
/// `uri` is a C string, and `headers` is writable.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_parse_query(
    uri: *const c_char,
    headers: *mut HeaderList,
) -> c_int {
    // SAFETY: the caller vouches for both.
    let (text, list) = unsafe { (c_bytes(uri).unwrap_or_default(), HeaderList::init(headers)) };
    let Ok(uri) = Uri::parse(text, Flags::empty()) else { return -1 };
    fill(list, uri.get(Component::Query), QueryFlags::empty())
}

/// Calls evhttp_parse_query_str_flags() with no flags.
///
/// # Safety
/// `query` is NULL or a C string, and `headers` is writable.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_parse_query_str(
    query: *const c_char,
    headers: *mut HeaderList,
) -> c_int {
    // SAFETY: the caller vouches for both.
    unsafe { evhttp_parse_query_str_flags(query, headers, 0) }
}

/// Initialises `headers` and fills it from `key=value&key=value`, under the EVHTTP_URI_QUERY_*
/// `flags`. Values are decoded, `+` included; keys are not. Release the entries with
/// evhttp_clear_headers().
///
/// Returns 0, or -1 with an empty list if a key or an `=` is missing or memory runs out.
///
/// # Safety
/// `query` is NULL or a C string, and `headers` is writable.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evhttp_parse_query_str_flags(
    query: *const c_char,
    headers: *mut HeaderList,
    flags: c_uint,
) -> c_int {
    // SAFETY: the caller vouches for both.
    let (query, list) = unsafe { (c_bytes(query), HeaderList::init(headers)) };
    fill(list, query, QueryFlags::from_bits_truncate(flags))
}

fn fill(list: &mut HeaderList, query: Option<&[u8]>, flags: QueryFlags) -> c_int {
    status(append(list, query.unwrap_or_default(), flags).inspect_err(|_| list.clear()))
}

fn append(list: &mut HeaderList, query: &[u8], flags: QueryFlags) -> Result<(), Error> {
    let mut value = Text::new();
    for parameter in parse_query(query, flags)? {
        value.truncate(0);
        decode(parameter.value, Plus::Space).try_for_each(|byte| value.push(byte))?;
        list.push(parameter.key, &value)?;
    }
    Ok(())
}
