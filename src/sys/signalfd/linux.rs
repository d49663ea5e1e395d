//! Linux's signalfd.

use std::ffi::c_int;
use std::ptr;

use nix::sys::signal::SigSet;

use crate::sys::fd::{self, OwnedFd};
use crate::sys::signal::Signal;
use crate::sys::{Errno, Fd};

/// A descriptor from which blocked signals can be read.
pub struct SignalFd(OwnedFd);

impl SignalFd {
    /// Gives `None` on a system that has no such thing.
    pub fn open() -> Option<Result<Self, Errno>> {
        Some(signalfd(-1, &[]).and_then(OwnedFd::from_result).map(Self))
    }

    pub fn raw(&self) -> Fd {
        self.0.raw()
    }

    pub fn set_signals(&self, signals: &[Signal]) -> Result<(), Errno> {
        signalfd(self.raw(), signals).map(drop)
    }

    /// Blocks or unblocks a signal in the calling thread.
    pub fn set_blocked(&self, signal: Signal, blocked: bool) {
        let how = if blocked { libc::SIG_BLOCK } else { libc::SIG_UNBLOCK };
        // SAFETY: the set is readable, and the old mask may be null.
        unsafe { libc::pthread_sigmask(how, &set_of(&[signal]), ptr::null_mut()) };
    }

    pub fn take(&self) -> Option<Signal> {
        // A `signalfd_siginfo`, which begins with the signal's number.
        let mut record = [0; 128];
        fd::read(self.raw(), &mut record).ok()?;
        Signal::new(c_int::from_ne_bytes(*record.first_chunk()?))
    }
}

fn signalfd(fd: Fd, signals: &[Signal]) -> Result<Fd, Errno> {
    let flags = libc::SFD_NONBLOCK | libc::SFD_CLOEXEC;
    // SAFETY: the set is readable.
    Errno::result(unsafe { libc::signalfd(fd, &set_of(signals), flags) })
}

fn set_of(signals: &[Signal]) -> libc::sigset_t {
    let mut set = *SigSet::empty().as_ref();
    for signal in signals {
        // SAFETY: the set is writable.
        unsafe { libc::sigaddset(&mut set, signal.number()) };
    }
    set
}
