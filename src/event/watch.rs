//! Watchers: callbacks made just before and just after every poll.

use std::ffi::c_void;

use super::base::{Base, Locked};
use crate::abi::Callback;
use crate::diagnostics::Cause;
use crate::error::Failed;
use crate::mem::{Shared, TryGrow};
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

/// Its base owns it.
pub struct Watcher {
    pub base: *const Base,
    serial: u64,
    callback: WatcherCallback,
}

#[derive(Clone, Copy)]
pub(super) enum Phase {
    Prepare(Option<Micros>),
    Check,
}

#[derive(Default)]
pub(super) struct Watchers {
    /// By serial, which lets a walk find its place again after a callback has changed the list.
    list: Vec<Shared<Watcher>>,
    made_so_far: u64,
}

impl Base {
    pub fn add_watcher(&self, callback: WatcherCallback) -> Result<Shared<Watcher>, Failed> {
        let watchers = &mut self.lock().watchers;
        watchers.made_so_far += 1;
        let watcher = Shared::new(Watcher { base: self, serial: watchers.made_so_far, callback })?;
        watchers.list.try_push(watcher.clone())?;
        Ok(watcher)
    }

    pub fn remove_watcher(&self, watcher: &Shared<Watcher>) {
        self.lock().watchers.list.retain(|other| other != watcher);
    }
}

impl Locked<'_> {
    #[inline]
    pub fn run_watchers(&mut self, phase: Phase) {
        if !self.watchers.list.is_empty() {
            self.call_watchers(phase);
        }
    }

    fn call_watchers(&mut self, phase: Phase) {
        let mut done = 0;
        loop {
            let list = &self.watchers.list;
            let next = list.get(list.partition_point(|watcher| watcher.serial <= done));
            let Some(watcher) = next.cloned() else { return };
            done = watcher.serial;
            if matches!(phase, Phase::Check)
                == matches!(watcher.callback, WatcherCallback::Check(_))
            {
                self.observed(Cause::Watcher, None, |base| base.unlocked(|| call(&watcher, phase)));
            }
        }
    }
}

fn call(watcher: &Shared<Watcher>, phase: Phase) {
    match (watcher.callback, phase) {
        (WatcherCallback::Prepare(callback), Phase::Prepare(limit)) => {
            callback.call(watcher.as_ptr(), &PrepareInfo { limit });
        }
        (WatcherCallback::Check(callback), Phase::Check) => {
            callback.call(watcher.as_ptr(), &CheckInfo)
        }
        _ => {}
    }
}
