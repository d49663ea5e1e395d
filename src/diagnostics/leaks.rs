//! Which of the objects that a program has to free are still alive at exit.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::hash::{BuildHasherDefault, DefaultHasher};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::output::{self, Function};
use super::page;
use crate::abi::trace;
use crate::mem::{OutOfMemory, Text, try_collect};
use crate::sync::Global;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Event,
    Bufferevent,
    Request,
}

/// The kind and the callback of the object at each address.
type Table = HashMap<usize, (Kind, usize), BuildHasherDefault<DefaultHasher>>;

static ENABLED: AtomicBool = AtomicBool::new(false);
static ALIVE: Global<Table> = Global::new(HashMap::with_hasher(BuildHasherDefault::new()));

pub(super) fn enable() {
    ENABLED.store(true, Relaxed);
}

#[inline]
pub fn is_enabled() -> bool {
    ENABLED.load(Relaxed)
}

/// A `callback` of 0 is none. Without memory, the object goes unlisted.
#[inline]
pub fn note_made<T>(object: *const T, kind: Kind, callback: usize) {
    with_table(move |table| {
        if table.try_reserve(1).is_ok() {
            table.insert(object.addr(), (kind, callback));
        }
    });
}

#[inline]
pub fn note_callback<T>(object: *const T, callback: usize) {
    with_table(move |table| _ = table.get_mut(&object.addr()).map(|entry| entry.1 = callback));
}

#[inline]
pub fn note_freed<T>(object: *const T) {
    with_table(move |table| _ = table.remove(&object.addr()));
}

#[inline]
fn with_table(work: impl FnOnce(&mut Table)) {
    #[cold]
    #[inline(never)]
    fn locked(work: impl FnOnce(&mut Table)) {
        work(ALIVE.lock().edit());
    }

    if is_enabled() {
        locked(work);
    }
}

pub(super) fn report() {
    // Exit may have been called from a signal handler that interrupted the lock's holder.
    let Some(mut alive) = (0..1_000_000).find_map(|_| ALIVE.try_lock()) else { return };
    let alive = std::mem::take(alive.edit());
    if let Ok(list) = list(&alive) {
        output::write(&list);
    }
}

fn list(alive: &Table) -> Result<Text, OutOfMemory> {
    let mut objects = try_collect(alive.values().copied())?;
    objects.sort_unstable();
    let mut groups = try_collect(objects.chunk_by(PartialEq::eq))?;
    groups.sort_unstable_by_key(|group| (Reverse(group.len()), group[0]));

    let mut list = Text::new();
    writeln!(list, "eventide[{}]: {} objects alive at exit", std::process::id(), objects.len())?;
    for group in groups {
        let (kind, callback) = group[0];
        let name = ["event", "bufferevent", "request"][kind as usize];
        write!(list, "  {:>10} {name:<12} ", group.len())?;
        match callback {
            0 => writeln!(list, "no callback"),
            _ if trace::is_own(callback) => writeln!(list, "{}", Function(page::LIBRARY)),
            _ => writeln!(list, "{}", Function(callback as u64)),
        }?;
    }
    Ok(list)
}
