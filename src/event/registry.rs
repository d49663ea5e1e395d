//! The bases of the process: which exist, and which is the 1.4 interface's current one.

use std::cell::Cell;
use std::ptr;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicUsize};

use super::Base;
use crate::mem::{OutOfMemory, Shared, try_collect};
use crate::sync::Global;

static CURRENT: AtomicPtr<Base> = AtomicPtr::new(ptr::null_mut());
/// The address of each base, or 0 where one has been freed: each change is safe against `fork`.
static LIVE: Global<Vec<Cell<usize>>> = Global::new(Vec::new());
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
    let mut live = LIVE.lock();
    let all = addresses(&live).chain([ptr::from_ref(base).expose_provenance()]);
    let all = try_collect(all.map(Cell::new))?;
    live.set(all);
    Ok(())
}

pub(super) fn unregister(base: &Base) {
    let mut live = LIVE.lock();
    live.iter().find(|it| it.get() == ptr::from_ref(base).addr()).inspect(|it| it.set(0));
    if addresses(&live).next().is_none() {
        live.set(Vec::new());
    }
    FREED_SO_FAR.fetch_add(1, Release);
}

/// Other threads may be using the bases, so `visit` must keep to what is safe to share.
pub(super) fn for_each_live(mut visit: impl FnMut(&Base)) {
    for address in addresses(&LIVE.lock()) {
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
    let live =
        LAST_SEEN.get() == (base, freed) || addresses(&LIVE.lock()).any(|it| it == base.addr());
    if live {
        LAST_SEEN.set((base, freed));
    }
    live
}

fn addresses(live: &[Cell<usize>]) -> impl Iterator<Item = usize> {
    live.iter().map(Cell::get).filter(|&address| address != 0)
}
