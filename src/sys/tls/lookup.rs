//! Finding the functions of the TLS library that a program's object belongs to.
//!
//! A process may hold several copies: two versions, or one linked into the program or a plug-in.
//! An `SSL` and an `mbedtls_ssl_config` each point to constant tables of the copy that made them,
//! and the dynamic linker knows which file an address lies in.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::NonNull;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Acquire;
use std::{fmt, mem};

use crate::sys::fork::Once;
use crate::sys::platform::loader::{File, Handle, Namespace};

/// How many copies of one library a process can use with us.
pub const MAX_COPIES: usize = 4;

/// Declares `Functions`, with a field for each C function. `packaging/` reads these lists too.
macro_rules! functions {
    ($(fn $name:ident($($argument:ty),*) $(-> $result:ty)?;)*) => {
        #[allow(non_snake_case)]
        pub struct Functions {
            $(pub $name: unsafe extern "C-unwind" fn($($argument),*) $(-> $result)?,)*
        }

        impl Functions {
            pub fn load(scope: $crate::sys::tls::lookup::Scope) -> Result<Self, &'static std::ffi::CStr> {
                Ok(Self {$($name: {
                    let name = const { $crate::sys::tls::lookup::c_name(concat!(stringify!($name), "\0")) };
                    // SAFETY: the library's function of this name has this prototype.
                    unsafe { scope.function(name) }.ok_or(name)?
                },)*})
            }
        }
    };
}
pub(super) use functions;

pub const fn c_name(name: &'static str) -> &'static CStr {
    match CStr::from_bytes_with_nul(name.as_bytes()) {
        Ok(name) => name,
        Err(_) => panic!("not a C string"),
    }
}

/// Why a library's functions are out of reach.
#[derive(Clone, Copy)]
pub enum Unusable {
    /// No file that exports the library's functions made the object.
    NotExported,
    Lacks(&'static CStr),
    TooManyCopies,
}

impl fmt::Display for Unusable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotExported => f.write_str(
                "the copy that the program uses does not export its functions. If it is linked \
                 statically, do not hide its symbols, or link libevent statically too",
            ),
            Self::Lacks(name) => write!(
                f,
                "the copy that the program uses does not export {}. If it is linked statically, \
                 link the program again, against Eventide",
                name.to_str().unwrap_or_default()
            ),
            Self::TooManyCopies => write!(f, "{MAX_COPIES} other copies are in use already"),
        }
    }
}

/// An entry of the list that a static archive of ours has the linker fill.
#[repr(C)]
pub struct Linked {
    /// NULL at the end of the list.
    name: *const c_char,
    address: *mut c_void,
}

/// Where names are looked up.
#[derive(Clone, Copy)]
pub enum Scope {
    Linked(NonNull<Linked>),
    Loaded(Namespace),
}

impl Scope {
    const GLOBAL: Self = Self::Loaded(Namespace::GLOBAL);

    fn of(handle: &Handle) -> Self {
        Self::Loaded(handle.namespace())
    }

    /// # Safety
    /// `F` is the type of a pointer to the function called `name`.
    pub unsafe fn function<F>(self, name: &CStr) -> Option<F> {
        // SAFETY: the caller vouches for the type.
        self.find(name).map(|address| unsafe { mem::transmute_copy(&address) })
    }

    fn find(self, name: &CStr) -> Option<NonNull<c_void>> {
        NonNull::new(match self {
            Self::Loaded(namespace) => namespace.find(name),
            Self::Linked(list) => {
                // SAFETY: the list is constant, and the walk stops at its last entry.
                let entries = (0..).map(|index| unsafe { list.add(index).as_ref() });
                let mut entries = entries.take_while(|entry| !entry.name.is_null());
                // SAFETY: each name is a string literal.
                entries.find(|entry| unsafe { CStr::from_ptr(entry.name) } == name)?.address
            }
        })
    }

    /// The file in which the function `name` is found.
    fn file_of(self, name: &CStr) -> Option<File> {
        File::containing(self.find(name)?.addr().get())
    }
}

/// The copies of one TLS library that have been used. Each stays loaded from then on.
pub struct Copies<T: 'static> {
    /// Functions that no one interposes: one from the library's own file, then one from each file
    /// that it needs.
    landmarks: &'static [&'static CStr],
    /// Set by our static archive, since `dlsym` cannot see into a static program.
    linked: &'static AtomicPtr<Linked>,
    load: fn(Scope) -> Result<T, &'static CStr>,
    slots: [Once<Loaded<T>>; MAX_COPIES],
}

pub struct Loaded<T> {
    /// Its place among the copies.
    pub index: usize,
    pub library: T,
    /// Where its file starts; 0 for one that is linked.
    start: usize,
}

impl<T> Copies<T> {
    pub const fn new(
        landmarks: &'static [&'static CStr],
        linked: &'static AtomicPtr<Linked>,
        load: fn(Scope) -> Result<T, &'static CStr>,
    ) -> Self {
        Self { landmarks, linked, load, slots: [const { Once::new() }; MAX_COPIES] }
    }

    pub fn get(&self, index: usize) -> Option<&Loaded<T>> {
        self.slots.get(index)?.get()
    }

    /// The copy that one of `words` points into. Most of them are no addresses at all.
    pub fn pointed_to(&self, words: &[usize]) -> Result<&Loaded<T>, Unusable> {
        if let Some(list) = NonNull::new(self.linked.load(Acquire)) {
            return self.known(0).map_or_else(|| self.add(0, Scope::Linked(list)), Ok);
        }
        self.first_among(words.iter().filter_map(|&word| File::containing(word)))
    }

    /// The copy that the files which `words` point into would call, or else the global one.
    pub fn called_from(&self, words: &[usize]) -> Result<&Loaded<T>, Unusable> {
        let callers = words.iter().filter_map(|&word| File::containing(word)?.open());
        let needed = callers.filter_map(|caller| Scope::of(&caller).file_of(self.landmarks[0]));
        self.first_among(Scope::GLOBAL.file_of(self.landmarks[0]).into_iter().chain(needed))
    }

    /// The first of `files` that is a copy of the library.
    fn first_among(&self, mut files: impl Iterator<Item = File>) -> Result<&Loaded<T>, Unusable> {
        let copy =
            files.find_map(|file| self.known(file.start).map(Ok).or_else(|| self.try_add(file)));
        copy.unwrap_or(Err(Unusable::NotExported))
    }

    fn known(&self, start: usize) -> Option<&Loaded<T>> {
        self.slots.iter().map_while(Once::get).find(|copy| copy.start == start)
    }

    fn try_add(&self, file: File) -> Option<Result<&Loaded<T>, Unusable>> {
        let handle = file.open();
        let own = handle.as_ref().map_or(Scope::GLOBAL, Scope::of);
        if own.file_of(self.landmarks[0]) != Some(file) {
            return None;
        }
        // Where the global scope leads to the same files, it lets a preloaded tracer see our calls.
        let is_global =
            self.landmarks.iter().all(|name| own.find(name) == Scope::GLOBAL.find(name));
        let copy = self.add(file.start, if is_global { Scope::GLOBAL } else { own });
        if copy.is_ok() {
            mem::forget(handle);
        }
        Some(copy)
    }

    fn add(&self, start: usize, scope: Scope) -> Result<&Loaded<T>, Unusable> {
        for (index, slot) in self.slots.iter().enumerate() {
            let library = (self.load)(scope).map_err(Unusable::Lacks)?;
            let copy = slot.get_or_init(|| Loaded { index, library, start });
            if copy.start == start {
                return Ok(copy);
            }
        }
        Err(Unusable::TooManyCopies)
    }
}
