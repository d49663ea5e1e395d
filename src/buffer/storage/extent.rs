//! An extent: one contiguous run of a buffer's bytes.
//!
//! It is one block: a header, and then either the bytes or the [`Source`] that has them. Bytes
//! never change while anyone else can see them. Only the extent's owner writes, and only into the
//! room after them, or before them if no [`Bytes`] exists.

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::ptr::{self, NonNull};
use std::slice;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicU32, AtomicUsize};

use super::source::{OnDisk, Reference, Source};
use crate::buffer::{Error, Result};
use crate::mem::{OutOfMemory, SpareBlock, hooks, large};
use crate::sys::{Room, c};

/// The capacity of a small buffer's first extent. It is libevent's, which programs can observe.
pub const FIRST_CAPACITY: usize = 976;

/// An extent is sparse if its data fills less than one part in this many of its block.
pub const SPARSE: usize = 8;

#[repr(C)]
pub struct Extent {
    pub(super) next: Cell<NonNull<Extent>>,
    /// The first byte that has not been drained. Null for data that is left in a file.
    data: Cell<*mut u8>,
    len: Cell<usize>,
    /// Free space after the data.
    room: Cell<usize>,
    /// With fewer bytes it is worth replacing by a smaller copy. 0 if the bytes have to stay put.
    sparse_below: AtomicUsize,
    /// This header's own address, as a pointer that may reach the whole block.
    block: NonNull<Extent>,
    /// The owner and each `Bytes`, which may be on other threads.
    users: AtomicU32,
    has_source: bool,
    /// Unused bytes after the header, which align the room.
    padding: u8,
}

// glibc serves blocks of up to 1032 bytes from a cache of the thread's, at a third of the cost.
const _: () = assert!(size_of::<Extent>() + FIRST_CAPACITY <= 1032);

/// The alignment of an extent's room. The kernel copies faster to the start of a cache line.
#[inline(always)]
fn alignment_for(capacity: usize) -> usize {
    if capacity >= 4096 { 64 } else { 1 }
}

#[inline(always)]
fn block_size(capacity: usize) -> usize {
    capacity.saturating_add(size_of::<Extent>() + alignment_for(capacity) - 1)
}

/// Reserved space that has been written to.
#[repr(transparent)]
pub struct Written(c::iovec);

impl Written {
    /// # Safety
    /// Every byte of `space` has been written.
    pub unsafe fn new(space: c::iovec) -> Self {
        Self(space)
    }

    pub(in crate::buffer) fn len(&self) -> usize {
        self.0.iov_len
    }
}

impl Extent {
    #[inline]
    pub fn len(&self) -> usize {
        self.len.get()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn room(&self) -> usize {
        self.room.get()
    }

    #[inline]
    pub fn sparse_below(&self) -> usize {
        self.sparse_below.load(Relaxed)
    }

    #[inline]
    pub fn is_sparse(&self) -> bool {
        self.len() < self.sparse_below()
    }

    /// Keeps the bytes and the room where they are, because the program may point into them.
    #[inline]
    pub fn fix_in_place(&self) {
        self.sparse_below.store(0, Relaxed);
    }

    /// Whether a copy may take its place.
    #[inline]
    pub fn is_movable(&self) -> bool {
        self.sparse_below() != 0
    }

    /// Whether the bytes are someone else's, so that dropping the extent may call the program.
    #[inline]
    pub fn is_foreign(&self) -> bool {
        self.has_source
    }

    /// Whether other buffers may share the bytes. Like libevent, we share only first-hand memory.
    pub fn is_shareable(&self) -> bool {
        matches!(self.source(), None | Some(Source::Program(_)))
    }

    /// The data. This fails only if it was left in a file, and cannot be read now.
    #[inline]
    pub fn bytes(&self) -> Result<&[u8]> {
        self.resident_bytes().map_or_else(|| self.load(), Ok)
    }

    /// The data, if it is in memory.
    #[inline]
    pub fn loaded_bytes(&self) -> Option<&[u8]> {
        self.resident_bytes().or_else(|| self.copy_of_file())
    }

    /// The data, if it has been in memory from the start.
    #[inline]
    pub fn resident_bytes(&self) -> Option<&[u8]> {
        let data = NonNull::new(self.data.get())?;
        // SAFETY: the bytes are initialised, and live and stay as they are while we are borrowed.
        Some(unsafe { slice::from_raw_parts(data.as_ptr(), self.len()) })
    }

    /// The data, to keep for as long as is wanted.
    #[inline]
    pub fn pin(&self) -> Result<Bytes> {
        let bytes = NonNull::from(self.bytes()?);
        match self.users.load(Relaxed) {
            // No other thread has a count to drop.
            1 => self.users.store(2, Relaxed),
            users if users > u32::MAX / 2 => return Err(Error::OutOfMemory),
            _ => _ = self.users.fetch_add(1, Relaxed),
        }
        Ok(Bytes { bytes, _extent: Some(User(self.block)) })
    }

    /// Where the data is, if it is not in memory.
    #[inline]
    pub fn on_disk(&self) -> Option<OnDisk<'_>> {
        match self.source() {
            Some(Source::File { segment, end, by_sendfile, .. })
                if self.loaded_bytes().is_none() =>
            {
                Some(OnDisk { segment, offset: end - self.len(), by_sendfile: *by_sendfile })
            }
            _ => None,
        }
    }

    /// Drains up to `count` bytes.
    #[inline]
    pub fn skip(&self, count: usize) {
        let count = count.min(self.len());
        self.len.update(|len| len - count);
        self.data.update(|data| if data.is_null() { data } else { data.wrapping_add(count) });
    }

    /// Appends as much of `bytes` as there is room for, and gives the rest.
    #[inline(always)]
    pub fn append<'a>(&self, bytes: &'a [u8]) -> &'a [u8] {
        let (fitting, rest) = bytes.split_at(bytes.len().min(self.room()));
        let end = self.end();
        self.grow(fitting.len());
        // SAFETY: that was room, to which nothing else refers.
        unsafe { end.copy_from_nonoverlapping(fitting.as_ptr(), fitting.len()) };
        rest
    }

    /// Puts a NUL after the data, outside its length, if there is room.
    pub fn terminate(&self) {
        if self.room() > 0 {
            // SAFETY: the byte is room, to which nothing else refers.
            unsafe { self.end().write(0) };
        }
    }

    /// The room, for the program to write to.
    #[inline]
    pub fn reservation(&self) -> c::iovec {
        c::iovec { iov_base: self.end().cast(), iov_len: self.room() }
    }

    /// Whether `written` is the start of this extent's room.
    #[inline]
    pub fn reserved(&self, written: &Written) -> bool {
        written.0.iov_base == self.end().cast() && written.len() <= self.room()
    }

    /// Makes `written` part of the data, if it was reserved here.
    #[inline]
    pub fn commit(&self, written: &Written) -> bool {
        self.reserved(written).then(|| self.grow(written.len())).is_some()
    }

    /// Puts all of `bytes` before the data, or says that it cannot.
    ///
    /// # Safety
    /// No result of [`Self::bytes`] is still borrowed.
    pub(super) unsafe fn prepend(&self, bytes: &[u8]) -> bool {
        let fits = !self.has_source
            && self.users.load(Acquire) == 1
            && self.data.get().addr() - self.payload().addr() >= bytes.len();
        let start = self.data.get().wrapping_sub(bytes.len());
        // C may put back bytes that it drained, and those must not change while they are borrowed.
        let distance = start.addr().abs_diff(bytes.as_ptr().addr());
        if !fits || (1..bytes.len()).contains(&distance) {
            return false;
        }
        if distance != 0 {
            // SAFETY: the space is in our block, and apart from `bytes`.
            unsafe { start.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        }
        self.data.set(start);
        self.len.update(|len| len + bytes.len());
        true
    }

    #[inline]
    fn end(&self) -> *mut u8 {
        self.data.get().wrapping_add(self.len())
    }

    /// Of an extent that has no source.
    #[inline]
    fn capacity(&self) -> usize {
        self.end().addr() + self.room() - self.payload().addr() - usize::from(self.padding)
    }

    #[inline]
    fn grow(&self, count: usize) {
        self.len.update(|len| len + count);
        self.room.update(|room| room - count);
    }

    #[inline]
    fn payload(&self) -> *mut u8 {
        self.block.as_ptr().wrapping_add(1).cast()
    }

    #[inline]
    fn source(&self) -> Option<&Source> {
        // SAFETY: `with_source` wrote it, and it is dropped only with the extent.
        self.has_source.then(|| unsafe { &*self.payload().cast() })
    }

    #[cold]
    fn copy_of_file(&self) -> Option<&[u8]> {
        let Source::File { copy, .. } = self.source()? else { return None };
        copy.get().map(|copy| &copy[copy.len() - self.len()..])
    }

    #[cold]
    fn load(&self) -> Result<&[u8]> {
        if let (Some(place), Some(Source::File { copy, .. })) = (self.on_disk(), self.source()) {
            let bytes = place.segment.copy(place.offset, self.len()).map_err(|_| Error::Invalid)?;
            copy.get_or_init(|| bytes);
        }
        self.copy_of_file().ok_or(Error::Invalid)
    }
}

/// One of an extent's counts.
struct User(NonNull<Extent>);

impl Drop for User {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: our count keeps the extent alive.
        let extent = unsafe { self.0.as_ref() };
        if extent.users.load(Acquire) != 1 && extent.users.fetch_sub(1, AcqRel) != 1 {
            return;
        }
        // SAFETY: that was the last count, and each block goes back where it came from.
        unsafe {
            if extent.has_source {
                destroy_with_source(self.0);
            } else if extent.capacity() >= large::LEAST_SIZE {
                large::release(self.0.cast(), block_size(extent.capacity()));
            } else {
                hooks::release(self.0);
            }
        }
    }
}

/// # Safety
/// The extent has a source and no users.
#[inline(never)]
unsafe fn destroy_with_source(extent: NonNull<Extent>) {
    // SAFETY: the caller vouches for the extent. The block goes first, as a cleanup may unwind.
    unsafe {
        let _source = extent.add(1).cast::<Source>().read();
        hooks::release(extent);
    }
}

/// An extent that is in no queue.
pub struct OwnedExtent(User);

impl OwnedExtent {
    /// An empty extent with room for `len` bytes, and usually some to spare.
    #[inline(always)]
    pub fn with_room(len: usize) -> Result<Self, OutOfMemory> {
        Self::with_capacity(match len {
            ..=FIRST_CAPACITY => FIRST_CAPACITY,
            _ if len < large::LEAST_SIZE => len.next_power_of_two().max(2048),
            _ => len,
        })
    }

    /// An empty extent with this much room, or if that is large up to an eighth more.
    #[inline(always)]
    pub fn with_capacity(mut capacity: usize) -> Result<Self, OutOfMemory> {
        let block = if capacity < large::LEAST_SIZE {
            hooks::allocate(block_size(capacity))?
        } else if capacity <= isize::MAX.cast_unsigned() / 2 {
            // Few sizes make for reuse, and keep a buffer that grows and is pulled up in turn linear.
            capacity = capacity.next_multiple_of(1 << (capacity.ilog2() - 3));
            large::allocate(block_size(capacity))?
        } else {
            return Err(OutOfMemory);
        };
        // SAFETY: the block is new, and has this capacity.
        Ok(unsafe { Self::empty_in(block.cast(), capacity) })
    }

    /// Like [`Self::with_capacity`], in the spare block if that is of the right size.
    #[inline(always)]
    pub fn reusing(spare: &SpareBlock, capacity: usize) -> Result<Self, OutOfMemory> {
        let Some(block) = spare.take(block_size(capacity)) else {
            return Self::with_capacity(capacity);
        };
        // SAFETY: the block is unused, and has this capacity.
        Ok(unsafe { Self::empty_in(block.cast(), capacity) })
    }

    /// Drops the extent, but leaves its block in `spare` if that is small and nobody else's.
    #[inline(always)]
    pub fn leave_in(self, spare: &SpareBlock) {
        if !self.has_source && self.users.load(Acquire) == 1 && self.capacity() < large::LEAST_SIZE
        {
            let size = block_size(self.capacity());
            // SAFETY: such a block came from the hooks, and ours was the last count.
            unsafe { spare.put(self.into_raw().cast(), size) }
        }
    }

    /// A copy of `bytes` that more can be appended to.
    #[inline(always)]
    pub fn copy_of(bytes: &[u8]) -> Result<Self, OutOfMemory> {
        let extent = Self::with_room(bytes.len())?;
        extent.append(bytes);
        Ok(extent)
    }

    /// A copy of `bytes` with room only for a NUL, since programs read formatted text as a C string.
    #[inline(always)]
    pub fn tight_copy_of(bytes: &[u8]) -> Result<Self, OutOfMemory> {
        let extent = Self::with_capacity(bytes.len() + 1)?;
        extent.append(bytes);
        extent.terminate();
        Ok(extent)
    }

    /// A copy of `bytes`, placed so that more can be prepended.
    pub fn for_prepending(bytes: &[u8]) -> Result<Self, OutOfMemory> {
        let extent = Self::with_room(bytes.len())?;
        let unused = extent.room.replace(bytes.len()) - bytes.len();
        extent.data.update(|data| data.wrapping_add(unused));
        extent.append(bytes);
        Ok(extent)
    }

    pub fn referring_to(reference: ManuallyDrop<Reference>) -> Result<Self, OutOfMemory> {
        let (data, len) = (reference.data(), reference.len());
        let source = || Source::Program(ManuallyDrop::into_inner(reference));
        // SAFETY: whoever made the reference vouched for it.
        unsafe { Self::with_source(data, len, source) }
    }

    pub fn sharing(bytes: Bytes) -> Result<Self, OutOfMemory> {
        // SAFETY: the source keeps the bytes.
        unsafe { Self::with_source(bytes.as_ptr(), bytes.len(), || Source::OtherBuffer(bytes)) }
    }

    /// Part of a segment. Unless that is in memory, the bytes are read when they are first wanted.
    pub fn of_file(place: OnDisk<'_>, len: usize) -> Result<Self, OutOfMemory> {
        let OnDisk { segment, offset, by_sendfile } = place;
        let end = offset + len;
        let in_memory = segment.in_memory().filter(|_| !by_sendfile);
        let data = in_memory.map_or(ptr::null(), |all| all[offset..end].as_ptr());
        let source =
            || Source::File { segment: segment.clone(), end, by_sendfile, copy: OnceLock::new() };
        // SAFETY: the source keeps the segment, whose bytes never move.
        unsafe { Self::with_source(data, len, source) }
    }

    /// Lends `len` bytes of the room to `fill`, and keeps what it writes.
    #[inline]
    pub fn fill<R>(&mut self, len: usize, fill: impl FnOnce(&mut Room<'_>) -> R) -> R {
        // SAFETY: nothing else can reach the room while we are borrowed.
        let mut room = unsafe { Room::from_raw(self.end(), self.room()) };
        let result = room.lend(len, fill);
        self.grow(room.filled());
        result
    }

    /// # Safety
    /// `data` is null, or `len` bytes that are readable while the source lives.
    unsafe fn with_source(
        data: *const u8,
        len: usize,
        source: impl FnOnce() -> Source,
    ) -> Result<Self, OutOfMemory> {
        let block = hooks::allocate(size_of::<Extent>() + size_of::<Source>())?.cast::<Extent>();
        // SAFETY: the block is new, and has room for the source after the header.
        unsafe {
            block.add(1).cast::<Source>().write(source());
            Ok(Self::new(block, data.cast_mut(), len, 0, None))
        }
    }

    /// # Safety
    /// The block is unused, and has the [`block_size`] for `capacity`.
    #[inline(always)]
    unsafe fn empty_in(block: NonNull<Extent>, capacity: usize) -> Self {
        let payload = block.as_ptr().wrapping_add(1).cast::<u8>();
        let padding = payload.addr().wrapping_neg() & (alignment_for(capacity) - 1);
        // SAFETY: the caller vouches for the block.
        unsafe { Self::new(block, payload.add(padding), 0, capacity, Some(padding as u8)) }
    }

    /// # Safety
    /// The block is unused, and the other arguments are true of it. One with a source has no `padding`.
    #[inline(always)]
    unsafe fn new(
        block: NonNull<Extent>,
        data: *mut u8,
        len: usize,
        room: usize,
        padding: Option<u8>,
    ) -> Self {
        let header = Extent {
            next: Cell::new(block),
            data: Cell::new(data),
            len: Cell::new(len),
            room: Cell::new(room),
            sparse_below: AtomicUsize::new(room / SPARSE),
            block,
            users: AtomicU32::new(1),
            has_source: padding.is_none(),
            padding: padding.unwrap_or(0),
        };
        // SAFETY: every block starts with room for a header.
        unsafe { block.write(header) };
        Self(User(block))
    }

    #[inline]
    pub(super) fn into_raw(self) -> NonNull<Extent> {
        ManuallyDrop::new(self).0.0
    }

    /// # Safety
    /// `extent` came from [`Self::into_raw`], and is taken back only once.
    #[inline]
    pub(super) unsafe fn from_raw(extent: NonNull<Extent>) -> Self {
        Self(User(extent))
    }
}

impl Deref for OwnedExtent {
    type Target = Extent;

    #[inline]
    fn deref(&self) -> &Extent {
        // SAFETY: our count keeps the extent alive.
        unsafe { self.0.0.as_ref() }
    }
}

/// Some of a buffer's bytes, which stay alive and unchanged whatever happens to the buffer.
pub struct Bytes {
    bytes: NonNull<[u8]>,
    _extent: Option<User>,
}

impl Bytes {
    /// Keeps only the part that `choose` picks.
    #[inline]
    #[must_use]
    pub fn narrow(self, choose: impl FnOnce(&[u8]) -> &[u8]) -> Self {
        Self { bytes: choose(&self).into(), _extent: self._extent }
    }
}

impl Default for Bytes {
    #[inline]
    fn default() -> Self {
        Self { bytes: NonNull::from(&[] as &[u8]), _extent: None }
    }
}

impl Deref for Bytes {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        // SAFETY: our count keeps the bytes alive, and keeps the owner from overwriting them.
        unsafe { self.bytes.as_ref() }
    }
}
