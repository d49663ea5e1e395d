//! Telling the program, and a buffer's owner, of changes.

use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::ptr;

use super::{Buffer, Error, Extras, Flags, Result};
use crate::abi::Callback;
use crate::abi::buffer::evbuffer_cb_info;
use crate::mem::{OutOfMemory, Shared, TryGrow};

pub type ChangeCallback =
    Callback<unsafe extern "C-unwind" fn(*mut Buffer, *const evbuffer_cb_info, *mut c_void)>;

/// libevent 1.4's callback, which gets the old length and the new.
pub type LengthsCallback =
    Callback<unsafe extern "C-unwind" fn(*mut Buffer, usize, usize, *mut c_void)>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Change {
    /// The length before the change.
    pub before: usize,
    pub added: usize,
    pub removed: usize,
}

impl Change {
    #[inline]
    pub(super) fn is_nothing(self) -> bool {
        self.added == 0 && self.removed == 0
    }

    /// The sum of this change and the one before it, if there was one.
    pub(super) fn following(self, earlier: Option<Self>) -> Self {
        earlier.map_or(self, |earlier| Self {
            before: earlier.before,
            added: earlier.added.wrapping_add(self.added),
            removed: earlier.removed.wrapping_add(self.removed),
        })
    }
}

#[derive(Clone, Copy)]
enum Listener {
    Change(ChangeCallback),
    Lengths(LengthsCallback),
}

impl Listener {
    #[inline(always)]
    fn call(self, buffer: &Buffer, change: Change) {
        let Change { before, added, removed } = change;
        let buffer = ptr::from_ref(buffer).cast_mut();
        match self {
            Self::Change(callback) => {
                let info =
                    evbuffer_cb_info { orig_size: before, n_added: added, n_deleted: removed };
                callback.call(buffer, &info);
            }
            Self::Lengths(callback) => {
                callback.call(buffer, before, before.wrapping_add(added).wrapping_sub(removed));
            }
        }
    }
}

/// One of the program's callbacks on a buffer.
pub struct CallbackEntry {
    listener: Listener,
    enabled: Cell<bool>,
    /// Higher for later entries. Unlike an index, it keeps our place while the list changes.
    serial: u64,
}

#[derive(Default)]
pub(super) struct Callbacks {
    /// Oldest first.
    entries: RefCell<Vec<Shared<CallbackEntry>>>,
    next_serial: Cell<u64>,
    /// This buffer's half of a move, while the other buffer's callbacks run.
    untold: Cell<Option<Change>>,
}

impl Callbacks {
    pub(super) fn is_empty(&self) -> bool {
        self.entries.borrow().is_empty()
    }

    fn add(&self, listener: Listener) -> Result<Shared<CallbackEntry>, OutOfMemory> {
        let serial = self.next_serial.replace(self.next_serial.get() + 1);
        let entry = Shared::new(CallbackEntry { listener, enabled: Cell::new(true), serial })?;
        self.entries.borrow_mut().try_push(entry.clone())?;
        Ok(entry)
    }

    /// Calls the enabled entries, newest first.
    #[inline(always)]
    pub(super) fn run(&self, buffer: &Buffer, change: Change) {
        let mut below = u64::MAX;
        while let Some((listener, next)) = self.newest_below(below) {
            listener.call(buffer, change);
            let Some(next) = next else { break };
            below = next;
        }
    }

    /// The one entry, if it is enabled and has heard of everything so far.
    #[inline(always)]
    fn only_one(&self) -> Option<Listener> {
        match &self.entries.borrow()[..] {
            [only] if only.enabled.get() && self.untold.get().is_none() => Some(only.listener),
            _ => None,
        }
    }

    /// The newest enabled entry below a serial number, and its own unless it is the oldest.
    #[inline]
    fn newest_below(&self, serial: u64) -> Option<(Listener, Option<u64>)> {
        let entries = self.entries.borrow();
        let older = &entries[..entries.partition_point(|entry| entry.serial < serial)];
        let index = older.iter().rposition(|entry| entry.enabled.get())?;
        Some((older[index].listener, (index > 0).then_some(older[index].serial)))
    }
}

impl Buffer {
    /// The entry lives until it is removed, or the buffer is freed.
    pub fn add_callback(&self, callback: ChangeCallback) -> Result<Shared<CallbackEntry>> {
        let _lock = self.lock();
        Ok(self.extras()?.callbacks.add(Listener::Change(callback))?)
    }

    /// Removes every callback, the owner's too, and then adds this one.
    pub fn replace_callbacks(&self, callback: Option<LengthsCallback>) -> Result<()> {
        let _lock = self.lock();
        self.remove_callbacks();
        if let Some(callback) = callback {
            self.extras()?.callbacks.add(Listener::Lengths(callback))?;
        }
        Ok(())
    }

    pub fn remove_entry(&self, entry: *const CallbackEntry) -> Result<()> {
        self.remove_newest(|candidate| ptr::eq(candidate, entry))
    }

    /// Removes the newest entry with this function and argument.
    pub fn remove_callback(&self, callback: ChangeCallback) -> Result<()> {
        let key = |callback: ChangeCallback| (callback.function() as usize, callback.argument());
        self.remove_newest(
            |entry| matches!(entry.listener, Listener::Change(it) if key(it) == key(callback)),
        )
    }

    pub fn enable_entry(&self, entry: &CallbackEntry, on: bool) {
        let _lock = self.lock();
        entry.enabled.set(on);
    }

    pub(super) fn remove_callbacks(&self) {
        self.set(Flags::OBSERVED, false);
        self.extras.get().inspect(|extras| drop(extras.callbacks.entries.take()));
    }

    /// Reports a change that is complete. The lock is held, and the chain is not borrowed.
    ///
    /// No callback hears of a change of no bytes. As in libevent, it still queues the deferred
    /// call, and brings forward the news of a move.
    #[inline(always)]
    pub(super) fn announce(&self, change: Change) {
        self.announce_parts(change.before, change.added, change.removed);
    }

    /// Takes the change in registers: copying one that has just been stored would stall.
    #[inline]
    fn announce_parts(&self, before: usize, added: usize, removed: usize) {
        let mut change = Change { before, added, removed };
        if let Some(extras) = self.extras.get() {
            change = change.following(extras.callbacks.untold.take());
            self.tell_program(extras, change);
        }
        self.tell_owner(change);
    }

    /// Reports both halves of a move. If a callback of this buffer changes `other`, the callbacks
    /// of `other` hear of that and of the move as one change, so that their sums stay right.
    #[inline]
    pub(super) fn announce_before(&self, change: Change, other: &Self, other_change: Change) {
        if change.is_nothing() {
            return;
        }
        let untold = other.extras.get().map(|extras| &extras.callbacks.untold);
        untold.inspect(|untold| untold.set(Some(other_change.following(untold.get()))));
        self.announce(change);
        if let Some(other_change) = untold.map_or(Some(other_change), Cell::take) {
            other.announce(other_change);
        }
    }

    /// [`Self::announce`] as the last step of a call that has not entered the buffer.
    #[inline(always)]
    pub(super) fn announce_last(&self, change: Change) {
        if self.extras.get().is_some() || self.has(Flags::OBSERVED) {
            self.hold_and_announce(change.before, change.added, change.removed);
        }
    }

    /// Takes the change in registers, so that callers need no stack frame.
    #[inline(never)]
    fn hold_and_announce(&self, before: usize, added: usize, removed: usize) {
        let change = Change { before, added, removed };
        if self.extras.get().is_none() {
            // The call to the owner takes a count of its own.
            return self.announce(change);
        }
        if !self.has(Flags::OBSERVED)
            && let Some(listener) = self.only_listener(change)
        {
            // Nothing follows, so the callback may free the buffer.
            return listener.call(self, change);
        }
        self.announce_held(before, added, removed);
    }

    #[inline(never)]
    fn announce_held(&self, before: usize, added: usize, removed: usize) {
        let (change, _count) = (Change { before, added, removed }, self.hold());
        let Some(listener) = self.only_listener(change) else { return self.announce(change) };
        listener.call(self, change);
        self.tell_owner(change);
    }

    /// Most buffers that have a callback have just the one, and nothing else to attend to.
    #[inline(always)]
    fn only_listener(&self, change: Change) -> Option<Listener> {
        let extras = self.extras.get()?;
        if self.has(Flags::FOREIGN_DATA) || extras.deferral.is_on() || change.is_nothing() {
            return None;
        }
        extras.callbacks.only_one()
    }

    #[inline]
    fn tell_owner(&self, change: Change) {
        if self.has(Flags::OBSERVED) && !change.is_nothing() {
            self.owner.call(self, change);
        }
    }

    #[inline(never)]
    fn tell_program(&self, extras: &Extras, change: Change) {
        if self.has(Flags::FOREIGN_DATA) && !change.is_nothing() {
            drop(extras.empty_extents.take());
        }
        if extras.callbacks.is_empty() {
            extras.deferral.start_again(self);
        } else if !extras.deferral.postpone(self, change) && !change.is_nothing() {
            extras.callbacks.run(self, change);
        }
    }

    fn remove_newest(&self, matches: impl Fn(&CallbackEntry) -> bool) -> Result<()> {
        let _lock = self.lock();
        let mut entries = self.extras.get().ok_or(Error::Invalid)?.callbacks.entries.borrow_mut();
        let index = entries.iter().rposition(|entry| matches(entry)).ok_or(Error::Invalid)?;
        entries.remove(index);
        Ok(())
    }
}
