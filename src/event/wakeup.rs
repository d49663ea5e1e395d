//! Waking a loop that is waiting, from another thread.

use std::sync::atomic::Ordering::Relaxed;

use super::What;
use super::base::{Base, Locked, State};
use crate::backend::Features;
use crate::error::Failed;
use crate::sync;
use crate::sys::fd::{self, OwnedFd};
use crate::sys::{Errno, Fd};
use crate::util::log::{ErrorText, warning};

#[derive(Default)]
pub(super) struct Wakeup {
    eventfd: Option<OwnedFd>,
    /// The loop has decided how long to wait, and nobody has woken it since.
    pub needed: bool,
}

impl Wakeup {
    #[inline]
    pub fn fd(&self) -> Option<Fd> {
        self.eventfd.as_ref().map(OwnedFd::raw)
    }
}

impl Base {
    pub fn make_notifiable(&self) -> Result<(), Failed> {
        let result = self.lock().open_wakeup();
        Ok(result.inspect_err(|&errno| warning!("cannot open an eventfd: {}", ErrorText(errno)))?)
    }
}

impl State {
    /// Makes the loop look at the base again, if it is waiting.
    #[inline]
    pub fn wake(&mut self) {
        if self.wakeup.needed {
            self.notify();
        }
    }

    #[cold]
    fn notify(&mut self) {
        if let Some(eventfd) = self.wakeup.fd().filter(|_| !self.is_loop_thread()) {
            self.wakeup.needed = false;
            // The counter cannot fill, so this fails only if the program closed our descriptor.
            let _ = fd::write(eventfd, &1u64.to_ne_bytes());
        }
    }

    pub fn is_loop_thread(&self) -> bool {
        self.loop_thread == Some(sync::thread_id())
    }
}

impl Locked<'_> {
    pub fn acknowledge_wakeup(&mut self, eventfd: Fd) {
        // With edge triggering each write is reported once, and the counter may as well grow.
        if !self.base.features().contains(Features::EDGE_TRIGGERED) {
            let _ = fd::read(eventfd, &mut [0; 8]);
        }
    }

    pub fn reopen_wakeup(&mut self) -> Result<(), Errno> {
        self.wakeup.eventfd.take().map(drop).map_or(Ok(()), |()| self.open_wakeup())
    }

    fn open_wakeup(&mut self) -> Result<(), Errno> {
        if self.wakeup.eventfd.is_none() {
            let eventfd = fd::eventfd()?;
            self.base.watch(eventfd.raw(), What::READ | What::EDGE)?;
            self.wakeup.eventfd = Some(eventfd);
            self.base.is_notifiable.store(true, Relaxed);
        }
        Ok(())
    }
}
