//! `evdns_getaddrinfo`: a request for each address family, and one result from both.

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_int, c_void};
use std::net::SocketAddr;
use std::ptr;

use libc::addrinfo;

use super::local::{Found, Wish, expiry_after};
use super::request::{Recipient, Refusal};
use super::{QueryFlags, Request, Resolver, ResolverFlags};
use crate::abi::Callback;
use crate::abi::addrinfo::{AddressList, Hints, LookupError};
use crate::abi::version::LOOKUPS_FILL_THE_CACHE;
use crate::dns::Error;
use crate::dns::cache::Entry;
use crate::dns::wire::reply::{Answer, Data, Outcome};
use crate::dns::wire::{TYPE_A, TYPE_AAAA};
use crate::event::{Deferred, OwnedEvent, What};
use crate::mem::{CText, Method, OutOfMemory, Shared, Slot, TryGrow, try_copy};

pub type LookupCallback = Callback<unsafe extern "C-unwind" fn(c_int, *mut addrinfo, *mut c_void)>;

const V4: usize = 0;
const V6: usize = 1;

/// Who gets the result. Either is called by the loop, with no lock held.
pub enum LookupRecipient {
    Program(Option<LookupCallback>),
    Library(Method<Found>),
}

impl LookupRecipient {
    pub fn call(self, found: Found) {
        match (self, found) {
            (Self::Program(Some(callback)), Ok(list)) => callback.call(0, list.into_raw()),
            (Self::Program(Some(callback)), Err(error)) => callback.call(error.0, ptr::null_mut()),
            (Self::Program(None), _) => {}
            (Self::Library(method), found) => method.call(found),
        }
    }
}

pub enum Progress {
    /// The result was at hand, and the recipient is not called.
    Done(Found),
    Pending(Shared<Lookup>),
}

/// `struct evdns_getaddrinfo_request`. Its requests keep it alive, and then its delivery does.
pub struct Lookup {
    /// Limits the wait for one family once the other is done.
    skew_timer: OwnedEvent,
    delivery: Deferred,
    resolver: Shared<Resolver>,
    host: Vec<u8>,
    wish: Wish,
    requests: [Slot<Request>; 2],
    findings: RefCell<Findings>,
    recipient: Cell<Option<LookupRecipient>>,
    result: Cell<Option<Found>>,
}

/// What the replies have said so far.
#[derive(Default)]
struct Findings {
    answers: [Option<Answer>; 2],
    least_ttl: Option<u32>,
    last_error: Option<Error>,
}

impl Lookup {
    pub fn start(
        resolver: &Shared<Resolver>,
        host: Option<&CStr>,
        service: Option<&CStr>,
        hints: Hints,
        recipient: LookupRecipient,
    ) -> Progress {
        if hints.flags & libc::AI_NUMERICHOST != 0 {
            return Progress::Done(AddressList::look_up(host, service, hints));
        }
        if host.is_none() && service.is_none() {
            return Progress::Done(Err(LookupError::NO_NAME));
        }
        let _guard = resolver.lock.guard();
        let progress = Wish::new(service, resolver.narrow_family(hints)).and_then(|wish| {
            let Some(host) = host.map(CStr::to_bytes) else {
                return Ok(Progress::Done(wish.list_this_machine()));
            };
            match resolver.find_locally(host, wish) {
                Some(found) => Ok(Progress::Done(found)),
                None => Self::ask(resolver, host, wish, recipient).map(Progress::Pending),
            }
        });
        progress.unwrap_or_else(|error| Progress::Done(Err(error)))
    }

    fn ask(
        resolver: &Shared<Resolver>,
        host: &[u8],
        wish: Wish,
        recipient: LookupRecipient,
    ) -> Result<Shared<Self>, LookupError> {
        let base = resolver.event_base().map_err(|_| LookupError::FAIL)?;
        let this = Shared::new(Self {
            skew_timer: OwnedEvent::default(),
            delivery: Deferred::default(),
            resolver: resolver.clone(),
            host: try_copy(host)?,
            wish,
            requests: Default::default(),
            findings: RefCell::default(),
            recipient: Cell::new(Some(recipient)),
            result: Cell::new(None),
        })?;
        this.skew_timer.bind(base, &this, -1, What::empty(), Self::on_skew_timer);

        let request = |family, record_type, method| {
            if !wish.permits(family) {
                return Ok(None);
            }
            let plan = resolver.plan(host, record_type, QueryFlags::empty());
            let recipient = Some(Recipient::Library(method));
            match Request::new(resolver, plan.ok_or(LookupError::FAIL)?, recipient) {
                Ok(request) => Ok(Some(request)),
                Err(Refusal::Impossible) => Err(LookupError::FAIL),
                Err(Refusal::OutOfMemory) => Err(LookupError::MEMORY),
            }
        };
        let requests = [
            request(libc::AF_INET, TYPE_A, Method::new(&this, Self::on_outcome::<V4>))?,
            request(libc::AF_INET6, TYPE_AAAA, Method::new(&this, Self::on_outcome::<V6>))?,
        ];
        for (slot, request) in this.requests.iter().zip(&requests) {
            slot.replace(request.clone());
        }
        // Both are the resolver's before either is sent, as the thread may be cancelled then.
        requests.iter().flatten().for_each(|request| resolver.waiting.push_back(request));
        resolver.send_waiting();
        Ok(this)
    }

    /// Makes the result a cancellation, unless it has been delivered.
    pub fn cancel(this: &Shared<Self>) {
        let _guard = this.resolver.lock.guard();
        let is_undelivered = this.is_asking() || this.result.take().is_some();
        if is_undelivered {
            Self::finish(this, Err(LookupError::CANCEL));
            this.resolver.send_waiting();
        }
    }

    /// Ends the lookup and tells nobody.
    pub fn abandon(this: &Shared<Self>) {
        let _guard = this.resolver.lock.guard();
        this.recipient.take();
        this.stop_asking();
        this.resolver.send_waiting();
    }

    fn is_asking(&self) -> bool {
        self.requests.iter().any(|request| request.get().is_some())
    }

    fn stop_asking(&self) {
        self.skew_timer.delete();
        self.requests.iter().filter_map(Slot::take).for_each(|request| Request::abandon(&request));
    }

    fn on_outcome<const FAMILY: usize>(this: &Shared<Self>, Outcome { result, ttl }: Outcome) {
        this.requests[FAMILY].take();
        let mut findings = this.findings.borrow_mut();
        match result {
            Ok(answer) => {
                findings.answers[FAMILY] = Some(answer);
                findings.least_ttl = Some(findings.least_ttl.map_or(ttl, |other| other.min(ttl)));
            }
            Err(error) => findings.last_error = Some(error),
        }
        drop(findings);
        if this.is_asking() {
            // Without the timer, the other request still ends by its own.
            let _ = this.skew_timer.add(Some(this.resolver.options.get().skew.into()));
        } else {
            Self::finish(this, this.combine());
        }
    }

    fn on_skew_timer(this: &Shared<Self>, _: What) {
        let _guard = this.resolver.lock.guard();
        if this.is_asking() && !this.resolver.closed.get() {
            Self::finish(this, this.combine());
            this.resolver.send_waiting();
        }
    }

    fn combine(&self) -> Found {
        let Findings { answers, least_ttl, last_error } = self.findings.take();
        let Some(ttl) = least_ttl else {
            let is_unknown = last_error == Some(Error::NO_SUCH_NAME);
            return Err(if is_unknown { LookupError::NO_NAME } else { LookupError::FAIL });
        };
        let (addresses, canonical_name) = merge(answers)?;
        let found = self.wish.list(&addresses, canonical_name.as_deref());
        if LOOKUPS_FILL_THE_CACHE && !self.resolver.flags.contains(ResolverFlags::NO_CACHE) {
            let (family, expiry) = (self.wish.hints.family, expiry_after(ttl));
            let entry = Entry { addresses, canonical_name, family, expiry };
            let _ = self.resolver.cache.borrow_mut().insert(&self.host, entry);
        }
        found
    }

    fn finish(this: &Shared<Self>, found: Found) {
        this.stop_asking();
        this.result.set(Some(found));
        this.resolver.defer(&this.delivery, this, Self::deliver);
    }

    fn deliver(this: &Shared<Self>) {
        let guard = this.resolver.lock.guard();
        let decided = this.result.take().zip(this.recipient.take());
        drop(guard);
        if let Some((found, recipient)) = decided {
            recipient.call(found);
        }
    }
}

/// The addresses of both answers in order, and the first canonical name.
fn merge(answers: [Option<Answer>; 2]) -> Result<(Vec<SocketAddr>, Option<CText>), OutOfMemory> {
    let (mut addresses, mut name) = (Vec::new(), None);
    for Answer { data, canonical_name } in answers.into_iter().flatten() {
        name = name.or(canonical_name);
        match data {
            Data::V4(all) => {
                all.into_iter().try_for_each(|ip| addresses.try_push((ip, 0).into()))?
            }
            Data::V6(all) => {
                all.into_iter().try_for_each(|ip| addresses.try_push((ip, 0).into()))?
            }
            Data::Host(_) => {}
        }
    }
    Ok((addresses, name))
}
