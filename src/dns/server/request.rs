//! A query that the program has yet to answer.

use std::cell::RefCell;
use std::ffi::c_int;

use super::ServerPort;
use super::tcp::Client;
use crate::abi::dns_layout::RequestHead;
use crate::abi::version::DNS_SERVER_SPEAKS_EDNS;
use crate::dns::wire::query::Query;
use crate::dns::wire::response::{Record, Response};
use crate::dns::wire::{
    CODE_MASK, Edns, FLAG_AUTHORITATIVE, FLAG_CHECKING_DISABLED, FLAG_RECURSION_AVAILABLE,
    FLAG_RECURSION_DESIRED, FLAG_RESPONSE, OPCODE_MASK, PLAIN_UDP_SIZE, TYPE_OPT,
};
use crate::dns::{DATAGRAM_BUFFER_LEN, Error};
use crate::error::Failed;
use crate::mem::{OutOfMemory, Shared, TryGrow};
use crate::sys::net::SocketAddress;

/// The bits of a query that its response repeats.
const ECHOED_FLAGS: u16 = OPCODE_MASK | FLAG_RECURSION_DESIRED | FLAG_CHECKING_DISABLED;

/// The longest UDP payload over IPv4.
const MAX_DATAGRAM_LEN: u16 = 65_507;

/// What became of a response.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sent {
    Now,
    /// It waits for room in the socket, or was lost as datagrams may be.
    NotYet,
}

/// `struct evdns_server_request`. The program owns a count until it responds or drops it.
#[repr(C)]
pub struct ServerRequest {
    head: RequestHead,
    port: Shared<ServerPort>,
    /// The connection that it came by, if any.
    client: Option<Shared<Client>>,
    peer: SocketAddress,
    id: u16,
    /// The query's OPT record, if it has one and this build heeds it.
    edns: Option<Edns>,
    sections: RefCell<[Vec<Record>; 3]>,
}

impl ServerRequest {
    pub(super) fn new(
        port: &Shared<ServerPort>,
        query: &Query<'_>,
        peer: SocketAddress,
        client: Option<&Shared<Client>>,
    ) -> Result<Shared<Self>, OutOfMemory> {
        let mut head = RequestHead::new((query.header.flags & ECHOED_FLAGS).into());
        for question in query.questions() {
            head.add_question(
                question.name.to_text().as_bytes(),
                question.record_type,
                question.class,
            )?;
        }
        let request = Shared::new(Self {
            head,
            port: port.clone(),
            client: client.cloned(),
            peer,
            id: query.header.id,
            edns: DNS_SERVER_SPEAKS_EDNS.then(|| query.edns().next()).flatten(),
            sections: RefCell::default(),
        })?;
        match client {
            Some(client) => client.begin_request(),
            None => _ = port.datagrams().inspect(|datagrams| datagrams.begin_request()),
        }
        Ok(request)
    }

    /// The response code with which the library answers in the program's place, if it must.
    pub(super) fn rejection(&self, query: &Query<'_>) -> Option<Error> {
        match self.edns {
            _ if query.header.has(OPCODE_MASK) => Some(Error::NOT_IMPLEMENTED),
            // RFC 6891, section 6.1.1.
            Some(_) if query.edns().count() > 1 => Some(Error::FORMAT),
            // The error, BADVERS, is all in the response's OPT record (section 6.1.3).
            Some(Edns { version: 1.., .. }) => Some(Error(0)),
            _ => None,
        }
    }

    /// A response has one OPT record, so there is none to add if the program made its own.
    fn response_edns(&self) -> Option<Edns> {
        let [_, _, additional] = &*self.sections.borrow();
        let has_own = additional.iter().any(|record| record.record_type == TYPE_OPT);
        let asked = self.edns.filter(|_| !has_own)?;
        let extended_code = if asked.version == 0 { 0 } else { Edns::BAD_VERSION };
        Some(Edns { extended_code, ..Edns::new(DATAGRAM_BUFFER_LEN as u16) })
    }

    pub fn peer(&self) -> &SocketAddress {
        &self.peer
    }

    /// Replaces the AA and RA bits. As in libevent, any other bit of `flags` is set too.
    pub fn set_flags(&self, flags: c_int) {
        let kept =
            self.head.flags.get() & !c_int::from(FLAG_AUTHORITATIVE | FLAG_RECURSION_AVAILABLE);
        self.head.flags.set(kept | flags);
    }

    /// Sections count from 0: answer, authority, additional.
    pub fn add(&self, section: c_int, record: Record) -> Result<(), Failed> {
        let _guard = self.port.lock.guard();
        let mut sections = self.sections.borrow_mut();
        let section = usize::try_from(section).ok().and_then(|index| sections.get_mut(index));
        Ok(section.ok_or(Failed)?.try_push(record)?)
    }

    /// Ends the request, unless this fails.
    pub fn respond(&self, code: c_int) -> Result<Sent, Failed> {
        let code = u16::try_from(code).ok().filter(|&code| code <= CODE_MASK).ok_or(Failed)?;
        let _guard = self.port.lock.guard();
        let limit = match self.client {
            Some(_) => u16::MAX,
            None => self.edns.map_or(PLAIN_UDP_SIZE, |edns| edns.udp_size).min(MAX_DATAGRAM_LEN),
        };
        let message = Response {
            id: self.id,
            flags: self.head.flags.get() as u16 | FLAG_RESPONSE | code,
            questions: self.head.questions(),
            sections: &self.sections.borrow(),
            edns: self.response_edns(),
        }
        .encode(limit)?;
        let sent = match (&self.client, self.port.datagrams()) {
            (Some(client), _) => client.send(&message)?,
            (None, datagrams) => datagrams.ok_or(Failed)?.send(&self.port, message, self.peer),
        };
        self.discard();
        Ok(sent)
    }

    /// Ends the request with no response.
    pub fn discard(&self) {
        let _guard = self.port.lock.guard();
        match &self.client {
            Some(client) => Client::end_request(client),
            None => _ = self.port.datagrams().inspect(|datagrams| datagrams.end_request()),
        }
    }
}
