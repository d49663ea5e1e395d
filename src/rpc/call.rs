//! One call on the client: marshalling, output hooks, the HTTP request, input hooks, unmarshalling
//! and the program's callback.
//!
//! A call belongs to whatever it is waiting for: the pool's queue, a paused hook, or its request.

use std::cell::{Cell, OnceCell, RefCell};
use std::ffi::{c_int, c_void};
use std::ptr;

use super::hooks::Progress;
use super::{Context, Direction, MarshalFn, Pool, UnmarshalFn, Verdict, path_of};
use crate::abi::rpc::{Message, ReleaseFn, StatusLayout};
use crate::abi::{Callback, Foreign};
use crate::error::Failed;
use crate::event::{Base, OwnedEvent, What};
use crate::http::{Connection, Request, Verb};
use crate::mem::{CText, Method, OutOfMemory, Shared};

pub type Status = StatusLayout<Request>;

pub type Completion =
    Callback<unsafe extern "C-unwind" fn(*mut Status, *mut c_void, *mut c_void, *mut c_void)>;

/// `EVRPC_STATUS_ERR_*`
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Replied = 0,
    /// The time ran out, or HTTP failed.
    Timeout = 1,
    BadPayload = 2,
    Unstarted = 3,
    HookAborted = 4,
}

/// The program's two messages, and the functions that handle them.
#[derive(Clone, Copy, Default)]
pub struct Exchange {
    pub request: Message,
    pub reply: Message,
    pub marshal_request: Option<Foreign<MarshalFn>>,
    pub clear_reply: Option<Foreign<ReleaseFn>>,
    pub unmarshal_reply: Option<Foreign<UnmarshalFn>>,
}

impl Exchange {
    /// Tells the program how the exchange ended. It never sees half of a reply.
    pub fn report(
        self,
        completion: Option<Completion>,
        outcome: Outcome,
        http: Option<&Shared<Request>>,
    ) {
        if let Some(clear) = self.clear_reply
            && !matches!(outcome, Outcome::Replied | Outcome::Unstarted)
        {
            clear.call(self.reply);
        }
        if let Some(completion) = completion {
            let http = http.map_or(ptr::null_mut(), Shared::as_ptr);
            let mut status = Status { error: outcome as c_int, http };
            completion.call(&raw mut status, self.request, self.reply);
        }
    }
}

/// `struct evrpc_request_wrapper`
#[repr(C)]
pub struct Call {
    /// First, as in a served call, since hooks are given either.
    context: Shared<Context>,
    pool: RefCell<Option<Shared<Pool>>>,
    path: CText,
    exchange: Exchange,
    completion: Cell<Option<Completion>>,
    http: OnceCell<Shared<Request>>,
    was_sent: Cell<bool>,
    /// Whether a pause made us keep the request beyond its completion.
    owns_http: Cell<bool>,
    timer: OwnedEvent,
    /// Follows the timer, so as to outlive it.
    timer_base: OnceCell<Shared<Base>>,
}

impl Call {
    pub fn new(
        pool: Option<Shared<Pool>>,
        name: &[u8],
        exchange: Exchange,
        completion: Option<Completion>,
    ) -> Result<Shared<Self>, OutOfMemory> {
        Shared::new(Self {
            context: Shared::new(Context::default())?,
            pool: RefCell::new(pool),
            path: path_of(name)?,
            exchange,
            completion: Cell::new(completion),
            http: OnceCell::new(),
            was_sent: Cell::new(false),
            owns_http: Cell::new(false),
            timer: OwnedEvent::default(),
            timer_base: OnceCell::new(),
        })
    }

    pub fn pool(&self) -> Option<Shared<Pool>> {
        self.pool.borrow().clone()
    }

    pub fn set_pool(&self, pool: Option<Shared<Pool>>) {
        self.pool.replace(pool);
    }

    pub fn set_completion(&self, completion: Option<Completion>) {
        self.completion.set(completion);
    }

    /// Hands the call to its pool. The callback runs even if that fails.
    pub fn submit(this: &Shared<Self>) -> Result<(), Failed> {
        let pool =
            this.pool().ok_or(Failed).inspect_err(|_| this.report(Outcome::Unstarted, None))?;
        Ok(pool.submit(this)?)
    }

    pub(super) fn start(this: &Shared<Self>, connection: Shared<Connection>) {
        let (Some(pool), Ok(http)) = (this.pool(), Request::new()) else {
            return this.finish(Outcome::Unstarted, None);
        };
        this.context.set_connection(Some(connection));
        let http = this.http.get_or_init(|| http);
        let body = http.output_buffer();
        if let Some(marshal) = this.exchange.marshal_request {
            marshal.call(body.as_ptr(), this.exchange.request);
        }
        pool.hooks.run(Direction::Output, http, &body, Method::new(this, Self::send));
    }

    fn send(this: &Shared<Self>, verdict: Verdict) {
        if verdict == Verdict::Terminate || Self::make_request(this).is_none() {
            this.http.get().inspect(|http| http.free());
            this.finish(Outcome::Unstarted, None);
        }
    }

    fn make_request(this: &Shared<Self>) -> Option<()> {
        let (http, connection) = (this.http.get()?, this.context.connection()?);
        if let Some(limit) = this.open_pool()?.time_limit() {
            let base = connection.transport().base()?;
            let base = this.timer_base.get_or_init(|| base);
            this.timer.bind(base, this, -1, What::empty(), Self::expire);
            this.timer.add(Some(limit.into())).ok()?;
        }
        this.was_sent.set(true);
        http.on_response(Method::new(this, Self::receive));
        connection.client()?.make_request(http, Verb::POST, &this.path).ok()
    }

    fn expire(this: &Shared<Self>, _: What) {
        this.http.get().inspect(|http| http.cancel());
        this.finish(Outcome::Timeout, None);
    }

    fn receive(this: &Shared<Self>, response: Option<Shared<Request>>) {
        this.timer.delete();
        let (Some(pool), Some(http)) = (this.pool(), response) else {
            return this.finish(Outcome::Timeout, None);
        };
        let next = Method::new(this, Self::read_reply);
        if pool.hooks.run(Direction::Input, &http, &http.input_buffer(), next) == Progress::Paused {
            http.own();
            this.owns_http.set(true);
        }
    }

    fn read_reply(this: &Shared<Self>, verdict: Verdict) {
        let Some(http) = this.http.get() else { return };
        let outcome = match verdict {
            Verdict::Terminate => Outcome::HookAborted,
            Verdict::Continue if this.unmarshal(http) => Outcome::Replied,
            Verdict::Continue => Outcome::BadPayload,
        };
        this.finish(outcome, Some(http));
        if this.owns_http.get() {
            http.free();
        }
    }

    fn unmarshal(&self, http: &Shared<Request>) -> bool {
        // A refused connection leaves an empty body, which could pass for a reply without fields.
        let was_answered = http.response_code() != 0;
        // A program that has freed its pool may have freed the reply too.
        let is_wanted = was_answered && self.open_pool().is_some();
        self.exchange.unmarshal_reply.filter(|_| is_wanted).is_some_and(|unmarshal| {
            unmarshal.call(self.exchange.reply, http.input_buffer().as_ptr()) != -1
        })
    }

    fn finish(&self, outcome: Outcome, http: Option<&Shared<Request>>) {
        self.timer.delete();
        if let Some(pool) = self.open_pool() {
            self.report(outcome, http);
            pool.pass_turn();
        }
    }

    pub(super) fn report(&self, outcome: Outcome, http: Option<&Shared<Request>>) {
        self.exchange.report(self.completion.get(), outcome, http);
    }

    fn open_pool(&self) -> Option<Shared<Pool>> {
        self.pool().filter(|pool| !pool.is_closed())
    }
}

impl Drop for Call {
    /// A hook or a marshalling function may have unwound before the request reached HTTP.
    fn drop(&mut self) {
        if let Some(http) = self.http.get().filter(|_| !self.was_sent.get()) {
            http.free();
        }
    }
}
