//! The system's clocks. They are read through libc, so a program that interposes them is obeyed.

use std::ptr;

use libc::{timespec, timeval};

/// A point in time or a span of it, in microseconds. Arithmetic on it saturates.
pub type Micros = i64;

pub const MICROS_PER_SECOND: Micros = 1_000_000;

/// Converts a `timeval` whose fields may have any sign and size.
#[inline]
pub fn to_micros(time: timeval) -> Micros {
    time.tv_sec.saturating_mul(MICROS_PER_SECOND).saturating_add(time.tv_usec)
}

#[inline]
pub fn to_timeval(time: Micros) -> timeval {
    timeval {
        tv_sec: time.div_euclid(MICROS_PER_SECOND),
        tv_usec: time.rem_euclid(MICROS_PER_SECOND),
    }
}

/// The monotonic clock, if the system has one.
#[inline]
pub fn monotonic() -> Option<Micros> {
    read(libc::CLOCK_MONOTONIC)
}

/// The monotonic clock as of the kernel's last tick: cheaper, and up to 10 ms behind.
#[inline]
pub fn monotonic_coarse() -> Option<Micros> {
    read(libc::CLOCK_MONOTONIC_COARSE)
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
fn read(clock: libc::clockid_t) -> Option<Micros> {
    let mut now = timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `now` is writable.
    let status = unsafe { libc::clock_gettime(clock, &mut now) };
    (status == 0).then(|| now.tv_sec * MICROS_PER_SECOND + now.tv_nsec / 1000)
}
