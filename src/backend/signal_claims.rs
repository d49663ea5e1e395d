//! Which base receives each signal. A process has one handler for a signal, but many bases.
//!
//! A base claims a signal with the write end of its pipe. The latest claim wins, and when the last
//! one goes the signal does what it did before the first.

use std::cell::Cell;

use crate::mem::try_collect;
use crate::sync::Global;
use crate::sys::signal::{self, Disposition, Signal};
use crate::sys::{Errno, Fd};

#[derive(Clone)]
struct Claim {
    signal: Signal,
    pipe: Fd,
    /// The same in all claims on a signal.
    original: Option<Disposition>,
    /// Higher for later claims, and 0 once released. One store changes it, so `fork` cannot tear it.
    rank: Cell<usize>,
}

static CLAIMS: Global<Vec<Claim>> = Global::new(Vec::new());

pub fn claim(signal: Signal, pipe: Fd) -> Result<(), Errno> {
    let mut claims = CLAIMS.lock();
    let new = Claim { signal, pipe, original: None, rank: next_rank(&claims).into() };
    let mut all = try_collect([new].into_iter().chain(held(&claims).cloned()))?;
    signal::set_pipe_for(signal, pipe);
    let previous =
        signal::install_handler(signal).inspect_err(|_| route_to_latest(&claims, signal))?;
    all[0].original = latest(&claims, signal).map_or(Some(previous), |claim| claim.original);
    claims.set(all);
    Ok(())
}

pub fn release(signal: Signal, pipe: Fd) {
    let mut claims = CLAIMS.lock();
    let Some(claim) = find(&claims, signal, pipe) else { return };
    claim.rank.set(0);
    if let (None, Some(original)) = (latest(&claims, signal), &claim.original) {
        signal::restore(signal, original);
    }
    route_to_latest(&claims, signal);
    signal::take_overflow(signal, pipe);
    if held(&claims).next().is_none() {
        claims.set(Vec::new());
    }
}

/// Makes a claim the latest.
pub fn renew(signal: Signal, pipe: Fd) {
    if signal::pipe_for(signal) == pipe {
        return;
    }
    let claims = CLAIMS.lock();
    if let Some(claim) = find(&claims, signal, pipe) {
        claim.rank.set(next_rank(&claims));
        route_to_latest(&claims, signal);
    }
}

fn held(claims: &[Claim]) -> impl Iterator<Item = &Claim> {
    claims.iter().filter(|claim| claim.rank.get() != 0)
}

fn next_rank(claims: &[Claim]) -> usize {
    claims.iter().map(|claim| claim.rank.get()).max().unwrap_or(0).saturating_add(1)
}

fn find(claims: &[Claim], signal: Signal, pipe: Fd) -> Option<&Claim> {
    held(claims).find(|claim| claim.signal == signal && claim.pipe == pipe)
}

fn latest(claims: &[Claim], signal: Signal) -> Option<&Claim> {
    held(claims).filter(|claim| claim.signal == signal).max_by_key(|claim| claim.rank.get())
}

fn route_to_latest(claims: &[Claim], signal: Signal) {
    signal::set_pipe_for(signal, latest(claims, signal).map_or(-1, |claim| claim.pipe));
}
