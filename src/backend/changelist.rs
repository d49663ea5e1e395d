//! Changes that a back end passes to the kernel just before its next wait.

use std::collections::VecDeque;

use crate::abi::event_layout::What;
use crate::mem::{OutOfMemory, TryGrowVec};
use crate::sys::Fd;

#[derive(Default)]
pub struct Changelist {
    by_fd: Vec<Entry>,
    /// It has room for every descriptor in `by_fd`, so adding to it cannot fail.
    listed: VecDeque<Fd>,
}

#[derive(Clone, Copy, Default)]
struct Entry {
    change: Change,
    is_listed: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Change {
    /// What the kernel was last told.
    pub old: What,
    pub new: What,
    /// What has been wanted ever since. A direction that was deleted and added again is not, since
    /// the number may have been closed in between and given to another file.
    pub kept: What,
}

impl Changelist {
    #[cfg(not(wepoll))]
    pub fn len(&self) -> usize {
        self.listed.len()
    }

    #[cfg(any(evport, wepoll))]
    pub fn wanted(&self, fd: Fd) -> What {
        self.by_fd.get(fd as usize).map_or(What::empty(), |entry| entry.change.new)
    }

    pub fn set(&mut self, fd: Fd, new: What) -> Result<(), OutOfMemory> {
        let room = (fd as usize + 1).saturating_sub(self.listed.len());
        self.listed.try_reserve(room).map_err(|_| OutOfMemory)?;
        self.by_fd.try_grow_to(fd as usize + 1)?;
        let change = self.list(fd);
        change.new = new;
        change.kept &= new;
        Ok(())
    }

    /// Notes that the kernel has dropped a descriptor that it was told of.
    #[cfg(any(evport, wepoll))]
    pub fn renew(&mut self, fd: Fd) {
        let change = self.list(fd);
        (change.old, change.kept) = (What::empty(), What::empty());
    }

    /// Takes the oldest change, which the caller has to pass on.
    pub fn pop(&mut self) -> Option<(Fd, Change)> {
        let fd = self.listed.pop_front()?;
        let entry = &mut self.by_fd[fd as usize];
        let change @ Change { new, .. } = entry.change;
        *entry = Entry { change: Change { old: new, new, kept: new }, is_listed: false };
        Some((fd, change))
    }

    fn list(&mut self, fd: Fd) -> &mut Change {
        let entry = &mut self.by_fd[fd as usize];
        if !std::mem::replace(&mut entry.is_listed, true) {
            self.listed.extend([fd]);
        }
        &mut entry.change
    }
}
