//! The global allocator, which forwards to the functions given to `event_set_mem_functions`.
//!
//! A block has no header, so C may free what Rust allocated and the reverse.

use std::alloc::{GlobalAlloc, Layout};
use std::ffi::c_void;
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use super::OutOfMemory;

pub type MallocFn = unsafe extern "C" fn(usize) -> *mut c_void;
pub type ReallocFn = unsafe extern "C" fn(*mut c_void, usize) -> *mut c_void;
pub type FreeFn = unsafe extern "C" fn(*mut c_void);

/// All that we expect of a hook: those that keep a size in front of the block give no more.
pub(super) const ALIGNMENT: usize = 8;

static MALLOC: AtomicPtr<()> = AtomicPtr::new(libc::malloc as MallocFn as *mut ());
static REALLOC: AtomicPtr<()> = AtomicPtr::new(libc::realloc as ReallocFn as *mut ());
static FREE: AtomicPtr<()> = AtomicPtr::new(libc::free as FreeFn as *mut ());

/// Replaces the hooks; `None` stands for libc's function.
///
/// # Safety
/// The functions behave like libc's, and can resize and free every block that is in use.
pub unsafe fn install(malloc: Option<MallocFn>, realloc: Option<ReallocFn>, free: Option<FreeFn>) {
    MALLOC.store(malloc.unwrap_or(libc::malloc) as *mut (), Relaxed);
    REALLOC.store(realloc.unwrap_or(libc::realloc) as *mut (), Relaxed);
    FREE.store(free.unwrap_or(libc::free) as *mut (), Relaxed);
}

/// Whether blocks come straight from libc, so that the program is not counting them.
#[inline]
pub fn are_libc() -> bool {
    MALLOC.load(Relaxed) == libc::malloc as MallocFn as *mut ()
        && FREE.load(Relaxed) == libc::free as FreeFn as *mut ()
}

/// An uninitialised block, for [`release`] or for the program to free.
#[inline]
pub fn allocate(size: usize) -> Result<NonNull<u8>, OutOfMemory> {
    // SAFETY: `MALLOC` only ever holds a `MallocFn`.
    let malloc = unsafe { std::mem::transmute::<*mut (), MallocFn>(MALLOC.load(Relaxed)) };
    // SAFETY: it may be asked for any size but 0.
    NonNull::new(unsafe { malloc(size.max(1)) }.cast()).ok_or(OutOfMemory)
}

/// # Safety
/// `block` came from the hooks and is not used again.
#[inline]
pub unsafe fn release<T>(block: NonNull<T>) {
    // SAFETY: `FREE` only ever holds a `FreeFn`.
    let free = unsafe { std::mem::transmute::<*mut (), FreeFn>(FREE.load(Relaxed)) };
    // SAFETY: the caller vouches for `block`.
    unsafe { free(block.as_ptr().cast()) }
}

struct Hooks;

#[global_allocator]
static ALLOCATOR: Hooks = Hooks;

// SAFETY: the hooks behave like `malloc`. A block that needs more alignment than theirs (a hash
// table's, never one that C sees) is carved from a larger one, whose address precedes it.
unsafe impl GlobalAlloc for Hooks {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.align() <= ALIGNMENT {
            return allocate(layout.size()).map_or(ptr::null_mut(), NonNull::as_ptr);
        }
        let Ok(outer) = allocate(layout.size() + layout.align()) else {
            return ptr::null_mut();
        };
        let inner = outer.as_ptr().map_addr(|start| (start + 1).next_multiple_of(layout.align()));
        // SAFETY: `inner` is at least `ALIGNMENT` bytes into the outer block.
        unsafe { inner.cast::<NonNull<u8>>().sub(1).write(outer) };
        inner
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: `alloc` made the block, as described above.
        unsafe {
            if layout.align() <= ALIGNMENT {
                release(NonNull::new_unchecked(block));
            } else {
                release(block.cast::<NonNull<u8>>().sub(1).read());
            }
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        if layout.align() <= ALIGNMENT {
            // SAFETY: `REALLOC` only ever holds a `ReallocFn`.
            let resize =
                unsafe { std::mem::transmute::<*mut (), ReallocFn>(REALLOC.load(Relaxed)) };
            // SAFETY: the block came from the hooks.
            return unsafe { resize(block.cast(), size) }.cast();
        }
        // SAFETY: the caller vouches for the block and the new size, and no more is copied than
        // both blocks hold.
        unsafe {
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}
