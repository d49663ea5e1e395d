//! Timeouts as programs give them: a duration, or a token for a common one.
//!
//! libevent keeps a queue for each common timeout because its heap is slow to re-arm. The wheel
//! is not, so here a token is only another way to write a duration.

use std::time::Duration;

use libc::timeval;

use super::Base;
use crate::error::Failed;
use crate::mem::{TryGrow, try_box};
use crate::sys::clock::{self, MICROS_PER_SECOND, Micros};
use crate::util::log::warning;

// A token's `tv_usec` holds a tag, its index on the base, and the microseconds.
const TAG: i64 = 0x5000_0000;
const TAG_MASK: i64 = 0xf000_0000;
const INDEX_SHIFT: u32 = 20;
const MICROS_MASK: i64 = (1 << INDEX_SHIFT) - 1;
const MOST_TOKENS: usize = 256;

/// Over 100,000 years, yet short enough that adding the time cannot overflow.
const FOREVER: Micros = Micros::MAX / 2;

#[derive(Clone, Copy)]
pub struct Timeout(timeval);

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
        self.0.tv_sec == 0 && self.0.tv_usec == 0
    }

    /// The length, if the fields are too small to hold a tag or to overflow.
    #[inline(always)]
    pub(super) fn ordinary_length(self) -> Option<Micros> {
        let timeval { tv_sec, tv_usec } = self.0;
        (0..TAG).contains(&(tv_sec | tv_usec)).then(|| tv_sec * MICROS_PER_SECOND + tv_usec)
    }
}

/// A timeout as one base understands it.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub length: Micros,
    pub is_common: bool,
}

/// The tokens, each in a block of its own because programs keep pointers to them.
#[derive(Default)]
#[allow(clippy::vec_box)]
pub(super) struct CommonTimeouts(Vec<Box<timeval>>);

impl CommonTimeouts {
    #[inline]
    pub fn decode(&self, timeout: Timeout) -> Span {
        if let Some(length) = timeout.ordinary_length() {
            return Span { length, is_common: false };
        }
        let token = self.strip_tag(timeout);
        let length = clock::to_micros(token.unwrap_or(timeout).0).clamp(-FOREVER, FOREVER);
        Span { length, is_common: token.is_some() }
    }

    /// The length of a token, unless that is not an ordinary one.
    #[inline(always)]
    pub fn length_of(&self, token: Timeout) -> Option<Micros> {
        self.strip_tag(token)?.ordinary_length()
    }

    /// The duration in a token, if it is one of ours.
    #[inline(always)]
    fn strip_tag(&self, Timeout(time): Timeout) -> Option<Timeout> {
        let index = (time.tv_usec >> INDEX_SHIFT) as usize % MOST_TOKENS;
        let is_ours = time.tv_usec & TAG_MASK == TAG && index < self.0.len();
        is_ours.then_some(Timeout(timeval { tv_usec: time.tv_usec & MICROS_MASK, ..time }))
    }

    fn find(&self, length: Micros) -> Option<&timeval> {
        self.0
            .iter()
            .map(|token| &**token)
            .find(|&&token| self.decode(token.into()).length == length)
    }
}

impl Base {
    /// The token for a duration, at an address that lasts as long as the base.
    pub fn common_timeout(&self, timeout: Timeout) -> Result<*const timeval, Failed> {
        let mut base = self.lock();
        let tokens = &mut base.common_timeouts;
        let length = tokens.decode(timeout).length;
        if tokens.find(length).is_none() {
            if tokens.0.len() == MOST_TOKENS {
                drop(base);
                warning!("event_base_init_common_timeout: a base has at most {MOST_TOKENS}");
                return Err(Failed);
            }
            let mut token = clock::to_timeval(length);
            token.tv_usec |= TAG | (tokens.0.len() as i64) << INDEX_SHIFT;
            tokens.0.try_push(try_box(token)?)?;
        }
        tokens.find(length).map(std::ptr::from_ref).ok_or(Failed)
    }
}
