//! The bases of the process: which are live, and which is the 1.4 interface's current one.

use std::cell::Cell;
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicUsize};

use super::base::Base;
use crate::mem::{OutOfMemory, Shared, try_collect};
use crate::sync::Global;

/// The current base. No header declares it, but libverto reads and writes it.
#[unsafe(export_name = "event_global_current_base_")]
static CURRENT: AtomicPtr<Base> = AtomicPtr::new(ptr::null_mut());

/// The address of each live base, with a count on it, or 0 where one has been freed. Each change is
/// one store, so that `fork` cannot tear it.
static LIVE: Global<Vec<Cell<usize>>> = Global::new(Vec::new());

/// Some of those addresses by their hash, to be read without the lock. It is written only with it.
static LIVE_CACHE: [AtomicUsize; 256] = [const { AtomicUsize::new(0) }; _];

/// One of the live bases that allow short cuts, or `NO_BASE`. Most programs have no other. Once set, it
/// changes only when that base is freed.
static FIRST: AtomicPtr<Base> = AtomicPtr::new(NO_BASE);
/// Not null, which is the base of an event that has none.
const NO_BASE: *mut Base = ptr::dangling_mut();

/// Whether `base` is the one that [`first`] gives, and so allows short cuts.
#[inline(always)]
pub(super) fn is_first(base: *const Base) -> bool {
    base == FIRST.load(Relaxed)
}

/// That base's address, to compare with. If there is none, it is no base's.
#[inline(always)]
pub(super) fn first_address() -> NonNull<()> {
    // SAFETY: it is never null.
    unsafe { NonNull::new_unchecked(FIRST.load(Relaxed).cast()) }
}

/// The address of a base for which [`is_first`] holds, in a way that lets the processor run ahead.
///
/// A base's address comes out of an event, often after a cache miss. Where the processor may not pass
/// a store whose address it does not know, as in most virtual machines, a store to the base then holds
/// up every later load, and misses that could overlap come one by one. This way the event's word only
/// decides a branch, and the address comes from memory that is at hand.
#[inline(always)]
pub(super) fn first() -> *const Base {
    first_address().cast().as_ptr()
}

pub fn current_base() -> Option<Shared<Base>> {
    // SAFETY: the pointer is null or a live base.
    unsafe { Shared::retain_optional(current_pointer()) }
}

/// Another libevent in the process may share the variable, and its base is nothing to us.
#[inline]
pub(super) fn current_pointer() -> *const Base {
    let base = CURRENT.load(Acquire);
    if is_live(base) { base } else { ptr::null() }
}

pub fn set_current_base(base: &Shared<Base>) {
    CURRENT.store(base.as_ptr(), Release);
}

pub(super) fn forget_as_current(base: &Base) {
    let base = ptr::from_ref(base).cast_mut();
    let _ = CURRENT.compare_exchange(base, ptr::null_mut(), AcqRel, Relaxed);
}

/// Keeps the base's memory until it is unregistered, which is once all its events are idle.
pub(super) fn register(base: &Shared<Base>) -> Result<(), OutOfMemory> {
    let mut live = LIVE.lock();
    let all = addresses(&live).chain([base.as_ptr().expose_provenance()]);
    let all = try_collect(all.map(Cell::new))?;
    live.set(all);
    base.clone().into_raw();
    if base.allows_short_cuts {
        let _ = FIRST.compare_exchange(NO_BASE, base.as_ptr(), Relaxed, Relaxed);
    }
    Ok(())
}

/// Gives back the count that [`register`] took.
pub(super) fn unregister(base: &Base) -> Option<Shared<Base>> {
    let (mut live, address) = (LIVE.lock(), ptr::from_ref(base).addr());
    cache_entry(address).store(0, Relaxed);
    let _ = FIRST.compare_exchange(ptr::from_ref(base).cast_mut(), NO_BASE, Relaxed, Relaxed);
    live.iter().find(|entry| entry.get() == address)?.set(0);
    if addresses(&live).next().is_none() {
        live.set(Vec::new());
    }
    // SAFETY: the entry had a count.
    Some(unsafe { Shared::from_raw(ptr::with_exposed_provenance(address)) })
}

/// Other threads may be using the bases, so `visit` must keep to what is safe to share.
pub(super) fn for_each_live(mut visit: impl FnMut(&Base)) {
    for address in addresses(&LIVE.lock()) {
        // SAFETY: the entry has a count, and we have locked the list.
        visit(unsafe { &*ptr::with_exposed_provenance(address) });
    }
}

/// Whether `base` points to a base that has not been freed. An event can outlast its base.
#[inline]
pub(super) fn is_live(base: *const Base) -> bool {
    let address = base.addr();
    address != 0 && (cache_entry(address).load(Relaxed) == address || look_up(address))
}

#[cold]
fn look_up(address: usize) -> bool {
    let live = LIVE.lock();
    let is_listed = addresses(&live).any(|listed| listed == address);
    if is_listed {
        cache_entry(address).store(address, Relaxed);
    }
    is_listed
}

#[inline]
fn cache_entry(address: usize) -> &'static AtomicUsize {
    // Multiplying by the golden ratio mixes every bit of the address into the top eight.
    &LIVE_CACHE[((address as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as usize]
}

fn addresses(live: &[Cell<usize>]) -> impl Iterator<Item = usize> {
    live.iter().map(Cell::get).filter(|&address| address != 0)
}
