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
    fn is_nothing(self) -> bool {
        self.added == 0 && self.removed == 0
    }
}

#[derive(Clone, Copy)]
enum Listener {
    Change(ChangeCallback),
    Lengths(LengthsCallback),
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
    pub(super) fn run(&self, buffer: &Buffer, change: Change) {
        let Change { before, added, removed } = change;
        let info = evbuffer_cb_info { orig_size: before, n_added: added, n_deleted: removed };
        let after = before.wrapping_add(added).wrapping_sub(removed);
        let buffer = ptr::from_ref(buffer).cast_mut();
        let mut serial = u64::MAX;
        while let Some(listener) = self.next_older(&mut serial) {
            match listener {
                Listener::Change(callback) => callback.call(buffer, &info),
                Listener::Lengths(callback) => callback.call(buffer, before, after),
            }
        }
    }

    fn next_older(&self, serial: &mut u64) -> Option<Listener> {
        let entries = self.entries.borrow();
        let older = &entries[..entries.partition_point(|entry| entry.serial < *serial)];
        let entry = older.iter().rfind(|entry| entry.enabled.get())?;
        *serial = entry.serial;
        Some(entry.listener)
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
    #[inline]
    pub(super) fn announce(&self, change: Change) {
        if let Some(extras) = self.extras.get().filter(|_| !change.is_nothing()) {
            self.tell_program(extras, change);
        }
        self.tell_owner(change);
    }

    #[inline(always)]
    pub(super) fn tell_owner(&self, change: Change) {
        if self.has(Flags::OBSERVED) {
            self.call_owner(change.before, change.added, change.removed);
        }
    }

    /// Takes the change in registers, so that callers need no stack frame.
    #[inline(never)]
    fn call_owner(&self, before: usize, added: usize, removed: usize) {
        let change = Change { before, added, removed };
        if !change.is_nothing() {
            self.owner.call(self, change);
        }
    }

    #[inline(never)]
    fn tell_program(&self, extras: &Extras, change: Change) {
        drop(extras.empty_extents.take());
        if !extras.callbacks.is_empty() && !extras.deferral.postpone(self, change) {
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
