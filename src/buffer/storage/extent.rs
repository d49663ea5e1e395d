//! An extent: one contiguous run of a buffer's bytes.
//!
//! It is one block: a header, and then either the bytes or the [`Source`] that has them. Bytes
//! never change while anyone else can see them. Only the extent's owner writes, and only into the
//! room after them, or before them if no [`Bytes`] exists.

use std::cell::Cell;
use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::ptr::{self, NonNull};
use std::slice;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

use super::pool::{self, Block, Class};
use crate::abi::Callback;
use crate::buffer::{Error, FileSegment, Result};
use crate::mem::{OutOfMemory, Shared, hooks};
use crate::sys::{self, Room};

pub type ReferenceCleanup =
    Callback<unsafe extern "C-unwind" fn(*const c_void, usize, *mut c_void)>;

#[repr(C)]
pub struct Extent {
    pub(super) next: Cell<NonNull<Extent>>,
    /// The first byte that has not been drained. Null for file data that has not been loaded.
    data: Cell<*mut u8>,
    len: Cell<usize>,
    /// Free space after the data.
    room: Cell<usize>,
    /// This header's own address, as a pointer that may reach the whole block.
    block: NonNull<Extent>,
    /// The owner and each `Bytes`, which may be on other threads.
    users: AtomicU32,
    class: Class,
    has_source: bool,
}

/// Where the bytes are, if not in the extent's block.
enum Source {
    /// Dropping the reference tells the program.
    Program(#[expect(dead_code)] Reference),
    /// Dropping the bytes releases the other buffer's extent.
    OtherBuffer(#[expect(dead_code)] Bytes),
    /// The data runs up to `end` in the segment.
    File { segment: Shared<FileSegment>, end: usize },
}

/// Memory that the program lends to a buffer.
pub struct Reference {
    start: *const u8,
    skipped: usize,
    len: usize,
    cleanup: Option<ReferenceCleanup>,
}

impl Reference {
    /// # Safety
    /// The `len` bytes from `start + skipped` stay readable until the cleanup runs.
    pub unsafe fn new(
        start: *const u8,
        skipped: usize,
        len: usize,
        cleanup: Option<ReferenceCleanup>,
    ) -> ManuallyDrop<Self> {
        // The cleanup must not run unless a buffer takes the reference.
        ManuallyDrop::new(Self { start, skipped, len, cleanup })
    }

    pub(in crate::buffer) fn len(&self) -> usize {
        self.len
    }
}

impl Drop for Reference {
    fn drop(&mut self) {
        if let Some(cleanup) = self.cleanup {
            cleanup.call(self.start.cast(), self.skipped.wrapping_add(self.len));
        }
    }
}

/// Reserved space that has been written to.
#[repr(transparent)]
pub struct Written(libc::iovec);

impl Written {
    /// # Safety
    /// Every byte of `space` has been written.
    pub unsafe fn new(space: libc::iovec) -> Self {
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

    /// Whether the bytes are someone else's, so that dropping the extent may call the program.
    #[inline]
    pub fn is_foreign(&self) -> bool {
        self.has_source
    }

    /// Whether other buffers may share the bytes. Like libevent, we share only first-hand memory.
    pub fn is_shareable(&self) -> bool {
        matches!(self.source(), None | Some(Source::Program(_)))
    }

    /// The data. This fails only for a file that had been left on disk and cannot be loaded now.
    #[inline]
    pub fn bytes(&self) -> Result<&[u8]> {
        if self.data.get().is_null() {
            self.load()?;
        }
        self.loaded_bytes().ok_or(Error::Invalid)
    }

    /// The data, if it is in memory.
    #[inline]
    pub fn loaded_bytes(&self) -> Option<&[u8]> {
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

    /// The segment and the offset in it, if the data is in a file and has not been loaded.
    #[inline]
    pub fn unloaded(&self) -> Option<(&Shared<FileSegment>, usize)> {
        match self.source() {
            Some(Source::File { segment, end }) if self.data.get().is_null() => {
                Some((segment, end - self.len()))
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
        unsafe { sys::bytes::copy(fitting.as_ptr(), end, fitting.len()) };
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
    pub fn reservation(&self) -> libc::iovec {
        libc::iovec { iov_base: self.end().cast(), iov_len: self.room() }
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
    fn load(&self) -> Result<()> {
        let (segment, offset) = self.unloaded().ok_or(Error::Invalid)?;
        let contents = segment.contents().map_err(|_| Error::Invalid)?;
        let bytes = contents.get(offset..offset + self.len()).ok_or(Error::Invalid)?;
        self.data.set(bytes.as_ptr().cast_mut());
        Ok(())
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
        if extent.has_source {
            // SAFETY: that was the last count.
            unsafe { destroy_with_source(self.0) }
        } else {
            // SAFETY: that was the last count.
            unsafe { pool::release(self.0, extent.class) }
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
    /// An empty extent with room for at least `len` bytes.
    #[inline(always)]
    pub fn with_room(len: usize) -> Result<Self, OutOfMemory> {
        let block = pool::allocate(len)?;
        let data = block.start.as_ptr().wrapping_add(1).cast();
        // SAFETY: the block is new, and its capacity follows the header.
        Ok(unsafe { Self::new(block, data, 0, false) })
    }

    #[inline(always)]
    pub fn copy_of(bytes: &[u8]) -> Result<Self, OutOfMemory> {
        let extent = Self::with_room(bytes.len())?;
        extent.append(bytes);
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
        let (data, len) = (reference.start.wrapping_add(reference.skipped), reference.len);
        let source = || Source::Program(ManuallyDrop::into_inner(reference));
        // SAFETY: whoever made the reference vouched for it.
        unsafe { Self::with_source(data, len, source) }
    }

    pub fn sharing(bytes: Bytes) -> Result<Self, OutOfMemory> {
        // SAFETY: the source keeps the bytes.
        unsafe { Self::with_source(bytes.as_ptr(), bytes.len(), || Source::OtherBuffer(bytes)) }
    }

    /// Part of a segment, to be loaded when its bytes are first wanted.
    pub fn of_file(
        segment: &Shared<FileSegment>,
        offset: usize,
        len: usize,
    ) -> Result<Self, OutOfMemory> {
        let source = || Source::File { segment: segment.clone(), end: offset + len };
        // SAFETY: there is no data yet.
        unsafe { Self::with_source(ptr::null(), len, source) }
    }

    /// Lends `len` bytes of the room to `fill`, and keeps what it writes.
    #[inline]
    pub fn fill<R>(&mut self, len: usize, fill: impl FnOnce(&mut Room<'_>) -> R) -> R {
        let start = self.end();
        // SAFETY: nothing else can reach the room while we are borrowed.
        let mut room = unsafe { Room::from_raw(start, len.min(self.room())) };
        let result = fill(&mut room);
        // Had `fill` swapped the room for another, the count would not be about ours.
        let filled = room.filled();
        if room.as_mut_ptr() == start.wrapping_add(filled) {
            self.grow(filled);
        }
        result
    }

    /// # Safety
    /// `data` is null, or `len` bytes that are readable while the source lives.
    unsafe fn with_source(
        data: *const u8,
        len: usize,
        source: impl FnOnce() -> Source,
    ) -> Result<Self, OutOfMemory> {
        let start = hooks::allocate(size_of::<Extent>() + size_of::<Source>())?.cast::<Extent>();
        let block = Block { start, capacity: 0, class: Class::UNPOOLED };
        // SAFETY: the block is new, and has room for the source after the header.
        unsafe {
            start.add(1).cast::<Source>().write(source());
            Ok(Self::new(block, data.cast_mut(), len, true))
        }
    }

    /// # Safety
    /// The block is unused, and the other arguments are true of it.
    #[inline]
    unsafe fn new(block: Block, data: *mut u8, len: usize, has_source: bool) -> Self {
        let header = Extent {
            next: Cell::new(block.start),
            data: Cell::new(data),
            len: Cell::new(len),
            room: Cell::new(block.capacity),
            block: block.start,
            users: AtomicU32::new(1),
            class: block.class,
            has_source,
        };
        // SAFETY: every block starts with room for a header.
        unsafe { block.start.write(header) };
        Self(User(block.start))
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
