//! Installing the handler for a signal, and what it may do.

use std::ffi::c_int;
use std::{mem, ptr};

use nix::sys::signal::SigSet;

use super::{Errno, Fd};
use crate::sys::signal::{Signal, write_to_pipe};

/// One more than the highest signal number.
pub const SIGNAL_LIMIT: usize = if cfg!(target_os = "linux") { 65 } else { 129 };

pub fn can_catch(number: c_int) -> bool {
    number != libc::SIGKILL
        && number != libc::SIGSTOP
        && (1..SIGNAL_LIMIT as c_int).contains(&number)
}

/// Writes to a pipe from within a handler, and says whether there was room.
pub fn write_byte(pipe: Fd, byte: u8) -> bool {
    // SAFETY: the one byte is readable.
    let written = unsafe {
        cfg_select! {
            // libc's `write` is a cancellation point, and what we interrupted may not be unwound.
            target_os = "linux" => libc::syscall(libc::SYS_write, pipe, &raw const byte, 1_usize),
            // Other systems promise no way around libc.
            _ => libc::write(pipe, (&raw const byte).cast(), 1),
        }
    };
    written == 1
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
    Errno::result(unsafe { libc::sigaction(signal.number(), &action, &mut previous) })?;
    Ok(Disposition(previous))
}

pub fn restore(signal: Signal, disposition: &Disposition) {
    // SAFETY: the kernel gave us this action for this signal.
    unsafe { libc::sigaction(signal.number(), &disposition.0, ptr::null_mut()) };
}
