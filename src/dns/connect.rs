//! Connecting a bufferevent to a host by name.

use std::ffi::{CStr, c_int};

use super::Resolver;
use crate::abi::addrinfo::{AddressList, Hints, LookupError};
use crate::bufferevent::BufferEvent;
use crate::error::Failed;
use crate::mem::{Method, Shared, Text};

/// Looks `host` up and connects to its first address. With no resolver the lookup blocks.
pub fn connect_hostname(
    bev: &Shared<BufferEvent>,
    _resolver: Option<&Shared<Resolver>>,
    family: c_int,
    host: &CStr,
    port: c_int,
) -> Result<(), Failed> {
    if ![libc::AF_UNSPEC, libc::AF_INET, libc::AF_INET6].contains(&family)
        || !(1..=65535).contains(&port)
    {
        return Err(Failed);
    }
    let mut service = Text::new();
    write!(service, "{port}")?;
    let service = service.into_c_text()?;
    bev.begin_lookup(Method::new(bev, |_, ()| {}))?;
    let hints = Hints { family, socket_type: libc::SOCK_STREAM, ..Hints::default() };
    let first = AddressList::look_up(Some(host), Some(&service), hints)
        .and_then(|list| list.iter().next().map(|entry| entry.address).ok_or(LookupError::FAIL));
    bev.finish_lookup(first.as_ref().map_err(|error| error.0));
    Ok(())
}
