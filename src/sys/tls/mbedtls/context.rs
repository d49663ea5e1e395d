//! An `mbedtls_ssl_context` together with the copy of Mbed TLS that it belongs to.

use std::alloc::{self, Layout};
use std::ptr::NonNull;

use super::functions::{COPIES, Library, MbedtlsConfig, MbedtlsContext};
use crate::sys::tls::Unusable;

/// Every version has its list of cipher suites among this many words at the start of a config. The
/// default list lies in the library; one that the program chose lies beside the code that calls it.
const WORDS_WITH_CIPHER_SUITES: usize = 10;

/// It does not own the context.
#[derive(Clone, Copy)]
pub struct Context {
    pointer: NonNull<MbedtlsContext>,
    pub(super) library: &'static Library,
}

impl Context {
    /// Allocates a context and sets it up. `None` if there is no memory, or Mbed TLS refuses `config`.
    ///
    /// # Safety
    /// `config` is live, and outlives the context.
    pub unsafe fn allocate(config: NonNull<MbedtlsConfig>) -> Result<Option<Self>, Unusable> {
        // SAFETY: the caller vouches for `config`.
        let library = unsafe { library_of(config) }?;
        // SAFETY: the size is not zero.
        let Some(memory) = NonNull::new(unsafe { alloc::alloc(layout(library)) }) else {
            return Ok(None);
        };
        let context = Self { pointer: memory.cast(), library };
        // SAFETY: the memory has the size of a context.
        unsafe {
            (library.functions.mbedtls_ssl_init)(context.as_ptr());
            if (library.functions.mbedtls_ssl_setup)(context.as_ptr(), config.as_ptr()) != 0 {
                context.free();
                return Ok(None);
            }
        }
        Ok(Some(context))
    }

    /// # Safety
    /// `pointer` is a live context, as is its config if it has been set up.
    pub unsafe fn from_raw(pointer: NonNull<MbedtlsContext>) -> Result<Self, Unusable> {
        // SAFETY: in every version the first field of a context points to its config.
        let library = match unsafe { pointer.cast::<Option<NonNull<MbedtlsConfig>>>().read() } {
            // SAFETY: the caller vouches for the config.
            Some(config) => unsafe { library_of(config) }?,
            None => &COPIES.called_from(&[])?.library,
        };
        Ok(Self { pointer, library })
    }

    /// Like [`Self::from_raw`], but leaves the config alone if only one copy can have made the context.
    /// Programs get away with freeing their config first.
    ///
    /// # Safety
    /// `pointer` came from [`Self::allocate`], and is live.
    pub unsafe fn from_allocated(pointer: NonNull<MbedtlsContext>) -> Result<Self, Unusable> {
        match (COPIES.get(0), COPIES.get(1)) {
            (Some(only), None) => Ok(Self { pointer, library: &only.library }),
            // SAFETY: the caller vouches for the context.
            _ => unsafe { Self::from_raw(pointer) },
        }
    }

    pub fn as_ptr(self) -> *mut MbedtlsContext {
        self.pointer.as_ptr()
    }

    /// # Safety
    /// The context came from [`Self::allocate`], and is not used again.
    pub unsafe fn free(self) {
        // SAFETY: the caller vouches for the context.
        unsafe {
            (self.library.functions.mbedtls_ssl_free)(self.as_ptr());
            alloc::dealloc(self.as_ptr().cast(), layout(self.library));
        }
    }
}

/// # Safety
/// `config` is live.
unsafe fn library_of(config: NonNull<MbedtlsConfig>) -> Result<&'static Library, Unusable> {
    // SAFETY: a config is longer than this, and is zeroed when it is made.
    let words = unsafe { config.cast::<[usize; WORDS_WITH_CIPHER_SUITES]>().read() };
    let copy = match COPIES.pointed_to(&words) {
        Err(Unusable::NotExported) => COPIES.called_from(&words),
        found => found,
    };
    copy.map(|copy| &copy.library)
}

fn layout(library: &Library) -> Layout {
    Layout::array::<u64>(library.context_size / size_of::<u64>()).expect("a context is small")
}
