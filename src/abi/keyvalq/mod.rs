//! `struct evkeyvalq`: the list of headers or query parameters.
//!
//! Programs walk and edit it with the `TAILQ` macros, and free or replace its strings, so each
//! entry, key and value is a block of its own and nothing about the list is cached.

mod spare;

use std::iter;
use std::ptr::{self, NonNull};

pub use self::spare::SpareEntries;
use super::version::IS_2_2;
use crate::error::Failed;
use crate::mem::{CText, OutOfMemory, try_box};

/// The field that points to an entry: the list's `first`, or the `next` of the entry before.
type Link = Option<NonNull<Entry>>;

/// `struct evkeyval`
#[repr(C)]
struct Entry {
    next: Link,
    /// The link to this entry. Only C follows it.
    back: *mut Link,
    key: Option<CText>,
    value: Option<CText>,
}

impl Entry {
    /// Compares without measuring the key, since most differ in their first byte.
    #[inline(always)]
    fn is_named(&self, name: &[u8]) -> bool {
        let Some(key) = &self.key else { return false };
        // SAFETY: no caller goes on past a byte that is the key's terminator.
        let byte = |at| unsafe { key.as_ptr().cast::<u8>().add(at).read() };
        // Setting this bit folds case, and a few other bytes that the full test tells apart.
        let may_match = name.first().is_none_or(|first| first | 0x20 == byte(0) | 0x20);
        let matches = |(at, wanted): (usize, &u8)| {
            let byte = byte(at);
            byte != 0 && (byte == *wanted || byte.eq_ignore_ascii_case(wanted))
        };
        may_match && name.iter().enumerate().all(matches) && byte(name.len()) == 0
    }
}

fn bytes(text: &Option<CText>) -> &[u8] {
    text.as_ref().map_or(c"", |text| text).to_bytes()
}

/// Pairs of strings, in order. Names compare in any ASCII case. Each slice that the list gives
/// out is followed by a NUL.
#[repr(C)]
pub struct HeaderList {
    first: Link,
    /// The empty link at the end. We follow it only if there is an entry, for in an empty list it
    /// points to the list itself, which safe code could have moved.
    end: *mut Link,
}

impl HeaderList {
    /// An empty list in a block of its own.
    pub fn boxed() -> Result<Box<Self>, OutOfMemory> {
        let mut list = try_box(Self { first: None, end: ptr::null_mut() })?;
        list.end = &raw mut list.first;
        Ok(list)
    }

    /// Makes the program's list empty, without freeing what it held.
    ///
    /// # Safety
    /// `list` is writable, and nothing else uses it during `'a`.
    pub unsafe fn init<'a>(list: *mut Self) -> &'a mut Self {
        // SAFETY: the caller vouches for `list`, and `first` is at its start.
        unsafe {
            list.write(Self { first: None, end: list.cast() });
            &mut *list
        }
    }

    /// Appends a copy of any pair.
    #[inline]
    pub fn push(&mut self, key: &[u8], value: &[u8]) -> Result<(), OutOfMemory> {
        let (key, value) = (Some(CText::new(key)?), Some(CText::new(value)?));
        self.push_entry(try_box(Entry { next: None, back: ptr::null_mut(), key, value })?);
        Ok(())
    }

    #[inline]
    fn push_entry(&mut self, mut entry: Box<Entry>) {
        let back = if self.first.is_none() { &raw mut self.first } else { self.end };
        (entry.next, entry.back) = (None, back);
        let entry = NonNull::from(Box::leak(entry));
        // SAFETY: `back` is our own field, or that of our last entry.
        unsafe { back.write(Some(entry)) };
        self.end = entry.as_ptr().cast();
    }

    /// Appends a copy of a header, unless it would break its line. libevent 2.2 wants a name too.
    pub fn add(&mut self, key: &[u8], value: &[u8]) -> Result<(), Failed> {
        if has_line_break(key) || has_line_break(value) || (IS_2_2 && key.is_empty()) {
            return Err(Failed);
        }
        Ok(self.push(key, value)?)
    }

    /// The first value under `name`.
    #[inline]
    pub fn find(&self, name: &[u8]) -> Option<&[u8]> {
        self.values(name).next()
    }

    /// All values under `name`.
    #[inline]
    pub fn values<'a>(&'a self, name: &[u8]) -> impl Iterator<Item = &'a [u8]> {
        self.entries().filter(|entry| entry.is_named(name)).map(|entry| bytes(&entry.value))
    }

    /// All keys with their values.
    pub fn iter(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        self.entries().map(|entry| (bytes(&entry.key), bytes(&entry.value)))
    }

    /// Frees the first pair under `name`, and tells whether there was one.
    pub fn remove(&mut self, name: &[u8]) -> bool {
        let mut link = &raw mut self.first;
        // SAFETY: `link` is our own field or that of one of our entries, each of which is a box.
        unsafe {
            while let Some(entry) = *link {
                if !entry.as_ref().is_named(name) {
                    link = entry.as_ptr().cast();
                    continue;
                }
                *link = Box::from_raw(entry.as_ptr()).next;
                match *link {
                    Some(next) => (*next.as_ptr()).back = link,
                    None => self.end = link,
                }
                return true;
            }
        }
        false
    }

    /// Frees all pairs.
    pub fn clear(&mut self) {
        self.take_entries(drop);
    }

    #[inline]
    fn take_entries(&mut self, mut take: impl FnMut(Box<Entry>)) {
        let mut next = self.first.take();
        self.end = &raw mut self.first;
        while let Some(entry) = next {
            // SAFETY: each entry is a box, and the list has let go of it.
            let entry = unsafe { Box::from_raw(entry.as_ptr()) };
            next = entry.next;
            take(entry);
        }
    }

    #[inline]
    fn entries(&self) -> impl Iterator<Item = &Entry> {
        // SAFETY: the list owns its entries, and is borrowed.
        let follow = |link: Link| link.map(|entry| unsafe { entry.as_ref() });
        iter::successors(follow(self.first), move |entry| follow(entry.next))
    }
}

impl Drop for HeaderList {
    fn drop(&mut self) {
        self.clear();
    }
}

/// Whether `text` holds a CR or an LF.
pub fn has_line_break(text: &[u8]) -> bool {
    memchr::memchr2(b'\r', b'\n', text).is_some()
}
