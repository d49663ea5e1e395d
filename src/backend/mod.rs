//! The ways of waiting for descriptors, behind one interface: libevent's `eventop`.

#[cfg(any(kqueue, evport, devpoll))]
mod changelist;
#[cfg(devpoll)]
mod devpoll;
#[cfg(epoll)]
mod epoll;
#[cfg(evport)]
mod evport;
#[cfg(kqueue)]
mod kqueue;
mod poll;
mod select;

use std::ffi::{CStr, c_int};

use bitflags::bitflags;

use crate::abi::event_layout::What;
use crate::sys::clock::Micros;
use crate::sys::{Errno, Fd};

bitflags! {
    #[derive(Clone, Copy, Default)]
    pub struct Features: c_int {
        const EDGE_TRIGGERED = 0x01;
        /// Its cost does not depend on how many descriptors are idle.
        const CONSTANT_TIME = 0x02;
        /// It can watch regular files too.
        const ANY_DESCRIPTOR = 0x04;
        /// It sees a peer close without reading what the peer sent.
        const EARLY_CLOSE = 0x08;
    }
}

/// Choices that a back end follows if it can.
#[derive(Clone, Copy)]
pub struct Options {
    /// Tell the kernel of changes only before the next wait.
    pub changelist: bool,
    /// Do not round waits to milliseconds.
    pub precise: bool,
}

/// A kind of back end.
pub struct Method {
    pub name: &'static CStr,
    /// The environment variable that rules it out.
    pub veto: &'static CStr,
    pub features: Features,
    pub open: fn(Options) -> Result<Box<dyn Backend>, Errno>,
}

/// Best first.
pub const METHODS: &[&Method] = &[
    #[cfg(evport)]
    &evport::METHOD,
    #[cfg(kqueue)]
    &kqueue::METHOD,
    #[cfg(epoll)]
    &epoll::METHOD,
    #[cfg(devpoll)]
    &devpoll::METHOD,
    &poll::METHOD,
    &select::METHOD,
];

/// A set of watched descriptors.
///
/// The loop calls `prepare`, `wait` and `collect` in turn. It holds the base's lock for all but
/// `wait`, so another thread may call `change` meanwhile: the two must share no memory.
pub trait Backend {
    /// What `event_base_get_method` reports.
    fn name(&self) -> &'static CStr;

    /// Makes `new` the directions watched on `fd`; none stops watching it. `EDGE` asks for
    /// edge-triggered reports. The descriptor may have been closed or replaced since the last call.
    fn change(&self, fd: Fd, new: What) -> Result<(), Errno>;

    /// Like [`Self::change`], for added directions that the next wait will probably find ready, and
    /// that are then removed again. The reports are the same; a back end may find them more cheaply.
    fn change_usually_ready(&self, fd: Fd, new: What) -> Result<(), Errno> {
        self.change(fd, new)
    }

    /// Catches up with changes. Reports one that the kernel refused only now.
    fn prepare(&self) -> Option<(Fd, Errno)>;

    fn wait(&self, limit: Option<Micros>) -> Result<(), Errno>;

    /// Reports what the wait found, which is nothing if it failed.
    fn collect(&self, report: &mut dyn FnMut(Fd, What));
}

/// Room for the reports of one wait.
fn new_batch<T>() -> Result<Vec<T>, Errno> {
    const FIRST_BATCH: usize = 64;
    let mut batch = Vec::new();
    batch.try_reserve_exact(FIRST_BATCH).map_err(|_| Errno::ENOMEM)?;
    Ok(batch)
}

fn grow_if_full<T>(batch: &mut Vec<T>) {
    const LARGEST_BATCH: usize = 4096;
    if batch.len() == batch.capacity() && batch.len() < LARGEST_BATCH {
        // Without the memory, the rest are simply reported a turn later.
        let _ = batch.try_reserve_exact(batch.len());
    }
}

/// Where a scan of the descriptors starts: somewhere else each time, so that none is favoured.
#[derive(Default)]
struct Rotation(u32);

impl Rotation {
    fn next_below(&mut self, limit: usize) -> usize {
        // Steps of the golden ratio spread evenly, however many there are.
        self.0 = self.0.wrapping_add(0x9e37_79b9);
        ((u64::from(self.0) * limit as u64) >> 32) as usize
    }
}
