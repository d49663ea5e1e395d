//! Bufferevents: an input and an output buffer, and a [`Transport`] that fills and empties them.
//!
//! This file has the object. Each other file has one concern, with the state that only it touches.
//! The callbacks, watermarks and timeouts lie in the fields that C can see.

#![forbid(unsafe_code)]

mod callbacks;
mod close;
mod connect;
mod deferred;
mod events;
mod filter;
mod flow;
mod full_input;
mod lifetime;
mod load;
mod pair;
pub mod rate;
mod sizes;
mod socket;
pub mod tls;
mod transport;
mod types;

use std::any::Any;
use std::cell::{Cell, OnceCell};
use std::ptr;

pub use close::{CloseCallback, Finishing};
pub use filter::FilterFunctions;
pub use lifetime::Entered;
pub use transport::{Connect, Transport};
pub use types::{
    Direction, Directions, Events, FlushMode, Notice, Options, Pause, Trigger, Wanted,
};

use self::socket::Socket;
use crate::abi::bufferevent_layout as layout;
pub use crate::abi::bufferevent_layout::Watermark;
use crate::buffer::{Buffer, Change, End, Owner};
use crate::diagnostics::Load;
pub use crate::error::Failed;
use crate::event::{self, Base, OwnedEvent};
use crate::mem::{Shared, Slot, This, fixed_fields, try_box};
use crate::sync::Lock;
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
    options: Options,
    lifetime: lifetime::Lifetime,
    handler: callbacks::Handler,
    agenda: deferred::Agenda,
    pauses: flow::Pauses,
    read_ahead: sizes::ReadAhead,
    /// Since the read callback was last called; kept only under a high watermark.
    input_has_changed: Cell<bool>,
    /// A write callback is wanted once the layers below have sent everything too.
    awaits_sending: Cell<bool>,
    extras: OnceCell<Box<Extras>>,
}

fixed_fields!(BufferEvent { This<BufferEvent>: this; Buffer: input, output; });

enum Kind {
    /// By far the most common, so it is spared a second allocation.
    Socket(Socket),
    Other(Box<dyn Transport>),
}

/// What most bufferevents never need.
#[derive(Default)]
struct Extras {
    max_single: sizes::MaxSingle,
    meter: Slot<rate::Meter>,
    slow_repeat: Slot<full_input::SlowRepeat>,
    share: load::Share,
    connecting: connect::Record,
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
            options,
            lifetime: Default::default(),
            handler: Default::default(),
            agenda: Default::default(),
            pauses: Default::default(),
            read_ahead: Default::default(),
            input_has_changed: Cell::new(false),
            awaits_sending: Cell::new(false),
            extras: OnceCell::new(),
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
        bev.obey_max_transfer()?;
        bev.start_sharing_load()?;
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
        bev.hand_over();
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
        (self.ops() as &dyn Any).downcast_ref()
    }

    #[inline]
    fn ops(&self) -> &dyn Transport {
        match &self.kind {
            Kind::Socket(socket) => socket,
            Kind::Other(transport) => &**transport,
        }
    }

    #[inline]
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
}

impl Owner for BufferEvent {
    #[inline]
    fn buffer_changed(bev: &Shared<Self>, buffer: &Buffer, change: Change) {
        if bev.is_released() {
            return;
        }
        if ptr::eq(buffer, &bev.input) {
            bev.update_load(Load::Input);
            return bev.input_changed(change);
        }
        bev.update_load(Load::Output);
        if change.added > 0 {
            let _entered = bev.enter();
            if change.before == 0 {
                bev.ops().output_begun(bev);
            }
            bev.ops().output_added(bev);
        }
    }
}
