//! Ending a wait from another thread.

use super::{Features, Selector};
use crate::abi::event_layout::What;
use crate::sys::fd::{self, OwnedFd};
use crate::sys::{Errno, Fd};

pub enum Waker {
    /// The selector has a way of its own.
    Native,
    #[cfg(eventfd)]
    EventFd(OwnedFd),
    #[cfg(not(eventfd))]
    Pipe { reader: OwnedFd, writer: OwnedFd },
}

impl Waker {
    pub(super) fn open(selector: &dyn Selector) -> Result<Self, Errno> {
        if selector.open_waker() {
            return Ok(Self::Native);
        }
        let waker = cfg_select! {
            eventfd => Self::EventFd(fd::eventfd()?),
            _ => fd::pipe().map(|(reader, writer)| Self::Pipe { reader, writer })?,
        };
        selector.change(waker.fd(), What::READ | What::EDGE)?;
        Ok(waker)
    }

    /// The descriptor that a wake-up makes readable, or -1.
    #[inline]
    pub fn fd(&self) -> Fd {
        match self {
            Self::Native => -1,
            #[cfg(eventfd)]
            Self::EventFd(counter) => counter.raw(),
            #[cfg(not(eventfd))]
            Self::Pipe { reader, .. } => reader.raw(),
        }
    }

    pub(super) fn wake(&self, selector: &dyn Selector) {
        let writer = match self {
            Self::Native => return selector.wake(),
            #[cfg(eventfd)]
            Self::EventFd(counter) => counter,
            #[cfg(not(eventfd))]
            Self::Pipe { writer, .. } => writer,
        };
        // This fails only if the pipe is full, or the program has closed our descriptor.
        let _ = fd::write(writer.raw(), &1_u64.to_ne_bytes());
    }

    /// Consumes the wake-ups that a wait has reported.
    pub fn reset(&self, features: Features) {
        // Edge triggering reports each write once, and an eventfd never fills: it need not be read.
        if !(cfg!(eventfd) && features.contains(Features::EDGE_TRIGGERED)) {
            let _ = fd::read(self.fd(), &mut [0; 256]);
        }
    }
}
