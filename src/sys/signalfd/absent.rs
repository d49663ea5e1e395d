//! The signalfd on a platform without one: it cannot be opened, so a handler is used.

use crate::sys::signal::Signal;
use crate::sys::{Errno, Fd};

pub enum SignalFd {}

impl SignalFd {
    pub fn open() -> Option<Result<Self, Errno>> {
        None
    }

    pub fn raw(&self) -> Fd {
        match *self {}
    }

    pub fn set_signals(&self, _: &[Signal]) -> Result<(), Errno> {
        match *self {}
    }

    pub fn set_blocked(&self, _: Signal, _: bool) {
        match *self {}
    }

    pub fn take(&self) -> Option<Signal> {
        match *self {}
    }
}
