//! Connecting a bufferevent to a host by name.

use std::cell::Cell;
use std::ffi::{CStr, c_int};

use super::resolver::distinct_addresses;
use super::{Lookup, LookupRecipient, Progress, Resolver};
use crate::abi::addrinfo::{AddressList, Hints, LookupError};
use crate::bufferevent::BufferEvent;
use crate::error::Failed;
use crate::mem::{Method, Shared, Slot, Text};
use crate::sys::c;

/// The hints for a TCP connection.
pub fn stream_hints(family: c_int) -> Hints {
    Hints { flags: 0, family, socket_type: c::SOCK_STREAM, protocol: c::IPPROTO_TCP }
}

/// Looks `host` up and connects to its addresses in turn. With no resolver the lookup blocks.
///
/// Freeing the bufferevent or giving it a descriptor cancels the lookup, with no callback.
pub fn connect_hostname(
    bev: &Shared<BufferEvent>,
    resolver: Option<&Shared<Resolver>>,
    family: c_int,
    host: &CStr,
    port: c_int,
) -> Result<(), Failed> {
    connect_with_hints(bev, resolver, stream_hints(family), Some(host), port)
}

/// Like [`connect_hostname`]. No host means this machine.
pub fn connect_with_hints(
    bev: &Shared<BufferEvent>,
    resolver: Option<&Shared<Resolver>>,
    hints: Hints,
    host: Option<&CStr>,
    port: c_int,
) -> Result<(), Failed> {
    if !matches!((hints.family, port), (c::AF_UNSPEC | c::AF_INET | c::AF_INET6, 1..=65535)) {
        return Err(Failed);
    }
    let mut service = Text::new();
    write!(service, "{port}")?;
    let service = service.into_c_text()?;
    let pending = HostLookup { bev: bev.clone(), lookup: Slot::default(), cancelled: false.into() };
    let pending = Shared::new(pending)?;

    bev.begin_lookup(Method::new(&pending, |pending, ()| pending.cancel()))?;
    let progress = match resolver {
        Some(resolver) => {
            let finish = Method::new(&pending, |pending, result| pending.finish(result));
            Lookup::start(resolver, host, Some(&service), hints, LookupRecipient::Library(finish))
        }
        None => Progress::Done(AddressList::look_up(host, Some(&service), hints)),
    };
    match progress {
        Progress::Done(result) => pending.finish(result),
        Progress::Pending(lookup) => pending.wait_for(&lookup),
    }
    Ok(())
}

/// One lookup for a bufferevent, whose lock guards it.
struct HostLookup {
    bev: Shared<BufferEvent>,
    lookup: Slot<Lookup>,
    cancelled: Cell<bool>,
}

impl HostLookup {
    fn wait_for(&self, lookup: &Shared<Lookup>) {
        let _entered = self.bev.enter();
        self.lookup.set(lookup);
        if self.cancelled.get() {
            self.cancel();
        }
    }

    fn cancel(&self) {
        self.cancelled.set(true);
        self.lookup.take().inspect(Lookup::abandon);
    }

    fn finish(&self, result: Result<AddressList, LookupError>) {
        let addresses = result.and_then(|list| Ok(distinct_addresses(list.iter())?));
        let _entered = self.bev.enter();
        // Another thread may have cancelled, and begun anew, while this result was on its way.
        if !self.cancelled.get() {
            self.bev.finish_lookup(addresses.map_err(|error| error.0));
        }
    }
}
