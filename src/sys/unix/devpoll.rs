//! The `/dev/poll` device, as on illumos. The `libc` crate has none of its declarations.

use std::ffi::{c_int, c_short};

use libc::{nfds_t, off_t, pollfd};
use nix::unistd::{SysconfVar, sysconf};

use super::clock::Micros;
use super::fd::OwnedFd;
use super::{Errno, poll};

/// Written alone, it takes a descriptor out of the set.
pub const POLLREMOVE: c_short = 0x0800;
const DP_POLL: u16 = 0xd001;

/// `struct dvpoll`
#[repr(C)]
struct Request {
    ready: *mut pollfd,
    room: nfds_t,
    milliseconds: c_int,
}

// A cancellation point, so `pthread_cancel` unwinds out of it.
unsafe extern "C-unwind" {
    fn pwrite(fd: c_int, from: *const pollfd, size: usize, offset: off_t) -> isize;
}

pub struct Device(OwnedFd);

impl Device {
    pub fn open() -> Result<Self, Errno> {
        super::file::open(c"/dev/poll", libc::O_RDWR).map(Self)
    }

    /// Adds each entry's events to those that are watched on its descriptor.
    pub fn write(&self, entries: &[pollfd]) -> Result<(), Errno> {
        // A plain `write` would advance the position, and fail once that passed 2 GiB.
        // SAFETY: the pointer and size describe `entries`.
        let result = unsafe { pwrite(self.0.raw(), entries.as_ptr(), size_of_val(entries), 0) };
        Errno::result(result).map(drop)
    }

    /// Replaces the contents of `ready` with as many reports as its capacity allows.
    pub fn wait(&self, ready: &mut Vec<pollfd>, limit: Option<Micros>) -> Result<(), Errno> {
        let result = self.wait_for(ready.capacity(), ready, limit);
        // The room has to be below the limit on descriptors, which can change at any time.
        if result == Err(Errno::EINVAL)
            && let Some(descriptors @ 2..) =
                sysconf(SysconfVar::OPEN_MAX)?.map(|most| most as usize)
            && descriptors <= ready.capacity()
        {
            return self.wait_for(descriptors - 1, ready, limit);
        }
        result
    }

    fn wait_for(
        &self,
        room: usize,
        ready: &mut Vec<pollfd>,
        limit: Option<Micros>,
    ) -> Result<(), Errno> {
        ready.clear();
        let mut request = Request {
            room: room.min(ready.capacity()) as nfds_t,
            ready: ready.as_mut_ptr(),
            milliseconds: poll::milliseconds(limit),
        };
        // SAFETY: the request describes the vector's spare capacity.
        let filled = unsafe { libc::ioctl(self.0.raw(), DP_POLL.into(), &raw mut request) };
        // SAFETY: the kernel initialised that many.
        unsafe { ready.set_len(Errno::result(filled)? as usize) };
        Ok(())
    }
}
