//! Copying and scanning the short runs of bytes that messages are built from.

/// The index of the first `byte`. When that is near, libc finds it sooner than the `memchr` crate.
#[inline]
pub fn find(byte: u8, bytes: &[u8]) -> Option<usize> {
    // SAFETY: the pointer and length describe `bytes`.
    let found = unsafe { libc::memchr(bytes.as_ptr().cast(), byte.into(), bytes.len()) };
    (!found.is_null()).then(|| found.addr() - bytes.as_ptr().addr())
}

/// Asks the processor to fetch the memory at `address`, which need not be valid.
#[inline]
pub fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, and SSE is part of x86-64.
    unsafe {
        std::arch::x86_64::_mm_prefetch(address.cast(), std::arch::x86_64::_MM_HINT_T0);
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// Copies `len` bytes.
///
/// `memcpy` picks one of a dozen methods by the length, and when lengths vary the processor
/// guesses wrong so often that the choice costs more than the copy. Here there are three,
/// and libc takes over where the choice no longer matters.
///
/// # Safety
/// `len` bytes are readable at `from` and writable at `to`, and the two do not overlap.
#[inline(always)]
pub unsafe fn copy(from: *const u8, to: *mut u8, len: usize) {
    // SAFETY: the caller vouches for the ranges, and each length suits its pieces.
    unsafe {
        match len {
            16..=128 => copy_in_pieces::<u128, 8>(from, to, len),
            4..16 => copy_in_pieces::<u32, 4>(from, to, len),
            _ => copy_other(from, to, len),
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

/// # Safety
/// As for [`copy`].
#[inline(never)]
unsafe fn copy_other(from: *const u8, to: *mut u8, len: usize) {
    #[cfg(target_arch = "x86_64")]
    if (128..=8192).contains(&len) && is_x86_feature_detected!("avx2") {
        // SAFETY: the caller vouches for the ranges, and the rest was just checked.
        return unsafe { copy_in_blocks(from, to, len) };
    }
    // SAFETY: the caller vouches for the ranges.
    unsafe { to.copy_from_nonoverlapping(from, len) }
}

/// Copies two blocks of 128 bytes at a time. Those that would pass the end are moved back.
///
/// # Safety
/// As for [`copy`], and `len` is at least one block.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
unsafe fn copy_in_blocks(from: *const u8, to: *mut u8, len: usize) {
    const BLOCK: usize = 128;
    let last = len - BLOCK;
    let mut first = 0;
    loop {
        let second = last.min(first + BLOCK);
        for offset in [first, second] {
            // SAFETY: no block starts after `last`.
            unsafe { to.add(offset).copy_from_nonoverlapping(from.add(offset), BLOCK) };
        }
        if second == last {
            break;
        }
        first = last.min(second + BLOCK);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_length_is_copied_exactly() {
        let source: [u8; 8300] = std::array::from_fn(|index| (index % 251 + 1) as u8);
        for len in 0..source.len() {
            let mut target = [0; 8302];
            // SAFETY: both arrays hold `len` bytes from there on.
            unsafe { super::copy(source.as_ptr(), target[1..].as_mut_ptr(), len) };
            assert_eq!(target[1..=len], source[..len]);
            assert_eq!((target[0], target[len + 1]), (0, 0));
        }
    }
}
