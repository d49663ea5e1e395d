//! Which events wait for which descriptor, and so what the back end has to watch.

use super::debug;
use super::error::AddError;
use super::handle::Handle;
use super::siblings::Siblings;
use crate::abi::event_layout::What;
use crate::backend::{Backend, Readiness};
use crate::mem::TryGrowVec;
use crate::sys::{Errno, Fd};

/// No real descriptor is this high, and a table that reached it would take gigabytes.
const FD_LIMIT: Fd = 1 << 27;

const DIRECTIONS: [What; 3] = [What::READ, What::WRITE, What::CLOSED];

/// An entry for each descriptor, after one that all negative numbers share.
#[derive(Default)]
pub(super) struct Descriptors(Vec<Entry>);

#[derive(Clone, Copy, Default)]
struct Entry {
    events: Siblings,
    /// How many of them wait for each of the directions.
    counts: [u16; 3],
    /// The directions that have a count, with `EDGE` if the event that last changed them had it.
    watched: What,
}

impl Entry {
    /// Counts an event in or out, and says whether the back end has to be told. `None` if a count
    /// would leave its range.
    #[inline]
    fn count(&mut self, events: What, step: i16) -> Option<bool> {
        let mut wanted = What::empty();
        for (direction, count) in DIRECTIONS.into_iter().zip(&mut self.counts) {
            if events.contains(direction) {
                *count = count.checked_add_signed(step)?;
            }
            wanted.set(direction, *count > 0);
        }
        let has_changed = wanted != self.watched & What::IO;
        if has_changed {
            self.watched = wanted | events & What::EDGE;
        }
        Some(has_changed)
    }
}

#[inline]
fn index(fd: Fd) -> usize {
    (fd.max(-1) as usize).wrapping_add(1)
}

impl Descriptors {
    #[inline]
    pub fn events_on(&self, fd: Fd) -> Siblings {
        self.0.get(index(fd)).map_or_else(Siblings::default, |entry| entry.events)
    }

    pub fn events(&self) -> impl Iterator<Item = Handle> {
        self.0.iter().flat_map(|entry| entry.events.iter())
    }

    /// Says whether the back end was changed. On failure nothing is.
    #[inline]
    pub fn insert(
        &mut self,
        event: Handle,
        backend: &Backend,
        readiness: Readiness,
    ) -> Result<bool, AddError> {
        let (fd, events) = (event.fd.get(), event.events.get());
        if fd >= FD_LIMIT {
            return Err(AddError::Descriptor(fd, Errno::EBADF));
        }
        self.0.try_grow_to(index(fd) + 1)?;
        let mut entry = self.0[index(fd)];
        let differs = |other: Handle| (other.events.get() ^ events).contains(What::EDGE);
        if debug::is_enabled() && fd >= 0 && entry.events.first().is_some_and(differs) {
            return Err(AddError::MixedTriggering(fd));
        }
        let has_changed = fd >= 0 && entry.count(events, 1).ok_or(AddError::TooManyEvents(fd))?;
        if has_changed {
            let result = backend.change(fd, entry.watched, readiness);
            result.map_err(|errno| AddError::Descriptor(fd, errno))?;
        }
        entry.events.push(event);
        self.0[index(fd)] = entry;
        Ok(has_changed)
    }

    /// Says whether the back end was changed.
    #[inline]
    pub fn remove(&mut self, event: Handle, backend: &Backend) -> bool {
        let fd = event.fd.get();
        let Some(entry) = self.0.get_mut(index(fd)) else { return false };
        entry.events.remove(event);
        // The change fails if the descriptor has been closed, which is no reason to keep the event.
        fd >= 0
            && entry.count(event.events.get(), -1) == Some(true)
            && backend.change(fd, entry.watched, Readiness::Unknown).is_ok()
    }

    /// Tells a reopened back end about every descriptor, and reports the last that it refused.
    pub fn watch_all(&self, backend: &Backend) -> Result<(), AddError> {
        let mut result = Ok(());
        for (fd, entry) in (-1..).zip(&self.0) {
            if entry.watched.intersects(What::IO)
                && let Err(errno) = backend.change(fd, entry.watched, Readiness::Unknown)
            {
                result = Err(AddError::Descriptor(fd, errno));
            }
        }
        result
    }
}
