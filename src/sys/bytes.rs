//! Copying and scanning the short runs of bytes that messages are built from.

/// The index of the first `byte`. When that is near, libc finds it sooner than the `memchr` crate.
#[inline]
pub fn find(byte: u8, bytes: &[u8]) -> Option<usize> {
    // SAFETY: the pointer and length describe `bytes`.
    let found = unsafe { libc::memchr(bytes.as_ptr().cast(), byte.into(), bytes.len()) };
    (!found.is_null()).then(|| found.addr() - bytes.as_ptr().addr())
}

/// Copies `len` bytes, which may overlap.
///
/// `memmove` picks one of half a dozen methods by the length, and when lengths vary the processor
/// guesses wrong so often that the choice costs more than the copy. Here there are two.
///
/// # Safety
/// `len` bytes are readable at `from` and writable at `to`.
#[inline(always)]
pub unsafe fn copy(from: *const u8, to: *mut u8, len: usize) {
    // SAFETY: the caller vouches for the ranges, and each length suits its pieces.
    unsafe {
        match len {
            16..=128 => copy_in_pieces::<u128, 8>(from, to, len),
            4..16 => copy_in_pieces::<u32, 4>(from, to, len),
            _ => to.copy_from(from, len),
        }
    }
}

/// Always copies `N` pieces. Those that would pass the end are moved back, and overlap.
///
/// # Safety
/// As for [`copy`], and `len` is between the size of one piece and of all.
#[inline(always)]
unsafe fn copy_in_pieces<Piece: Copy, const N: usize>(from: *const u8, to: *mut u8, len: usize) {
    let last = len - size_of::<Piece>();
    let offset =
        |index: usize| if index == N - 1 { last } else { last.min(index * size_of::<Piece>()) };
    // SAFETY: no piece starts after `last`.
    let read = |index| unsafe { from.add(offset(index)).cast::<Piece>().read_unaligned() };
    let pieces: [Piece; N] = std::array::from_fn(read);
    for (index, piece) in pieces.into_iter().enumerate() {
        // SAFETY: as above.
        unsafe { to.add(offset(index)).cast::<Piece>().write_unaligned(piece) };
    }
}
