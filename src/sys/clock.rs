//! The system's clocks. They are read through libc, so a program that interposes them is obeyed.

use std::ptr;

use libc::{timespec, timeval};
use nix::time::{ClockId, clock_gettime};

/// A point in time or a span of it, in microseconds. Arithmetic on it saturates.
pub type Micros = i64;

pub const MICROS_PER_SECOND: Micros = 1_000_000;

/// The seconds and the microseconds, whose types differ among systems.
#[inline]
#[allow(clippy::useless_conversion)]
pub fn fields(time: timeval) -> (i64, Micros) {
    (time.tv_sec.into(), time.tv_usec.into())
}

/// Seconds that a `time_t` cannot hold become the most that it can.
#[inline]
#[allow(clippy::useless_conversion, deprecated)]
pub fn from_fields(seconds: i64, micros: Micros) -> timeval {
    let seconds = seconds.clamp(libc::time_t::MIN.into(), libc::time_t::MAX.into());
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

pub fn to_timespec(time: Micros) -> timespec {
    let time = to_timeval(time);
    timespec { tv_sec: time.tv_sec, tv_nsec: (fields(time).1 * 1000) as _ }
}

/// The monotonic clock, if the system has one.
#[inline]
pub fn monotonic() -> Option<Micros> {
    read(ClockId::CLOCK_MONOTONIC)
}

/// [`monotonic`] drops a fraction of a microsecond. This counts it as a whole one.
#[allow(clippy::useless_conversion)]
pub fn monotonic_rounded_up() -> Option<Micros> {
    let now = clock_gettime(ClockId::CLOCK_MONOTONIC).ok()?;
    Some(i64::from(now.tv_sec()) * MICROS_PER_SECOND + (i64::from(now.tv_nsec()) + 999) / 1000)
}

/// The monotonic clock as of the kernel's last tick: cheaper, and up to 10 ms behind.
#[inline]
pub fn monotonic_coarse() -> Option<Micros> {
    cfg_select! {
        target_os = "linux" => read(ClockId::CLOCK_MONOTONIC_COARSE),
        target_os = "freebsd" => read(ClockId::CLOCK_MONOTONIC_FAST),
        _ => None,
    }
}

/// The best clock there is for measuring how long something takes.
pub fn steady() -> Micros {
    monotonic().unwrap_or_else(wall)
}

/// The time since 1970, which an administrator may set back.
pub fn wall() -> Micros {
    let mut now = to_timeval(0);
    // SAFETY: `now` is writable, and the time zone may be null.
    unsafe { libc::gettimeofday(&mut now, ptr::null_mut()) };
    to_micros(now)
}

#[inline]
#[allow(clippy::useless_conversion)]
fn read(clock: ClockId) -> Option<Micros> {
    let now = clock_gettime(clock).ok()?;
    Some(i64::from(now.tv_sec()) * MICROS_PER_SECOND + i64::from(now.tv_nsec()) / 1000)
}
