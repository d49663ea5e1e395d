//! The two ways to wait for descriptors that every system has.

use std::ffi::{c_int, c_short, c_ulong};
use std::ptr;

use libc::{pollfd, timeval};

use super::Errno;
use super::clock::{self, Micros};

// These are cancellation points, so `pthread_cancel` unwinds out of them.
mod cancellable {
    use super::{Word, c_int, pollfd, timeval};

    unsafe extern "C-unwind" {
        pub fn poll(fds: *mut pollfd, count: libc::nfds_t, ms: c_int) -> c_int;
        // On macOS only this version takes sets beyond `FD_SETSIZE`.
        #[cfg_attr(target_vendor = "apple", link_name = "select$DARWIN_EXTSN")]
        #[cfg_attr(target_os = "netbsd", link_name = "__select50")]
        pub fn select(
            count: c_int,
            read: *mut Word,
            write: *mut Word,
            except: *mut Word,
            limit: *mut timeval,
        ) -> c_int;
    }
}

/// What an `fd_set` is an array of. NetBSD and macOS have half words, which on a little-endian
/// processor is the same.
pub type Word = c_ulong;

/// Asks whether the peer has stopped writing. It is 0 on a system that cannot tell.
pub const POLLRDHUP: c_short = cfg_select! {
    any(target_os = "netbsd", target_vendor = "apple") => 0,
    _ => libc::POLLRDHUP,
};

/// Rounds up, so that a timer is due when the wait ends. -1 means no limit.
pub(super) fn milliseconds(limit: Option<Micros>) -> c_int {
    limit.map_or(-1, |limit| (limit.saturating_add(999) / 1000).try_into().unwrap_or(c_int::MAX))
}

pub(super) fn count(result: c_int) -> Result<usize, Errno> {
    usize::try_from(result).map_err(|_| Errno::last())
}

/// Gives the number of entries with something to report.
pub fn poll(fds: &mut [pollfd], limit: Option<Micros>) -> Result<usize, Errno> {
    // SAFETY: the pointer and length describe `fds`.
    count(unsafe { cancellable::poll(fds.as_mut_ptr(), fds.len() as _, milliseconds(limit)) })
}

/// Takes bit sets of any size, and gives the number of bits left set.
pub fn select(
    read: &mut [Word],
    write: &mut [Word],
    limit: Option<Micros>,
) -> Result<usize, Errno> {
    let bits = (read.len().min(write.len()) * Word::BITS as usize) as c_int;
    // macOS and illumos refuse a longer wait.
    const LONGEST: Micros = 99_999_999 * clock::MICROS_PER_SECOND;
    let mut limit = limit.map(|limit| clock::to_timeval(limit.min(LONGEST)));
    let limit = limit.as_mut().map_or(ptr::null_mut(), ptr::from_mut);
    let (read, write) = (read.as_mut_ptr(), write.as_mut_ptr());
    // SAFETY: both sets have that many bits, and `limit` is null or writable.
    count(unsafe { cancellable::select(bits, read, write, ptr::null_mut(), limit) })
}
