//! Which base receives each signal. A process has one handler for a signal, but many bases.
//!
//! A base claims a signal with the write end of its pipe. The latest claim wins, and when the last
//! one goes the signal does what it did before the first.

use std::sync::Mutex;

use crate::mem::TryGrow;
use crate::sync::lock_global;
use crate::sys::signal::{self, Disposition, Signal};
use crate::sys::{Errno, Fd};

struct Claim {
    signal: Signal,
    pipe: Fd,
    /// The same in all claims on a signal.
    original: Disposition,
}

/// Oldest first.
static CLAIMS: Mutex<Vec<Claim>> = Mutex::new(Vec::new());

pub fn claim(signal: Signal, pipe: Fd) -> Result<(), Errno> {
    let mut claims = lock_global(&CLAIMS);
    claims.try_reserve(1).map_err(|_| Errno::ENOMEM)?;
    signal::set_pipe_for(signal, pipe);
    let previous = signal::install_handler(signal).inspect_err(|_| settle(&mut claims, signal))?;
    let original = latest(&claims, signal).map_or(previous, |claim| claim.original);
    Ok(claims.try_push(Claim { signal, pipe, original })?)
}

pub fn release(signal: Signal, pipe: Fd) {
    let mut claims = lock_global(&CLAIMS);
    let Some(index) = find(&claims, signal, pipe) else { return };
    let claim = claims.remove(index);
    if latest(&claims, signal).is_none() {
        signal::restore(signal, &claim.original);
    }
    settle(&mut claims, signal);
}

/// Makes a claim the latest.
pub fn renew(signal: Signal, pipe: Fd) {
    if signal::pipe_for(signal) == pipe {
        return;
    }
    let mut claims = lock_global(&CLAIMS);
    if let Some(index) = find(&claims, signal, pipe) {
        claims[index..].rotate_left(1);
        settle(&mut claims, signal);
    }
}

fn find(claims: &[Claim], signal: Signal, pipe: Fd) -> Option<usize> {
    claims.iter().position(|claim| claim.signal == signal && claim.pipe == pipe)
}

fn latest(claims: &[Claim], signal: Signal) -> Option<&Claim> {
    claims.iter().rfind(|claim| claim.signal == signal)
}

fn settle(claims: &mut Vec<Claim>, signal: Signal) {
    signal::set_pipe_for(signal, latest(claims, signal).map_or(-1, |claim| claim.pipe));
    if claims.is_empty() {
        *claims = Vec::new();
    }
}
