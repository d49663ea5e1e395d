//! The bases of the process: which exist, and which is the 1.4 interface's current one.

use std::cell::Cell;
use std::ptr;
use std::sync::Mutex;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicUsize};

use super::Base;
use crate::mem::{OutOfMemory, Shared, TryGrow};
use crate::sync::lock_global;

static CURRENT: AtomicPtr<Base> = AtomicPtr::new(ptr::null_mut());
static LIVE: Mutex<Vec<usize>> = Mutex::new(Vec::new());
static FREED_SO_FAR: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// A base that was live when that many had been freed.
    static LAST_SEEN: Cell<(*const Base, usize)> = const { Cell::new((ptr::null(), 0)) };
}

pub fn current_base() -> Option<Shared<Base>> {
    // SAFETY: a base stops being current before it is freed.
    unsafe { Shared::retain_optional(current_pointer()) }
}

#[inline]
pub(super) fn current_pointer() -> *const Base {
    CURRENT.load(Acquire)
}

pub fn set_current_base(base: &Shared<Base>) {
    CURRENT.store(base.as_ptr(), Release);
}

pub(super) fn forget_as_current(base: &Base) {
    let base = ptr::from_ref(base).cast_mut();
    let _ = CURRENT.compare_exchange(base, ptr::null_mut(), AcqRel, Relaxed);
}

pub(super) fn register(base: &Base) -> Result<(), OutOfMemory> {
    lock_global(&LIVE).try_push(ptr::from_ref(base).expose_provenance())
}

pub(super) fn unregister(base: &Base) {
    let mut live = lock_global(&LIVE);
    live.retain(|&address| address != ptr::from_ref(base).addr());
    if live.is_empty() {
        *live = Vec::new();
    }
    FREED_SO_FAR.fetch_add(1, Release);
}

/// Other threads may be using the bases, so `visit` must keep to what is safe to share.
pub(super) fn for_each_live(mut visit: impl FnMut(&Base)) {
    for &address in lock_global(&LIVE).iter() {
        // SAFETY: a base is taken off the list, which we have locked, before it is freed.
        visit(unsafe { &*ptr::with_exposed_provenance(address) });
    }
}

/// Programs delete events after freeing their base, and libevent lets them get away with it.
#[inline]
pub(super) fn is_live(base: *const Base) -> bool {
    let freed = FREED_SO_FAR.load(Acquire);
    freed == 0 || is_listed(base, freed)
}

fn is_listed(base: *const Base, freed: usize) -> bool {
    let live = LAST_SEEN.get() == (base, freed) || lock_global(&LIVE).contains(&base.addr());
    if live {
        LAST_SEEN.set((base, freed));
    }
    live
}
