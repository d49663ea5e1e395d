//! Calling the three callbacks, at once or deferred.

use std::ffi::c_short;

use super::socket::Socket;
use super::types::{FlagCell, State};
use super::{
    BufferEvent, Callbacks, Direction, Directions, Events, Notice, Options, Trigger, Wanted,
};
use crate::abi::bufferevent_layout::Driven;
use crate::abi::trace;
use crate::mem::{Method, Shared};
use crate::sys::Errno;

impl BufferEvent {
    pub fn callbacks(&self) -> Callbacks {
        let _guard = self.lock.guard();
        self.public.callbacks.get()
    }

    pub fn set_callbacks(&self, callbacks: Callbacks) {
        let _guard = self.lock.guard();
        self.public.callbacks.set(callbacks);
    }

    /// Lets an upper layer drive the bufferevent. It is reached through the callbacks that C sees,
    /// with its owner as their argument, so a program can replace them and put them back.
    pub fn set_handler(&self, handler: Method<Notice>, wanted: Wanted) {
        let _guard = self.lock.guard();
        let _replaced = self.handler.replace(Some(handler));
        self.want(wanted);
    }

    /// Points the `wanted` callbacks at the handler, and clears the others.
    pub fn want(&self, wanted: Wanted) {
        let _guard = self.lock.guard();
        let all = Callbacks::driven(self.handler_owner().cast_mut().cast());
        self.public.callbacks.set(Callbacks {
            read: all.read.filter(|_| wanted.contains(Wanted::READ)),
            write: all.write.filter(|_| wanted.contains(Wanted::WRITE)),
            event: all.event.filter(|_| wanted.contains(Wanted::EVENT)),
            argument: all.argument,
        });
    }

    pub fn clear_callbacks(&self) {
        let _guard = self.lock.guard();
        self.public.callbacks.set(Callbacks::NONE);
        self.handler.take();
    }

    /// Drops the handler of `owner`, and clears the callbacks unless another has taken them since.
    pub(super) fn remove_handler<T>(&self, owner: &Shared<T>) {
        let _guard = self.lock.guard();
        if self.public.callbacks.get().argument == owner.as_ptr().cast() {
            self.public.callbacks.set(Callbacks::NONE);
        }
        if self.handler_owner() == owner.as_ptr().cast_const().cast() {
            self.handler.take();
        }
    }

    fn handler_owner(&self) -> *const () {
        self.inspect_handler(Method::owner).unwrap_or(std::ptr::null())
    }

    #[inline]
    fn inspect_handler<R>(&self, inspect: impl FnOnce(&Method<Notice>) -> R) -> Option<R> {
        let handler = self.handler.take();
        let result = handler.as_ref().map(inspect);
        self.handler.set(handler);
        result
    }

    fn call_handler(&self, notice: Notice) {
        let guard = self.lock.guard();
        let handler = self.inspect_handler(Method::clone);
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
            self.due_events.add(events);
            self.due_errno.set(Errno::last_raw() as i16);
            self.schedule_delivery();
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
            self.state.add([State::READ_DUE, State::WRITE_DUE][direction]);
            self.schedule_delivery();
        } else if direction == Direction::Read {
            self.present_input(|| self.call(callbacks, Notice::Read));
        } else {
            self.call(callbacks, Notice::Write);
        }
    }

    /// Makes the read callback, and queues another if it leaves the input full.
    ///
    /// A full input stops the reads that would call the program again, so one that takes it piece
    /// by piece needs to be called without them. So does a parser that spends a call on deciding
    /// what to do. One that leaves the same input alone twice is left in peace.
    #[inline(always)]
    fn present_input(&self, call: impl FnOnce()) {
        let is_new = self.state.has(State::INPUT_CHANGED);
        self.state.clear(State::INPUT_CHANGED | State::OFFERED);
        call();
        if self.input_room() == Some(0)
            && self.is_enabled(Direction::Read)
            && (is_new || self.state.has(State::INPUT_CHANGED) || self.hooks().holds_input(self))
        {
            self.trigger(Directions::READ, Trigger::DEFER);
        }
    }

    #[inline]
    fn defers(&self, how: Trigger) -> bool {
        how.contains(Trigger::DEFER) || self.options.contains(Options::DEFER_CALLBACKS)
    }

    fn schedule_delivery(&self) {
        if let Some(base) = self.base().filter(|_| !self.is_released()) {
            self.delivery.schedule(&base, self.priority(), self.this.get(), Self::deliver);
        }
    }

    /// Whether the last read callback is still to run. Another would merge with it, and a
    /// program that takes a piece in each would be left with input.
    #[inline]
    pub(super) fn is_offer_queued(&self) -> bool {
        self.state.get().contains(State::OFFERED | State::READ_DUE) && self.delivery.is_queued()
    }

    /// Drops the callbacks that are due, so that news of one connection does not reach the next.
    pub fn forget_notices(&self) {
        let _guard = self.lock.guard();
        self.state.clear(State::READ_DUE | State::WRITE_DUE);
        self.due_events.take();
        self.transport::<Socket>().inspect(|socket| socket.forget_owed_callbacks());
    }

    /// Queues again what was due on another base.
    pub(super) fn redeliver(&self) {
        if self.state.has(State::READ_DUE | State::WRITE_DUE) || !self.due_events.get().is_empty() {
            self.schedule_delivery();
        }
    }

    /// Each step looks at what is due when its turn comes, and at the callbacks set by then.
    fn deliver(bev: &Shared<Self>) {
        let mut entered = bev.enter();
        trace::note_descriptor(|| bev.fd());
        let mut call = |notice| {
            let callbacks = bev.public.callbacks.get();
            let call = || {
                if matches!(notice, Notice::Event(_)) {
                    Errno::set_raw(bev.due_errno.get().into());
                }
                bev.call(callbacks, notice);
            };
            if bev.options.contains(Options::UNLOCK_CALLBACKS) {
                entered.guard.unlocked(call);
            } else {
                call();
            }
        };
        let takes = |wanted| bev.takes_now(wanted);
        if takes(Wanted::EVENT) && bev.due_events.clear(Events::CONNECTED) {
            call(Notice::Event(Events::CONNECTED));
        }
        if takes(Wanted::READ) && bev.state.clear(State::READ_DUE) {
            bev.present_input(|| call(Notice::Read));
        }
        if takes(Wanted::WRITE) && bev.state.clear(State::WRITE_DUE) {
            call(Notice::Write);
        }
        if takes(Wanted::EVENT) && !bev.due_events.get().is_empty() {
            call(Notice::Event(bev.due_events.take()));
        }
    }

    /// As in libevent, what is due to a callback that the program has since removed stays due until
    /// a later delivery. An upper layer that stops listening has no use for old news.
    fn takes_now(&self, wanted: Wanted) -> bool {
        let callbacks = self.public.callbacks.get();
        let is_set = match wanted {
            Wanted::READ => callbacks.read.is_some(),
            Wanted::WRITE => callbacks.write.is_some(),
            _ => callbacks.event.is_some(),
        };
        is_set || !self.handler_owner().is_null()
    }

    #[inline(always)]
    fn call(&self, callbacks: Callbacks, notice: Notice) {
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
