//! The back end for event ports.
//!
//! Fetching an event ends its descriptor's association with the port. Each is made, or made again,
//! only just before a wait: an event that was queued any sooner could be stale by then, because a
//! callback has read or written.

use std::cell::RefCell;
use std::ffi::CStr;

use super::changelist::Changelist;
use super::poll::{from_poll, to_poll};
use super::{Features, Method, Options, Selector, grow_if_full, new_batch};
use crate::abi::event_layout::What;
use crate::mem::try_box;
use crate::sys::clock::Micros;
use crate::sys::event_port::{Port, PortEvent};
use crate::sys::{Errno, Fd, fd};

pub const METHOD: Method =
    Method { name: c"evport", veto: c"EVENT_NOEVPORT", features: Features::empty(), open };

struct Evport {
    port: Port,
    changelist: RefCell<Changelist>,
    batch: RefCell<Vec<PortEvent>>,
}

fn open(_: Options) -> Result<Box<dyn Selector>, Errno> {
    let batch = RefCell::new(new_batch()?);
    Ok(try_box(Evport { port: Port::new()?, changelist: RefCell::default(), batch })?)
}

impl Selector for Evport {
    fn name(&self) -> &'static CStr {
        METHOD.name
    }

    fn change(&self, fd: Fd, new: What) -> Result<(), Errno> {
        let (mut changelist, new) =
            (self.changelist.borrow_mut(), new & (What::READ | What::WRITE));
        // libevent associates at once, so its `event_add` fails on a closed descriptor.
        if !changelist.wanted(fd).contains(new) && !fd::is_open(fd) {
            return Err(Errno::EBADFD);
        }
        Ok(changelist.set(fd, new)?)
    }

    fn prepare(&self) -> Option<(Fd, Errno)> {
        grow_if_full(&mut self.batch.borrow_mut());
        let mut refused = None;
        while let Some((fd, change)) = self.changelist.borrow_mut().pop() {
            if change.new.is_empty() {
                if !change.old.is_empty() {
                    self.port.dissociate(fd);
                }
            } else if let Err(errno) = self.port.associate(fd, to_poll(change.new)) {
                // A descriptor that was closed while pending just falls silent.
                refused = fd::is_open(fd).then_some((fd, errno)).or(refused);
            }
        }
        refused
    }

    fn wait(&self, limit: Option<Micros>) -> Result<(), Errno> {
        self.port.wait(&mut self.batch.borrow_mut(), limit)
    }

    fn collect(&self, report: &mut dyn FnMut(Fd, What)) {
        for (fd, events) in self.batch.borrow().iter().filter_map(PortEvent::descriptor) {
            self.changelist.borrow_mut().renew(fd);
            report(fd, from_poll(events));
        }
    }

    fn open_waker(&self) -> bool {
        true
    }

    fn wake(&self) {
        // This fails only if the port is full of events, which end the wait as well.
        let _ = self.port.wake();
    }
}
