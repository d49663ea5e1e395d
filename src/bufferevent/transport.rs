//! What the kinds of bufferevent differ in, and how one is stacked on another.

use std::any::Any;
use std::iter;

use super::{
    BufferEvent, Direction, Directions, Events, Failed, FlushMode, Notice, Options, Pause, Result,
    Wanted,
};
use crate::mem::{Method, Shared};
use crate::sys::{self, Fd};

/// How a call of `connect` went.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Connect {
    InProgress,
    Done,
    Refused,
}

/// Moves bytes between a bufferevent's buffers and whatever lies below. Each hook runs with the
/// bufferevent entered, and any callback that it causes may enter it again.
pub trait Transport: Any {
    /// These directions are enabled and not paused. Also called if they were so already.
    fn start(&self, bev: &BufferEvent, directions: Directions) -> Result;

    /// These directions were disabled or paused.
    fn stop(&self, bev: &BufferEvent, directions: Directions) -> Result;

    fn output_added(&self, bev: &BufferEvent);

    /// Comes before [`Self::output_added`] if the output was empty.
    fn output_begun(&self, _bev: &BufferEvent) {}

    /// The input was drained under a high watermark, or the mark was moved.
    fn input_room_made(&self, _bev: &BufferEvent) {}

    /// Whether bytes wait below the input that no further event will announce.
    fn holds_input(&self, _bev: &BufferEvent) -> bool {
        false
    }

    fn timeouts_changed(&self, bev: &BufferEvent) -> Result {
        for direction in Direction::BOTH {
            bev.disarm(direction);
            if bev.is_running(direction) && (direction == Direction::Read || !bev.output.is_empty())
            {
                bev.restart_timer(direction)?;
            }
        }
        Ok(())
    }

    /// `ev_read` or `ev_write` fired.
    fn on_event(&self, bev: &BufferEvent, direction: Direction, _timed_out: bool) {
        bev.fail(direction, Events::TIMEOUT);
    }

    /// Called from the loop after [`BufferEvent::defer_work`].
    fn deferred_work(&self, _bev: &BufferEvent) {}

    /// A callback of the bufferevent that this one is stacked on.
    fn on_underlying(&self, _bev: &BufferEvent, _notice: Notice) {}

    /// Returns whether any bytes were produced.
    fn flush(&self, _bev: &BufferEvent, _directions: Directions, _mode: FlushMode) -> Result<bool> {
        Ok(false)
    }

    fn underlying(&self) -> Option<Shared<BufferEvent>> {
        None
    }

    fn fd(&self, bev: &BufferEvent) -> Fd {
        self.underlying().map_or_else(|| bev.event(Direction::Read).fd(), |below| below.fd())
    }

    fn set_fd(&self, _bev: &BufferEvent, fd: Fd) -> Result {
        self.underlying().ok_or(Failed)?.set_fd(fd)
    }

    /// `connect` was called on the descriptor just set.
    fn connect_started(&self, _bev: &BufferEvent, connect: Connect) -> Result {
        let below = self.underlying().ok_or(Failed)?;
        let _entered = below.enter();
        below.ops().connect_started(&below, connect)
    }

    fn abandon_connect(&self) {}

    /// Whether the program may set a priority.
    fn has_priority(&self) -> bool {
        false
    }

    /// Ends the outgoing stream for a graceful close, and says whether all of it has been passed
    /// down. If not, it is called again after the next write or event callback.
    fn finish_output(&self, bev: &BufferEvent) -> Result<bool> {
        Ok(bev.output.is_empty())
    }

    /// The last reference has gone, and both events are idle.
    fn release(&self, _bev: &BufferEvent) {}

    /// Follows the release, from the loop or when the base is freed.
    fn teardown(&self, _bev: &BufferEvent) {}
}

impl BufferEvent {
    pub fn fd(&self) -> Fd {
        let _guard = self.lock.guard();
        self.ops().fd(self)
    }

    pub fn set_fd(&self, fd: Fd) -> Result {
        let _entered = self.enter();
        if self.is_released() {
            return Err(Failed);
        }
        let result = self.ops().set_fd(self, fd);
        self.cancel_lookup();
        result
    }

    /// Closes the present descriptor, whoever owns it, and goes on with `fd`.
    pub fn replace_fd(&self, fd: Fd) -> Result {
        let _entered = self.enter();
        let old = self.fd();
        if old >= 0 && old != fd {
            // Stop watching first: the kernel goes on reporting a closed descriptor that has a
            // duplicate somewhere.
            self.set_fd(-1)?;
            if let Err(errno) = sys::fd::close(old) {
                let _ = self.set_fd(old);
                return Err(errno.into());
            }
        }
        self.set_fd(fd)
    }

    pub fn underlying(&self) -> Option<Shared<Self>> {
        self.ops().underlying()
    }

    /// This bufferevent and those below it.
    pub fn layers(&self) -> impl Iterator<Item = Shared<Self>> {
        iter::successors(Some(self.shared()), |layer| layer.underlying())
    }

    /// The bytes that wait in the output, and in that of every bufferevent below.
    #[inline]
    pub fn unsent(&self) -> usize {
        self.output.len() + self.underlying().map_or(0, |below| below.unsent())
    }

    /// Asks for a write callback when nothing is unsent. A filter's usual one comes as soon as it
    /// has passed its output down.
    pub fn await_sending(&self) {
        if let Some(below) = self.underlying() {
            let _guard = self.lock.guard();
            self.awaits_sending.set(true);
            below.await_sending();
        }
    }

    /// Whether freeing this bufferevent closes the descriptor at the bottom of its stack.
    pub fn closes_fd(&self) -> bool {
        self.options.contains(Options::CLOSE_ON_FREE)
            && self.underlying().is_none_or(|below| below.closes_fd())
    }

    pub fn flush(&self, directions: Directions, mode: FlushMode) -> Result<bool> {
        let _entered = self.enter();
        if self.is_released() { Err(Failed) } else { self.ops().flush(self, directions, mode) }
    }

    /// Disables a direction and tells the program why, with `errno` as it is now.
    pub(super) fn fail(&self, direction: Direction, cause: Events) {
        let errno = sys::Errno::last_raw();
        let _ = self.disable(direction.into());
        sys::Errno::set_raw(errno);
        self.report_event(direction.event() | cause);
    }

    /// Takes a reference to `below`, and its callbacks for [`Transport::on_underlying`].
    pub(super) fn stack_on(&self, below: &Self) {
        below.incref();
        let handler = Method::new(self.this.get(), |bev, notice| {
            let _entered = bev.enter();
            if !bev.is_released() {
                bev.ops().on_underlying(bev, notice);
            }
            if matches!(notice, Notice::Write) && bev.unsent() == 0 && bev.awaits_sending.take() {
                bev.report_write();
            }
        });
        below.set_handler(handler, Wanted::all());
    }

    /// Frees `below` if this bufferevent owns it, and otherwise leaves it fit for another use.
    pub(super) fn unstack(&self, below: &Self) {
        below.remove_handler(self.this.get());
        let _entered = below.enter();
        // If ours is the only reference, the program has freed it already.
        if self.options.contains(Options::CLOSE_ON_FREE) && below.references() > 1 {
            below.free();
        } else {
            below.resume(Direction::Read, Pause::ABOVE);
        }
        below.decref();
    }
}
