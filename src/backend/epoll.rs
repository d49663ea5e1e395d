//! The epoll back end.
//!
//! Many programs delete an event in its callback and add it again, which costs two system calls.
//! Postponing the first is unsafe, since a closed descriptor with a live duplicate would report
//! for ever. Instead such a descriptor is registered with `EPOLLONESHOT`: its report disarms it,
//! so the delete is free and the add is one call.

mod probe;

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_int};

use libc::{EPOLLERR, EPOLLET, EPOLLHUP, EPOLLIN, EPOLLONESHOT, EPOLLOUT, EPOLLRDHUP, epoll_event};

use self::probe::{Probe, Remaining};
use super::{Features, Method, Options, Selector, grow_if_full, new_batch};
use crate::abi::event_layout::What;
use crate::mem::{TryGrow, TryGrowVec, try_box};
use crate::sys::clock::Micros;
use crate::sys::epoll::{self, EpollOp, TimerFd};
use crate::sys::{Errno, Fd};

pub const METHOD: Method = Method {
    name: c"epoll",
    veto: c"EVENT_NOEPOLL",
    features: Features::EDGE_TRIGGERED.union(Features::CONSTANT_TIME).union(Features::EARLY_CLOSE),
    open,
};

struct Epoll {
    kernel: epoll::Epoll,
    /// Ends waits that must be more precise than a millisecond.
    timer: Option<TimerFd>,
    changelist: bool,
    watches: RefCell<Watches>,
    remaining: Cell<Remaining>,
    batch: RefCell<Vec<epoll_event>>,
}

#[derive(Default)]
struct Watches {
    by_fd: Vec<Watch>,
    /// Descriptors on the changelist.
    changed: Vec<Fd>,
    /// Descriptors that the next turn asks about with `poll`, or that the last one found ready.
    probes: Vec<libc::pollfd>,
    /// Whether the last batch disarmed any descriptor.
    any_disarmed: bool,
    /// Between `prepare` and `collect`, when any change comes from another thread.
    waiting: bool,
    turn: u16,
}

#[derive(Clone, Copy, Default)]
struct Watch {
    wanted: What,
    /// Directions beyond `wanted`, which are left to a probe.
    unregistered: What,
    probe: Probe,
    registration: Registration,
    /// It was last deleted straight after its first report, and probably will be again.
    toggles: bool,
    on_changelist: bool,
    first_report_turn: Option<u16>,
}

/// What the kernel has, unless the descriptor was closed behind our back.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Registration {
    #[default]
    None,
    Lasting,
    OneShot,
    Disarmed,
}

fn open(options: Options) -> Result<Box<dyn Selector>, Errno> {
    let kernel = epoll::Epoll::new()?;
    let timer = options.precise.then(TimerFd::new).transpose()?;
    if let Some(timer) = &timer {
        kernel.control(EpollOp::Add, timer.raw(), EPOLLIN)?;
    }
    let (watches, batch) = (RefCell::default(), RefCell::new(new_batch()?));
    let (changelist, remaining) = (options.changelist, Cell::default());
    Ok(try_box(Epoll { kernel, timer, changelist, watches, remaining, batch })?)
}

impl Epoll {
    /// Brings the kernel into line with `watch.wanted`.
    fn register(&self, fd: Fd, watch: &mut Watch) -> Result<(), Errno> {
        if !watch.wanted.intersects(What::IO) {
            if matches!(watch.registration, Registration::Lasting | Registration::OneShot) {
                // This fails only if the descriptor is closed, which ended the watch anyway.
                let _ = self.kernel.control(EpollOp::Delete, fd, 0);
                watch.registration = Registration::None;
            }
            return Ok(());
        }
        let one_shot = watch.toggles && !watch.wanted.contains(What::EDGE);
        let events = to_epoll(watch.wanted) | if one_shot { EPOLLONESHOT } else { 0 };
        // The number may now name another file, so be ready for our belief to be wrong.
        let (likely, mistake, other) = match watch.registration {
            Registration::None => (EpollOp::Add, Errno::EEXIST, EpollOp::Modify),
            _ => (EpollOp::Modify, Errno::ENOENT, EpollOp::Add),
        };
        match self.kernel.control(likely, fd, events) {
            Err(errno) if errno == mistake => self.kernel.control(other, fd, events)?,
            result => result?,
        }
        watch.registration = if one_shot { Registration::OneShot } else { Registration::Lasting };
        Ok(())
    }

    /// Arms again the one-shot descriptors that the program went on watching after all.
    fn rearm(&self, watches: &mut Watches, batch: &[epoll_event]) {
        for fd in batch.iter().map(|report| report.u64 as Fd) {
            let Some(watch) = watches.by_fd.get_mut(fd as usize) else { continue };
            if watch.registration == Registration::Disarmed && watch.wanted.intersects(What::IO) {
                watch.toggles = false;
                watch.registration = Registration::Lasting;
                // A descriptor that was closed while pending just falls silent.
                let _ = self.kernel.control(EpollOp::Modify, fd, to_epoll(watch.wanted));
            }
        }
    }
}

impl Selector for Epoll {
    fn name(&self) -> &'static CStr {
        if self.changelist { c"epoll (with changelist)" } else { METHOD.name }
    }

    fn change(&self, fd: Fd, new: What) -> Result<(), Errno> {
        let watches = &mut *self.watches.borrow_mut();
        watches.by_fd.try_grow_to(fd as usize + 1)?;
        let old = watches.by_fd[fd as usize];
        let mut watch = Watch { wanted: new, unregistered: What::empty(), ..old };
        if new == old.wanted && !old.unregistered.is_empty() {
            // The kernel never heard of the directions that go.
        } else if self.changelist && (watch.on_changelist || watches.changed.try_push(fd).is_ok()) {
            watch.on_changelist = true;
        } else {
            if !new.intersects(What::IO) {
                watch.toggles = watch.first_report_turn.take() == Some(watches.turn);
            }
            // A report from before this change may be on its way, and would pass for the one shot.
            watch.toggles &= !watches.waiting;
            self.register(fd, &mut watch)?;
        }
        watches.by_fd[fd as usize] = watch;
        Ok(())
    }

    fn change_usually_ready(&self, fd: Fd, new: What) -> Result<(), Errno> {
        let is_listed = !self.changelist && self.watches.borrow_mut().list_probe(fd, new);
        if is_listed { Ok(()) } else { self.change(fd, new) }
    }

    fn prepare(&self) -> Option<(Fd, Errno)> {
        let watches = &mut *self.watches.borrow_mut();
        let batch = &mut *self.batch.borrow_mut();
        watches.turn = watches.turn.wrapping_add(1);
        watches.waiting = true;
        if std::mem::take(&mut watches.any_disarmed) {
            self.rearm(watches, batch);
        }
        grow_if_full(batch);
        let mut refused = None;
        for fd in watches.changed.drain(..) {
            let watch = &mut watches.by_fd[fd as usize];
            watch.on_changelist = false;
            refused = self.register(fd, watch).err().map(|errno| (fd, errno)).or(refused);
        }
        self.remaining.set(if watches.probes.is_empty() {
            Remaining::Wait
        } else {
            self.probe(watches)
        });
        refused
    }

    fn wait(&self, mut limit: Option<Micros>) -> Result<(), Errno> {
        match self.remaining.get() {
            Remaining::Wait => {}
            Remaining::Fetch => limit = Some(0),
            Remaining::Nothing => {
                self.batch.borrow_mut().clear();
                return Ok(());
            }
        }
        if let Some(timer) = self.timer.as_ref().filter(|_| limit != Some(0)) {
            timer.set(limit.take().unwrap_or(0))?;
        }
        self.kernel.wait(&mut self.batch.borrow_mut(), limit)
    }

    fn collect(&self, report: &mut dyn FnMut(Fd, What)) {
        let watches = &mut *self.watches.borrow_mut();
        watches.waiting = false;
        watches.report_probes(report);
        for ready in self.batch.borrow().iter() {
            let fd = ready.u64 as Fd;
            let Some(watch) = watches.by_fd.get_mut(fd as usize) else { continue };
            watch.first_report_turn.get_or_insert(watches.turn);
            if watch.registration == Registration::OneShot {
                watch.registration = Registration::Disarmed;
                watches.any_disarmed = true;
            }
            report(fd, from_epoll(ready.events as c_int));
        }
    }
}

fn to_epoll(wanted: What) -> c_int {
    let bit = |what, bit| if wanted.contains(what) { bit } else { 0 };
    bit(What::READ, EPOLLIN)
        | bit(What::WRITE, EPOLLOUT)
        | bit(What::CLOSED, EPOLLRDHUP)
        | bit(What::EDGE, EPOLLET)
}

fn from_epoll(events: c_int) -> What {
    let mut ready = What::EDGE;
    let has_failed = events & EPOLLERR != 0 || events & (EPOLLHUP | EPOLLRDHUP) == EPOLLHUP;
    ready.set(What::READ, has_failed || events & EPOLLIN != 0);
    ready.set(What::WRITE, has_failed || events & EPOLLOUT != 0);
    ready.set(What::CLOSED, events & EPOLLRDHUP != 0);
    ready
}
