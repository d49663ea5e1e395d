//! Calling the read callback again when it leaves the input at the high watermark.
//!
//! A full input stops the reads that would call the program again, so one that takes its input
//! piece by piece, or is waiting for a consumer, has to be called without them. libevent repeats
//! the call at once and for ever. We do so while that gets somewhere, and otherwise slow down.

use std::cell::Cell;
use std::time::Duration;

use super::{BufferEvent, Direction, Directions, Failed, Result, Trigger};
use crate::event::{OwnedEvent, What};
use crate::mem::Shared;

const FIRST_DELAY: Duration = Duration::from_millis(1);
const LONGEST_DELAY: Duration = Duration::from_millis(50);

/// Exists while the read callback keeps leaving a full input alone.
pub(super) struct SlowRepeat {
    bev: Shared<BufferEvent>,
    timer: OwnedEvent,
    next_delay: Cell<Duration>,
}

impl BufferEvent {
    /// Makes the read callback with `call`, and arranges another if it leaves the input full.
    #[inline(always)]
    pub(super) fn call_reader(&self, call: impl FnOnce()) {
        let had_changed = self.input_has_changed.replace(false);
        call();
        if self.input_room() == Some(0) && self.is_enabled(Direction::Read) {
            self.repeat_read_callback(had_changed);
        }
    }

    #[cold]
    fn repeat_read_callback(&self, had_changed: bool) {
        // A parser may spend its first call on deciding what to do, so news is repeated at once.
        let is_lively = had_changed || self.input_has_changed.get() || self.ops().holds_input(self);
        if is_lively || self.repeat_slowly().is_err() {
            self.trigger(Directions::READ, Trigger::DEFER);
        }
    }

    fn repeat_slowly(&self) -> Result {
        let slot = &self.make_extras()?.slow_repeat;
        let repeat = slot.get().map_or_else(|| SlowRepeat::new(self), Ok)?;
        slot.set(&repeat);
        let delay = repeat.next_delay.replace((repeat.next_delay.get() * 2).min(LONGEST_DELAY));
        repeat.timer.add(Some(delay.into()))
    }

    /// Something has changed, so a repeat that was put off is made now, as libevent's would be.
    #[inline]
    pub(super) fn hurry_slow_repeat(&self) {
        if self.cancel_slow_repeat() {
            self.trigger(Directions::READ, Trigger::DEFER);
        }
    }

    /// Says whether a repeat was waiting.
    #[inline]
    pub(super) fn cancel_slow_repeat(&self) -> bool {
        let repeat = self.extras().and_then(|extras| extras.slow_repeat.take());
        repeat.is_some_and(|repeat| !repeat.timer.pending(What::TIMEOUT).is_empty())
    }
}

impl SlowRepeat {
    fn new(bev: &BufferEvent) -> Result<Shared<Self>> {
        let base = bev.base().filter(|_| !bev.is_released()).ok_or(Failed)?;
        let (timer, next_delay) = (OwnedEvent::default(), Cell::new(FIRST_DELAY));
        let repeat = Shared::new(Self { bev: bev.shared(), timer, next_delay })?;
        repeat.timer.bind(&base, &repeat, -1, What::empty(), |repeat, _| {
            repeat.bev.trigger(Directions::READ, Trigger::DEFER);
        });
        repeat.timer.set_priority(bev.priority().into())?;
        Ok(repeat)
    }
}
