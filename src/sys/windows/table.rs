//! The results of IP Helper's calls, whose size is not known beforehand.

use windows_sys::Win32::Foundation::{ERROR_BUFFER_OVERFLOW, ERROR_INSUFFICIENT_BUFFER, NO_ERROR};

/// A `T` and, after it, all that it points to.
pub struct Table<T>(Vec<T>);

impl<T: Default> Table<T> {
    /// `fill` is given the memory and its size. If that is too small, it says how much it needs.
    pub fn fetch(fill: impl Fn(*mut T, &mut u32) -> u32) -> Option<Self> {
        let (mut memory, mut size) = (Vec::new(), size_of::<T>() as u32);
        loop {
            let more = (size as usize)
                .div_ceil(size_of::<T>())
                .checked_sub(memory.len())
                .filter(|&it| it > 0)?;
            memory.try_reserve_exact(more).ok()?;
            memory.extend(std::iter::repeat_with(T::default).take(more));
            size = size_of_val(&memory[..]) as u32;
            match fill(memory.as_mut_ptr(), &mut size) {
                NO_ERROR => return Some(Self(memory)),
                ERROR_BUFFER_OVERFLOW | ERROR_INSUFFICIENT_BUFFER => {}
                _ => return None,
            }
        }
    }

    pub fn first(&self) -> &T {
        &self.0[0]
    }
}
