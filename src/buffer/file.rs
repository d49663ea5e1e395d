//! File segments: parts of files that buffers can hold without copying.

use std::cell::Cell;
use std::ffi::{c_int, c_uint, c_void};
use std::sync::OnceLock;

use super::storage::OwnedExtent;
use super::{Buffer, End, Error, FdKind, Flags, Result};
use crate::abi::Callback;
use crate::mem::{OutOfMemory, Shared, TryGrowVec};
use crate::sys::file_range::{self, Mapping};
use crate::sys::{Errno, Fd, fd, transfer};
use crate::util::log::{ErrorText, warning};

pub type SegmentCleanup =
    Callback<unsafe extern "C-unwind" fn(*const FileSegment, c_int, *mut c_void)>;

bitflags::bitflags! {
    /// The `EVBUF_FS_*` flags. A segment is safe between threads whatever they say.
    #[derive(Clone, Copy)]
    pub struct SegmentFlags: c_uint {
        const CLOSE_ON_FREE = 1;
        const DISABLE_MMAP = 2;
        const DISABLE_SENDFILE = 4;
    }
}

/// A range of a file. It is loaded at most once, and only if something needs it in memory.
pub struct FileSegment {
    file: Fd,
    offset: u64,
    len: usize,
    flags: Cell<SegmentFlags>,
    loaded: OnceLock<Loaded>,
    cleanup: Cell<Option<SegmentCleanup>>,
}

enum Loaded {
    Mapped(Mapping),
    Read(Vec<u8>),
}

impl FileSegment {
    /// `len` bytes of `file` from `offset`, or the rest of it. On failure the file stays open.
    pub fn new(
        file: Fd,
        offset: u64,
        len: Option<u64>,
        flags: SegmentFlags,
    ) -> Result<Shared<Self>> {
        let rest = || fd::status(file).ok()?.size.checked_sub(offset);
        let len = len.or_else(rest).ok_or(Error::Invalid)?;
        if offset.saturating_add(len) > Buffer::MAX_LEN as u64 {
            return Err(Error::Invalid);
        }
        let segment = Shared::new(Self {
            file,
            offset,
            len: len as usize,
            flags: Cell::new(flags - SegmentFlags::CLOSE_ON_FREE),
            loaded: OnceLock::new(),
            cleanup: Cell::new(None),
        })?;
        if flags.contains(SegmentFlags::DISABLE_SENDFILE) {
            segment.load_or_warn()?;
        }
        segment.flags.set(flags);
        Ok(segment)
    }

    pub fn set_cleanup(&self, cleanup: Option<SegmentCleanup>) {
        self.cleanup.set(cleanup);
    }

    pub(super) fn contents(&self) -> Result<&[u8], Errno> {
        let loaded = match self.loaded.get() {
            Some(loaded) => loaded,
            None => self.load().map(|loaded| self.loaded.get_or_init(|| loaded))?,
        };
        Ok(match loaded {
            Loaded::Mapped(mapping) => mapping,
            Loaded::Read(bytes) => bytes,
        })
    }

    pub(super) fn send(
        &self,
        to: Fd,
        kind: FdKind,
        offset: usize,
        len: usize,
    ) -> Result<usize, Errno> {
        transfer::send_file(to, kind, self.file, self.offset + offset as u64, len)
    }

    fn load_or_warn(&self) -> Result<()> {
        self.contents().map(drop).map_err(|errno| {
            let Self { file, offset, len, .. } = self;
            warning!("cannot load {len} bytes at {offset} of fd {file}: {}", ErrorText(errno));
            errno.set();
            Error::Invalid
        })
    }

    fn load(&self) -> Result<Loaded, Errno> {
        let end = self.offset + self.len as u64;
        // libevent cannot load an empty file, and programs have come to expect the error.
        if end == 0 {
            return Err(Errno::EINVAL);
        }
        if !self.flags.get().contains(SegmentFlags::DISABLE_MMAP) {
            // Mapping beyond the end would succeed, and raise SIGBUS later.
            let status = fd::status(self.file)?;
            if (!status.is_regular || end <= status.size)
                && let Ok(mapping) = Mapping::new(self.file, self.offset, self.len)
            {
                return Ok(Loaded::Mapped(mapping));
            }
        }
        self.read().map(Loaded::Read)
    }

    fn read(&self) -> Result<Vec<u8>, Errno> {
        // The last byte is tried first, so that a wrong length costs no memory.
        if let Some(last) = self.len.checked_sub(1) {
            file_range::read_exactly(self.file, self.offset + last as u64, &mut [0])?;
        }
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(self.len).map_err(OutOfMemory::from)?;
        bytes.try_grow_to(self.len)?;
        file_range::read_exactly(self.file, self.offset, &mut bytes)?;
        Ok(bytes)
    }
}

impl Drop for FileSegment {
    fn drop(&mut self) {
        self.loaded.take();
        let flags = self.flags.get();
        if flags.contains(SegmentFlags::CLOSE_ON_FREE) && self.file >= 0 {
            let _ = fd::close(self.file);
        }
        if let Some(cleanup) = self.cleanup.get() {
            cleanup.call(self, flags.bits().cast_signed());
        }
    }
}

impl Buffer {
    /// Appends `len` bytes from `offset` in the segment, or the rest of it.
    pub fn append_segment(
        &self,
        segment: &Shared<FileSegment>,
        offset: usize,
        len: Option<usize>,
    ) -> Result<()> {
        let _entered = self.enter();
        self.check_thawed(End::Back)?;
        let rest = segment.len.checked_sub(offset).ok_or(Error::Invalid)?;
        let len = Some(len.unwrap_or(rest)).filter(|&len| len <= rest).ok_or(Error::Invalid)?;
        let stays_on_disk = self.has(Flags::DRAINS_TO_FD)
            && !segment.flags.get().contains(SegmentFlags::DISABLE_SENDFILE);
        if !stays_on_disk {
            segment.load_or_warn()?;
        }
        self.append_foreign(len, || {
            let extent = OwnedExtent::of_file(segment, offset, len)?;
            if !stays_on_disk {
                extent.bytes().map_err(|_| OutOfMemory)?;
            }
            Ok(extent)
        })
    }
}
