//! Time in microseconds, and the system's clocks.

use libc::timeval;

pub use super::platform::time::*;

/// A point in time or a span of it, in microseconds. Arithmetic on it saturates.
pub type Micros = i64;

pub const MICROS_PER_SECOND: Micros = 1_000_000;

/// The seconds and the microseconds, whose types differ among systems.
#[inline]
#[allow(clippy::useless_conversion)]
pub fn fields(time: timeval) -> (i64, Micros) {
    (time.tv_sec.into(), time.tv_usec.into())
}

/// Seconds that a `timeval` cannot hold become the most that it can.
#[inline]
#[allow(clippy::useless_conversion)]
pub fn from_fields(seconds: i64, micros: Micros) -> timeval {
    let seconds = seconds.clamp(Seconds::MIN.into(), Seconds::MAX.into());
    timeval { tv_sec: seconds as _, tv_usec: micros as _ }
}

/// Converts a `timeval` whose fields may have any sign and size.
#[inline]
pub fn to_micros(time: timeval) -> Micros {
    let (seconds, micros) = fields(time);
    seconds.saturating_mul(MICROS_PER_SECOND).saturating_add(micros)
}

#[inline]
pub fn to_timeval(time: Micros) -> timeval {
    from_fields(time.div_euclid(MICROS_PER_SECOND), time.rem_euclid(MICROS_PER_SECOND))
}

/// The best clock there is for measuring how long something takes.
#[inline]
pub fn steady() -> Micros {
    monotonic().unwrap_or_else(wall)
}
