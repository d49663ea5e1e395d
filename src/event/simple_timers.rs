//! Short cuts for simple timers, whose marks `mark.rs` describes.
//!
//! Each is for a callback on a base without a lock, and says whether it applied. With many timers
//! the cost is the cache miss on the event, and the shorter the call, the more of those overlap.

use super::handle::Handle;
use super::mark::Mark;
use super::state::State;
use super::timeout::Timeout;
use crate::abi::event_layout::Status;

impl State {
    /// Re-arms a timer that is marked as ordinary, if it need not move.
    #[inline(always)]
    pub fn try_push_back_marked(&mut self, event: Handle, timeout: Timeout) -> bool {
        let Some(deadline) = self.clock.after(timeout, self.timers.least_seconds()) else {
            return false;
        };
        self.timers.stamp(event);
        event.timeout.set(deadline);
        true
    }

    /// The same for one that is marked as common.
    #[inline(always)]
    pub fn try_push_back_marked_common(&mut self, event: Handle, token: Timeout) -> bool {
        let Some((timeout, tag)) = self.tokens.take_apart(token) else { return false };
        let Some(deadline) = self.clock.after(timeout, self.common_timers.least_seconds()) else {
            return false;
        };
        self.common_timers.stamp(event);
        event.timeout.set(tag.put_on(deadline));
        true
    }

    /// Starts the timer that has just been deleted, if it can have its old place.
    #[inline(always)]
    pub fn try_put_back(&mut self, event: Handle, timeout: Timeout) -> bool {
        let Some(slot) = self.timers.slot_left_by(event) else { return false };
        if !event.is_simple_timer(Status::empty()) || !self.timers.has_room() {
            return false;
        }
        let Some(deadline) = self.clock.after(timeout, self.timers.least_seconds()) else {
            return false;
        };
        self.timers.put_back(event, slot);
        event.timeout.set(deadline);
        event.set(Status::TIMING, true);
        event.mark(Mark::Ordinary);
        self.added_count.increment();
        true
    }

    /// Starts or restarts any simple timer, if that takes no memory.
    #[inline(always)]
    pub fn try_start_timer(&mut self, event: Handle, timeout: Timeout) -> bool {
        let Some(now) = self.clock.cached() else { return false };
        if event.is_simple_timer(Status::TIMING) {
            let delay = timeout.ordinary().or_else(|| self.tokens.ordinary_token(timeout));
            return delay.is_some_and(|delay| self.push_back(event, now + delay.length, delay));
        }
        let Some(delay) = timeout.ordinary() else { return false };
        let applies = event.is_simple_timer(Status::empty()) && self.timers.has_room();
        if applies {
            self.insert_timer(event, now, now + delay.length, delay);
        }
        applies
    }

    /// Stops a timer that is marked as ordinary, if that calls nothing.
    #[inline(always)]
    pub fn try_stop_marked(&mut self, event: Handle) -> bool {
        let applies = self.timers.is_settled();
        if applies {
            self.timers.remove(event);
            event.task.status().set(Status::INITIALIZED);
            event.remove_mark(Mark::Ordinary);
            self.added_count.decrement();
        }
        applies
    }

    #[inline(always)]
    pub fn try_stop_timer(&mut self, event: Handle) -> bool {
        let applies = event.is_simple_timer(Status::TIMING) && !event.has_common_timeout();
        if applies {
            self.timers.remove(event);
            self.note_timer_gone(event);
        }
        applies
    }
}
