//! The system's clocks. They are read through libc, so a program that interposes them is obeyed.

use std::mem::MaybeUninit;
use std::ptr;

use libc::timespec;
use nix::time::{ClockId, clock_gettime};

use super::clock::{MICROS_PER_SECOND, Micros, fields, to_micros, to_timeval};

/// The type of `tv_sec`.
#[allow(deprecated)]
pub type Seconds = libc::time_t;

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

/// The time since 1970, which an administrator may set back.
pub fn wall() -> Micros {
    let mut now = to_timeval(0);
    // SAFETY: `now` is writable, and the time zone may be null.
    unsafe { libc::gettimeofday(&mut now, ptr::null_mut()) };
    to_micros(now)
}

/// nix's wrapper is not inlined, and would add a sixth to the cost.
#[inline]
#[allow(clippy::useless_conversion)]
fn read(clock: ClockId) -> Option<Micros> {
    let mut now = MaybeUninit::uninit();
    // SAFETY: `now` is writable, and success fills it.
    let now = unsafe {
        (libc::clock_gettime(clock.as_raw(), now.as_mut_ptr()) == 0).then(|| now.assume_init())
    }?;
    Some(i64::from(now.tv_sec) * MICROS_PER_SECOND + i64::from(now.tv_nsec) / 1000)
}
