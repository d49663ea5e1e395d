//! What a program sets on a TLS bufferevent, and the error codes that it reads from one.

use std::cell::Cell;
use std::ffi::c_ulong;

use crate::bufferevent::Events;
use crate::bufferevent::types::FlagCell;

bitflags::bitflags! {
    /// The `BUFFEREVENT_SSL_*` flags.
    #[derive(Clone, Copy, Default)]
    pub struct Flags: u8 {
        const DIRTY_SHUTDOWN = 1;
        const BATCH_WRITE = 2;
    }
}

#[derive(Default)]
pub struct Settings {
    flags: Cell<Flags>,
    /// Like `BATCH_WRITE`, but chosen by an upper layer, so the program's flags do not show it.
    always_batches: Cell<bool>,
}

impl Settings {
    pub fn flags(&self) -> Flags {
        self.flags.get()
    }

    /// Gives the flags as they were before.
    pub fn set_flags(&self, flags: Flags, on: bool) -> Flags {
        let before = self.flags.get();
        self.flags.replace(if on { before | flags } else { before - flags })
    }

    pub fn always_batch(&self) {
        self.always_batches.set(true);
    }

    /// Whether small extents of the output are joined into one record.
    pub(super) fn batches(&self) -> bool {
        self.always_batches.get() || self.flags.has(Flags::BATCH_WRITE)
    }

    /// What the transport's ending without close_notify is reported as.
    pub(super) fn dirty_shutdown(&self) -> Events {
        if self.flags.has(Flags::DIRTY_SHUTDOWN) { Events::EOF } else { Events::ERROR }
    }
}

/// The first three codes of the TLS library: oldest first, then zeros.
#[derive(Default)]
pub struct ErrorCodes([Cell<c_ulong>; 3]);

impl ErrorCodes {
    /// Takes the newest, or gives 0.
    pub fn pop(&self) -> c_ulong {
        self.0.iter().rfind(|code| code.get() != 0).map_or(0, Cell::take)
    }

    pub(super) fn push(&self, codes: [c_ulong; 3]) {
        let vacant = self.0.iter().filter(|code| code.get() == 0);
        vacant.zip(codes).for_each(|(slot, code)| slot.set(code));
    }
}
