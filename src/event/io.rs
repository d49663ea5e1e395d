//! Which events wait for which descriptor, and so what the back end has to watch.

use super::base::Locked;
use super::schedule::Refusal;
use super::siblings::Siblings;
use super::{Handle, What, debug};
use crate::abi::event_layout::Marks;
use crate::mem::TryGrowVec;
use crate::sys::{Errno, Fd};

/// No real descriptor is this high, and a table that reached it would take gigabytes.
const FD_LIMIT: Fd = 1 << 27;

const DIRECTIONS: [What; 3] = [What::READ, What::WRITE, What::CLOSED];

/// A slot for each descriptor, after one that all negative numbers share.
#[derive(Default)]
pub(super) struct Descriptors(Vec<Slot>);

#[derive(Clone, Copy, Default)]
struct Slot {
    events: Siblings,
    /// How many events the kernel watches for, in each of the directions.
    watchers: [u16; 3],
    /// `EDGE` if the event that last changed the directions had it.
    mode: What,
}

impl Slot {
    fn directions(&self) -> What {
        let watched = DIRECTIONS.into_iter().zip(self.watchers).filter(|&(_, count)| count > 0);
        watched.fold(What::empty(), |all, (direction, _)| all | direction)
    }

    /// `None` if a count would leave its range.
    fn counting(mut self, events: What, step: i16) -> Option<Self> {
        for (direction, count) in DIRECTIONS.into_iter().zip(&mut self.watchers) {
            *count = count.checked_add_signed(step * i16::from(events.contains(direction)))?;
        }
        Some(self)
    }
}

#[inline]
fn index(fd: Fd) -> usize {
    (fd.max(-1) as usize).wrapping_add(1)
}

impl Descriptors {
    #[inline]
    pub fn on(&self, fd: Fd) -> Siblings {
        self.0.get(index(fd)).map_or_else(Siblings::default, |slot| slot.events)
    }

    pub fn events(&self) -> impl Iterator<Item = Handle> {
        self.0.iter().flat_map(|slot| slot.events.iter())
    }
}

impl Locked<'_> {
    /// Lists an event under its descriptor, as yet unwatched.
    #[inline]
    pub fn list_io(&mut self, event: Handle) -> Result<(), Refusal> {
        let fd = event.fd.get();
        if fd >= FD_LIMIT {
            return Err(Refusal::Watch(fd, Errno::EBADF));
        }
        self.descriptors.0.try_grow_to(index(fd) + 1)?;
        self.descriptors.0[index(fd)].events.push(event);
        event.mark(Marks::UNWATCHED, true);
        Ok(())
    }

    /// Has the kernel watch for a listed event.
    pub fn watch_io(&mut self, event: Handle) -> Result<(), Refusal> {
        let (fd, events) = (event.fd.get(), event.events.get());
        if fd < 0 {
            return Ok(());
        }
        let slot = self.descriptors.0[index(fd)];
        let differs = |other: Handle| (other.events.get() ^ events).contains(What::EDGE);
        if debug::is_enabled() && slot.events.iter().take(2).any(differs) {
            return Err(Refusal::MixedModes(fd));
        }
        let counted = slot.counting(events, 1).ok_or(Refusal::Crowded(fd))?;
        let is_usually_ready = event.is_marked(Marks::USUALLY_READY);
        self.update(fd, counted, events, is_usually_ready)
            .map_err(|errno| Refusal::Watch(fd, errno))?;
        event.mark(Marks::UNWATCHED, false);
        Ok(())
    }

    #[inline]
    pub fn unlist_io(&mut self, event: Handle) {
        let (fd, events) = (event.fd.get(), event.events.get());
        let Some(slot) = self.descriptors.0.get_mut(index(fd)) else { return };
        slot.events.remove(event);
        if !event.is_marked(Marks::UNWATCHED)
            && let Some(counted) = slot.counting(events, -1)
            && self.update(fd, counted, events, false).is_err()
        {
            // The descriptor has been closed, which is no reason to keep the event.
            self.descriptors.0[index(fd)] = counted;
        }
    }

    /// Stores a slot whose counts have changed, once the back end agrees.
    fn update(
        &mut self,
        fd: Fd,
        mut slot: Slot,
        cause: What,
        is_usually_ready: bool,
    ) -> Result<(), Errno> {
        let directions = slot.directions();
        if directions != self.descriptors.0[index(fd)].directions() {
            slot.mode = cause & What::EDGE;
            match is_usually_ready {
                true => self.base.watch_usually_ready(fd, directions | slot.mode)?,
                false => self.base.watch(fd, directions | slot.mode)?,
            }
            self.wake();
        }
        self.descriptors.0[index(fd)] = slot;
        Ok(())
    }

    /// Activates the events on `fd` that wait for any of `ready`.
    #[inline]
    pub fn activate_fd(&mut self, fd: Fd, ready: What) {
        for event in self.descriptors.on(fd).iter() {
            let result = event.events.get() & ready;
            if result.intersects(What::IO) {
                self.activate(event, result, 1);
            }
        }
    }

    /// Tells a new back end about every descriptor, and reports the last that it refused.
    pub fn rewatch_descriptors(&mut self) -> Result<(), Refusal> {
        let mut result = Ok(());
        for (fd, slot) in (-1..).zip(&self.descriptors.0) {
            if !slot.directions().is_empty()
                && let Err(errno) = self.base.watch(fd, slot.directions() | slot.mode)
            {
                result = Err(Refusal::Watch(fd, errno));
            }
        }
        result
    }

    /// Abandons every event without telling the kernel.
    pub fn forget_descriptors(&mut self) {
        for index in 0..self.descriptors.0.len() {
            while let Some(event) = self.descriptors.0[index].events.first() {
                event.mark(Marks::UNWATCHED, true);
                self.abandon(event);
            }
        }
        self.descriptors = Descriptors::default();
    }
}
