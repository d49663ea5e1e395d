//! One question, from the call that asks it to the callback with its result.

use std::cell::{Cell, RefCell};
use std::ffi::{c_char, c_int, c_void};
use std::net::IpAddr;
use std::ptr;

use super::exchange::Exchange;
use super::flight::ById;
use super::{Nameserver, Resolver};
use crate::abi::Callback;
use crate::dns::Error;
use crate::dns::config::{Search, SearchList};
use crate::dns::log::report;
use crate::dns::wire::reply::{Data, Outcome};
use crate::dns::wire::{CLASS_IN, Name, Question, TYPE_PTR};
use crate::error::Failed;
use crate::event::{Deferred, OwnedEvent, What};
use crate::mem::{Link, Linked, Method, OutOfMemory, Shared};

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

/// What a callback's `addresses` points to.
enum Payload {
    Nothing = 0,
    V4 = 1,
    Host = 2,
    V6 = 3,
    CanonicalName = 4,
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
    pub(super) question: Cell<Question>,
    /// The names to try if this one fails.
    pub(super) search: RefCell<Search>,
    pub(super) exchange: Exchange,
    /// For a probe, the only server that it may go to.
    pub(super) probed: Option<Shared<Nameserver>>,
    recipient: Cell<Option<Recipient>>,
    outcome: Cell<Option<Outcome>>,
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
pub(super) struct Plan {
    pub search: Search,
    pub record_type: u16,
    pub flags: QueryFlags,
    pub probed: Option<Shared<Nameserver>>,
}

/// Why a request was not made.
pub(super) enum Refusal {
    /// Its name is not valid, or the resolver is closed or has no loop.
    Impossible,
    OutOfMemory,
}

impl Request {
    /// Asks for the A or AAAA records of `name`.
    pub fn forward(
        resolver: &Shared<Resolver>,
        name: &[u8],
        record_type: u16,
        flags: QueryFlags,
        callback: Option<ResolveCallback>,
    ) -> Result<Shared<Self>, Failed> {
        let _guard = resolver.lock.guard();
        let plan = resolver.plan(name, record_type, flags).ok_or(Failed)?;
        Self::start_for_program(resolver, plan, callback)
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
        let plan = Plan { search, record_type: TYPE_PTR, flags, probed: None };
        Self::start_for_program(resolver, plan, callback)
    }

    fn start_for_program(
        resolver: &Shared<Resolver>,
        plan: Plan,
        callback: Option<ResolveCallback>,
    ) -> Result<Shared<Self>, Failed> {
        let request = Self::new(resolver, plan, callback.map(Recipient::Program));
        request.inspect(Self::submit).map_err(|_| Failed)
    }

    pub(super) fn new(
        resolver: &Shared<Resolver>,
        Plan { mut search, record_type, mut flags, probed }: Plan,
        recipient: Option<Recipient>,
    ) -> Result<Shared<Self>, Refusal> {
        let base = resolver.event_base().ok().filter(|_| !resolver.closed.get());
        let (base, name) = base.zip(search.next()).ok_or(Refusal::Impossible)?;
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
            question: Cell::new(Question { name, record_type, class: CLASS_IN }),
            search: RefCell::new(search),
            exchange: Exchange::default(),
            probed,
            recipient: Cell::new(recipient),
            outcome: Cell::new(None),
        });
        let request = request.map_err(|OutOfMemory| Refusal::OutOfMemory)?;
        request.timer.bind(base, &request, -1, What::empty(), Self::on_timer);
        report!(Debug, "Resolve requested for {name:?}");
        Ok(request)
    }

    /// Sends a new request, or has it wait for room.
    pub(super) fn submit(this: &Shared<Self>) {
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
        if !this.resolver.flight.remove(this) {
            this.resolver.waiting.remove(this);
        }
        this.timer.delete();
        this.exchange.reset();
    }

    /// Ends the request and tells nobody.
    pub(super) fn abandon(this: &Shared<Self>) {
        Self::withdraw(this);
        this.recipient.take();
    }

    pub(super) fn finish(this: &Shared<Self>, outcome: Outcome) {
        Self::withdraw(this);
        match this.recipient.take() {
            Some(Recipient::Library(method)) => method.call(outcome),
            None => {}
            program => {
                this.recipient.set(program);
                this.outcome.set(Some(outcome));
                this.resolver.defer(&this.delivery, this, Self::deliver);
            }
        }
    }

    fn deliver(this: &Shared<Self>) {
        let guard = this.resolver.lock.guard();
        let decided = (this.recipient.take(), this.outcome.take());
        drop(guard);
        let (Some(Recipient::Program(callback)), Some(Outcome { result, ttl })) = decided else {
            return;
        };
        let call = |Error(code), payload: Payload, count: usize, data: *mut c_void| {
            callback.call(code, payload as c_char, count as c_int, ttl.cast_signed(), data);
        };
        let mut answer = match result {
            Ok(answer) => answer,
            Err(error) => return call(error, Payload::Nothing, 0, ptr::null_mut()),
        };
        match &mut answer.data {
            Data::V4(all) => call(Error(0), Payload::V4, all.len(), all.as_mut_ptr().cast()),
            Data::V6(all) => call(Error(0), Payload::V6, all.len(), all.as_mut_ptr().cast()),
            Data::Host(name) => {
                return call(Error(0), Payload::Host, 1, ptr::from_mut(&mut name.as_ptr()).cast());
            }
        }
        if let Some(name) = answer.canonical_name
            && this.flags.contains(QueryFlags::REPORT_CANONICAL_NAME)
        {
            call(Error(0), Payload::CanonicalName, 1, name.as_ptr().cast_mut().cast());
        }
    }
}

impl Resolver {
    /// `None` if `name` is not valid.
    pub(super) fn plan(&self, name: &[u8], record_type: u16, flags: QueryFlags) -> Option<Plan> {
        let list = if flags.contains(QueryFlags::NO_SEARCH) {
            SearchList::default()
        } else {
            self.search_list.borrow().clone()
        };
        let search = Search::new(name, list, self.options.get().ndots)?;
        Some(Plan { search, record_type, flags, probed: None })
    }
}
