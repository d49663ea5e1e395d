//! The win32 back end: Winsock's select, with sets that grow past `FD_SETSIZE`.

use std::cell::RefCell;
use std::collections::{HashMap, TryReserveError};
use std::ffi::CStr;
use std::hash::{BuildHasherDefault, DefaultHasher};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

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

#[derive(Default)]
struct Win32 {
    watches: RefCell<Watches>,
    batch: RefCell<Batch>,
    rotation: RefCell<Rotation>,
    /// Another thread has removed a socket that is in the batch, and may have closed it.
    is_batch_stale: AtomicBool,
}

#[derive(Default)]
struct Watches {
    by_socket: HashMap<Fd, What, BuildHasherDefault<DefaultHasher>>,
    /// How many sockets the next wait has room for.
    room: usize,
    /// What the next wait takes in place of the batch, which another thread may be waiting with.
    /// It is made as sockets are added, so that a lack of memory cannot stop the loop.
    larger_batch: Option<Batch>,
}

#[derive(Default)]
struct Batch {
    sets: [SocketSet; 3],
    /// What the wait left in the sets, by socket.
    ready: Vec<(Fd, What)>,
}

impl Watches {
    fn add(&mut self, fd: Fd, what: What) -> Result<(), TryReserveError> {
        const FIRST_ROOM: usize = 16;
        if self.by_socket.len() == self.room {
            let room = (self.room * 2).max(FIRST_ROOM);
            (self.larger_batch, self.room) = (Some(Batch::with_room_for(room)?), room);
        }
        self.by_socket.try_reserve(1)?;
        self.by_socket.insert(fd, what);
        Ok(())
    }
}

impl Batch {
    fn with_room_for(sockets: usize) -> Result<Self, TryReserveError> {
        let mut batch = Self::default();
        for set in &mut batch.sets {
            *set = SocketSet::with_room_for(sockets)?;
        }
        batch.ready.try_reserve_exact(sockets * batch.sets.len())?;
        Ok(batch)
    }
}

impl Selector for Win32 {
    fn name(&self) -> &'static CStr {
        METHOD.name
    }

    fn change(&self, fd: Fd, new: What) -> Result<(), Errno> {
        let mut watches = self.watches.borrow_mut();
        if !new.intersects(What::READ | What::WRITE) {
            watches.by_socket.remove(&fd);
            self.is_batch_stale.store(true, SeqCst);
        } else if let Some(watch) = watches.by_socket.get_mut(&fd) {
            *watch = new;
        } else {
            watches.add(fd, new).map_err(|_| Errno::ENOMEM)?;
        }
        Ok(())
    }

    fn prepare(&self) -> Option<(Fd, Errno)> {
        let (mut watches, mut batch) = (self.watches.borrow_mut(), self.batch.borrow_mut());
        if let Some(larger) = watches.larger_batch.take() {
            *batch = larger;
        }
        self.is_batch_stale.store(false, SeqCst);
        batch.ready.clear();
        for (set, direction) in batch.sets.iter_mut().zip(DIRECTIONS) {
            let wanted = watches.by_socket.iter().filter(|(_, what)| what.contains(direction));
            set.fill(wanted.map(|(&fd, _)| fd));
        }
        None
    }

    fn wait(&self, limit: Option<Micros>) -> Result<(), Errno> {
        let Batch { sets, ready } = &mut *self.batch.borrow_mut();
        match select::select(sets, limit) {
            Err(Errno::ENOTSOCK) if self.is_batch_stale.load(SeqCst) => return Ok(()),
            result => result?,
        }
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
        let ready = &self.batch.borrow().ready;
        let (before, after) = ready.split_at(self.rotation.borrow_mut().next_below(ready.len()));
        after.iter().chain(before).for_each(|&(fd, what)| report(fd, what));
    }
}
