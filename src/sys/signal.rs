//! Catching signals: with a handler that writes to a pipe, or with a signalfd.

use std::ffi::c_int;
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};
use std::{mem, ptr};

use nix::sys::signal::SigSet;

use super::fd::{self, OwnedFd};
use super::{Errno, Fd};

/// One more than the highest signal number.
pub const SIGNAL_LIMIT: usize = if cfg!(target_os = "linux") { 65 } else { 129 };

pub const HAS_SIGNALFD: bool = cfg!(target_os = "linux");

/// A signal that a process can catch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Signal(u8);

impl Signal {
    pub fn new(number: c_int) -> Option<Self> {
        let catchable = number != libc::SIGKILL && number != libc::SIGSTOP;
        (catchable && (1..SIGNAL_LIMIT as c_int).contains(&number)).then_some(Self(number as u8))
    }

    pub fn index(self) -> usize {
        self.0.into()
    }
}

/// Where the handler writes each signal's number; -1 drops it.
static PIPES: [AtomicI32; SIGNAL_LIMIT] = [const { AtomicI32::new(-1) }; SIGNAL_LIMIT];

/// The pipe, if any, that was too full to take each signal's number.
static OVERFLOWS: [AtomicI32; SIGNAL_LIMIT] = [const { AtomicI32::new(-1) }; SIGNAL_LIMIT];

extern "C" fn write_to_pipe(number: c_int) {
    let Some(signal) = Signal::new(number) else { return };
    let (errno, pipe) = (Errno::last_raw(), pipe_for(signal));
    // SAFETY: the one byte is readable.
    let write = |byte: u8| unsafe {
        cfg_select! {
            // libc's `write` is a cancellation point, and what we interrupted may not be unwound.
            target_os = "linux" => libc::syscall(libc::SYS_write, pipe, &raw const byte, 1_usize),
            // Other systems promise no way around libc.
            _ => libc::write(pipe, (&raw const byte).cast(), 1),
        }
    };
    if write(signal.0) != 1 {
        OVERFLOWS[signal.index()].store(pipe, SeqCst);
        // The loop may have emptied the pipe and looked for overflows since: make it look again.
        write(0);
    }
    Errno::set_raw(errno);
}

/// Whether `pipe` has been too full for the signal since the last call. Read the pipe first.
pub fn take_overflow(signal: Signal, pipe: Fd) -> bool {
    OVERFLOWS[signal.index()].compare_exchange(pipe, -1, SeqCst, SeqCst).is_ok()
}

pub fn pipe_for(signal: Signal) -> Fd {
    PIPES[signal.index()].load(SeqCst)
}

pub fn set_pipe_for(signal: Signal, pipe: Fd) {
    PIPES[signal.index()].store(pipe, SeqCst);
}

/// What a signal did before our handler was installed.
#[derive(Clone, Copy)]
pub struct Disposition(libc::sigaction);

pub fn install_handler(signal: Signal) -> Result<Disposition, Errno> {
    // SAFETY: all zeroes is a valid `sigaction`.
    let [mut action, mut previous] = unsafe { mem::zeroed::<[libc::sigaction; 2]>() };
    action.sa_sigaction = write_to_pipe as extern "C" fn(c_int) as usize;
    action.sa_flags = libc::SA_RESTART;
    action.sa_mask = *SigSet::all().as_ref();
    // SAFETY: both actions are valid, and the handler makes only async-signal-safe calls.
    Errno::result(unsafe { libc::sigaction(signal.0.into(), &action, &mut previous) })?;
    Ok(Disposition(previous))
}

pub fn restore(signal: Signal, disposition: &Disposition) {
    // SAFETY: the kernel gave us this action for this signal.
    unsafe { libc::sigaction(signal.0.into(), &disposition.0, ptr::null_mut()) };
}

fn set_of(signals: impl IntoIterator<Item = Signal>) -> libc::sigset_t {
    let mut set = *SigSet::empty().as_ref();
    for signal in signals {
        // SAFETY: the set is writable.
        unsafe { libc::sigaddset(&mut set, signal.0.into()) };
    }
    set
}

/// Blocks or unblocks a signal in the calling thread.
pub fn set_blocked(signal: Signal, blocked: bool) {
    let how = if blocked { libc::SIG_BLOCK } else { libc::SIG_UNBLOCK };
    // SAFETY: the set is readable, and the old mask may be null.
    unsafe { libc::pthread_sigmask(how, &set_of([signal]), ptr::null_mut()) };
}

#[cfg(target_os = "linux")]
fn signalfd(fd: Fd, signals: &libc::sigset_t) -> Result<Fd, Errno> {
    // SAFETY: the set is readable.
    Errno::result(unsafe { libc::signalfd(fd, signals, libc::SFD_NONBLOCK | libc::SFD_CLOEXEC) })
}

#[cfg(not(target_os = "linux"))]
fn signalfd(_: Fd, _: &libc::sigset_t) -> Result<Fd, Errno> {
    Err(Errno::ENOSYS)
}

/// A descriptor from which blocked signals can be read.
pub struct SignalFd(OwnedFd);

impl SignalFd {
    pub fn new() -> Result<Self, Errno> {
        OwnedFd::from_result(signalfd(-1, &set_of([]))?).map(Self)
    }

    pub fn raw(&self) -> Fd {
        self.0.raw()
    }

    pub fn set_signals(&self, signals: impl IntoIterator<Item = Signal>) -> Result<(), Errno> {
        signalfd(self.raw(), &set_of(signals)).map(drop)
    }

    pub fn take(&self) -> Option<Signal> {
        // A `signalfd_siginfo`, which begins with the signal's number.
        let mut record = [0; 128];
        fd::read(self.raw(), &mut record).ok()?;
        Signal::new(c_int::from_ne_bytes(*record.first_chunk()?))
    }
}
