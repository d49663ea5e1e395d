//! Catching signals, so that each makes a descriptor readable.

use std::ffi::{CStr, c_short};

use super::{Selector, signal_claims};
use crate::abi::event_layout::What;
use crate::mem::TryGrow;
use crate::sys::fd::{self, OwnedFd};
use crate::sys::signal::{self, SIGNAL_LIMIT, Signal};
use crate::sys::signalfd::SignalFd;
use crate::sys::{Errno, Fd};

/// A count for each signal number. It stops at the most that an event can be called for at once.
pub type Arrivals = [c_short; SIGNAL_LIMIT];

#[derive(Default)]
pub(super) struct SignalSource {
    channel: Channel,
    caught: Vec<Signal>,
    /// The selector hears of the channel with the first signal, and then keeps it.
    is_watched: bool,
}

#[derive(Default)]
enum Channel {
    #[default]
    Closed,
    /// A handler writes each signal's number.
    Pipe {
        reader: OwnedFd,
        writer: OwnedFd,
    },
    SignalFd(SignalFd),
}

impl SignalSource {
    pub fn open(use_signalfd: bool) -> Result<Self, Errno> {
        let channel = match use_signalfd.then(SignalFd::open).flatten() {
            Some(signalfd) => Channel::SignalFd(signalfd?),
            None => fd::pipe().map(|(reader, writer)| Channel::Pipe { reader, writer })?,
        };
        Ok(Self { channel, caught: Vec::new(), is_watched: false })
    }

    /// Replaces the channel, and leaves what is in the old one to the parent process.
    pub fn reopen(&mut self, selector: &dyn Selector) -> Result<(), Errno> {
        let fresh = Self::open(matches!(self.channel, Channel::SignalFd(_)))?;
        let old = std::mem::replace(self, fresh);
        let mut result = Ok(());
        for &signal in &old.caught {
            // Catching it first leaves no moment in which the signal has its default action.
            result = result.and(self.catch(signal, selector));
            if let Channel::Pipe { writer, .. } = &old.channel {
                signal_claims::release(signal, writer.raw());
            }
        }
        result
    }

    pub fn name(&self) -> &'static CStr {
        match self.channel {
            Channel::SignalFd(_) => c"signalfd_signal",
            _ => c"signal",
        }
    }

    /// The descriptor that signals make readable, or -1.
    #[inline]
    pub fn fd(&self) -> Fd {
        match &self.channel {
            Channel::Closed => -1,
            Channel::Pipe { reader, .. } => reader.raw(),
            Channel::SignalFd(signalfd) => signalfd.raw(),
        }
    }

    pub fn catch(&mut self, signal: Signal, selector: &dyn Selector) -> Result<(), Errno> {
        if !self.is_watched && self.fd() >= 0 {
            selector.change(self.fd(), What::READ)?;
            self.is_watched = true;
        }
        self.caught.try_push(signal)?;
        self.set_caught(signal, true).inspect_err(|_| _ = self.caught.pop())
    }

    pub fn release(&mut self, signal: Signal) {
        self.caught.retain(|&other| other != signal);
        // This fails only if the program has closed our descriptor.
        let _ = self.set_caught(signal, false);
    }

    pub fn renew_claims(&self) {
        if let Channel::Pipe { writer, .. } = &self.channel {
            self.caught.iter().for_each(|&signal| signal_claims::renew(signal, writer.raw()));
        }
    }

    pub fn take_arrivals(&self) -> Arrivals {
        let mut arrivals: Arrivals = [0; _];
        let mut count = |signal: Signal| {
            arrivals[signal.index()] = arrivals[signal.index()].saturating_add(1);
        };
        match &self.channel {
            Channel::Closed => {}
            Channel::Pipe { reader, writer } => {
                let mut numbers = [0; 1024];
                while let Ok(len @ 1..) = fd::read(reader.raw(), &mut numbers) {
                    let signals = numbers[..len].iter().filter_map(|&it| Signal::new(it));
                    signals.for_each(&mut count);
                }
                // A storm of one signal can fill the pipe. Those that found it full count once.
                let overflowed = |&signal: &Signal| signal::take_overflow(signal, writer.raw());
                self.caught.iter().copied().filter(overflowed).for_each(count);
            }
            Channel::SignalFd(signalfd) => std::iter::from_fn(|| signalfd.take()).for_each(count),
        }
        arrivals
    }

    fn set_caught(&self, signal: Signal, caught: bool) -> Result<(), Errno> {
        match &self.channel {
            Channel::Closed => return Err(Errno::EBADF),
            Channel::Pipe { writer, .. } if caught => signal_claims::claim(signal, writer.raw())?,
            Channel::Pipe { writer, .. } => signal_claims::release(signal, writer.raw()),
            Channel::SignalFd(signalfd) => {
                signalfd.set_signals(&self.caught)?;
                signalfd.set_blocked(signal, caught);
            }
        }
        Ok(())
    }
}
