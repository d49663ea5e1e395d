//! What a bufferevent leaves for the loop: deferred callbacks, its transport's work, its teardown.

use std::cell::Cell;

use bitflags::bitflags;

use super::types::FlagCell;
use super::{BufferEvent, Direction, Events, Notice, Options, Wanted};
use crate::abi::trace;
use crate::event::{Base, Deferred};
use crate::mem::Shared;
use crate::sys::Errno;

/// One place in the base's queue, and what is to be done when its turn comes.
#[derive(Default)]
pub(super) struct Agenda {
    task: Deferred,
    due: Cell<Due>,
    /// What the event callback is to be told, and `errno` as it was at the last of them.
    events: Cell<Events>,
    errno: Cell<i16>,
}

bitflags! {
    #[derive(Clone, Copy, Default)]
    struct Due: u8 {
        const READ_CALLBACK = 1;
        const WRITE_CALLBACK = 2;
        const TRANSPORT_WORK = 4;
    }
}

impl BufferEvent {
    pub(super) fn defer_callback(&self, direction: Direction) {
        self.agenda.due.add([Due::READ_CALLBACK, Due::WRITE_CALLBACK][direction]);
        self.schedule_agenda();
    }

    pub(super) fn defer_event(&self, events: Events) {
        self.agenda.events.add(events);
        self.agenda.errno.set(Errno::last_raw() as i16);
        self.schedule_agenda();
    }

    /// Has the loop call [`super::Transport::deferred_work`], after any callbacks that are due.
    pub(super) fn defer_work(&self) {
        self.agenda.due.add(Due::TRANSPORT_WORK);
        self.schedule_agenda();
    }

    /// Takes the place of everything else on the agenda.
    pub(super) fn defer_teardown(&self, base: &Base) {
        self.agenda.task.cancel(base);
        self.agenda.task.schedule_teardown(base, self.priority(), self.this.get(), Self::tear_down);
    }

    pub(super) fn is_callback_deferred(&self, direction: Direction) -> bool {
        self.agenda.due.has([Due::READ_CALLBACK, Due::WRITE_CALLBACK][direction])
    }

    /// Drops the callbacks that are due, so that news of one connection does not reach the next.
    pub fn forget_notices(&self) {
        let _guard = self.lock.guard();
        self.agenda.due.clear(Due::READ_CALLBACK | Due::WRITE_CALLBACK);
        self.agenda.events.take();
        self.cancel_slow_repeat();
    }

    /// Queues on the present base what was due on the `old` one.
    pub(super) fn move_agenda(&self, old: Option<&Base>) {
        old.inspect(|old| self.agenda.task.cancel(old));
        if !self.agenda.due.get().is_empty() || !self.agenda.events.get().is_empty() {
            self.schedule_agenda();
        }
    }

    fn schedule_agenda(&self) {
        if let Some(base) = self.base().filter(|_| !self.is_released()) {
            self.agenda.task.schedule(
                &base,
                self.call_priority(),
                self.this.get(),
                Self::run_agenda,
            );
        }
    }

    /// Each step looks at what is due when its turn comes, and at the callbacks set by then.
    fn run_agenda(bev: &Shared<Self>) {
        let mut entered = bev.enter();
        trace::note_descriptor(|| bev.fd());
        let Agenda { due, events, errno, .. } = &bev.agenda;
        let mut call = |notice| {
            let callbacks = bev.public.callbacks.get();
            let call = || {
                if matches!(notice, Notice::Event(_)) {
                    Errno::set_raw(errno.get().into());
                }
                bev.call(callbacks, notice);
            };
            if bev.options.contains(Options::UNLOCK_CALLBACKS) {
                entered.unlocked(call);
            } else {
                call();
            }
        };
        if bev.listens_for(Wanted::EVENT) && events.clear(Events::CONNECTED) {
            call(Notice::Event(Events::CONNECTED));
        }
        if bev.listens_for(Wanted::READ) && due.clear(Due::READ_CALLBACK) {
            bev.call_reader(|| call(Notice::Read));
        }
        if bev.listens_for(Wanted::WRITE) && due.clear(Due::WRITE_CALLBACK) {
            call(Notice::Write);
        }
        if bev.listens_for(Wanted::EVENT) && !events.get().is_empty() {
            call(Notice::Event(events.take()));
        }
        if due.clear(Due::TRANSPORT_WORK) && bev.is_referenced() {
            bev.ops().deferred_work(bev);
        }
    }
}
