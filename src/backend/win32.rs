//! The win32 back end: Winsock's select, with sets that grow past `FD_SETSIZE`.

use std::cell::RefCell;
use std::collections::{HashMap, TryReserveError};
use std::ffi::CStr;
use std::hash::{BuildHasherDefault, DefaultHasher};

use super::{Features, Method, Rotation, Selector};
use crate::abi::event_layout::What;
use crate::mem::try_box;
use crate::sys::clock::Micros;
use crate::sys::select::{self, SocketSet};
use crate::sys::{Errno, Fd};

pub const METHOD: Method = Method {
    name: c"win32",
    veto: c"EVENT_NOWIN32",
    features: Features::empty(),
    open: |_| Ok(try_box(Win32::default())?),
};

/// What each of select's sets stands for. A connect that fails shows only in the third.
const DIRECTIONS: [What; 3] = [What::READ, What::WRITE, What::WRITE];

type Watches = HashMap<Fd, What, BuildHasherDefault<DefaultHasher>>;

#[derive(Default)]
struct Win32 {
    watches: RefCell<Watches>,
    batch: RefCell<Batch>,
}

#[derive(Default)]
struct Batch {
    sets: [SocketSet; 3],
    /// What the wait left in the sets, by socket. It has room for all that went into them.
    ready: Vec<(Fd, What)>,
    out_of_memory: bool,
    rotation: Rotation,
}

impl Batch {
    fn fill(&mut self, watches: &Watches) -> Result<(), TryReserveError> {
        self.ready.clear();
        for (set, direction) in self.sets.iter_mut().zip(DIRECTIONS) {
            let wanted = watches.iter().filter(|(_, what)| what.contains(direction));
            set.fill(watches.len(), wanted.map(|(&fd, _)| fd))?;
        }
        self.ready.try_reserve(self.sets.iter().map(|set| set.members().len()).sum())
    }
}

impl Selector for Win32 {
    fn name(&self) -> &'static CStr {
        METHOD.name
    }

    fn change(&self, fd: Fd, new: What) -> Result<(), Errno> {
        let mut watches = self.watches.borrow_mut();
        if !new.intersects(What::READ | What::WRITE) {
            watches.remove(&fd);
        } else if let Some(watch) = watches.get_mut(&fd) {
            *watch = new;
        } else {
            watches.try_reserve(1).map_err(|_| Errno::ENOMEM)?;
            watches.insert(fd, new);
        }
        Ok(())
    }

    fn prepare(&self) -> Option<(Fd, Errno)> {
        let mut batch = self.batch.borrow_mut();
        batch.out_of_memory = batch.fill(&self.watches.borrow()).is_err();
        None
    }

    fn wait(&self, limit: Option<Micros>) -> Result<(), Errno> {
        let Batch { sets, ready, out_of_memory, .. } = &mut *self.batch.borrow_mut();
        if *out_of_memory {
            return Err(Errno::ENOMEM);
        }
        select::select(sets, limit)?;
        for (set, direction) in sets.iter().zip(DIRECTIONS) {
            ready.extend(set.members().iter().map(|&fd| (fd, direction)));
        }
        ready.sort_unstable_by_key(|&(fd, _)| fd);
        ready.dedup_by(|later, earlier| {
            let is_same_socket = later.0 == earlier.0;
            if is_same_socket {
                earlier.1 |= later.1;
            }
            is_same_socket
        });
        Ok(())
    }

    fn collect(&self, report: &mut dyn FnMut(Fd, What)) {
        let Batch { ready, rotation, .. } = &mut *self.batch.borrow_mut();
        let (before, after) = ready.split_at(rotation.next_below(ready.len()));
        after.iter().chain(before).for_each(|&(fd, what)| report(fd, what));
    }
}
