//! TLS stacked on another bufferevent, whose buffers hold the records.

use std::cell::Cell;

use super::engine::{Ending, Engine, Stop};
use crate::bufferevent::types::FlagCell;
use crate::bufferevent::{
    BufferEvent, Direction, Directions, Events, Notice, Options, Pause, Result, Transport, Trigger,
};
use crate::event::Base;
use crate::mem::{Shared, try_box};
use crate::sys::tls::{Channel, Role, Session, Stream};
use crate::sys::{Errno, Fd, Room};
use crate::util::finally::finally;

/// How much may pile up below while the program has never enabled reading.
const MAX_UNASKED_INPUT: usize = 256 << 10;

pub(super) struct TlsFilter {
    pub engine: Engine,
    below: Shared<BufferEvent>,
    /// Tasks that are running further up the stack, and will see to any new work.
    running: Cell<Directions>,
    /// As in libevent, the reading below that a handshake needs goes on after it, until the program
    /// enables or disables reading. One that only writes thus learns of the end of the connection.
    reads_unasked: Cell<bool>,
    /// How TLS has ended. It is reported once the data before it has been.
    ending: Cell<Option<Ending>>,
    /// How the stream below has ended. It is reported after what was in it, if TLS found no end.
    ending_below: Cell<Option<Ending>>,
}

impl BufferEvent {
    /// With no `role` the handshake is taken to be over.
    pub fn tls_filter(
        base: &Shared<Base>,
        below: &Self,
        session: Box<dyn Session>,
        role: Option<Role>,
        options: Options,
    ) -> Result<Shared<Self>> {
        let engine = Engine::new(session, role)?;
        engine.attach(Channel::stream(try_box(below.shared())?))?;
        let filter = try_box(TlsFilter {
            engine,
            below: below.shared(),
            running: Cell::new(Directions::empty()),
            reads_unasked: Cell::new(role.is_some()),
            ending: Cell::new(None),
            ending_below: Cell::new(None),
        })?;
        let bev = Self::with_transport(base, options, Some(below), filter)?;
        let _entered = below.enter();
        bev.stack_on(below);
        below.set_watermark(Directions::READ, 0, 0);
        let _ = below.enable(Directions::all());
        let _ = bev.enable(Directions::WRITE);
        Ok(bev)
    }

    /// Whether bytes written now would have somewhere to go.
    fn leads_anywhere(&self) -> bool {
        match self.underlying() {
            Some(below) => below.leads_anywhere(),
            None => self.fd() >= 0 || self.partner().is_some(),
        }
    }
}

impl Stream for Shared<BufferEvent> {
    fn receive(&self, room: &mut Room<'_>) -> std::result::Result<(), Errno> {
        let _guard = self.input.lock();
        room.put(&self.input.front());
        match room.filled() {
            0 => Err(Errno::EAGAIN),
            count => self.input.drain(count).map_err(|_| Errno::EAGAIN),
        }
    }

    fn send(&self, bytes: &[u8]) -> std::result::Result<usize, Errno> {
        match self.output_room().unwrap_or(usize::MAX).min(bytes.len()) {
            0 => Err(Errno::EAGAIN),
            count => self.output.append(&bytes[..count]).map(|()| count).map_err(|_| Errno::ENOMEM),
        }
    }

    fn backlog(&self) -> [usize; 2] {
        [self.input.len(), self.output.len()]
    }
}

impl TlsFilter {
    /// Encrypts nothing until `queue` has returned.
    pub fn holding_output<R>(&self, bev: &BufferEvent, queue: impl FnOnce() -> R) -> R {
        if self.running.add(Directions::WRITE) {
            return queue();
        }
        let result = finally(queue, || _ = self.running.clear(Directions::WRITE));
        self.work_quietly(bev, Directions::WRITE);
        result
    }

    /// Does all that can be done. It calls back directly, so it runs only from the loop.
    fn pump(&self, bev: &BufferEvent) {
        if self.engine.is_busy() {
            return bev.defer_work();
        }
        if !self.engine.is_open() && !self.engine.is_held(bev) && self.below.leads_anywhere() {
            match self.engine.shake_hands(bev) {
                Ok(()) => {
                    self.write(bev);
                    bev.report_event(Events::CONNECTED);
                }
                Err(stop) => self.note(stop),
            }
        }
        self.read(bev, Trigger::empty());
        self.write(bev);
        self.report_ending(bev);
        self.update(bev);
    }

    /// Lets the bufferevent below read only while we have a use for its bytes.
    fn update(&self, bev: &BufferEvent) {
        let _entered = self.below.enter();
        let wanted = self.engine.interest(bev).contains(Directions::READ)
            || (self.reads_unasked.get() && self.below.input.len() < MAX_UNASKED_INPUT);
        self.below.set_paused(Direction::Read, Pause::ABOVE, !wanted);
    }

    fn note_choice(&self, directions: Directions) {
        if directions.contains(Directions::READ) {
            self.reads_unasked.set(false);
        }
    }

    fn note(&self, stop: Stop) {
        if let Stop::Ended(ending) = stop {
            self.ending.set(self.ending.get().or(Some(ending)));
        }
    }

    fn can(&self, bev: &BufferEvent, task: Direction) -> bool {
        // The data that came with a close_notify may still be answered.
        let bars = |Ending(events, _)| events.intersects(task.event() | Events::ERROR);
        !self.ending.get().is_some_and(bars) && self.engine.waits_for(bev, task).is_some()
    }

    /// Decrypts what has come, and calls back for it.
    fn read(&self, bev: &BufferEvent, how: Trigger) {
        if self.running.add(Directions::READ) {
            return;
        }
        while self.read_records(bev) {
            bev.note_progress(Direction::Read);
            bev.trigger(Directions::READ, how);
        }
        self.running.clear(Directions::READ);
    }

    /// Says whether any text came.
    fn read_records(&self, bev: &BufferEvent) -> bool {
        let is_blocked_below =
            || self.engine.waits_for(bev, Direction::Read) == Some(Direction::Write);
        let mut has_read = false;
        while self.can(bev, Direction::Read)
            && (self.holds_input(bev) || is_blocked_below())
            && self.engine.read_record(bev).map_err(|stop| self.note(stop)).is_ok()
        {
            has_read = true;
        }
        has_read
    }

    fn write(&self, bev: &BufferEvent) {
        if !self.can(bev, Direction::Write) || self.running.add(Directions::WRITE) {
            return;
        }
        let sent_before = self.engine.traffic(Direction::Write);
        self.engine.write_records(bev).unwrap_or_else(|stop| self.note(stop));
        if self.engine.traffic(Direction::Write) != sent_before {
            bev.note_progress(Direction::Write);
        }
        self.running.clear(Directions::WRITE);
    }

    /// Works inside a call of the program's, and leaves to the loop whatever would call it back.
    fn work_quietly(&self, bev: &BufferEvent, directions: Directions) {
        let must_wait = self.engine.is_busy() || !self.engine.is_open();
        if !must_wait && directions.contains(Directions::READ) {
            self.read(bev, Trigger::DEFER);
        }
        if !must_wait && directions.contains(Directions::WRITE) {
            self.write(bev);
        }
        if must_wait || self.ending.get().or(self.ending_below.get()).is_some() {
            bev.defer_work();
        }
        self.update(bev);
    }

    fn report_ending(&self, bev: &BufferEvent) {
        let is_drained =
            || !self.engine.is_open() || self.reads_unasked.get() || !self.holds_input(bev);
        let below = self.ending_below.get().filter(|_| is_drained());
        let Some(ending) = self.ending.get().or(below) else { return };
        // As on a socket, close_notify is noticed only while reading.
        if ending.0 == Events::READING | Events::EOF && !bev.is_running(Direction::Read) {
            return;
        }
        if bev.is_callback_deferred(Direction::Read) || self.running.has(Directions::READ) {
            return bev.defer_work();
        }
        self.forget_endings();
        self.engine.end(bev, ending, Trigger::empty());
    }

    fn forget_endings(&self) {
        self.ending.set(None);
        self.ending_below.set(None);
    }

    fn on_event_below(&self, bev: &BufferEvent, events: Events) {
        let errno = Errno::last();
        let events = events - Events::CONNECTED;
        if events.intersects(Events::EOF | Events::ERROR) {
            self.engine.note_failure();
        }
        if events.contains(Events::READING | Events::ERROR) {
            self.ending_below.set(Some(Ending(events, errno)));
        } else if events.contains(Events::EOF) {
            self.ending_below.set(Some(Ending(self.engine.settings.dirty_shutdown(), errno)));
        } else if !events.is_empty() {
            return bev.report_event(events);
        }
        self.pump(bev);
    }
}

impl Transport for TlsFilter {
    fn start(&self, bev: &BufferEvent, directions: Directions) -> Result {
        self.engine.start(directions);
        self.note_choice(directions);
        directions.each().try_for_each(|direction| bev.restart_timer(direction))?;
        self.work_quietly(bev, directions);
        Ok(())
    }

    fn stop(&self, bev: &BufferEvent, directions: Directions) -> Result {
        self.note_choice(directions);
        directions.each().for_each(|direction| bev.disarm(direction));
        self.update(bev);
        Ok(())
    }

    fn output_added(&self, bev: &BufferEvent) {
        self.engine.output_added();
        self.work_quietly(bev, Directions::WRITE);
    }

    fn holds_input(&self, bev: &BufferEvent) -> bool {
        !self.below.input.is_empty() || self.engine.holds_input(bev)
    }

    fn deferred_work(&self, bev: &BufferEvent) {
        self.pump(bev);
    }

    fn on_underlying(&self, bev: &BufferEvent, notice: Notice) {
        match notice {
            Notice::Event(events) => self.on_event_below(bev, events),
            Notice::Write if self.engine.take_closing() => bev.report_write(),
            Notice::Read | Notice::Write => self.pump(bev),
        }
    }

    fn underlying(&self) -> Option<Shared<BufferEvent>> {
        Some(self.below.clone())
    }

    fn set_fd(&self, bev: &BufferEvent, fd: Fd) -> Result {
        self.forget_endings();
        self.engine.restart()?;
        if fd < 0 {
            // As in libevent, the bufferevent below keeps its descriptor.
            self.engine.stop(Directions::all());
            return self.stop(bev, Directions::all());
        }
        if !self.engine.is_open() && Direction::BOTH.iter().any(|&way| self.engine.traffic(way) > 0)
        {
            // Records of the old connection would be nonsense to the new one.
            self.below.input.clear();
            self.below.output.clear();
        }
        self.below.set_fd(fd)?;
        self.below.enable(Directions::all())?;
        self.work_quietly(bev, Directions::all());
        self.timeouts_changed(bev)
    }

    fn has_priority(&self) -> bool {
        true
    }

    fn finish_output(&self, bev: &BufferEvent) -> Result<bool> {
        self.engine.finish_output(bev)
    }

    fn release(&self, bev: &BufferEvent) {
        self.engine.release(bev);
        let _entered = self.below.enter();
        bev.unstack(&self.below);
    }

    fn teardown(&self, _bev: &BufferEvent) {
        self.engine.tear_down();
    }
}
