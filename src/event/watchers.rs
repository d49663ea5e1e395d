//! Watchers: callbacks made just before and just after every poll.

use std::ffi::c_void;

use crate::abi::Callback;
use crate::mem::{OutOfMemory, Shared, TryGrow};
use crate::sys::clock::Micros;

type WatcherFn<Info> = unsafe extern "C-unwind" fn(*mut Watcher, *const Info, *mut c_void);

#[derive(Clone, Copy)]
pub enum WatcherCallback {
    Prepare(Callback<WatcherFn<PrepareInfo>>),
    Check(Callback<WatcherFn<CheckInfo>>),
}

pub struct PrepareInfo {
    /// The longest that the coming poll will wait.
    pub limit: Option<Micros>,
}

pub struct CheckInfo;

pub struct Watcher {
    /// The base that owns it.
    pub base: *const (),
    serial: u64,
    pub(super) callback: WatcherCallback,
}

#[derive(Default)]
pub(super) struct Watchers {
    /// By serial, which lets a walk find its place again after a callback has changed the list.
    list: Vec<Shared<Watcher>>,
    last_serial: u64,
}

impl Watchers {
    pub fn add(
        &mut self,
        base: *const (),
        callback: WatcherCallback,
    ) -> Result<Shared<Watcher>, OutOfMemory> {
        self.last_serial += 1;
        let watcher = Shared::new(Watcher { base, serial: self.last_serial, callback })?;
        self.list.try_push(watcher.clone())?;
        Ok(watcher)
    }

    pub fn remove(&mut self, watcher: &Shared<Watcher>) {
        self.list.retain(|other| other != watcher);
    }

    /// The next watcher of a walk whose `position` began at 0.
    #[inline]
    pub fn next(&self, position: &mut u64) -> Option<Shared<Watcher>> {
        let next = self.list.get(self.list.partition_point(|it| it.serial <= *position))?;
        *position = next.serial;
        Some(next.clone())
    }
}
