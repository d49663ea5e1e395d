//! Whether bytes flow: enabling, pausing and watermarks.
//!
//! A direction runs while the program has it enabled and the library has no reason to pause it.

use super::socket::Socket;
use super::types::{FlagCell, State};
use super::{BufferEvent, Direction, Directions, Pause, Result, Watermark};
use crate::buffer::Change;

impl BufferEvent {
    pub fn enabled(&self) -> Directions {
        let _guard = self.lock.guard();
        Directions::from_bits_retain(self.public.enabled.get())
    }

    pub fn enable(&self, directions: Directions) -> Result {
        let _entered = self.enter();
        self.public.enabled.set(self.public.enabled.get() | directions.bits());
        let running = directions.each().filter(|&direction| self.is_running(direction));
        let running = running.fold(Directions::empty(), |all, direction| all | direction.into());
        if (directions - running).contains(Directions::READ) {
            self.transport::<Socket>().inspect(|socket| socket.enabled_while_paused(self));
        }
        if running.is_empty() { Ok(()) } else { self.hooks().start(self, running) }
    }

    pub fn disable(&self, directions: Directions) -> Result {
        let _entered = self.enter();
        self.public.enabled.set(self.public.enabled.get() & !directions.bits());
        if self.is_released() { Ok(()) } else { self.hooks().stop(self, directions) }
    }

    /// Disables, and does not even wait for a connect in progress.
    pub fn disable_hard(&self, directions: Directions) -> Result {
        let _entered = self.enter();
        self.hooks().abandon_connect();
        self.disable(directions)
    }

    /// Runs `work` with both directions disabled. Those that it enables again were never stopped,
    /// which spares the kernel two changes of interest.
    pub fn while_disabled<R>(&self, work: impl FnOnce() -> R) -> R {
        let _entered = self.enter();
        let before = Directions::from_bits_truncate(self.public.enabled.replace(0));
        let result = work();
        let stopped = before - self.enabled();
        if !stopped.is_empty() {
            let _ = self.disable(stopped);
        }
        result
    }

    #[inline]
    pub(super) fn is_enabled(&self, direction: Direction) -> bool {
        self.public.enabled.get() & Directions::from(direction).bits() != 0
    }

    #[inline]
    pub(super) fn is_running(&self, direction: Direction) -> bool {
        self.is_enabled(direction) && self.paused(direction).is_empty() && !self.is_released()
    }

    #[inline]
    pub(super) fn paused(&self, direction: Direction) -> Pause {
        self.paused[direction].get()
    }

    pub(super) fn pause(&self, direction: Direction, reason: Pause) {
        let _entered = self.enter();
        let was_paused = !self.paused(direction).is_empty();
        self.paused[direction].add(reason);
        if !was_paused && !self.is_released() {
            let _ = self.hooks().stop(self, direction.into());
        }
    }

    /// Starts the direction if nothing else holds it back, even if `reason` did not either: that
    /// restarts its timer.
    pub(super) fn resume(&self, direction: Direction, reason: Pause) {
        let _entered = self.enter();
        self.paused[direction].clear(reason);
        if self.is_running(direction) {
            let _ = self.hooks().start(self, direction.into());
        }
    }

    /// Pauses or resumes, if that is a change.
    pub(super) fn set_paused(&self, direction: Direction, reason: Pause, paused: bool) {
        match (self.paused(direction).contains(reason), paused) {
            (false, true) => self.pause(direction, reason),
            (true, false) => self.resume(direction, reason),
            _ => {}
        }
    }

    pub fn watermark(&self, direction: Direction) -> Watermark {
        let _guard = self.lock.guard();
        self.public.watermarks[direction].get()
    }

    pub fn set_watermark(&self, directions: Directions, low: usize, high: usize) {
        let _entered = self.enter();
        for direction in directions.each() {
            self.public.watermarks[direction].set(Watermark { low, high });
        }
        if directions.contains(Directions::READ) {
            self.input.set_observed(high != 0);
            // A read callback that makes its input full this way has not left it alone.
            self.state.add(State::INPUT_CHANGED);
            self.obey_read_watermark();
            self.hooks().input_room_made(self);
        }
    }

    /// How much more the input may hold, if it has a high watermark.
    #[inline]
    pub(super) fn input_room(&self) -> Option<usize> {
        let high = self.public.watermarks[Direction::Read].get().high;
        (high != 0).then(|| high.saturating_sub(self.input.len()))
    }

    /// How much more a bufferevent stacked on this one may write, if there is a high watermark.
    pub(super) fn output_room(&self) -> Option<usize> {
        let high = self.watermark(Direction::Write).high;
        (high != 0).then(|| high.saturating_sub(self.output.len()))
    }

    pub(super) fn input_changed(&self, change: Change) {
        self.state.add(State::INPUT_CHANGED);
        self.obey_read_watermark();
        if change.removed > 0 {
            self.hooks().input_room_made(self);
        }
    }

    fn obey_read_watermark(&self) {
        if self.input_room() == Some(0) {
            self.pause(Direction::Read, Pause::WATERMARK);
        } else {
            self.resume(Direction::Read, Pause::WATERMARK);
        }
    }
}
