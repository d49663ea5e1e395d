//! All that a base asks of the kernel: libevent's `eventop`.
//!
//! A [`Backend`] watches descriptors, catches signals and lets another thread end a wait. What
//! differs among kernels is a [`Selector`], one to a file.

#[cfg(any(kqueue, evport, devpoll, wepoll))]
mod changelist;
#[cfg(devpoll)]
mod devpoll;
#[cfg(epoll)]
mod epoll;
#[cfg(evport)]
mod evport;
#[cfg(kqueue)]
mod kqueue;
#[cfg(unix)]
mod poll;
#[cfg(unix)]
mod select;
mod signal_claims;
mod signals;
mod waker;
#[cfg(wepoll)]
mod wepoll;
#[cfg(windows)]
mod win32;

use std::cell::{Ref, RefCell};
use std::ffi::{CStr, c_int};

use bitflags::bitflags;

pub use self::signals::Arrivals;
use self::signals::SignalSource;
use self::waker::Waker;
use crate::abi::event_layout::What;
use crate::sys::clock::Micros;
use crate::sys::signal::Signal;
use crate::sys::{Errno, Fd};

bitflags! {
    #[derive(Clone, Copy, Default)]
    pub struct Features: c_int {
        const EDGE_TRIGGERED = 0x01;
        /// Its cost does not depend on how many descriptors are idle.
        const CONSTANT_TIME = 0x02;
        /// It can watch regular files too.
        const ANY_DESCRIPTOR = 0x04;
        /// It sees a peer close without reading what the peer sent.
        const EARLY_CLOSE = 0x08;
    }
}

/// Choices that a back end follows if it can.
#[derive(Clone, Copy)]
pub struct Options {
    /// Tell the kernel of changes only before the next wait.
    pub changelist: bool,
    /// Do not round waits to milliseconds.
    pub precise: bool,
    /// Block signals and read them from a descriptor, in place of handling them.
    pub signalfd: bool,
}

/// A kind of back end.
pub struct Method {
    pub name: &'static CStr,
    /// The environment variable that rules it out.
    pub veto: &'static CStr,
    pub features: Features,
    open: fn(Options) -> Result<Box<dyn Selector>, Errno>,
}

/// Best first.
pub const METHODS: &[&Method] = &[
    #[cfg(evport)]
    &evport::METHOD,
    #[cfg(kqueue)]
    &kqueue::METHOD,
    #[cfg(epoll)]
    &epoll::METHOD,
    #[cfg(devpoll)]
    &devpoll::METHOD,
    #[cfg(unix)]
    &poll::METHOD,
    #[cfg(unix)]
    &select::METHOD,
    #[cfg(windows)]
    &win32::METHOD,
    #[cfg(wepoll)]
    &wepoll::METHOD,
];

/// What the caller expects of a descriptor that it starts to watch. Only the cost depends on it.
#[derive(Clone, Copy)]
pub enum Readiness {
    Unknown,
    /// The next wait will probably find it ready, and the watch will then end.
    Likely,
}

/// What a wait found.
pub enum Report {
    Descriptor(Fd, What),
    /// [`Backend::take_signals`] has something to give.
    Signals,
}

/// A base's kernel objects. Only [`Wait::block`] may be called without the base's lock.
pub struct Backend {
    method: &'static Method,
    name: &'static CStr,
    options: Options,
    /// `None` once closed.
    selector: RefCell<Option<Box<dyn Selector>>>,
    signals: RefCell<SignalSource>,
    waker: RefCell<Option<Waker>>,
}

impl Backend {
    /// Opens the descriptors for signals too: later the program may have run out, or be sandboxed.
    pub fn open(method: &'static Method, options: Options) -> Result<Self, Errno> {
        let selector = (method.open)(options)?;
        Ok(Self {
            method,
            name: selector.name(),
            options,
            selector: RefCell::new(Some(selector)),
            signals: RefCell::new(SignalSource::open(options.signalfd)?),
            waker: RefCell::new(None),
        })
    }

    /// Replaces the kernel objects, which a fork has left shared with the parent. Signals and
    /// waking work as before; the caller has to name its descriptors again.
    pub fn reopen(&self) -> Result<(), Errno> {
        let mut slot = self.selector.try_borrow_mut().map_err(|_| Errno::EBUSY)?;
        // Closing first frees a descriptor, and leaves the parent's registrations alone.
        *slot = None;
        let selector = &**slot.insert((self.method.open)(self.options)?);
        if self.waker.take().is_some() {
            self.waker.replace(Some(Waker::open(selector)?));
        }
        self.signals.borrow_mut().reopen(selector)
    }

    pub fn close(&self) {
        self.signals.take();
        self.waker.take();
        if let Ok(mut selector) = self.selector.try_borrow_mut() {
            *selector = None;
        }
    }

    pub fn name(&self) -> &'static CStr {
        self.name
    }

    pub fn features(&self) -> Features {
        self.method.features
    }

    pub fn signal_method(&self) -> &'static CStr {
        self.signals.borrow().name()
    }

    /// See [`Selector::change`].
    #[inline]
    pub fn change(&self, fd: Fd, new: What, readiness: Readiness) -> Result<(), Errno> {
        match readiness {
            Readiness::Unknown => self.selector()?.change(fd, new),
            Readiness::Likely => self.selector()?.change_usually_ready(fd, new),
        }
    }

    pub fn catch_signal(&self, signal: Signal) -> Result<(), Errno> {
        self.signals.borrow_mut().catch(signal, &*self.selector()?)
    }

    pub fn release_signal(&self, signal: Signal) {
        self.signals.borrow_mut().release(signal);
    }

    /// Takes this base's signals over from any other base that catches them too.
    pub fn prefer_for_signals(&self) {
        self.signals.borrow().renew_claims();
    }

    /// How many times each signal has arrived since the last call.
    pub fn take_signals(&self) -> Arrivals {
        self.signals.borrow().take_arrivals()
    }

    pub fn enable_waking(&self) -> Result<(), Errno> {
        if self.waker.borrow().is_none() {
            self.waker.replace(Some(Waker::open(&*self.selector()?)?));
        }
        Ok(())
    }

    /// Ends the wait that is under way, or else the next one, if waking is enabled.
    pub fn wake(&self) {
        if let (Some(waker), Ok(selector)) = (&*self.waker.borrow(), self.selector()) {
            waker.wake(&*selector);
        }
    }

    pub fn prepare_wait(&self) -> Result<Wait<'_>, Errno> {
        let selector = self.selector()?;
        Ok(Wait { backend: self, refused: selector.prepare(), selector })
    }

    #[inline]
    fn selector(&self) -> Result<Ref<'_, dyn Selector>, Errno> {
        Ref::filter_map(self.selector.borrow(), Option::as_deref).map_err(|_| Errno::EBADF)
    }
}

/// One wait for the kernel: block, then collect.
pub struct Wait<'a> {
    backend: &'a Backend,
    selector: Ref<'a, dyn Selector>,
    /// A descriptor whose change had been put off, and has now failed.
    pub refused: Option<(Fd, Errno)>,
}

impl Wait<'_> {
    pub fn block(&self, limit: Option<Micros>) -> Result<(), Errno> {
        self.selector.wait(limit)
    }

    #[inline]
    pub fn collect(self, mut report: impl FnMut(Report)) {
        let Backend { signals, waker, method, .. } = self.backend;
        let signal_fd = signals.borrow().fd();
        let waker_fd = waker.borrow().as_ref().map_or(-1, Waker::fd);
        self.selector.collect(&mut |fd, ready| match fd {
            _ if fd == signal_fd => report(Report::Signals),
            _ if fd == waker_fd => waker.borrow().iter().for_each(|it| it.reset(method.features)),
            _ => report(Report::Descriptor(fd, ready)),
        });
    }
}

/// A kernel's set of watched descriptors.
///
/// The loop calls `prepare`, `wait` and `collect` in turn. It holds the base's lock for all but
/// `wait`, so another thread may call `change` meanwhile: the two must share no memory.
trait Selector {
    /// What `event_base_get_method` reports.
    fn name(&self) -> &'static CStr;

    /// Makes `new` the directions watched on `fd`; none stops watching it. `EDGE` asks for
    /// edge-triggered reports. The descriptor may have been closed or replaced since the last call.
    fn change(&self, fd: Fd, new: What) -> Result<(), Errno>;

    /// Like [`Self::change`], for added directions that the next wait will probably find ready, and
    /// that are then removed again. The reports are the same; a back end may find them more cheaply.
    fn change_usually_ready(&self, fd: Fd, new: What) -> Result<(), Errno> {
        self.change(fd, new)
    }

    /// Catches up with changes. Reports one that the kernel refused only now.
    fn prepare(&self) -> Option<(Fd, Errno)>;

    fn wait(&self, limit: Option<Micros>) -> Result<(), Errno>;

    /// Reports what the wait found, which is nothing if it failed.
    fn collect(&self, report: &mut dyn FnMut(Fd, What));

    /// Sets up the kernel's own way to end a wait, and says whether it has one. If not, a
    /// descriptor is watched for the purpose.
    fn open_waker(&self) -> bool {
        false
    }

    /// Ends a wait, if [`Self::open_waker`] said that it could. `collect` reports nothing for it.
    fn wake(&self) {}
}

/// Room for the reports of one wait.
#[cfg(any(epoll, kqueue, evport, devpoll, wepoll))]
fn new_batch<T>() -> Result<Vec<T>, Errno> {
    const FIRST_BATCH: usize = 64;
    let mut batch = Vec::new();
    batch.try_reserve_exact(FIRST_BATCH).map_err(|_| Errno::ENOMEM)?;
    Ok(batch)
}

#[cfg(any(epoll, kqueue, evport, devpoll, wepoll))]
fn grow_if_full<T>(batch: &mut Vec<T>) {
    const LARGEST_BATCH: usize = 4096;
    if batch.len() == batch.capacity() && batch.len() < LARGEST_BATCH {
        // Without the memory, the rest are simply reported a turn later.
        let _ = batch.try_reserve_exact(batch.len());
    }
}

/// Where a scan of the descriptors starts: somewhere else each time, so that none is favoured.
#[derive(Default)]
struct Rotation(u32);

impl Rotation {
    fn next_below(&mut self, limit: usize) -> usize {
        // Steps of the golden ratio spread evenly, however many there are.
        self.0 = self.0.wrapping_add(0x9e37_79b9);
        ((u64::from(self.0) * limit as u64) >> 32) as usize
    }
}
