//! The system's clocks.

use std::ffi::c_long;
use std::time::SystemTime;

use windows_sys::Win32::System::Performance::{QueryPerformanceCounter, QueryPerformanceFrequency};
use windows_sys::Win32::System::SystemInformation::GetTickCount64;
use windows_sys::Win32::System::Threading::INFINITE;

use super::clock::{MICROS_PER_SECOND, Micros};

/// The type of `tv_sec`.
pub type Seconds = c_long;

/// The monotonic clock, which every version of Windows has.
pub fn monotonic() -> Option<Micros> {
    read_counter().map(|(micros, _)| micros)
}

/// [`monotonic`] drops a fraction of a microsecond. This counts it as a whole one.
pub fn monotonic_rounded_up() -> Option<Micros> {
    read_counter().map(|(micros, has_fraction)| micros + Micros::from(has_fraction))
}

fn read_counter() -> Option<(Micros, bool)> {
    let (mut ticks, mut per_second) = (0, 0);
    // SAFETY: both results are writable.
    unsafe {
        QueryPerformanceFrequency(&mut per_second);
        QueryPerformanceCounter(&mut ticks);
    }
    let (seconds, rest) = (ticks.checked_div(per_second)?, ticks % per_second * MICROS_PER_SECOND);
    Some((seconds * MICROS_PER_SECOND + rest / per_second, rest % per_second != 0))
}

/// A monotonic clock as of the kernel's last tick: cheaper, and up to 16 ms behind.
pub fn monotonic_coarse() -> Option<Micros> {
    // SAFETY: the call has no precondition.
    Some(unsafe { GetTickCount64() }.cast_signed() * 1000)
}

/// The time since 1970, which an administrator may set back.
pub fn wall() -> Micros {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_micros() as Micros)
}

/// The length of a wait. It is rounded up, so that a timer is due when the wait ends.
pub(super) fn milliseconds(limit: Option<Micros>) -> u32 {
    const LONGEST: Micros = 24 * 3600 * MICROS_PER_SECOND;
    limit.map_or(INFINITE, |limit| (limit.clamp(0, LONGEST) as u64).div_ceil(1000) as u32)
}
