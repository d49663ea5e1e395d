//! The three callbacks: setting them, and deciding when to call them.

use std::cell::Cell;
use std::ffi::c_short;

use super::{
    BufferEvent, Callbacks, Direction, Directions, Events, Notice, Options, Trigger, Wanted,
};
use crate::abi::bufferevent_layout::Driven;
use crate::diagnostics::leaks;
use crate::mem::{Method, Shared};

/// The Rust function of an upper layer that drives the bufferevent, if one does.
#[derive(Default)]
pub(super) struct Handler(Cell<Option<Method<Notice>>>);

impl Handler {
    #[inline]
    fn inspect<R>(&self, inspect: impl FnOnce(&Method<Notice>) -> R) -> Option<R> {
        let method = self.0.take();
        let result = method.as_ref().map(inspect);
        self.0.set(method);
        result
    }

    fn owner(&self) -> *const () {
        self.inspect(Method::owner).unwrap_or_default()
    }
}

impl BufferEvent {
    pub fn callbacks(&self) -> Callbacks {
        let _guard = self.lock.guard();
        self.public.callbacks.get()
    }

    pub fn set_callbacks(&self, callbacks: Callbacks) {
        let _guard = self.lock.guard();
        self.public.callbacks.set(callbacks);
        let data = callbacks.read.or(callbacks.write).map(|callback| callback.function() as usize);
        let event = callbacks.event.map(|callback| callback.function() as usize);
        leaks::note_callback(self, data.or(event).unwrap_or(0));
    }

    /// Lets an upper layer drive the bufferevent. It is reached through the callbacks that C sees,
    /// with its owner as their argument, so a program can replace them and put them back.
    pub fn set_handler(&self, handler: Method<Notice>, wanted: Wanted) {
        let _guard = self.lock.guard();
        let _replaced = self.handler.0.replace(Some(handler));
        self.want(wanted);
    }

    /// Points the `wanted` callbacks at the handler, and clears the others.
    pub fn want(&self, wanted: Wanted) {
        let _guard = self.lock.guard();
        let all = Callbacks::driven(self.handler.owner().cast_mut().cast());
        self.set_callbacks(Callbacks {
            read: all.read.filter(|_| wanted.contains(Wanted::READ)),
            write: all.write.filter(|_| wanted.contains(Wanted::WRITE)),
            event: all.event.filter(|_| wanted.contains(Wanted::EVENT)),
            argument: all.argument,
        });
    }

    pub fn clear_callbacks(&self) {
        let _guard = self.lock.guard();
        self.public.callbacks.set(Callbacks::NONE);
        self.handler.0.take();
    }

    /// Drops the handler of `owner`, and clears the callbacks unless another has taken them since.
    pub(super) fn remove_handler<T>(&self, owner: &Shared<T>) {
        let _guard = self.lock.guard();
        if self.public.callbacks.get().argument == owner.as_ptr().cast() {
            self.public.callbacks.set(Callbacks::NONE);
        }
        if self.handler.owner() == owner.as_ptr().cast_const().cast() {
            self.handler.0.take();
        }
    }

    fn call_handler(&self, notice: Notice) {
        let guard = self.lock.guard();
        let handler = self.handler.inspect(Method::clone);
        drop(guard);
        if let Some(handler) = handler {
            handler.call(notice);
        }
    }

    pub fn trigger(&self, directions: Directions, how: Trigger) {
        let _entered = self.enter();
        directions.each().for_each(|direction| self.report_data(direction, how));
    }

    pub fn trigger_event(&self, events: Events, how: Trigger) {
        let _entered = self.enter();
        if self.public.callbacks.get().event.is_none() {
            return;
        }
        if self.defers(how) {
            self.defer_event(events);
        } else {
            self.call(self.public.callbacks.get(), Notice::Event(events));
        }
    }

    /// Passes on a callback of the underlying bufferevent, or reports an event of this one.
    pub(super) fn report_event(&self, events: Events) {
        self.trigger_event(events, Trigger::empty());
    }

    #[inline]
    pub(super) fn report_read(&self) {
        self.report_data(Direction::Read, Trigger::empty());
    }

    #[inline]
    pub(super) fn report_write(&self) {
        self.report_data(Direction::Write, Trigger::empty());
    }

    #[inline(always)]
    fn report_data(&self, direction: Direction, how: Trigger) {
        let callbacks = self.public.callbacks.get();
        let low = self.public.watermarks[direction].get().low;
        let (wanted, due) = match direction {
            Direction::Read => (callbacks.read.is_some(), self.input.len() >= low),
            Direction::Write => (callbacks.write.is_some(), self.output.len() <= low),
        };
        if !wanted || !(due || how.contains(Trigger::IGNORE_WATERMARKS)) {
            return;
        }
        if self.defers(how) {
            self.defer_callback(direction);
        } else if direction == Direction::Read {
            self.call_reader(|| self.call(callbacks, Notice::Read));
        } else {
            self.call(callbacks, Notice::Write);
        }
    }

    #[inline]
    fn defers(&self, how: Trigger) -> bool {
        how.contains(Trigger::DEFER) || self.options.contains(Options::DEFER_CALLBACKS)
    }

    /// As in libevent, what is due to a callback that the program has since removed stays due until
    /// a later delivery. An upper layer that stops listening has no use for old news.
    pub(super) fn listens_for(&self, wanted: Wanted) -> bool {
        let callbacks = self.public.callbacks.get();
        let is_set = match wanted {
            Wanted::READ => callbacks.read.is_some(),
            Wanted::WRITE => callbacks.write.is_some(),
            _ => callbacks.event.is_some(),
        };
        is_set || !self.handler.owner().is_null()
    }

    #[inline(always)]
    pub(super) fn call(&self, callbacks: Callbacks, notice: Notice) {
        let (bev, argument) = (self.this.get().as_ptr(), callbacks.argument);
        match notice {
            Notice::Read => callbacks.read.map(|read| read.call(bev, argument)),
            Notice::Write => callbacks.write.map(|write| write.call(bev, argument)),
            Notice::Event(what) => {
                callbacks.event.map(|event| event.call(bev, what.bits(), argument))
            }
        };
    }
}

impl Driven for BufferEvent {
    fn on_read(&self) {
        self.call_handler(Notice::Read);
    }

    fn on_write(&self) {
        self.call_handler(Notice::Write);
    }

    fn on_event(&self, what: c_short) {
        self.call_handler(Notice::Event(Events::from_bits_retain(what)));
    }
}
