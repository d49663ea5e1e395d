//! Debug mode: a table of assigned events, which catches misuse of their memory.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, DefaultHasher};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::handle::Handle;
use crate::abi::event_layout::{Event, Status};
use crate::mem::OutOfMemory;
use crate::sync::Global;
use crate::util::log;

/// Whether the event at each address is added.
type Table = HashMap<usize, bool, BuildHasherDefault<DefaultHasher>>;

static ENABLED: AtomicBool = AtomicBool::new(false);
static LIBRARY_IN_USE: AtomicBool = AtomicBool::new(false);
static BASE_MADE: AtomicBool = AtomicBool::new(false);
/// A child that was forked while another thread changed the table has none, and checks nothing.
static ASSIGNED: Global<Option<Table>> = Global::new(None);

pub fn enable() {
    if is_enabled() {
        log::fatal(1, format_args!("event_enable_debug_mode was called twice!"));
    }
    if LIBRARY_IN_USE.load(Relaxed) {
        log::fatal(1, format_args!("event_enable_debug_mode must come before any event or base"));
    }
    ASSIGNED.lock().set(Some(Table::default()));
    ENABLED.store(true, Relaxed);
}

/// Returns to the state in which the process started.
pub fn reset() {
    ENABLED.store(false, Relaxed);
    LIBRARY_IN_USE.store(false, Relaxed);
    BASE_MADE.store(false, Relaxed);
    ASSIGNED.lock().set(None);
}

/// Bases that were made before the thread callbacks would silently go without locks.
pub fn check_threading_can_change() {
    if is_enabled() && BASE_MADE.load(Relaxed) {
        log::fatal(1, format_args!("thread callbacks must be installed before any base is made"));
    }
}

#[inline]
pub(super) fn is_enabled() -> bool {
    ENABLED.load(Relaxed)
}

pub(super) fn note_new_base() {
    BASE_MADE.store(true, Relaxed);
    note_use();
}

#[inline]
fn note_use() {
    // Writing every time would make threads fight over the cache line.
    if !LIBRARY_IN_USE.load(Relaxed) {
        std::hint::cold_path();
        LIBRARY_IN_USE.store(true, Relaxed);
    }
}

#[inline]
pub(super) fn note_assigned(event: NonNull<Event>) -> Result<(), OutOfMemory> {
    note_use();
    if is_enabled() { track(event) } else { Ok(()) }
}

#[cold]
#[inline(never)]
fn track(event: NonNull<Event>) -> Result<(), OutOfMemory> {
    check_not_added(event);
    with_table(move |table| {
        table.try_reserve(1)?;
        table.insert(event.addr().get(), false);
        Ok(())
    })
    .unwrap_or(Ok(()))
}

#[inline]
pub(super) fn note_status(event: Handle) {
    with_table(move |table| {
        let added = event.has(Status::TIMING | Status::INSERTED);
        table.get_mut(&event.0.addr().get()).map(|entry| *entry = added)
    });
}

#[inline]
pub(super) fn forget(event: Handle) {
    with_table(move |table| table.remove(&event.0.addr().get()));
}

#[inline]
pub(super) fn check_assigned(event: Handle) {
    if with_table(move |table| table.contains_key(&event.0.addr().get())) == Some(false) {
        misuse(event.0, "was used, but is not assigned");
    }
}

#[inline]
pub(super) fn check_not_added(event: NonNull<Event>) {
    if with_table(move |table| table.get(&event.addr().get()) == Some(&true)) == Some(true) {
        misuse(event, "was assigned or unassigned while it is added");
    }
}

/// Costs one branch outside debug mode.
#[inline]
fn with_table<R>(work: impl FnOnce(&mut Table) -> R) -> Option<R> {
    #[cold]
    #[inline(never)]
    fn locked<R>(work: impl FnOnce(&mut Table) -> R) -> Option<R> {
        ASSIGNED.lock().edit().as_mut().map(work)
    }

    if is_enabled() { locked(work) } else { None }
}

#[cold]
fn misuse(event: NonNull<Event>, what: &str) -> ! {
    log::abort(format_args!("the event at {event:p} {what}"))
}
