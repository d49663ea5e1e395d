//! The `/dev/poll` back end. Changes go to the kernel in one write before the next wait.

use std::cell::RefCell;
use std::ffi::CStr;

use libc::pollfd;

use super::changelist::{Change, Changelist};
use super::poll::{from_poll, to_poll};
use super::{Features, Method, Options, Selector, grow_if_full, new_batch};
use crate::abi::event_layout::What;
use crate::mem::try_box;
use crate::sys::clock::Micros;
use crate::sys::devpoll::{Device, POLLREMOVE};
use crate::sys::{Errno, Fd};

pub const METHOD: Method = Method {
    name: c"devpoll",
    veto: c"EVENT_NODEVPOLL",
    features: Features::CONSTANT_TIME.union(Features::ANY_DESCRIPTOR),
    open,
};

struct Devpoll {
    device: Device,
    changelist: RefCell<Changelist>,
    batch: RefCell<Batch>,
}

/// What one wait sends and receives.
struct Batch {
    /// They stay until they have been written. Writing some of them twice does no harm.
    changes: Vec<pollfd>,
    ready: Vec<pollfd>,
    out_of_memory: bool,
}

fn open(_: Options) -> Result<Box<dyn Selector>, Errno> {
    let batch = Batch { changes: Vec::new(), ready: new_batch()?, out_of_memory: false };
    let device = Device::open()?;
    Ok(try_box(Devpoll { device, changelist: RefCell::default(), batch: RefCell::new(batch) })?)
}

/// The device only ever adds to a descriptor's events, so dropping one means removing them all.
fn entries(fd: Fd, Change { old, new, kept }: Change) -> impl Iterator<Item = pollfd> {
    let removal = (kept != old).then_some(POLLREMOVE);
    let addition = (!new.is_empty()).then(|| to_poll(new));
    removal.into_iter().chain(addition).map(move |events| pollfd { fd, events, revents: 0 })
}

impl Selector for Devpoll {
    fn name(&self) -> &'static CStr {
        METHOD.name
    }

    fn change(&self, fd: Fd, new: What) -> Result<(), Errno> {
        Ok(self.changelist.borrow_mut().set(fd, new & (What::READ | What::WRITE))?)
    }

    fn prepare(&self) -> Option<(Fd, Errno)> {
        let Batch { changes, ready, out_of_memory } = &mut *self.batch.borrow_mut();
        let mut changelist = self.changelist.borrow_mut();
        grow_if_full(ready);
        ready.clear();
        *out_of_memory = changes.try_reserve(2 * changelist.len()).is_err();
        while !*out_of_memory && let Some((fd, change)) = changelist.pop() {
            changes.extend(entries(fd, change));
        }
        None
    }

    fn wait(&self, limit: Option<Micros>) -> Result<(), Errno> {
        let Batch { changes, ready, out_of_memory } = &mut *self.batch.borrow_mut();
        if *out_of_memory {
            return Err(Errno::ENOMEM);
        }
        if !changes.is_empty() {
            self.device.write(changes)?;
            changes.clear();
        }
        self.device.wait(ready, limit)
    }

    fn collect(&self, report: &mut dyn FnMut(Fd, What)) {
        self.batch
            .borrow()
            .ready
            .iter()
            .for_each(|entry| report(entry.fd, from_poll(entry.revents)));
    }
}
