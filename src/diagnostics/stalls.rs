//! One line for each callback that ran too long, at a limited rate.

use std::fmt::Write;

use super::Cause;
use super::output::{self, Function, Time};
use crate::sync::Global;
use crate::sys::Fd;
use crate::sys::clock::{self, MICROS_PER_SECOND, Micros};
use crate::util::date::Timestamp;
use crate::util::log::Line;

const LINES_PER_SECOND: u32 = 10;

pub struct Stall {
    pub(super) cause: Cause,
    pub(super) function: u64,
    /// The one that a deferred call was for.
    pub(super) descriptor: Option<Fd>,
    pub(super) duration: u64,
}

/// One limit for the whole process.
#[derive(Default)]
struct Limiter {
    second_began: Micros,
    lines: u32,
    skipped: u64,
}

static LIMITER: Global<Limiter> = Global::new(Limiter { second_began: 0, lines: 0, skipped: 0 });

impl Limiter {
    /// `None` to skip this line, or else how many were skipped before it.
    fn admit(&mut self, now: Micros) -> Option<u64> {
        if !(0..MICROS_PER_SECOND).contains(&(now - self.second_began)) {
            (self.second_began, self.lines) = (now, 0);
        }
        if self.lines == LINES_PER_SECOND {
            self.skipped += 1;
            return None;
        }
        self.lines += 1;
        Some(std::mem::take(&mut self.skipped))
    }
}

impl Stall {
    pub fn report(self) {
        let Some(skipped) = LIMITER.lock().edit().admit(clock::steady()) else { return };
        let (time, function) = (Time(self.duration), Function(self.function));
        let mut line = Line::default();
        let (now, pid) = (Timestamp(clock::wall()), std::process::id());
        let _ = write!(line, "{now} eventide[{pid}]: stall of {time}: {}", self.cause);
        if let (Cause::Deferred, Some(fd)) = (self.cause, self.descriptor) {
            let _ = write!(line, " on fd {fd}");
        }
        let _ = write!(line, ", in {function}");
        if skipped > 0 {
            let _ = write!(line, "; {skipped} earlier stalls not shown");
        }
        output::write(line.with_newline());
    }
}
