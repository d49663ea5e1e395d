//! What a program can ask of a base before making it.

use std::ffi::{CStr, c_int};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use bitflags::bitflags;

use crate::backend::{self, Features, METHODS, Method};
use crate::sys::clock::Micros;
use crate::sys::process;
use crate::util::log::warning;

bitflags! {
    #[derive(Clone, Copy, Default)]
    pub struct BaseFlags: c_int {
        const NO_LOCK = 0x01;
        const IGNORE_ENV = 0x02;
        const NO_CACHE_TIME = 0x08;
        const CHANGELIST = 0x10;
        const PRECISE_TIMER = 0x20;
        const NO_TIMERFD = 0x40;
        const SIGNALFD = 0x80;
    }
}

#[derive(Default)]
pub struct Config {
    pub flags: BaseFlags,
    pub required: Features,
    avoided: [bool; METHODS.len()],
    pub(super) limits: Option<DispatchLimits>,
}

/// How much of a queue may run before the loop polls again.
#[derive(Clone, Copy)]
pub(super) struct DispatchLimits {
    pub interval: Option<Micros>,
    pub callbacks: Option<usize>,
    /// More urgent queues than this have no limit.
    pub from_priority: c_int,
}

/// What the operator asks of a base's bufferevents. The core only carries it.
#[derive(Clone, Copy, Default)]
pub struct Tuning {
    pub max_transfer: Option<usize>,
    pub io_uring: bool,
}

impl Config {
    pub fn avoid(&mut self, name: &CStr) {
        for (method, avoided) in METHODS.iter().zip(&mut self.avoided) {
            *avoided |= method.name == name;
        }
    }

    /// A negative interval or count is no limit.
    pub fn limit_dispatch(&mut self, interval: Option<Micros>, count: c_int, from_priority: c_int) {
        let interval = interval.filter(|&interval| interval >= 0);
        self.limits =
            Some(DispatchLimits { interval, callbacks: count.try_into().ok(), from_priority });
    }

    /// The methods that may be used, best first.
    pub(super) fn methods(&self) -> impl Iterator<Item = &'static Method> {
        METHODS.iter().zip(self.avoided).filter_map(|(&method, avoided)| {
            let suits = method.features.contains(self.required);
            (suits && !avoided && !self.env_is_set(method.veto)).then_some(method)
        })
    }

    pub(super) fn backend_options(&self) -> backend::Options {
        backend::Options {
            changelist: self.asks_for(BaseFlags::CHANGELIST, c"EVENT_EPOLL_USE_CHANGELIST"),
            precise: self.asks_for(BaseFlags::PRECISE_TIMER, c"EVENT_PRECISE_TIMER")
                && !self.flags.contains(BaseFlags::NO_TIMERFD),
            signalfd: self.asks_for(BaseFlags::SIGNALFD, c"EVENT_USE_SIGNALFD"),
        }
    }

    pub(super) fn tuning(&self) -> Tuning {
        let max_transfer = || process::with_env(c"EVENTIDE_MAX_TRANSFER", parse_max_transfer)?;
        Tuning {
            max_transfer: self.heeds_env().then(max_transfer).flatten(),
            io_uring: self.env_is_set(c"EVENTIDE_IO_URING"),
        }
    }

    fn asks_for(&self, flag: BaseFlags, variable: &CStr) -> bool {
        self.flags.contains(flag) || self.env_is_set(variable)
    }

    fn env_is_set(&self, variable: &CStr) -> bool {
        self.heeds_env() && process::env_is_set(variable)
    }

    pub(super) fn heeds_env(&self) -> bool {
        !self.flags.contains(BaseFlags::IGNORE_ENV)
    }
}

/// A bad value is ignored, with one warning for the whole process.
fn parse_max_transfer(text: &CStr) -> Option<usize> {
    static HAS_WARNED: AtomicBool = AtomicBool::new(false);

    let bytes = text.to_str().ok().and_then(|text| text.parse::<c_int>().ok());
    let bytes = bytes.and_then(|bytes| usize::try_from(bytes).ok()).filter(|&bytes| bytes > 0);
    if bytes.is_none() && !HAS_WARNED.swap(true, Relaxed) {
        warning!("EVENTIDE_MAX_TRANSFER={text:?} is ignored: give bytes, from 1 to {}", c_int::MAX);
    }
    bytes
}
