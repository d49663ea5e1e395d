//! Bufferevents: an input and an output buffer, and a [`Transport`] that fills and empties them.
//!
//! This file has the object and its life. Two counts govern that. [`Shared`] keeps the memory, so
//! nothing dangles. libevent's own *references* keep it working: the program starts with one. When
//! the last has gone and no call is in progress, the bufferevent is *released* and falls silent;
//! its *teardown* follows from the loop.

#![forbid(unsafe_code)]

mod callbacks;
mod close;
mod connect;
mod filter;
mod flow;
mod pair;
pub mod rate;
mod socket;
mod timers;
pub mod tls;
mod transport;
mod types;

use std::any::Any;
use std::cell::{Cell, OnceCell};
use std::ptr;

pub use close::{CloseCallback, Finishing};
pub use filter::FilterFunctions;
pub use socket::SMALLEST_READ;
pub use transport::{Connect, Transport};
pub use types::{
    Direction, Directions, Events, FlushMode, Notice, Options, Pause, Trigger, Wanted,
};

use self::socket::Socket;
use self::types::{FlagCell, State};
use crate::abi::bufferevent_layout as layout;
pub use crate::abi::bufferevent_layout::Watermark;
use crate::buffer::{Buffer, Change, End, Owner};
pub use crate::error::Failed;
use crate::event::{self, Base, Deferred, OwnedEvent};
use crate::mem::{Method, Shared, Slot, This, try_box};
use crate::sync::{Guard, Lock, LockKind};
use crate::util::log::warning;

pub type Result<T = ()> = std::result::Result<T, Failed>;
pub type Callbacks = layout::Callbacks<BufferEvent>;

/// `struct bufferevent`. An idle socket bufferevent is this one allocation and nothing more.
#[repr(C)]
pub struct BufferEvent {
    public: layout::Fields<Self, Base, OwnedEvent, Buffer>,
    input: Buffer,
    output: Buffer,
    kind: Kind,
    this: This<Self>,
    /// Where the events run: the current base if the program named none.
    base: Slot<Base>,
    lock: Lock,
    handler: Cell<Option<Method<Notice>>>,
    /// Delivers deferred callbacks and, in the end, the teardown.
    delivery: Deferred,
    before_poll: Deferred,
    extras: OnceCell<Box<Extras>>,
    references: Cell<u32>,
    /// Calls in progress, which put off the release.
    calls: Cell<u32>,
    due_events: Cell<Events>,
    due_errno: Cell<i16>,
    state: Cell<State>,
    paused: [Cell<Pause>; 2],
    options: Options,
}

enum Kind {
    /// By far the most common, so it is spared a second allocation.
    Socket(Socket),
    Other(Box<dyn Transport>),
}

/// What most bufferevents never need.
#[derive(Default)]
struct Extras {
    limits: rate::Limits,
    connecting: connect::Record,
}

/// Holds a bufferevent's lock, and keeps it from being released.
#[must_use]
pub struct Entered<'a> {
    bev: &'a BufferEvent,
    guard: Guard<'a>,
}

impl Drop for Entered<'_> {
    #[inline]
    fn drop(&mut self) {
        self.bev.end_call();
    }
}

impl BufferEvent {
    fn new(base: Option<&Shared<Base>>, options: Options, kind: Kind) -> Result<Shared<Self>> {
        if options.contains(Options::UNLOCK_CALLBACKS)
            && !options.contains(Options::DEFER_CALLBACKS)
        {
            warning!("BEV_OPT_UNLOCK_CALLBACKS requires BEV_OPT_DEFER_CALLBACKS");
            return Err(Failed);
        }
        let bev = Shared::new(Self {
            public: Default::default(),
            input: Buffer::new(),
            output: Buffer::new(),
            kind,
            this: This::default(),
            base: Slot::default(),
            lock: Lock::default(),
            handler: Cell::new(None),
            delivery: Deferred::default(),
            before_poll: Deferred::default(),
            extras: OnceCell::new(),
            references: Cell::new(1),
            calls: Cell::new(0),
            due_events: Cell::default(),
            due_errno: Cell::new(0),
            state: Cell::default(),
            paused: Default::default(),
            options,
        })?;
        bev.this.set(&bev);
        bev.public.base.set(base.map_or(ptr::null(), |base| base.as_ptr()));
        bev.base.replace(base.cloned().or_else(event::current_base));
        bev.public.enabled.set(Directions::WRITE.bits());
        for (pointer, buffer) in bev.public.buffers.iter().zip([&bev.input, &bev.output]) {
            buffer.embed_in(&bev);
            pointer.set(buffer);
        }
        bev.input.mark_as_input();
        bev.output.set_observed(true);
        Ok(bev)
    }

    /// Makes a bufferevent whose two events are plain timers. With `THREADSAFE` it shares the lock
    /// of the one `below`, or goes without if the program installed no lock callbacks.
    fn with_transport(
        base: &Shared<Base>,
        options: Options,
        below: Option<&Self>,
        transport: Box<dyn Transport>,
    ) -> Result<Shared<Self>> {
        let bev = Self::new(Some(base), options, Kind::Other(transport))?;
        if options.contains(Options::THREADSAFE) && crate::sync::locks_available() {
            bev.share_lock(below.unwrap_or(&bev))?;
        }
        bev.assign_timers();
        bev.public.keeper.set(&bev);
        Ok(bev)
    }

    pub fn shared(&self) -> Shared<Self> {
        self.this.get().clone()
    }

    pub fn input(&self) -> &Buffer {
        &self.input
    }

    pub fn output(&self) -> &Buffer {
        &self.output
    }

    pub fn options(&self) -> Options {
        self.options
    }

    pub fn base(&self) -> Option<Shared<Base>> {
        self.base.get()
    }

    /// The base that the program named, which is null after the 1.4 constructor.
    pub fn named_base(&self) -> *const Base {
        self.public.base.get()
    }

    /// The transport, if it is a `T`.
    pub fn transport<T: Transport>(&self) -> Option<&T> {
        (self.hooks() as &dyn Any).downcast_ref()
    }

    #[inline]
    fn hooks(&self) -> &dyn Transport {
        match &self.kind {
            Kind::Socket(socket) => socket,
            Kind::Other(transport) => &**transport,
        }
    }

    fn extras(&self) -> Option<&Extras> {
        self.extras.get().map(|extras| &**extras)
    }

    fn make_extras(&self) -> Result<&Extras> {
        if let Some(extras) = self.extras() {
            return Ok(extras);
        }
        let extras = try_box(Extras::default())?;
        Ok(self.extras.get_or_init(|| extras))
    }

    /// Keeps the program away from the ends of the buffers that belong to the transport.
    fn freeze_far_ends(&self) {
        self.input.freeze(End::Back);
        self.output.freeze(End::Front);
    }

    /// Gives the bufferevent and its buffers a lock, unless they have one.
    pub fn enable_locking(&self) -> Result {
        match self.underlying() {
            Some(below) => self.share_lock(&below),
            None => self.share_lock(self),
        }
    }

    fn share_lock(&self, owner: &Self) -> Result {
        if self.lock.is_enabled() {
            return Ok(());
        }
        if ptr::eq(self, owner) {
            self.lock.enable(LockKind::Recursive)?;
        } else {
            owner.enable_locking()?;
            self.lock.share(&owner.lock)?;
        }
        for buffer in [&self.input, &self.output] {
            // This fails for a buffer that the program gave a lock of its own, which will do.
            let _ = buffer.own_lock()?.share(&self.lock);
        }
        Ok(())
    }

    #[inline]
    pub fn enter(&self) -> Entered<'_> {
        self.entered(self.lock.guard())
    }

    /// `None` if another thread holds the lock.
    fn try_enter(&self) -> Option<Entered<'_>> {
        self.lock.try_guard().map(|guard| self.entered(guard))
    }

    #[inline]
    fn entered<'a>(&'a self, guard: Guard<'a>) -> Entered<'a> {
        self.begin_call();
        Entered { bev: self, guard }
    }

    /// Like [`Self::enter`], for a caller who will [`Self::unlock`].
    pub fn lock(&self) {
        self.lock.acquire();
        self.begin_call();
    }

    pub fn unlock(&self) {
        self.end_call();
        self.lock.release();
    }

    pub fn incref(&self) {
        let _guard = self.lock.guard();
        self.references.set(self.references.get().saturating_add(1));
    }

    /// Says whether that released the bufferevent.
    pub fn decref(&self) -> bool {
        let _guard = self.lock.guard();
        self.references.set(self.references.get().saturating_sub(1));
        self.release_if_unused();
        self.is_released()
    }

    /// Silences the bufferevent and gives up a reference.
    pub fn free(&self) {
        let _entered = self.enter();
        self.clear_callbacks();
        self.cancel_lookup();
        self.decref();
    }

    #[inline]
    fn begin_call(&self) {
        self.calls.set(self.calls.get().wrapping_add(1));
    }

    #[inline]
    fn end_call(&self) {
        self.calls.set(self.calls.get().wrapping_sub(1));
        self.release_if_unused();
    }

    #[inline]
    fn release_if_unused(&self) {
        if self.references.get() == 0 && self.calls.get() == 0 {
            self.release();
        }
    }

    #[inline]
    fn is_released(&self) -> bool {
        self.state.has(State::RELEASED)
    }

    #[inline(never)]
    fn release(&self) {
        if self.state.add(State::RELEASED) {
            return;
        }
        let this = self.shared();
        self.clear_callbacks();
        Direction::BOTH.into_iter().for_each(|direction| self.disarm(direction));
        self.stop_refills();
        let base = self.base().filter(|base| !base.is_closed());
        if let Some(base) = &base {
            self.before_poll.cancel(base);
            self.delivery.cancel(base);
            self.delivery.schedule_teardown(base, self.priority(), &this, Self::tear_down);
        }
        // This may release the bufferevent below, which a filter's cleanup must still find whole.
        self.hooks().release(self);
        if base.is_none() {
            Self::tear_down(&this);
        }
        // From here on the queued teardown holds the memory.
        self.public.keeper.take();
    }

    fn tear_down(bev: &Shared<Self>) {
        let _guard = bev.lock.guard();
        bev.hooks().teardown(bev);
        bev.input.reset();
        bev.output.reset();
        bev.drop_limits();
        bev.clear_callbacks();
    }
}

impl Owner for BufferEvent {
    #[inline]
    fn buffer_changed(bev: &Shared<Self>, buffer: &Buffer, change: Change) {
        if bev.is_released() {
            return;
        }
        if ptr::eq(buffer, &bev.input) {
            let _entered = bev.enter();
            bev.input_changed(change);
        } else if change.added > 0 {
            let _entered = bev.enter();
            bev.hooks().output_added(bev);
        }
    }
}
