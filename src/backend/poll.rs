//! The poll back end. tmux and Open MPI refuse epoll, so this is a main path too.

use std::cell::RefCell;
use std::ffi::{CStr, c_short};

use libc::{POLLERR, POLLHUP, POLLIN, POLLNVAL, POLLOUT, pollfd};

use super::{Features, Method, Rotation, Selector};
use crate::abi::event_layout::What;
use crate::mem::{OutOfMemory, TryGrow, TryGrowVec, try_box};
use crate::sys::clock::Micros;
use crate::sys::poll::POLLRDHUP;
use crate::sys::{self, Errno, Fd};

pub const METHOD: Method = Method {
    name: c"poll",
    veto: c"EVENT_NOPOLL",
    features: match POLLRDHUP {
        0 => Features::ANY_DESCRIPTOR,
        _ => Features::ANY_DESCRIPTOR.union(Features::EARLY_CLOSE),
    },
    open: |_| Ok(try_box(Poll::default())?),
};

#[derive(Default)]
struct Poll {
    watches: RefCell<Watches>,
    batch: RefCell<Batch>,
}

#[derive(Default)]
struct Watches {
    entries: Vec<pollfd>,
    /// Each descriptor's place in `entries`.
    places: Vec<Option<u32>>,
    changed: bool,
}

/// The copy of the entries that the kernel writes to.
#[derive(Default)]
struct Batch {
    entries: Vec<pollfd>,
    out_of_memory: bool,
    ready: usize,
    rotation: Rotation,
}

impl Selector for Poll {
    fn name(&self) -> &'static CStr {
        METHOD.name
    }

    fn change(&self, fd: Fd, new: What) -> Result<(), Errno> {
        let Watches { entries, places, changed } = &mut *self.watches.borrow_mut();
        places.try_grow_to(fd as usize + 1)?;
        match (places[fd as usize], to_poll(new)) {
            (None, 0) => {}
            (None, events) => {
                entries.try_push(pollfd { fd, events, revents: 0 })?;
                places[fd as usize] = Some(entries.len() as u32 - 1);
            }
            (Some(place), 0) => {
                entries.swap_remove(place as usize);
                places[fd as usize] = None;
                if let Some(moved) = entries.get(place as usize) {
                    places[moved.fd as usize] = Some(place);
                }
            }
            (Some(place), events) => entries[place as usize].events = events,
        }
        *changed = true;
        Ok(())
    }

    fn prepare(&self) -> Option<(Fd, Errno)> {
        let (mut watches, mut batch) = (self.watches.borrow_mut(), self.batch.borrow_mut());
        if watches.changed {
            batch.entries.clear();
            batch.out_of_memory = batch.entries.try_extend_from_slice(&watches.entries).is_err();
            watches.changed = batch.out_of_memory;
        }
        None
    }

    fn wait(&self, limit: Option<Micros>) -> Result<(), Errno> {
        let mut batch = self.batch.borrow_mut();
        batch.ready = 0;
        if batch.out_of_memory {
            return Err(OutOfMemory.into());
        }
        batch.ready = sys::poll::poll(&mut batch.entries, limit)?;
        Ok(())
    }

    fn collect(&self, report: &mut dyn FnMut(Fd, What)) {
        let Batch { entries, ready, rotation, .. } = &mut *self.batch.borrow_mut();
        let (late, early) = entries.split_at(rotation.next_below(entries.len()));
        let found = early.iter().chain(late).filter(|entry| entry.revents != 0).take(*ready);
        found.for_each(|entry| report(entry.fd, from_poll(entry.revents)));
    }
}

pub(super) fn to_poll(wanted: What) -> c_short {
    let bit = |what, bit| if wanted.contains(what) { bit } else { 0 };
    bit(What::READ, POLLIN) | bit(What::WRITE, POLLOUT) | bit(What::CLOSED, POLLRDHUP)
}

pub(super) fn from_poll(events: c_short) -> What {
    let failed = POLLERR | POLLHUP | POLLNVAL;
    let mut ready = What::empty();
    ready.set(What::READ, events & (POLLIN | failed) != 0);
    ready.set(What::WRITE, events & (POLLOUT | failed) != 0);
    ready.set(What::CLOSED, events & POLLRDHUP != 0);
    ready
}
