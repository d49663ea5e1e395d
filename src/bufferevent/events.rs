//! The two events, `ev_read` and `ev_write`, with their timeouts, priority and base.
//!
//! For a transport on a descriptor they wait for it; for the others they are plain timers.

use std::ffi::c_int;
use std::time::Duration;

use libc::timeval;

use super::socket::batch;
use super::{BufferEvent, Direction, Failed, Kind, Result, Transport};
use crate::diagnostics::Load;
use crate::event::{Base, OwnedEvent, Readiness, Timeout, What};
use crate::mem::Shared;
use crate::sys::Fd;
use crate::sys::clock::{Micros, to_timeval};

impl BufferEvent {
    /// `None` and zero both mean no timeout.
    pub fn set_timeouts(&self, read: Option<Duration>, write: Option<Duration>) -> Result {
        let convert =
            |span: Duration| to_timeval(span.as_micros().try_into().unwrap_or(Micros::MAX));
        self.set_raw_timeouts(read.map(convert), write.map(convert))
    }

    /// Takes the values as C spells them, so they may be common timeouts.
    pub fn set_raw_timeouts(&self, read: Option<timeval>, write: Option<timeval>) -> Result {
        let _entered = self.enter();
        for (field, timeout) in self.public.timeouts.iter().zip([read, write]) {
            field.set(timeout.unwrap_or(to_timeval(0)));
        }
        if self.is_released() { Ok(()) } else { self.ops().timeouts_changed(self) }
    }

    #[inline]
    pub fn raw_timeout(&self, direction: Direction) -> Option<timeval> {
        let timeout = self.public.timeouts[direction].get();
        (timeout.tv_sec != 0 || timeout.tv_usec != 0).then_some(timeout)
    }

    #[inline]
    pub(super) fn timeout(&self, direction: Direction) -> Option<Timeout> {
        self.raw_timeout(direction).map(Timeout::from)
    }

    #[inline]
    pub fn priority(&self) -> u8 {
        self.event(Direction::Read).priority()
    }

    /// That of deferred calls. A change that fails halfway reaches only the read event, and not them.
    #[inline]
    pub(super) fn call_priority(&self) -> u8 {
        self.event(Direction::Write).priority()
    }

    pub fn set_priority(&self, priority: c_int) -> Result {
        let _entered = self.enter();
        if !self.ops().has_priority() {
            return Err(Failed);
        }
        self.public.events.iter().try_for_each(|event| event.set_priority(priority))
    }

    /// Moves an idle socket bufferevent to another base.
    pub fn set_base(&self, base: &Shared<Base>) -> Result {
        let _entered = self.enter();
        let is_busy = |event: &OwnedEvent| !event.pending(What::all()).is_empty();
        if !matches!(self.kind, Kind::Socket(_)) || self.public.events.iter().any(is_busy) {
            return Err(Failed);
        }
        let fd = self.fd();
        self.public.base.set(base.as_ptr());
        self.hurry_slow_repeat();
        self.stop_sharing_load();
        let old = self.base.replace(Some(base.clone()));
        old.as_ref().inspect(|old| batch::leave(self, old));
        // Without memory, it is only left out of the figures.
        let _ = self.start_sharing_load();
        self.assign_events(fd);
        self.move_agenda(old.as_deref());
        if !self.output.is_empty() {
            self.ops().output_added(self);
        }
        Ok(())
    }

    #[inline]
    pub(super) fn event(&self, direction: Direction) -> &OwnedEvent {
        &self.public.events[direction]
    }

    /// Makes both events idle, and persistent on `fd` at the default priority.
    pub(super) fn assign_events(&self, fd: Fd) {
        self.bind_events(fd, [What::READ | What::PERSIST, What::WRITE | What::PERSIST]);
        self.update_load(Load::Connections);
    }

    pub(super) fn assign_timers(&self) {
        self.bind_events(-1, [What::empty(); 2]);
    }

    fn bind_events(&self, fd: Fd, [reading, writing]: [What; 2]) {
        let this = self.this.get();
        let Some(base) = self.base() else {
            return self.public.events.iter().for_each(|event| event.remember_fd(fd));
        };
        self.event(Direction::Read).bind(&base, this, fd, reading, |bev, what| {
            bev.on_fired(Direction::Read, what);
        });
        self.event(Direction::Write).bind(&base, this, fd, writing, |bev, what| {
            bev.on_fired(Direction::Write, what);
        });
    }

    #[inline(always)]
    fn on_fired(&self, direction: Direction, what: What) {
        let _entered = self.enter();
        if !self.is_released() {
            // Readiness wins over a timeout that expired in the same turn.
            let timed_out = what == What::TIMEOUT;
            // Not through `ops`, so that a socket's I/O is inlined.
            match &self.kind {
                Kind::Socket(socket) => socket.on_event(self, direction, timed_out),
                Kind::Other(transport) => transport.on_event(self, direction, timed_out),
            }
        }
    }

    /// Waits for the descriptor, and restarts the timeout.
    #[inline]
    pub(super) fn arm(&self, direction: Direction) -> Result {
        // A socket that is given output is nearly always writable.
        let readiness = match direction {
            Direction::Read => Readiness::Unknown,
            Direction::Write => Readiness::Likely,
        };
        self.event(direction).add_expecting(readiness, self.timeout(direction))
    }

    #[inline]
    pub(super) fn disarm(&self, direction: Direction) {
        self.event(direction).delete();
    }

    #[inline]
    pub(super) fn is_armed(&self, direction: Direction) -> bool {
        self.event(direction).is_inserted()
    }

    /// Applies new timeouts to the events that wait for the descriptor.
    pub(super) fn rearm_pending(&self) -> Result {
        for direction in Direction::BOTH {
            let event = self.event(direction);
            match self.timeout(direction) {
                None => event.remove_timer(),
                _ if !self.is_armed(direction) => {}
                timeout => event.add(timeout)?,
            }
        }
        Ok(())
    }

    /// Restarts a plain timer, if the direction has a timeout.
    pub(super) fn restart_timer(&self, direction: Direction) -> Result {
        match self.timeout(direction) {
            Some(timeout) if !self.is_released() => self.event(direction).add(Some(timeout)),
            _ => Ok(()),
        }
    }

    /// Bytes have moved, which restarts the timer unless the direction has stopped meanwhile.
    pub(super) fn note_progress(&self, direction: Direction) {
        if self.is_running(direction) {
            let _ = self.restart_timer(direction);
        }
    }
}
