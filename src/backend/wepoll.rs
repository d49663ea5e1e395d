//! The wepoll back end: a request for each socket, on a completion port.
//!
//! A request ends when it reports, so it is made again before the next wait, with what is wanted
//! once the callbacks have run.

use std::cell::{Cell, RefCell};
use std::ffi::CStr;

use super::changelist::{Change, Changelist};
use super::{Features, Method, Selector, grow_if_full, new_batch};
use crate::abi::event_layout::What;
use crate::mem::try_box;
use crate::sys::afd::{self, Events, Poller};
use crate::sys::clock::Micros;
use crate::sys::{Errno, Fd};

pub const METHOD: Method = Method {
    name: c"wepoll",
    veto: c"EVENT_NOWEPOLL",
    features: Features::CONSTANT_TIME.union(Features::EARLY_CLOSE),
    open: |_| {
        let (poller, batch) = (Poller::open()?, RefCell::new(new_batch()?));
        let (changelist, out_of_memory) = Default::default();
        Ok(try_box(Wepoll { poller, changelist, batch, out_of_memory })?)
    },
};

const FAILURE: Events = Events::ABORT.union(Events::CONNECT_FAIL);

/// The events that make each direction ready.
const MEANINGS: [(What, Events); 3] = [
    (What::READ, Events::RECEIVE.union(Events::ACCEPT).union(Events::DISCONNECT).union(FAILURE)),
    (What::WRITE, Events::SEND.union(FAILURE)),
    (What::CLOSED, Events::DISCONNECT),
];

struct Wepoll {
    poller: Poller,
    changelist: RefCell<Changelist>,
    batch: RefCell<Vec<(Fd, Events)>>,
    /// A request could not be made. The wait then fails, and the next one tries again.
    out_of_memory: Cell<bool>,
}

impl Selector for Wepoll {
    fn name(&self) -> &'static CStr {
        METHOD.name
    }

    fn change(&self, fd: Fd, new: What) -> Result<(), Errno> {
        let (mut changelist, new) = (self.changelist.borrow_mut(), new & What::IO);
        // Only now can the caller be told that this is no socket.
        if !changelist.wanted(fd).contains(new) {
            afd::base_socket(fd)?;
        }
        Ok(changelist.set(fd, new)?)
    }

    fn prepare(&self) -> Option<(Fd, Errno)> {
        let (mut changelist, mut refused) = (self.changelist.borrow_mut(), None);
        while let Some((fd, Change { old, new, kept })) = changelist.pop() {
            if new.is_empty() {
                self.poller.cancel(fd);
            } else if new != old || new != kept {
                match self.poller.watch(fd, to_events(new)) {
                    // A socket that has been closed is forgotten, as with epoll.
                    Ok(()) | Err(Errno::ENOTSOCK) => {}
                    Err(Errno::ENOMEM) => {
                        changelist.renew(fd);
                        self.out_of_memory.set(true);
                        break;
                    }
                    Err(errno) => refused = Some((fd, errno)),
                }
            }
        }
        refused
    }

    fn wait(&self, limit: Option<Micros>) -> Result<(), Errno> {
        let mut batch = self.batch.borrow_mut();
        batch.clear();
        if self.out_of_memory.take() {
            return Err(Errno::ENOMEM);
        }
        self.poller.wait(&mut batch, limit)
    }

    fn collect(&self, report: &mut dyn FnMut(Fd, What)) {
        let mut batch = self.batch.borrow_mut();
        for &(fd, events) in batch.iter().filter(|(_, it)| !it.contains(Events::LOCAL_CLOSE)) {
            self.changelist.borrow_mut().renew(fd);
            let ready = MEANINGS.iter().filter(|(_, meaning)| events.intersects(*meaning));
            report(fd, ready.fold(What::empty(), |all, &(direction, _)| all | direction));
        }
        grow_if_full(&mut batch);
    }

    fn open_waker(&self) -> bool {
        true
    }

    fn wake(&self) {
        self.poller.wake();
    }
}

fn to_events(wanted: What) -> Events {
    let meanings = MEANINGS.iter().filter(|(direction, _)| wanted.contains(*direction));
    meanings.fold(Events::LOCAL_CLOSE, |all, &(_, events)| all | events)
}
