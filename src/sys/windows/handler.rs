//! The C runtime's signals. They come from `raise`, from faults, and from the console's Ctrl-C and
//! Ctrl-Break, whose handlers run on a thread of their own.

use std::ffi::c_int;

use libc::{SIGABRT, SIGFPE, SIGILL, SIGINT, SIGSEGV, SIGTERM, sighandler_t};

use super::errno::fail;
use super::{Errno, Fd, fd};
use crate::sys::signal::{self, Signal};

const SIGBREAK: c_int = 21;

/// One more than the highest signal number.
pub const SIGNAL_LIMIT: usize = 23;

/// Asking the C runtime about any other number may end the process.
pub fn can_catch(number: c_int) -> bool {
    matches!(number, SIGINT | SIGILL | SIGFPE | SIGSEGV | SIGTERM | SIGBREAK | SIGABRT)
}

/// Writes to a pipe from within a handler, and says whether there was room.
pub fn write_byte(pipe: Fd, byte: u8) -> bool {
    fd::write(pipe, &[byte]).is_ok()
}

/// What a signal did before our handler was installed.
#[derive(Clone, Copy)]
pub struct Disposition(sighandler_t);

pub fn install_handler(signal: Signal) -> Result<Disposition, Errno> {
    // SAFETY: the handler may run at any time, on any thread.
    match unsafe { libc::signal(signal.number(), handle as extern "C" fn(c_int) as sighandler_t) } {
        previous if previous == libc::SIG_ERR as sighandler_t => fail(Errno::EINVAL),
        previous => Ok(Disposition(previous)),
    }
}

pub fn restore(signal: Signal, disposition: &Disposition) {
    // SAFETY: the C runtime gave us this handler for this signal.
    unsafe { libc::signal(signal.number(), disposition.0) };
}

extern "C" fn handle(number: c_int) {
    // The C runtime removes a handler before it calls it.
    if let Some(signal) = Signal::new(number).filter(|&signal| signal::pipe_for(signal) >= 0) {
        let _ = install_handler(signal);
    }
    signal::write_to_pipe(number);
}
