//! Whether bytes flow: enabling, pausing and watermarks.
//!
//! A direction runs while the program has it enabled and the library has no reason to pause it.

use std::cell::Cell;

use super::types::FlagCell;
use super::{BufferEvent, Direction, Directions, Pause, Result, Watermark};
use crate::buffer::Change;

/// The library's reasons for holding back each direction.
#[derive(Default)]
pub(super) struct Pauses([Cell<Pause>; 2]);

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
        if running.is_empty() { Ok(()) } else { self.ops().start(self, running) }
    }

    pub fn disable(&self, directions: Directions) -> Result {
        let _entered = self.enter();
        self.public.enabled.set(self.public.enabled.get() & !directions.bits());
        if directions.contains(Directions::READ) {
            self.hurry_slow_repeat();
        }
        if self.is_released() { Ok(()) } else { self.ops().stop(self, directions) }
    }

    /// Disables, and does not even wait for a connect in progress.
    pub fn disable_hard(&self, directions: Directions) -> Result {
        let _entered = self.enter();
        self.ops().abandon_connect();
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
        self.is_enabled(direction) && !self.is_paused(direction) && !self.is_released()
    }

    #[inline]
    pub(super) fn is_paused(&self, direction: Direction) -> bool {
        !self.paused(direction).is_empty()
    }

    #[inline]
    pub(super) fn paused(&self, direction: Direction) -> Pause {
        self.pauses.0[direction].get()
    }

    pub(super) fn pause(&self, direction: Direction, reason: Pause) {
        let _entered = self.enter();
        let was_paused = self.is_paused(direction);
        self.pauses.0[direction].add(reason);
        if !was_paused && !self.is_released() {
            let _ = self.ops().stop(self, direction.into());
        }
    }

    /// Starts the direction if nothing else holds it back, even if `reason` did not either: that
    /// restarts its timer.
    pub(super) fn resume(&self, direction: Direction, reason: Pause) {
        let _entered = self.enter();
        self.pauses.0[direction].clear(reason);
        if self.is_running(direction) {
            let _ = self.ops().start(self, direction.into());
        }
    }

    /// Drops a reason for pausing, and starts nothing.
    pub(super) fn forget_pause(&self, direction: Direction, reason: Pause) {
        self.pauses.0[direction].clear(reason);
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
            self.input.set_observed(high != 0 || self.shares_load());
            self.obey_read_watermark();
            self.ops().input_room_made(self);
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
        if self.input_room().is_none() {
            return;
        }
        let _entered = self.enter();
        self.obey_read_watermark();
        if change.removed > 0 {
            self.ops().input_room_made(self);
        }
    }

    /// Follows each change of the input or of its watermarks.
    fn obey_read_watermark(&self) {
        self.input_has_changed.set(true);
        self.hurry_slow_repeat();
        if self.input_room() == Some(0) {
            self.pause(Direction::Read, Pause::WATERMARK);
        } else {
            self.resume(Direction::Read, Pause::WATERMARK);
        }
    }
}
