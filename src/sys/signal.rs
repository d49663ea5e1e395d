//! Catching signals with a handler that writes their numbers to a pipe.

use std::ffi::c_int;
use std::sync::atomic::Ordering::SeqCst;

pub use super::platform::handler::{Disposition, SIGNAL_LIMIT, install_handler, restore};
use super::platform::{AtomicFd, handler};
use super::{Errno, Fd};

/// A signal that a process can catch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Signal(u8);

impl Signal {
    pub fn new(number: impl TryInto<u8>) -> Option<Self> {
        number.try_into().ok().filter(|&number| handler::can_catch(number.into())).map(Self)
    }

    pub fn number(self) -> c_int {
        self.0.into()
    }

    pub fn index(self) -> usize {
        self.0.into()
    }
}

/// Where the handler writes each signal's number; -1 drops it.
static PIPES: [AtomicFd; SIGNAL_LIMIT] = [const { AtomicFd::new(-1) }; SIGNAL_LIMIT];

/// The pipe, if any, that was too full to take each signal's number.
static OVERFLOWS: [AtomicFd; SIGNAL_LIMIT] = [const { AtomicFd::new(-1) }; SIGNAL_LIMIT];

pub(super) extern "C" fn write_to_pipe(number: c_int) {
    let Some(signal) = Signal::new(number) else { return };
    let (errno, pipe) = (Errno::last_raw(), pipe_for(signal));
    if !handler::write_byte(pipe, signal.0) {
        OVERFLOWS[signal.index()].store(pipe, SeqCst);
        // The loop may have emptied the pipe and looked for overflows since: make it look again.
        handler::write_byte(pipe, 0);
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
