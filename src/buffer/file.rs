//! File segments: parts of files that buffers can hold without copying.
//!
//! Anyone may cut a file short at any time. So only the kernel is ever given a mapping of a regular
//! file, to write from, and bytes that are wanted in memory are read.

use std::cell::Cell;
use std::ffi::{c_int, c_uint, c_void};
use std::sync::OnceLock;

use super::storage::{OnDisk, OwnedExtent};
use super::{Buffer, End, Error, FdKind, Flags, Result};
use crate::abi::Callback;
use crate::mem::Shared;
use crate::sys::file_range::{self, Mapping};
use crate::sys::{Errno, Fd, FileFd, Room, file, filled_vec, transfer};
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

/// A range of a file. It is mapped or read at most once, and never for `sendfile`.
pub struct FileSegment {
    file: FileFd,
    offset: u64,
    len: usize,
    flags: Cell<SegmentFlags>,
    loaded: OnceLock<Loaded>,
    cleanup: Cell<Option<SegmentCleanup>>,
}

enum Loaded {
    /// A regular file, with its device and inode numbers.
    Mapped(Mapping, (u64, u64)),
    /// Something that cannot shrink.
    Device(Mapping),
    Read(Vec<u8>),
}

impl FileSegment {
    /// `len` bytes of `file` from `offset`, or the rest of it. On failure the file stays open.
    pub fn new(
        file: FileFd,
        offset: u64,
        len: Option<u64>,
        flags: SegmentFlags,
    ) -> Result<Shared<Self>> {
        let rest = || file::status(file).ok()?.size.checked_sub(offset);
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

    /// All the bytes, if they are safe to touch.
    pub(super) fn in_memory(&self) -> Option<&[u8]> {
        match self.loaded.get()? {
            Loaded::Mapped(..) => None,
            Loaded::Device(mapping) => Some(mapping),
            Loaded::Read(bytes) => Some(bytes),
        }
    }

    /// Bytes for a system call to write, which we must not touch.
    pub(super) fn mapped(&self, offset: usize, len: usize) -> Result<&[u8], Errno> {
        let Some(Loaded::Mapped(mapping, identity)) = self.loaded.get() else {
            return Err(Errno::EINVAL);
        };
        // Beyond the end of the file, the rest of its last page would pass as zeros.
        if self.size_if_open(*identity).is_some_and(|size| size < self.position(offset + len)) {
            return Err(file_range::TOO_SHORT);
        }
        Ok(&mapping[offset..][..len])
    }

    /// Fills `into` from `offset`.
    pub(super) fn read(&self, offset: usize, into: &mut Room<'_>) -> Result<(), Errno> {
        match (self.in_memory(), self.loaded.get()) {
            (Some(all), _) => into.put(&all[offset..]),
            (_, Some(Loaded::Mapped(all, identity))) if self.size_if_open(*identity).is_none() => {
                file_range::copy_mapped(&all[offset..][..into.remaining()], into)?;
            }
            _ => file_range::read_exactly(self.file, self.position(offset), into)?,
        }
        Ok(())
    }

    pub(super) fn copy(&self, offset: usize, len: usize) -> Result<Vec<u8>, Errno> {
        // The last byte is tried first, so that a wrong length costs no memory.
        if let Some(last) = len.checked_sub(1) {
            self.read(offset + last, &mut Room::new(&mut [0]))?;
        }
        filled_vec(len, |room| self.read(offset, room))
    }

    pub(super) fn send(
        &self,
        to: Fd,
        kind: FdKind,
        offset: usize,
        len: usize,
    ) -> Result<usize, Errno> {
        transfer::send_file(to, kind, self.file, self.position(offset), len)
    }

    fn position(&self, offset: usize) -> u64 {
        self.offset + offset as u64
    }

    /// Once the file is mapped, a program may close the descriptor and use its number again.
    fn size_if_open(&self, identity: (u64, u64)) -> Option<u64> {
        let status = file::status(self.file).ok()?;
        (status.identity == identity).then_some(status.size)
    }

    fn load_or_warn(&self) -> Result<()> {
        if self.loaded.get().is_some() {
            return Ok(());
        }
        self.load().map(|loaded| _ = self.loaded.set(loaded)).map_err(|errno| {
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
            // Mapping beyond the end would succeed.
            let status = file::status(self.file)?;
            if (!status.is_regular || end <= status.size)
                && let Ok(mapping) = Mapping::new(self.file, self.offset, self.len)
            {
                return Ok(if status.is_regular {
                    Loaded::Mapped(mapping, status.identity)
                } else {
                    Loaded::Device(mapping)
                });
            }
        }
        self.copy(0, self.len).map(Loaded::Read)
    }
}

impl Drop for FileSegment {
    fn drop(&mut self) {
        self.loaded.take();
        let flags = self.flags.get();
        if flags.contains(SegmentFlags::CLOSE_ON_FREE) && self.file >= 0 {
            let _ = file::close(self.file);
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
        let by_sendfile = self.has(Flags::DRAINS_TO_FD)
            && !segment.flags.get().contains(SegmentFlags::DISABLE_SENDFILE);
        if !by_sendfile {
            segment.load_or_warn()?;
        }
        self.set(Flags::FILE_DATA, true);
        self.append_foreign(len, || {
            OwnedExtent::of_file(OnDisk { segment, offset, by_sendfile }, len)
        })
    }
}
