//! `evdns_getaddrinfo`: a request for each address family, and one result from both.
//!
//! The two requests go through the search list together, so that all addresses are one host's.

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_int, c_void};
use std::net::SocketAddr;
use std::ptr;

use super::local::{AddressSpec, LookupResult, expiry_after};
use super::request::{Recipient, RequestParams, StartError};
use super::servers::Routing;
use super::{QueryFlags, Request, Resolver, ResolverFlags};
use crate::abi::Callback;
use crate::abi::addrinfo::{AI_NUMERICHOST, AddressList, Hints, LookupError};
use crate::abi::version::LOOKUPS_FILL_THE_CACHE;
use crate::dns::Error;
use crate::dns::cache::Entry;
use crate::dns::config::Search;
use crate::dns::wire::Name;
use crate::dns::wire::reply::{Answer, Data, Outcome, RecordType};
use crate::event::{Deferred, OwnedEvent, What};
use crate::mem::{CText, Method, OutOfMemory, Shared, Slot, TryGrow, try_copy};
use crate::sys::c::{self, addrinfo};

pub type LookupCallback = Callback<unsafe extern "C-unwind" fn(c_int, *mut addrinfo, *mut c_void)>;

const V4: usize = 0;
const V6: usize = 1;

/// Who gets the result. Either is called by the loop, with no lock held.
pub enum LookupRecipient {
    Program(Option<LookupCallback>),
    Library(Method<LookupResult>),
}

impl LookupRecipient {
    pub fn call(self, found: LookupResult) {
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
    Done(LookupResult),
    Pending(Shared<Lookup>),
}

/// `struct evdns_getaddrinfo_request`. Its requests keep it alive, and then its delivery does.
pub struct Lookup {
    /// Limits the wait for one family once the other has settled the result.
    skew_timer: OwnedEvent,
    delivery: Deferred,
    resolver: Shared<Resolver>,
    host: Vec<u8>,
    spec: AddressSpec,
    search: RefCell<Search>,
    /// The requests for the present name of the search, until each has ended.
    requests: [Slot<Request>; 2],
    replies: RefCell<Replies>,
    state: Cell<State>,
}

#[derive(Default)]
enum State {
    Asking(LookupRecipient),
    /// The loop has yet to call the recipient.
    Decided(LookupRecipient, LookupResult),
    #[default]
    Done,
}

/// What the servers have said about the present name.
#[derive(Default)]
struct Replies {
    answers: [Option<Answer>; 2],
    least_ttl: Option<u32>,
    error: Option<Error>,
}

impl Lookup {
    pub fn start(
        resolver: &Shared<Resolver>,
        host: Option<&CStr>,
        service: Option<&CStr>,
        hints: Hints,
        recipient: LookupRecipient,
    ) -> Progress {
        if hints.flags & AI_NUMERICHOST != 0 {
            return Progress::Done(AddressList::look_up(host, service, hints));
        }
        if host.is_none() && service.is_none() {
            return Progress::Done(Err(LookupError::NO_NAME));
        }
        let _guard = resolver.lock.guard();
        let progress = AddressSpec::new(service, resolver.narrow_family(hints)).and_then(|spec| {
            let Some(host) = host.map(CStr::to_bytes) else {
                return Ok(Progress::Done(spec.list_this_machine()));
            };
            match resolver.find_locally(host, spec) {
                Some(found) => Ok(Progress::Done(found)),
                None => Self::ask(resolver, host, spec, recipient).map(Progress::Pending),
            }
        });
        progress.unwrap_or_else(|error| Progress::Done(Err(error)))
    }

    fn ask(
        resolver: &Shared<Resolver>,
        host: &[u8],
        spec: AddressSpec,
        recipient: LookupRecipient,
    ) -> Result<Shared<Self>, LookupError> {
        let base = resolver.event_base().map_err(|_| LookupError::FAIL)?;
        let mut search = resolver.search_for(host, QueryFlags::empty()).ok_or(LookupError::FAIL)?;
        let name = search.next().ok_or(LookupError::FAIL)?;
        let this = Shared::new(Self {
            skew_timer: OwnedEvent::default(),
            delivery: Deferred::default(),
            resolver: resolver.clone(),
            host: try_copy(host)?,
            spec,
            search: RefCell::new(search),
            requests: Default::default(),
            replies: RefCell::default(),
            state: Cell::new(State::Asking(recipient)),
        })?;
        this.skew_timer.bind(base, &this, -1, What::empty(), Self::on_skew_timer);
        Self::make_requests(&this, name)?;
        // Both are the resolver's before either is sent, as the thread may be cancelled then.
        this.requests().for_each(|request| resolver.waiting.push_back(&request));
        resolver.send_waiting();
        Ok(this)
    }

    /// Makes a request for each family wanted. The caller queues them.
    fn make_requests(this: &Shared<Self>, name: Name) -> Result<(), LookupError> {
        let request = |record_type, routing, method| {
            let (search, flags) = (Search::only(name), QueryFlags::empty());
            let params = RequestParams { search, record_type, flags, routing };
            let request = Request::new(&this.resolver, params, Some(Recipient::Library(method)));
            request.map_err(|error| match error {
                StartError::Impossible => LookupError::FAIL,
                StartError::OutOfMemory => LookupError::MEMORY,
            })
        };
        let wants_v6 = this.spec.permits(c::AF_INET6);
        let v4 = this.spec.permits(c::AF_INET).then(|| {
            let routing = if wants_v6 { Routing::SharingTurn } else { Routing::InTurn };
            request(RecordType::A, routing, Method::new(this, Self::on_outcome::<V4>))
        });
        let v6 = wants_v6.then(|| {
            request(RecordType::Aaaa, Routing::InTurn, Method::new(this, Self::on_outcome::<V6>))
        });
        for (slot, request) in this.requests.iter().zip([v4.transpose()?, v6.transpose()?]) {
            slot.replace(request);
        }
        Ok(())
    }

    /// Makes the result a cancellation, unless it has been delivered.
    pub fn cancel(this: &Shared<Self>) {
        let _guard = this.resolver.lock.guard();
        Self::finish(this, Err(LookupError::CANCEL));
        this.resolver.send_waiting();
    }

    /// Ends the lookup and tells nobody.
    pub fn abandon(this: &Shared<Self>) {
        let _guard = this.resolver.lock.guard();
        this.state.take();
        this.stop_asking();
        this.resolver.send_waiting();
    }

    fn requests(&self) -> impl DoubleEndedIterator<Item = Shared<Request>> {
        self.requests.iter().filter_map(Slot::get)
    }

    fn is_asking(&self) -> bool {
        self.requests().next().is_some()
    }

    fn stop_asking(&self) {
        self.skew_timer.delete();
        self.requests.iter().filter_map(Slot::take).for_each(|request| Request::abandon(&request));
    }

    fn on_outcome<const FAMILY: usize>(this: &Shared<Self>, Outcome { result, ttl }: Outcome) {
        this.requests[FAMILY].take();
        // After any other error the host's only addresses may be those that are still to come.
        let settles_result = matches!(result, Ok(_) | Err(Error::NO_SUCH_NAME));
        let mut replies = this.replies.borrow_mut();
        match result {
            Ok(answer) => {
                replies.answers[FAMILY] = Some(answer);
                replies.least_ttl = Some(replies.least_ttl.map_or(ttl, |other| other.min(ttl)));
            }
            Err(error) => {
                replies.error =
                    Some(replies.error.map_or(error, |first| joint_error(first, error)));
            }
        }
        drop(replies);
        if !this.is_asking() {
            Self::conclude(this);
        } else if settles_result {
            // Without the timer, the other request still ends by its own.
            let _ = this.skew_timer.add(Some(this.resolver.options.get().skew.into()));
        }
    }

    fn on_skew_timer(this: &Shared<Self>, _: What) {
        let _guard = this.resolver.lock.guard();
        if this.is_asking() && !this.resolver.closed.get() {
            Self::conclude(this);
            this.resolver.send_waiting();
        }
    }

    /// Ends the queries for the present name. If they found nothing, the search may go on.
    fn conclude(this: &Shared<Self>) {
        let Replies { answers, least_ttl, error } = this.replies.take();
        if let Some(ttl) = least_ttl {
            let is_whole = !this.is_asking()
                && matches!(error, None | Some(Error::NO_DATA | Error::NO_SUCH_NAME));
            return Self::finish(this, this.list(answers, is_whole.then_some(ttl)));
        }
        this.stop_asking();
        let next = this.search.borrow_mut().next_after(error.unwrap_or(Error::UNKNOWN));
        match next.map_err(to_lookup_error).and_then(|name| Self::make_requests(this, name)) {
            // The lookup has waited its turn once, and does not queue behind newer ones.
            Ok(()) => this.requests().rev().for_each(|it| this.resolver.waiting.push_front(&it)),
            Err(error) => Self::finish(this, Err(error)),
        }
    }

    /// Lists the addresses, and caches them if there is a `cache_ttl`.
    fn list(&self, answers: [Option<Answer>; 2], cache_ttl: Option<u32>) -> LookupResult {
        let (addresses, canonical_name) = merge(answers)?;
        let found = self.spec.list(&addresses, canonical_name.as_deref());
        if let Some(ttl) = cache_ttl
            && LOOKUPS_FILL_THE_CACHE
            && !self.resolver.flags.contains(ResolverFlags::NO_CACHE)
        {
            let (family, expiry) = (self.spec.hints.family, expiry_after(ttl));
            let entry = Entry { addresses, canonical_name, family, expiry };
            let _ = self.resolver.cache.borrow_mut().insert(&self.host, entry);
        }
        found
    }

    /// Decides the result, or replaces one that has not been delivered.
    fn finish(this: &Shared<Self>, result: LookupResult) {
        this.stop_asking();
        if let State::Asking(recipient) | State::Decided(recipient, _) = this.state.take() {
            this.state.set(State::Decided(recipient, result));
            this.resolver.defer(&this.delivery, this, Self::deliver);
        }
    }

    fn deliver(this: &Shared<Self>) {
        let guard = this.resolver.lock.guard();
        let state = this.state.take();
        drop(guard);
        if let State::Decided(recipient, result) = state {
            recipient.call(result);
        }
    }
}

/// What the errors of the two families say about the name together.
fn joint_error(first: Error, second: Error) -> Error {
    match (first, second) {
        (_, Error::SHUTDOWN | Error::NO_SUCH_NAME) | (Error::TIMEOUT, Error::TIMEOUT) => second,
        (Error::NO_SUCH_NAME, Error::TIMEOUT) => first,
        // A server did reply, so the search goes on, but the name may yet have addresses.
        _ if first.is_temporary() || second.is_temporary() => Error::SERVER_FAILED,
        _ => second,
    }
}

fn to_lookup_error(error: Error) -> LookupError {
    match error {
        Error::NO_SUCH_NAME => LookupError::NO_NAME,
        _ if error.is_temporary() => LookupError::AGAIN,
        _ => LookupError::FAIL,
    }
}

/// The addresses of both answers in order, and the first canonical name.
fn merge(answers: [Option<Answer>; 2]) -> Result<(Vec<SocketAddr>, Option<CText>), OutOfMemory> {
    let (mut addresses, mut name) = (Vec::new(), None);
    for Answer { data, canonical_name } in answers.into_iter().flatten() {
        name = name.or(canonical_name);
        match data {
            Data::A(all) => {
                all.into_iter().try_for_each(|ip| addresses.try_push((ip, 0).into()))?
            }
            Data::Aaaa(all) => {
                all.into_iter().try_for_each(|ip| addresses.try_push((ip, 0).into()))?
            }
            _ => {}
        }
    }
    Ok((addresses, name))
}
