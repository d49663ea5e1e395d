//! epoll, and the timer that makes its waits precise.
//!
//! `nix` has both, but its types insist that their descriptors stay open until they are dropped.

use std::ffi::c_int;
use std::ptr;

use libc::epoll_event;

use super::clock::{self, Micros};
use super::fd::OwnedFd;
use super::poll::{count, milliseconds};
use super::{Errno, Fd};

// A cancellation point, so `pthread_cancel` unwinds out of it.
unsafe extern "C-unwind" {
    fn epoll_wait(epoll: c_int, ready: *mut epoll_event, room: c_int, ms: c_int) -> c_int;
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
        let filled = unsafe { epoll_wait(self.0.raw(), start, room, milliseconds(limit)) };
        // SAFETY: the kernel initialised that many.
        unsafe { ready.set_len(count(filled)?) };
        Ok(())
    }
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
        let it_value = clock::to_timespec(delay);
        let setting = libc::itimerspec { it_value, it_interval: libc::timespec::default() };
        // SAFETY: `setting` is readable, and the old setting may be null.
        count(unsafe { libc::timerfd_settime(self.raw(), 0, &setting, ptr::null_mut()) }).map(drop)
    }
}
