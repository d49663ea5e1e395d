//! A base's signal events, and the descriptor through which signals reach its loop.

use std::ffi::{CStr, c_int, c_short};

use super::base::{Base, Locked};
use super::siblings::Siblings;
use super::{Handle, What, signal_claims};
use crate::mem::TryGrowVec;
use crate::sys::fd::{self, OwnedFd};
use crate::sys::signal::{self, SIGNAL_LIMIT, Signal, SignalFd};
use crate::sys::{Errno, Fd};

#[derive(Default)]
pub(super) struct Signals {
    /// By signal number. Empty until the first signal event, when the source is first watched.
    events: Vec<Siblings>,
    source: Source,
}

#[derive(Default)]
enum Source {
    #[default]
    Closed,
    /// A handler writes a byte for each signal.
    Pipe {
        reader: OwnedFd,
        writer: OwnedFd,
    },
    SignalFd(SignalFd),
}

impl Source {
    fn new(use_signalfd: bool) -> Result<Self, Errno> {
        if use_signalfd {
            return SignalFd::new().map(Self::SignalFd);
        }
        fd::pipe().map(|(reader, writer)| Self::Pipe { reader, writer })
    }
}

impl Signals {
    /// Opens the descriptors now: later the program may have run out, or be in a sandbox.
    pub fn new(use_signalfd: bool) -> Result<Self, Errno> {
        Ok(Self { events: Vec::new(), source: Source::new(use_signalfd)? })
    }

    #[inline]
    pub fn fd(&self) -> Option<Fd> {
        match &self.source {
            Source::Closed => None,
            Source::Pipe { reader, .. } => Some(reader.raw()),
            Source::SignalFd(signalfd) => Some(signalfd.raw()),
        }
    }

    pub fn events(&self) -> impl Iterator<Item = Handle> {
        self.events.iter().flat_map(|siblings| siblings.iter())
    }

    pub fn any(&self) -> Option<Handle> {
        self.events().next()
    }

    /// A base that starts its loop takes over its signals from any other that wants them.
    pub fn renew_claims(&self) {
        if let Source::Pipe { writer, .. } = &self.source {
            self.wanted().for_each(|signal| signal_claims::renew(signal, writer.raw()));
        }
    }

    fn wanted(&self) -> impl Iterator<Item = Signal> {
        let has_events = |(number, events): (_, &Siblings)| events.first().and(Signal::new(number));
        (0..).zip(&self.events).filter_map(has_events)
    }

    /// Starts or stops catching a signal that has just gained its first event or lost its last.
    fn set_caught(&self, signal: Signal, caught: bool) -> Result<(), Errno> {
        match &self.source {
            Source::Closed => return Err(Errno::EBADF),
            Source::Pipe { writer, .. } if caught => signal_claims::claim(signal, writer.raw())?,
            Source::Pipe { writer, .. } => signal_claims::release(signal, writer.raw()),
            Source::SignalFd(signalfd) => {
                signalfd.set_signals(self.wanted())?;
                signal::set_blocked(signal, caught);
            }
        }
        Ok(())
    }

    /// How many times each signal has arrived since the last call.
    fn take_arrivals(&self) -> [c_short; SIGNAL_LIMIT] {
        let mut arrivals = [0; SIGNAL_LIMIT];
        let mut count = |index: usize| {
            let count: Option<&mut c_short> = arrivals.get_mut(index);
            count.map(|count| *count = count.saturating_add(1))
        };
        match &self.source {
            Source::Closed => {}
            Source::Pipe { reader, .. } => {
                let mut numbers = [0; 1024];
                while let Ok(len @ 1..) = fd::read(reader.raw(), &mut numbers) {
                    numbers[..len].iter().for_each(|&number| _ = count(number.into()));
                }
            }
            Source::SignalFd(signalfd) => {
                std::iter::from_fn(|| signalfd.take()).for_each(|signal| _ = count(signal.index()));
            }
        }
        arrivals
    }
}

impl Base {
    pub fn signal_method(&self) -> &'static CStr {
        match self.lock().signals.source {
            Source::SignalFd(_) => c"signalfd_signal",
            _ => c"signal",
        }
    }
}

impl Locked<'_> {
    pub fn list_signal(&mut self, event: Handle) -> Result<(), Errno> {
        let signal = Signal::new(event.fd.get()).ok_or(Errno::EINVAL)?;
        if self.signals.events.is_empty() {
            self.watch_signal_source()?;
            self.signals.events.try_grow_to(SIGNAL_LIMIT)?;
        }
        let siblings = &mut self.signals.events[signal.index()];
        let is_first = siblings.first().is_none();
        siblings.push(event);
        if is_first && let Err(errno) = self.signals.set_caught(signal, true) {
            self.signals.events[signal.index()].remove(event);
            return Err(errno);
        }
        Ok(())
    }

    pub fn unlist_signal(&mut self, event: Handle) {
        let Some(signal) = Signal::new(event.fd.get()) else { return };
        let siblings = &mut self.signals.events[signal.index()];
        siblings.remove(event);
        if siblings.first().is_none() {
            // Giving a signal up fails only if the program has closed our descriptor.
            let _ = self.signals.set_caught(signal, false);
        }
    }

    pub fn activate_signal(&mut self, number: c_int, deliveries: c_short) {
        let siblings = usize::try_from(number).ok().and_then(|n| self.signals.events.get(n));
        for event in siblings.copied().unwrap_or_default().iter() {
            self.activate(event, What::SIGNAL, deliveries);
        }
    }

    pub fn activate_arrived_signals(&mut self) {
        for (number, arrivals) in (0..).zip(self.signals.take_arrivals()) {
            if arrivals > 0 {
                self.activate_signal(number, arrivals);
            }
        }
    }

    /// Replaces the source, leaving what is in the old one to the parent process.
    pub fn reopen_signals(&mut self) -> Result<(), Errno> {
        let fresh = Source::new(matches!(self.signals.source, Source::SignalFd(_)))?;
        let old = std::mem::replace(&mut self.signals.source, fresh);
        let mut result = Ok(());
        for signal in self.signals.wanted() {
            // Claiming first leaves no moment in which the signal has its default action.
            result = result.and(self.signals.set_caught(signal, true));
            if let Source::Pipe { writer, .. } = &old {
                signal_claims::release(signal, writer.raw());
            }
        }
        if self.signals.events.is_empty() { result } else { result.and(self.watch_signal_source()) }
    }

    fn watch_signal_source(&mut self) -> Result<(), Errno> {
        self.base.watch(self.signals.fd().ok_or(Errno::EBADF)?, What::READ)?;
        self.wake();
        Ok(())
    }
}
