//! Getting at part of a file without moving the descriptor's position.

use std::ops::Deref;
use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::{ptr, slice};

use windows_sys::Win32::Foundation::{ERROR_HANDLE_EOF, HANDLE};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_BEGIN, FILE_CURRENT, ReadFile, SetFilePointerEx,
};
use windows_sys::Win32::System::IO::OVERLAPPED;
use windows_sys::Win32::System::Memory::{
    CreateFileMappingW, FILE_MAP_READ, MEMORY_MAPPED_VIEW_ADDRESS, MapViewOfFile, PAGE_READONLY,
    UnmapViewOfFile,
};

use super::errno::{checked, succeeded};
use super::transfer::at_most_int;
use super::{Errno, FileFd, Room, file};

/// The error for a file that ends too soon.
pub const TOO_SHORT: Errno = Errno::of(ERROR_HANDLE_EOF);

/// Fills `into` from `offset`.
pub fn read_exactly(file: FileFd, offset: u64, into: &mut Room<'_>) -> Result<(), Errno> {
    let (file, mut position) = (file::handle(file)?, 0);
    // Even a read that names its offset moves the position, so that has to be put back.
    // SAFETY: `position` is writable.
    succeeded(|| unsafe { SetFilePointerEx(file, 0, &mut position, FILE_CURRENT) })?;
    let result = read_at(file, offset, into);
    // SAFETY: the result may be null.
    let restored =
        succeeded(|| unsafe { SetFilePointerEx(file, position, ptr::null_mut(), FILE_BEGIN) });
    result.and(restored)
}

fn read_at(file: HANDLE, mut offset: u64, into: &mut Room<'_>) -> Result<(), Errno> {
    while into.remaining() > 0 {
        let (mut place, mut count) = (OVERLAPPED::default(), 0);
        place.Anonymous.Anonymous.Offset = offset as u32;
        place.Anonymous.Anonymous.OffsetHigh = (offset >> 32) as u32;
        let len = at_most_int(into.remaining()).cast_unsigned();
        // SAFETY: the pointer and length describe what remains of `into`. The C runtime's handles
        // are synchronous, so nothing is used after the call.
        succeeded(|| unsafe { ReadFile(file, into.as_mut_ptr(), len, &mut count, &mut place) })?;
        if count == 0 {
            return Err(TOO_SHORT);
        }
        // SAFETY: the kernel wrote that many bytes there.
        unsafe { into.advance(count as usize) };
        offset += u64::from(count);
    }
    Ok(())
}

/// Copies part of a [`Mapping`].
pub fn copy_mapped(mapped: &[u8], into: &mut Room<'_>) -> Result<(), Errno> {
    into.put(mapped);
    Ok(())
}

/// Part of a file, mapped for reading. Meanwhile Windows lets no one cut the file short.
pub struct Mapping {
    view: MEMORY_MAPPED_VIEW_ADDRESS,
    size: usize,
    /// The bytes between the start of the view and the offset that was asked for.
    lead: usize,
}

impl Mapping {
    pub fn new(file: FileFd, offset: u64, len: usize) -> Result<Self, Errno> {
        /// A view starts at a multiple of this.
        const GRANULARITY: u64 = 1 << 16;
        let (start, lead) = (offset - offset % GRANULARITY, (offset % GRANULARITY) as usize);
        let size = len.checked_add(lead).ok_or(Errno::ENOMEM)?;
        let file = file::handle(file)?;
        // SAFETY: the attributes and the name may be null, and the result is null or a new handle.
        let section = checked(|| unsafe {
            let section = CreateFileMappingW(file, ptr::null(), PAGE_READONLY, 0, 0, ptr::null());
            OwnedHandle::try_from(HandleOrNull::from_raw_handle(section)).ok()
        })?;
        let (high, low) = ((start >> 32) as u32, start as u32);
        // SAFETY: the kernel chooses an unused address. The view keeps the section alive.
        let map =
            || unsafe { MapViewOfFile(section.as_raw_handle(), FILE_MAP_READ, high, low, size) };
        let view = checked(|| Some(map()).filter(|view| !view.Value.is_null()))?;
        Ok(Self { view, size, lead })
    }
}

impl Deref for Mapping {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        // SAFETY: the view stays mapped until we are dropped.
        unsafe { &slice::from_raw_parts(self.view.Value.cast(), self.size)[self.lead..] }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the view is ours, and no borrow of it is left.
        unsafe { UnmapViewOfFile(self.view) };
    }
}
