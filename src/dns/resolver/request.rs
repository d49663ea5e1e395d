//! One question, from the call that asks it to the callback with its result.

use std::cell::{Cell, RefCell};
use std::ffi::{c_char, c_int, c_void};
use std::net::IpAddr;
use std::ptr;

use super::Resolver;
use super::exchange::Exchange;
use super::in_flight::ById;
use super::ordering::order_for_trying;
use super::servers::Routing;
use crate::abi::Callback;
use crate::abi::version::DNS_ERRORS_NAME_THE_TYPE;
use crate::dns::Error;
use crate::dns::config::{Search, SearchList};
use crate::dns::log::report;
use crate::dns::wire::Name;
use crate::dns::wire::reply::{Answer, Data, Outcome, RecordType};
use crate::error::Failed;
use crate::event::{Deferred, OwnedEvent, What};
use crate::mem::{CText, Link, Linked, Method, OutOfMemory, Shared};

pub type ResolveCallback =
    Callback<unsafe extern "C-unwind" fn(c_int, c_char, c_int, c_int, *mut c_void, *mut c_void)>;

bitflags::bitflags! {
    /// The `DNS_QUERY_*` bits.
    #[derive(Clone, Copy)]
    pub struct QueryFlags: c_int {
        const NO_SEARCH = 1;
        const TCP = 2;
        const NO_RETRY_OVER_TCP = 4;
        const REPORT_CANONICAL_NAME = 0x80;
    }
}

/// A resolve callback's `type`, which says what `addresses` points to.
#[derive(Clone, Copy)]
enum CallbackType {
    None = 0,
    A = 1,
    Ptr = 2,
    Aaaa = 3,
    CanonicalName = 4,
    Mx = 15,
    Txt = 16,
    Srv = 33,
}

impl From<RecordType> for CallbackType {
    fn from(record_type: RecordType) -> Self {
        match record_type {
            RecordType::A => Self::A,
            RecordType::Ptr => Self::Ptr,
            RecordType::Aaaa => Self::Aaaa,
            RecordType::Mx => Self::Mx,
            RecordType::Txt => Self::Txt,
            RecordType::Srv => Self::Srv,
        }
    }
}

pub(super) enum Recipient {
    /// Called later, by the loop.
    Program(ResolveCallback),
    /// Called at once, under the lock.
    Library(Method<Outcome>),
}

/// `struct evdns_request`. Only queues keep it alive: the program's pointer carries no count.
pub struct Request {
    pub(super) timer: OwnedEvent,
    delivery: Deferred,
    /// Its place among the requests that wait, or those in flight.
    queue_link: Link<Self>,
    id_link: Link<Self>,
    pub(super) resolver: Shared<Resolver>,
    pub(super) flags: QueryFlags,
    pub(super) id: Cell<u16>,
    pub(super) name: Cell<Name>,
    pub(super) record_type: RecordType,
    /// The names to try if this one fails.
    pub(super) search: RefCell<Search>,
    pub(super) exchange: Exchange,
    pub(super) routing: Routing,
    state: Cell<State>,
}

#[derive(Default)]
enum State {
    /// Waiting or in flight.
    Pending(Recipient),
    /// The loop has yet to call the program.
    Decided(ResolveCallback, Outcome),
    /// Nobody is left to call.
    #[default]
    Done,
}

impl Linked for Request {
    fn link(&self) -> &Link<Self> {
        &self.queue_link
    }
}

impl Linked<ById> for Request {
    fn link(&self) -> &Link<Self> {
        &self.id_link
    }
}

/// What to ask, and how.
pub(super) struct RequestParams {
    pub search: Search,
    pub record_type: RecordType,
    pub flags: QueryFlags,
    pub routing: Routing,
}

/// Why a request was not made.
pub(super) enum StartError {
    /// The resolver is closed or has no loop.
    Impossible,
    OutOfMemory,
}

impl Request {
    /// Asks for the records of `name`.
    pub fn forward(
        resolver: &Shared<Resolver>,
        name: &[u8],
        record_type: RecordType,
        flags: QueryFlags,
        callback: Option<ResolveCallback>,
    ) -> Result<Shared<Self>, Failed> {
        let _guard = resolver.lock.guard();
        let search = resolver.search_for(name, flags).ok_or(Failed)?;
        Self::start_for_program(resolver, search, record_type, flags, callback)
    }

    /// Asks for the name of `address`.
    pub fn reverse(
        resolver: &Shared<Resolver>,
        address: IpAddr,
        flags: QueryFlags,
        callback: Option<ResolveCallback>,
    ) -> Result<Shared<Self>, Failed> {
        let _guard = resolver.lock.guard();
        let search = Search::only(Name::reverse_of(address).ok_or(Failed)?);
        Self::start_for_program(resolver, search, RecordType::Ptr, flags, callback)
    }

    fn start_for_program(
        resolver: &Shared<Resolver>,
        search: Search,
        record_type: RecordType,
        flags: QueryFlags,
        callback: Option<ResolveCallback>,
    ) -> Result<Shared<Self>, Failed> {
        let params = RequestParams { search, record_type, flags, routing: Routing::InTurn };
        let request = Self::new(resolver, params, callback.map(Recipient::Program));
        request.inspect(Self::submit).map_err(|_| Failed)
    }

    pub(super) fn new(
        resolver: &Shared<Resolver>,
        RequestParams { mut search, record_type, mut flags, routing }: RequestParams,
        recipient: Option<Recipient>,
    ) -> Result<Shared<Self>, StartError> {
        let base = resolver.event_base().ok().filter(|_| !resolver.closed.get());
        let (base, name) = base.zip(search.next()).ok_or(StartError::Impossible)?;
        let options = resolver.options.get();
        if options.always_tcp {
            flags |= QueryFlags::TCP;
        }
        if options.never_retry_over_tcp {
            flags |= QueryFlags::NO_RETRY_OVER_TCP;
        }
        let request = Shared::new(Self {
            timer: OwnedEvent::default(),
            delivery: Deferred::default(),
            queue_link: Link::default(),
            id_link: Link::default(),
            resolver: resolver.clone(),
            flags,
            id: Cell::new(0),
            name: Cell::new(name),
            record_type,
            search: RefCell::new(search),
            exchange: Exchange::default(),
            routing,
            state: Cell::new(recipient.map_or(State::Done, State::Pending)),
        });
        let request = request.map_err(|OutOfMemory| StartError::OutOfMemory)?;
        request.timer.bind(base, &request, -1, What::empty(), Self::on_timer);
        report!(Debug, "Resolve requested for {name:?}");
        Ok(request)
    }

    /// Sends a new request, or has it wait for room.
    fn submit(this: &Shared<Self>) {
        if this.resolver.has_room() {
            Self::launch(this);
            this.resolver.update_listening();
        } else {
            this.resolver.waiting.push_back(this);
        }
    }

    /// Does nothing if the result is already decided.
    pub fn cancel(this: &Shared<Self>) {
        let _guard = this.resolver.lock.guard();
        if this.queue_link.is_linked() {
            Self::finish(this, Error::CANCEL.into());
            this.resolver.send_waiting();
        }
    }

    /// Takes the request out of the queue that it is in, and stops its exchange.
    pub(super) fn withdraw(this: &Shared<Self>) {
        if !this.resolver.in_flight.remove(this) {
            this.resolver.waiting.remove(this);
        }
        this.timer.delete();
        this.exchange.reset();
    }

    /// Ends the request and tells nobody.
    pub(super) fn abandon(this: &Shared<Self>) {
        Self::withdraw(this);
        this.state.take();
    }

    pub(super) fn finish(this: &Shared<Self>, outcome: Outcome) {
        Self::withdraw(this);
        match this.state.take() {
            State::Pending(Recipient::Library(method)) => method.call(outcome),
            State::Pending(Recipient::Program(callback)) => {
                this.state.set(State::Decided(callback, outcome));
                this.resolver.defer(&this.delivery, this, Self::deliver);
            }
            finished => this.state.set(finished),
        }
    }

    fn deliver(this: &Shared<Self>) {
        let guard = this.resolver.lock.guard();
        let state = this.state.take();
        drop(guard);
        let State::Decided(callback, Outcome { result, ttl }) = state else { return };
        let call = |Error(code), kind: CallbackType, count: usize, data: *mut c_void| {
            callback.call(code, kind as c_char, count as c_int, ttl.cast_signed(), data);
        };
        let kind = CallbackType::from(this.record_type);
        let Answer { mut data, canonical_name } = match result {
            Ok(answer) => answer,
            Err(error) => {
                // libevent reports failing servers as it does silent ones.
                let error = if error.is_temporary() { Error::TIMEOUT } else { error };
                let kind = if DNS_ERRORS_NAME_THE_TYPE { kind } else { CallbackType::None };
                return call(error, kind, 0, ptr::null_mut());
            }
        };
        order_for_trying(&mut data);
        let count = data.count();
        let records = match &mut data {
            Data::A(all) => all.as_mut_ptr().cast(),
            Data::Aaaa(all) => all.as_mut_ptr().cast(),
            Data::Mx(all) => all.as_mut_ptr().cast(),
            Data::Txt(all) => all.as_mut_ptr().cast(),
            Data::Srv(all) => all.as_mut_ptr().cast(),
            Data::Ptr(name) => {
                // The program gets a `char **` to a copy of the pointer, which it may overwrite.
                let mut name = name.as_ref().map_or(ptr::null(), CText::as_ptr);
                return call(Error(0), kind, count, ptr::from_mut(&mut name).cast());
            }
        };
        call(Error(0), kind, count, records);
        if let Some(name) = canonical_name
            && this.flags.contains(QueryFlags::REPORT_CANONICAL_NAME)
        {
            call(Error(0), CallbackType::CanonicalName, 1, name.as_ptr().cast_mut().cast());
        }
    }
}

impl Resolver {
    /// `None` if `name` is not valid.
    pub(super) fn search_for(&self, name: &[u8], flags: QueryFlags) -> Option<Search> {
        let list = if flags.contains(QueryFlags::NO_SEARCH) {
            SearchList::default()
        } else {
            self.search_list.borrow().clone()
        };
        Search::new(name, list, self.options.get().ndots)
    }
}
