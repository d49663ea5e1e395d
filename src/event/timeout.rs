//! Timeouts as programs give them: a duration, or a token for a common one.
//!
//! libevent keeps a queue for each common timeout because its heap is slow to re-arm. The wheel
//! is not, so here a token only changes when in the turn its events are activated.

use std::time::Duration;

use libc::timeval;

use super::handle::Handle;
use crate::mem::{OutOfMemory, TryGrow, try_box};
use crate::sys::clock::{self, MICROS_PER_SECOND, Micros};

// Above its microseconds, a token's `tv_usec` has a tag: a magic number and the token's index.
const MAGIC: i64 = 0x5000_0000;
const MAGIC_MASK: i64 = 0xf000_0000;
const INDEX_SHIFT: u32 = 20;
const MICROS_MASK: i64 = (1 << INDEX_SHIFT) - 1;
pub(super) const MOST_TOKENS: usize = 256;

/// Over 100,000 years, yet short enough that adding the time cannot overflow.
const FOREVER: Micros = Micros::MAX / 2;

#[derive(Clone, Copy)]
pub struct Timeout(pub(super) timeval);

impl From<timeval> for Timeout {
    #[inline]
    fn from(time: timeval) -> Self {
        Self(time)
    }
}

impl From<Duration> for Timeout {
    fn from(duration: Duration) -> Self {
        Self(clock::to_timeval(duration.as_micros().try_into().unwrap_or(Micros::MAX)))
    }
}

impl Timeout {
    #[inline]
    pub fn is_zero(self) -> bool {
        clock::fields(self.0) == (0, 0)
    }

    /// `None` if the timeout is negative, may be a token, or needs care about overflow.
    #[inline(always)]
    pub(super) fn ordinary(self) -> Option<Delay> {
        let (seconds, micros) = clock::fields(self.0);
        let is_ordinary = (0..MAGIC).contains(&(seconds | micros));
        is_ordinary.then(|| Delay { length: seconds * MICROS_PER_SECOND + micros, tag: 0 })
    }
}

/// What a token has above its microseconds.
#[derive(Clone, Copy)]
pub(super) struct Tag(i64);

impl Tag {
    #[inline(always)]
    pub fn put_on(self, time: timeval) -> timeval {
        let (seconds, micros) = clock::fields(time);
        clock::from_fields(seconds, micros | self.0)
    }
}

/// A timeout as one base understands it.
#[derive(Clone, Copy)]
pub(super) struct Delay {
    pub length: Micros,
    /// The tag of its token, or 0.
    tag: i64,
}

impl Delay {
    #[inline]
    pub fn is_common(self) -> bool {
        self.tag != 0
    }
}

impl Handle {
    #[inline(always)]
    pub(super) fn deadline(self) -> Micros {
        let (seconds, micros) = clock::fields(self.timeout.get());
        seconds * MICROS_PER_SECOND + (micros & MICROS_MASK)
    }

    /// `deadline` is not negative.
    #[inline(always)]
    pub(super) fn set_deadline(self, deadline: Micros, delay: Delay) {
        let seconds = (deadline as u64 / MICROS_PER_SECOND as u64) as i64;
        let micros = deadline - seconds * MICROS_PER_SECOND;
        self.timeout.set(clock::from_fields(seconds, micros | delay.tag));
    }

    #[inline(always)]
    pub(super) fn has_common_timeout(self) -> bool {
        clock::fields(self.timeout.get()).1 > MICROS_MASK
    }
}

/// A base's tokens, each in a block of its own because programs keep pointers to them.
#[derive(Default)]
#[allow(clippy::vec_box)]
pub(super) struct Tokens(Vec<Box<timeval>>);

impl Tokens {
    #[inline]
    pub fn decode(&self, timeout: Timeout) -> Delay {
        timeout.ordinary().unwrap_or_else(|| {
            let (seconds, micros, tag) = self.split(timeout);
            let length = seconds.saturating_mul(MICROS_PER_SECOND).saturating_add(micros);
            Delay { length: length.clamp(-FOREVER, FOREVER), tag }
        })
    }

    /// The duration and the tag, if the timeout is a token.
    #[inline(always)]
    pub fn take_apart(&self, timeout: Timeout) -> Option<(Timeout, Tag)> {
        let (seconds, tagged) = clock::fields(timeout.0);
        let index = tagged.wrapping_sub(MAGIC) as u64 >> INDEX_SHIFT;
        let micros = tagged & MICROS_MASK;
        (index < self.0.len() as u64)
            .then(|| (Timeout(clock::from_fields(seconds, micros)), Tag(tagged - micros)))
    }

    /// `None` unless the timeout is a token for an ordinary duration.
    #[inline(always)]
    pub fn ordinary_token(&self, timeout: Timeout) -> Option<Delay> {
        let (duration, Tag(tag)) = self.take_apart(timeout)?;
        Some(Delay { tag, ..duration.ordinary()? })
    }

    /// The seconds, the microseconds, and the tag if it is one of ours.
    #[inline(always)]
    fn split(&self, timeout: Timeout) -> (i64, Micros, i64) {
        let (seconds, micros) = clock::fields(timeout.0);
        let index = (micros >> INDEX_SHIFT) as usize % MOST_TOKENS;
        match micros & MAGIC_MASK == MAGIC && index < self.0.len() {
            true => (seconds, micros & MICROS_MASK, MAGIC | (index as i64) << INDEX_SHIFT),
            false => (seconds, micros, 0),
        }
    }

    /// The token for a duration, which is made if need be. `None` if there are too many.
    pub fn intern(&mut self, timeout: Timeout) -> Result<Option<&timeval>, OutOfMemory> {
        let length = self.decode(timeout).length;
        let known = self.0.iter().position(|token| self.decode(Timeout(**token)).length == length);
        let index = known.unwrap_or(self.0.len());
        if known.is_none() && index < MOST_TOKENS {
            let (seconds, micros) = clock::fields(clock::to_timeval(length));
            let tag = MAGIC | (index as i64) << INDEX_SHIFT;
            self.0.try_push(try_box(clock::from_fields(seconds, micros | tag))?)?;
        }
        Ok(self.0.get(index).map(|token| &**token))
    }
}
