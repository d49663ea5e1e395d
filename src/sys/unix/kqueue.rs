//! kqueue, as on FreeBSD, NetBSD and macOS.

use std::ffi::c_int;
use std::mem::{self, ManuallyDrop};
use std::ptr;

use libc::timespec;
use nix::unistd::{Pid, getpid};

use super::clock::{self, MICROS_PER_SECOND, Micros};
use super::fd::{self, OwnedFd};
use super::{Errno, Fd};

cfg_select! {
    feature = "models" => { use super::models as os; }
    _ => { use libc as os; }
}

// A cancellation point, so `pthread_cancel` unwinds out of it.
unsafe extern "C-unwind" {
    #[cfg_attr(target_os = "netbsd", link_name = "__kevent50")]
    fn kevent(
        queue: c_int,
        changes: *const Kevent,
        change_count: Count,
        reports: *mut Kevent,
        room: Count,
        limit: *const timespec,
    ) -> c_int;
}

type Count = cfg_select! {
    target_os = "netbsd" => usize,
    _ => c_int,
};

/// Makes a regular file readable even at its end, as `poll` finds it.
const READ_NOTES: u32 = cfg_select! {
    any(target_os = "freebsd", feature = "models") => os::NOTE_FILE_POLL,
    _ => 0,
};

/// macOS refuses a much longer wait, and FreeBSD shortens it.
const LONGEST_WAIT: Micros = 24 * 60 * 60 * MICROS_PER_SECOND;

#[derive(Clone, Copy)]
pub enum Filter {
    Read,
    Write,
}

/// A change for the kernel, or a report from it.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Kevent(os::kevent);

pub enum Report {
    /// It can be read or written, if only to learn of its end or of an error.
    Ready(Fd, Filter),
    Woken,
    /// The kernel would not watch it.
    Refused(Fd, Errno),
    /// A change failed because the descriptor was closed first, which ended its watches anyway.
    Obsolete,
}

impl Kevent {
    pub fn add(fd: Fd, filter: Filter, edge_triggered: bool) -> Self {
        let mut change = Self::of(fd, filter);
        change.0.flags = os::EV_ADD | if edge_triggered { os::EV_CLEAR } else { 0 };
        change.0.fflags = if matches!(filter, Filter::Read) { READ_NOTES } else { 0 };
        // A failed change comes back without its flags, so this is what marks an add.
        change.0.udata = ptr::dangling_mut();
        change
    }

    pub fn delete(fd: Fd, filter: Filter) -> Self {
        Self(os::kevent { flags: os::EV_DELETE, ..Self::of(fd, filter).0 })
    }

    fn of(fd: Fd, filter: Filter) -> Self {
        let filter = match filter {
            Filter::Read => os::EVFILT_READ,
            Filter::Write => os::EVFILT_WRITE,
        };
        Self(os::kevent { ident: fd as usize, filter, ..Self::user().0 })
    }

    /// The one user event. The fields differ among systems, so those not named are zero.
    fn user() -> Self {
        // SAFETY: the fields are integers and a pointer.
        Self(os::kevent { filter: os::EVFILT_USER, ..unsafe { mem::zeroed() } })
    }

    pub fn is_failure(&self) -> bool {
        self.0.flags & os::EV_ERROR != 0
    }

    pub fn report(&self) -> Report {
        let fd = self.0.ident as Fd;
        let filter = match self.0.filter {
            os::EVFILT_READ => Filter::Read,
            os::EVFILT_WRITE => Filter::Write,
            _ => return Report::Woken,
        };
        if !self.is_failure() {
            return Report::Ready(fd, filter);
        }
        match Errno::from_raw(self.0.data as c_int) {
            _ if self.0.udata.is_null() => Report::Obsolete,
            // This is a pipe whose other end is gone. Its watcher has to find that out.
            Errno::EPIPE | Errno::EPERM => Report::Ready(fd, filter),
            Errno::EBADF if cfg!(target_os = "netbsd") && fd::is_open(fd) => {
                Report::Ready(fd, filter)
            }
            Errno::EBADF | Errno::ENOENT => Report::Obsolete,
            errno => Report::Refused(fd, errno),
        }
    }
}

pub struct Kqueue {
    fd: ManuallyDrop<OwnedFd>,
    owner: Pid,
}

impl Kqueue {
    pub fn new() -> Result<Self, Errno> {
        // SAFETY: no memory is involved.
        let fd = OwnedFd::from_result(unsafe { os::kqueue() })?;
        fd::set_close_on_exec(fd.raw())?;
        Ok(Self { fd: ManuallyDrop::new(fd), owner: getpid() })
    }

    /// Prepares for [`Self::wake`]. NetBSD before version 10 refuses.
    pub fn add_user_event(&self) -> Result<(), Errno> {
        self.apply(os::kevent { flags: os::EV_ADD | os::EV_CLEAR, ..Kevent::user().0 })
    }

    pub fn wake(&self) -> Result<(), Errno> {
        self.apply(os::kevent { fflags: os::NOTE_TRIGGER, ..Kevent::user().0 })
    }

    fn apply(&self, change: os::kevent) -> Result<(), Errno> {
        // With no room for reports, the call does not wait.
        self.wait(&[Kevent(change)], &mut Vec::new(), Some(0))
    }

    /// Applies `changes`, even if a signal then ends the wait, and adds as many `reports` as
    /// fit in the vector's spare capacity. That has to be at least one for each change.
    ///
    /// If any change fails, the call returns at once and reports only the failures.
    pub fn wait(
        &self,
        changes: &[Kevent],
        reports: &mut Vec<Kevent>,
        limit: Option<Micros>,
    ) -> Result<(), Errno> {
        let limit = limit.map(|limit| clock::to_timespec(limit.min(LONGEST_WAIT)));
        let limit = limit.as_ref().map_or(ptr::null(), ptr::from_ref);
        let spare = reports.spare_capacity_mut();
        let (count, room) = (changes.len() as Count, spare.len() as Count);
        // SAFETY: the pointers and lengths describe `changes` and the vector's spare capacity.
        let filled = Errno::result(unsafe {
            kevent(self.fd.raw(), changes.as_ptr(), count, spare.as_mut_ptr().cast(), room, limit)
        })?;
        // SAFETY: the kernel initialised that many.
        unsafe { reports.set_len(reports.len() + filled as usize) };
        Ok(())
    }
}

impl Drop for Kqueue {
    fn drop(&mut self) {
        // A child of `fork` has no queue, and may have given its number to another file.
        if self.owner == getpid() {
            // SAFETY: the field is not used again.
            unsafe { ManuallyDrop::drop(&mut self.fd) };
        }
    }
}
