//! Which events wait for which signal, and so what the back end has to catch.

use std::ffi::c_int;

use super::handle::Handle;
use super::siblings::Siblings;
use crate::backend::Backend;
use crate::mem::TryGrowVec;
use crate::sys::Errno;
use crate::sys::signal::Signal;

/// By signal number.
#[derive(Default)]
pub(super) struct Signals(Vec<Siblings>);

impl Signals {
    pub fn events_on(&self, number: c_int) -> Siblings {
        let index = usize::try_from(number).ok();
        index.and_then(|index| self.0.get(index)).copied().unwrap_or_default()
    }

    pub fn events(&self) -> impl Iterator<Item = Handle> {
        self.0.iter().flat_map(|siblings| siblings.iter())
    }

    pub fn insert(&mut self, event: Handle, backend: &Backend) -> Result<(), Errno> {
        let signal = Signal::new(event.fd.get()).ok_or(Errno::EINVAL)?;
        self.0.try_grow_to(signal.index() + 1)?;
        if self.0[signal.index()].first().is_none() {
            backend.catch_signal(signal)?;
        }
        self.0[signal.index()].push(event);
        Ok(())
    }

    pub fn remove(&mut self, event: Handle, backend: &Backend) {
        let Some(signal) = Signal::new(event.fd.get()) else { return };
        self.0[signal.index()].remove(event);
        if self.0[signal.index()].first().is_none() {
            backend.release_signal(signal);
        }
    }
}
