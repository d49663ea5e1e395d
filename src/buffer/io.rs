//! Reading from and writing to descriptors.
//!
//! These are inlined far up. With Spectre mitigations a system call costs the processor its record
//! of return addresses, so each frame above the call is left by a mispredicted branch.

use std::ffi::c_int;
use std::io::IoSlice;
use std::mem::MaybeUninit;

use super::storage::{Extent, OnDisk, Queue};
use super::{Buffer, Error, FdKind, Flags, Result, Room};
use crate::mem::SpareBlock;
use crate::sys::{Errno, Fd, transfer};

const DEFAULT_MAX_READ: usize = 4096;
const DEFAULT_MAX_READ_OF_INPUT: usize = 16384;
/// A read's room is allocated before it is known how much has come, and 32 bits have little to spare.
const LARGEST_READ: usize = 64 << 20;
const MOST_EXTENTS_IN_A_WRITE: usize = 128;
/// Copying this much together costs less than having the kernel gather it.
const WORTH_JOINING: usize = 2048;
const MOST_IN_PLACE_OF_SENDFILE: usize = 1 << 20;

impl Buffer {
    /// Says that this is a bufferevent's input, whose default for [`Self::max_read`] is larger.
    pub fn mark_as_input(&self) {
        self.set(Flags::INPUT, true);
    }

    /// The most that `evbuffer_read` takes at once.
    pub fn max_read(&self) -> usize {
        let is_input = self.has(Flags::INPUT);
        let default = if is_input { DEFAULT_MAX_READ_OF_INPUT } else { DEFAULT_MAX_READ };
        self.chosen_max_read().unwrap_or(default)
    }

    /// The limit on one read, if the program has set one.
    #[inline]
    pub fn chosen_max_read(&self) -> Option<usize> {
        let _lock = self.lock();
        self.extras.get()?.max_read.get()
    }

    pub fn set_max_read(&self, max: usize) -> Result<()> {
        c_int::try_from(max).map_err(|_| Error::Invalid)?;
        let _lock = self.lock();
        self.extras()?.max_read.set(Some(max));
        Ok(())
    }

    pub fn reset_max_read(&self) {
        let _lock = self.lock();
        self.extras.get().inspect(|extras| extras.max_read.set(None));
    }

    /// Reads once, up to `len` bytes, even if the end is frozen. Gives 0 at end of file.
    #[inline(always)]
    pub fn read_from(
        &self,
        fd: Fd,
        kind: FdKind,
        len: usize,
        spare: &SpareBlock,
    ) -> Result<usize, Errno> {
        self.fill_reusing(spare, len.min(LARGEST_READ), |room| transfer::receive(fd, kind, room))
    }

    /// Writes once, up to `limit` bytes, and drains what was written, even if the front is frozen.
    #[inline(always)]
    pub fn write_to(&self, fd: Fd, kind: FdKind, limit: usize) -> Result<usize, Errno> {
        let _entered = self.enter();
        let limit = limit.min(self.len.get());
        let count = send(&self.chain().data, fd, kind, limit)?;
        self.discard(count);
        Ok(count)
    }

    /// Whether the bytes are one extent of our own, and draining them calls no code of the program's.
    #[inline]
    pub fn is_one_plain_piece(&self) -> bool {
        let is_plain = self.extras.get().is_none() && !self.has(Flags::FOREIGN_DATA);
        is_plain && !self.is_empty() && self.front_len() == self.len()
    }

    /// Drains what the owner has sent by its own means, even if the front is frozen.
    pub fn drain_sent(&self, count: usize) {
        let _entered = self.enter();
        self.discard(count);
    }
}

#[inline(always)]
fn send(extents: &Queue, fd: Fd, kind: FdKind, limit: usize) -> Result<usize, Errno> {
    let Some(first) = extents.first().filter(|_| limit > 0) else { return Ok(0) };
    match first.resident_bytes().and_then(|bytes| bytes.get(..limit)) {
        Some(all) => transfer::send(fd, kind, all),
        None => send_extents(extents, first, fd, kind, limit),
    }
}

#[inline(never)]
fn send_extents(
    extents: &Queue,
    first: &Extent,
    fd: Fd,
    kind: FdKind,
    limit: usize,
) -> Result<usize, Errno> {
    if let Some(OnDisk { segment, offset, by_sendfile: true }) = first.on_disk() {
        let len = limit.min(first.len());
        return match segment.send(fd, kind, offset, len) {
            // The kernel will not do it for this pair of descriptors, so go through memory.
            Err(Errno::EINVAL | Errno::ENOSYS) => {
                transfer::send(fd, kind, &segment.copy(offset, len.min(MOST_IN_PLACE_OF_SENDFILE))?)
            }
            result => result,
        };
    }
    if limit <= WORTH_JOINING {
        let mut joined = [MaybeUninit::uninit(); WORTH_JOINING];
        let mut room = Room::uninit(&mut joined[..limit]);
        for bytes in extents.iter().take(MOST_EXTENTS_IN_A_WRITE).map_while(Extent::resident_bytes)
        {
            room.put(bytes);
            if room.remaining() == 0 {
                return transfer::send(fd, kind, room.filled_bytes());
            }
        }
    }
    send_gathered(extents, fd, kind, limit)
}

fn send_gathered(extents: &Queue, fd: Fd, kind: FdKind, mut left: usize) -> Result<usize, Errno> {
    let mut parts = [IoSlice::new(&[]); MOST_EXTENTS_IN_A_WRITE];
    let mut count = 0;
    for (part, extent) in parts.iter_mut().zip(extents.iter()) {
        let len = extent.len().min(left);
        *part = IoSlice::new(match extent.on_disk() {
            None => &extent.bytes().map_err(|_| Errno::EIO)?[..len],
            // That takes a call of its own.
            Some(OnDisk { by_sendfile: true, .. }) => break,
            Some(OnDisk { segment, offset, .. }) => match segment.mapped(offset, len) {
                Ok(bytes) => bytes,
                Err(_) if count > 0 => break,
                Err(error) => return Err(error),
            },
        });
        count += 1;
        left -= len;
        if left == 0 {
            break;
        }
    }
    transfer::send_parts(fd, kind, &parts[..count])
}
