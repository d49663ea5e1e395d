//! The kernel's three ways to wait for descriptors.

use std::ffi::c_int;
use std::ptr;

use libc::{epoll_event, pollfd, timeval};

use super::clock::{self, Micros};
use super::fd::OwnedFd;
use super::{Errno, Fd};

// These are cancellation points, so `pthread_cancel` unwinds out of them.
mod cancellable {
    use super::{c_int, epoll_event, pollfd, timeval};

    unsafe extern "C-unwind" {
        pub fn epoll_wait(epoll: c_int, ready: *mut epoll_event, room: c_int, ms: c_int) -> c_int;
        pub fn poll(fds: *mut pollfd, count: libc::nfds_t, ms: c_int) -> c_int;
        pub fn select(
            count: c_int,
            read: *mut u64,
            write: *mut u64,
            except: *mut u64,
            limit: *mut timeval,
        ) -> c_int;
    }
}

/// Rounds up, so that a timer is due when the wait ends. -1 means no limit.
pub(super) fn milliseconds(limit: Option<Micros>) -> c_int {
    limit.map_or(-1, |limit| (limit.saturating_add(999) / 1000).try_into().unwrap_or(c_int::MAX))
}

fn count(result: c_int) -> Result<usize, Errno> {
    usize::try_from(result).map_err(|_| Errno::last())
}

pub struct Epoll(OwnedFd);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EpollOp {
    Add = libc::EPOLL_CTL_ADD as isize,
    Modify = libc::EPOLL_CTL_MOD as isize,
    Delete = libc::EPOLL_CTL_DEL as isize,
}

impl Epoll {
    pub fn new() -> Result<Self, Errno> {
        // SAFETY: no memory is involved.
        OwnedFd::from_result(unsafe { libc::epoll_create1(libc::EPOLL_CLOEXEC) }).map(Self)
    }

    pub fn raw(&self) -> Fd {
        self.0.raw()
    }

    /// Reports for `fd` will carry its number.
    pub fn control(&self, op: EpollOp, fd: Fd, events: c_int) -> Result<(), Errno> {
        let mut event = epoll_event { events: events as u32, u64: fd as u64 };
        // SAFETY: `event` is readable.
        count(unsafe { libc::epoll_ctl(self.0.raw(), op as c_int, fd, &mut event) }).map(drop)
    }

    /// Replaces the contents of `ready` with as many reports as its capacity allows.
    pub fn wait(&self, ready: &mut Vec<epoll_event>, limit: Option<Micros>) -> Result<(), Errno> {
        ready.clear();
        let (start, room) = (ready.as_mut_ptr(), ready.capacity() as c_int);
        // SAFETY: the pointer and length describe the vector's spare capacity.
        let filled =
            unsafe { cancellable::epoll_wait(self.0.raw(), start, room, milliseconds(limit)) };
        // SAFETY: the kernel initialised that many.
        unsafe { ready.set_len(count(filled)?) };
        Ok(())
    }
}

/// Gives the number of entries with something to report.
pub fn poll(fds: &mut [pollfd], limit: Option<Micros>) -> Result<usize, Errno> {
    // SAFETY: the pointer and length describe `fds`.
    count(unsafe { cancellable::poll(fds.as_mut_ptr(), fds.len() as _, milliseconds(limit)) })
}

/// Takes bit sets of any size, and gives the number of bits left set.
pub fn select(read: &mut [u64], write: &mut [u64], limit: Option<Micros>) -> Result<usize, Errno> {
    let bits = (read.len().min(write.len()) * 64) as c_int;
    let mut limit = limit.map(clock::to_timeval);
    let limit = limit.as_mut().map_or(ptr::null_mut(), ptr::from_mut);
    let (read, write) = (read.as_mut_ptr(), write.as_mut_ptr());
    // SAFETY: both sets have that many bits, and `limit` is null or writable.
    count(unsafe { cancellable::select(bits, read, write, ptr::null_mut(), limit) })
}

/// A descriptor that becomes readable after a time given to the microsecond.
pub struct TimerFd(OwnedFd);

impl TimerFd {
    pub fn new() -> Result<Self, Errno> {
        let flags = libc::TFD_NONBLOCK | libc::TFD_CLOEXEC;
        // SAFETY: no memory is involved.
        OwnedFd::from_result(unsafe { libc::timerfd_create(libc::CLOCK_MONOTONIC, flags) })
            .map(Self)
    }

    pub fn raw(&self) -> Fd {
        self.0.raw()
    }

    /// Forgets any earlier expiry. A delay of zero stops the timer.
    pub fn set(&self, delay: Micros) -> Result<(), Errno> {
        let timeval { tv_sec, tv_usec } = clock::to_timeval(delay);
        let it_value = libc::timespec { tv_sec, tv_nsec: tv_usec * 1000 };
        let setting = libc::itimerspec { it_value, it_interval: libc::timespec::default() };
        // SAFETY: `setting` is readable, and the old setting may be null.
        count(unsafe { libc::timerfd_settime(self.raw(), 0, &setting, ptr::null_mut()) }).map(drop)
    }
}
