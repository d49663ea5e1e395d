//! `evbuffer`: a queue of bytes, kept as a chain of extents.
//!
//! Every operation has the same shape: take the lock, check, rearrange the [`Chain`], and only
//! then call the program, first for cleanups and then to tell it of the change. Nothing is
//! borrowed by that time, so a callback may do what it likes to the buffer. An operation that
//! fails has changed nothing.
//!
//! Memory follows the bytes: an extent that a read, a drain or a move leaves nearly empty is replaced
//! by a smaller copy, unless the program has been given its address.

mod add;
mod callbacks;
mod chain;
mod deferred;
mod file;
mod io;
mod moves;
mod remove;
mod reserve;
mod search;
mod shortcuts;
#[allow(unsafe_code)]
mod storage;

use std::cell::{Cell, OnceCell};
use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

pub use callbacks::{CallbackEntry, Change, ChangeCallback, LengthsCallback};
pub use file::{FileSegment, SegmentCleanup, SegmentFlags};
pub use remove::Line;
pub use search::{Eol, LineEnd};
pub use storage::{Bytes, Contents, Cursor, Reference, ReferenceCleanup, Written};

use self::callbacks::Callbacks;
use self::chain::Chain;
use self::deferred::Deferral;
use self::storage::{Extent, Queue};
use crate::error::Failed;
use crate::mem::{HasField, Held, OutOfMemory, OwnerLink, Shared, fixed_fields, try_box};
use crate::sync::{Guard, Lock};
pub use crate::sys::Room;
pub use crate::sys::transfer::FdKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    Frozen,
    OutOfMemory,
    /// An argument is out of range, or file data cannot be read.
    Invalid,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl From<OutOfMemory> for Error {
    fn from(_: OutOfMemory) -> Self {
        Self::OutOfMemory
    }
}

impl From<Error> for Failed {
    fn from(_: Error) -> Self {
        Self
    }
}

#[derive(Clone, Copy)]
pub enum End {
    Front,
    Back,
}

/// A counted object that has buffers among its fields.
pub trait Owner: HasField<Buffer> + Sized + 'static {
    /// Called after each change to a buffer that is observed, after the program's callbacks.
    fn buffer_changed(_owner: &Shared<Self>, _buffer: &Buffer, _change: Change) {}
}

impl Owner for Buffer {}

/// A queue of bytes. While it is empty it owns no memory, and it is small: each idle connection
/// has two.
pub struct Buffer {
    /// The two halves of the [`Chain`].
    data: Cell<Queue>,
    spare: Cell<Queue>,
    len: Cell<usize>,
    extras: OnceCell<Box<Extras>>,
    owner: OwnerLink<Buffer, Change>,
    /// Advances whenever the front changes, which is what puts a mark out of date.
    epoch: Cell<u32>,
    /// Changed under the lock, but some are read before taking it.
    flags: AtomicU8,
}

const _: () = assert!(size_of::<Buffer>() <= 48);
fixed_fields!(Buffer { OwnerLink<Buffer, Change>: owner; });

/// What most buffers do without.
#[derive(Default)]
struct Extras {
    lock: Lock,
    callbacks: Callbacks,
    deferral: Deferral,
    max_read: Cell<Option<usize>>,
    /// References and files of length 0, whose cleanups wait for the next change.
    empty_extents: Cell<Queue>,
}

bitflags::bitflags! {
    #[derive(Clone, Copy)]
    struct Flags: u8 {
        const FROZEN_FRONT = 1 << 0;
        const FROZEN_BACK = 1 << 1;
        const DRAINS_TO_FD = 1 << 2;
        const OBSERVED = 1 << 3;
        /// It is a bufferevent's input.
        const INPUT = 1 << 4;
        /// It has a block and a count of its own.
        const STANDALONE = 1 << 5;
        /// It has held extents whose release calls the program.
        const FOREIGN_DATA = 1 << 6;
        /// It has held data that was left in a file.
        const FILE_DATA = 1 << 7;
        /// Without these or the program's callbacks, a change runs no code that could free it.
        const CALLS_BACK = Self::OBSERVED.bits() | Self::FOREIGN_DATA.bits();
    }
}

impl End {
    #[inline]
    fn frozen_flag(self) -> Flags {
        match self {
            Self::Front => Flags::FROZEN_FRONT,
            Self::Back => Flags::FROZEN_BACK,
        }
    }
}

impl Buffer {
    /// The most bytes that a buffer can hold, since C counts them in an `ssize_t`.
    pub const MAX_LEN: usize = isize::MAX.cast_unsigned();

    pub const fn new() -> Self {
        Self {
            data: Cell::new(Queue::new()),
            spare: Cell::new(Queue::new()),
            len: Cell::new(0),
            extras: OnceCell::new(),
            owner: OwnerLink::unbound(),
            epoch: Cell::new(0),
            flags: AtomicU8::new(0),
        }
    }

    /// A buffer with a count of its own, which is what `evbuffer_free` drops.
    pub fn new_shared() -> Result<Shared<Self>, OutOfMemory> {
        let buffer = Shared::new(Self::new())?;
        buffer.embed_in(&buffer);
        buffer.set(Flags::STANDALONE, true);
        Ok(buffer)
    }

    /// Names the object of which this buffer is a field, before C gets to see the buffer.
    pub fn embed_in<T: Owner>(&self, owner: &Shared<T>) {
        self.owner.bind(self, owner, T::buffer_changed);
    }

    pub fn is_standalone(&self) -> bool {
        self.has(Flags::STANDALONE)
    }

    /// A count on the buffer, or on the object that it is embedded in.
    #[inline]
    pub fn hold(&self) -> Option<Held<Self>> {
        self.owner.hold(self)
    }

    /// Whether the owner hears of changes.
    pub fn set_observed(&self, on: bool) {
        self.set(Flags::OBSERVED, on);
    }

    /// Drops the bytes and all callbacks without notifying anyone, as freeing the buffer would.
    pub fn reset(&self) {
        let _entered = self.enter();
        self.remove_callbacks();
        self.note_removed(self.len.get());
        drop(self.take_chain());
        self.extras.get().inspect(|extras| drop(extras.empty_extents.take()));
    }

    #[inline]
    pub fn len(&self) -> usize {
        if self.extras.get().is_none() { self.len.get() } else { self.locked_len() }
    }

    #[inline(never)]
    fn locked_len(&self) -> usize {
        let _lock = self.lock();
        self.len.get()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of bytes that are contiguous at the front.
    pub fn front_len(&self) -> usize {
        self.inspect(|contents| contents.extents.first().map_or(0, Extent::len))
    }

    pub fn freeze(&self, end: End) {
        self.set(end.frozen_flag(), true);
    }

    pub fn unfreeze(&self, end: End) {
        self.set(end.frozen_flag(), false);
    }

    #[inline]
    pub fn is_frozen(&self, end: End) -> bool {
        self.has(end.frozen_flag())
    }

    /// Whether files that are added stay on disk, for `sendfile`.
    pub fn set_drains_to_fd(&self, on: bool) {
        self.set(Flags::DRAINS_TO_FD, on);
    }

    /// The buffer's lock, for the program to enable.
    pub fn own_lock(&self) -> Result<&Lock, OutOfMemory> {
        Ok(&self.extras()?.lock)
    }

    #[inline]
    pub fn optional_lock(&self) -> Option<&Lock> {
        self.extras.get().map(|extras| &extras.lock)
    }

    /// Holds the buffer's lock, if it has one, so that several calls act as one.
    #[inline]
    pub fn lock(&self) -> Option<Guard<'_>> {
        self.optional_lock().map(Lock::guard)
    }

    /// Like [`Self::lock`], for calls that change the buffer: it also outlives a callback that
    /// frees it.
    #[inline]
    pub fn enter(&self) -> Option<Entered<'_>> {
        self.needs_entering().then(|| self.lock_and_hold_if_at_risk())
    }

    #[inline]
    fn needs_entering(&self) -> bool {
        self.extras.get().is_some() || self.has(Flags::CALLS_BACK)
    }

    #[inline(never)]
    fn lock_and_hold_if_at_risk(&self) -> Entered<'_> {
        let lock = self.lock();
        let has_listeners = || self.extras.get().is_some_and(|extras| !extras.callbacks.is_empty());
        let is_at_risk = self.has(Flags::CALLS_BACK) || has_listeners();
        Entered { _lock: lock, _count: is_at_risk.then(|| self.hold()).flatten() }
    }

    #[inline]
    fn chain(&self) -> ChainGuard<'_> {
        ChainGuard { chain: ManuallyDrop::new(self.take_chain()), home: self }
    }

    #[inline]
    fn take_chain(&self) -> Chain {
        Chain { data: self.data.take(), spare: self.spare.take() }
    }

    fn extras(&self) -> Result<&Extras, OutOfMemory> {
        if let Some(extras) = self.extras.get() {
            return Ok(extras);
        }
        let extras = try_box(Extras::default())?;
        Ok(self.extras.get_or_init(|| extras))
    }

    /// Whether any of `flags` is set.
    #[inline]
    fn has(&self, flags: Flags) -> bool {
        self.flags.load(Relaxed) & flags.bits() != 0
    }

    #[inline]
    fn set(&self, flag: Flags, on: bool) {
        let _lock = self.lock();
        let mut flags = Flags::from_bits_retain(self.flags.load(Relaxed));
        flags.set(flag, on);
        self.flags.store(flags.bits(), Relaxed);
    }

    #[inline]
    fn check_thawed(&self, end: End) -> Result<()> {
        if self.is_frozen(end) { Err(Error::Frozen) } else { Ok(()) }
    }

    #[inline]
    fn check_growth(&self, count: usize) -> Result<(), OutOfMemory> {
        if count > Self::MAX_LEN - self.len.get() { Err(OutOfMemory) } else { Ok(()) }
    }

    #[inline]
    fn note_added(&self, added: usize) -> Change {
        Change { before: self.len.replace(self.len.get() + added), added, removed: 0 }
    }

    #[inline]
    fn note_removed(&self, removed: usize) -> Change {
        self.note_new_front();
        Change { before: self.len.replace(self.len.get() - removed), added: 0, removed }
    }

    #[inline]
    fn note_new_front(&self) {
        self.epoch.update(|epoch| epoch.wrapping_add(1));
    }
}

impl Default for Buffer {
    fn default() -> Self {
        Self::new()
    }
}

/// A buffer's lock, and a count on the buffer or on the object that it is embedded in.
pub struct Entered<'a> {
    _lock: Option<Guard<'a>>,
    _count: Option<Held<Buffer>>,
}

/// The chain, taken out of its cells until this is dropped. Unlike a `RefCell` that needs no flag,
/// and cannot panic.
struct ChainGuard<'a> {
    chain: ManuallyDrop<Chain>,
    home: &'a Buffer,
}

impl Deref for ChainGuard<'_> {
    type Target = Chain;

    #[inline]
    fn deref(&self) -> &Chain {
        &self.chain
    }
}

impl DerefMut for ChainGuard<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Chain {
        &mut self.chain
    }
}

impl Drop for ChainGuard<'_> {
    #[inline]
    fn drop(&mut self) {
        // The cells hold only the empty queues that were left in them.
        std::mem::forget(self.home.data.replace(self.chain.data.take()));
        std::mem::forget(self.home.spare.replace(self.chain.spare.take()));
    }
}
