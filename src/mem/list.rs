//! An intrusive list of counted objects: adding cannot fail, and removing takes constant time.

use std::cell::Cell;
use std::marker::PhantomData;
use std::ptr;

use super::Shared;

/// An object that can be in one [`List`] for each `Tag`.
pub trait Linked<Tag = ()>: Sized {
    /// The same field of `self` every time.
    fn link(&self) -> &Link<Self>;
}

/// An object's place in a list.
pub struct Link<T> {
    next: Cell<*const T>,
    /// Null outside a list. The first item's points to the last.
    previous: Cell<*const T>,
}

impl<T> Link<T> {
    pub fn is_linked(&self) -> bool {
        !self.previous.get().is_null()
    }
}

impl<T> Default for Link<T> {
    fn default() -> Self {
        Self { next: Cell::new(ptr::null()), previous: Cell::new(ptr::null()) }
    }
}

/// A list that holds a count on each item. No borrow is held, so callbacks may change it freely.
pub struct List<T: Linked<Tag>, Tag = ()> {
    first: Cell<*const T>,
    tag: PhantomData<Tag>,
}

impl<T: Linked<Tag>, Tag> List<T, Tag> {
    pub fn is_empty(&self) -> bool {
        self.first.get().is_null()
    }

    pub fn front(&self) -> Option<Shared<T>> {
        Self::retain(self.first.get())
    }

    /// The item that follows `item`, or `None` if that is the last or has been removed.
    pub fn after(&self, item: &T) -> Option<Shared<T>> {
        Self::retain(item.link().next.get())
    }

    /// Visits the items in order. The one being visited may be removed meanwhile.
    pub fn iter(&self) -> impl Iterator<Item = Shared<T>> {
        let mut upcoming = self.front();
        std::iter::from_fn(move || {
            let item = upcoming.take()?;
            upcoming = self.after(&item);
            Some(item)
        })
    }

    /// Adds `item` at the end, unless it is in a list already.
    pub fn push_back(&self, item: &Shared<T>) {
        if item.link().is_linked() {
            return;
        }
        let pointer = item.clone().into_raw().cast_const();
        match self.link_of(self.first.get()) {
            Some(first) => {
                let last = first.previous.replace(pointer);
                item.link().previous.set(last);
                self.link_of(last).inspect(|last| last.next.set(pointer));
            }
            None => {
                item.link().previous.set(pointer);
                self.first.set(pointer);
            }
        }
    }

    /// Adds `item` at the start, unless it is in a list already.
    pub fn push_front(&self, item: &Shared<T>) {
        if item.link().is_linked() {
            return;
        }
        let pointer = item.clone().into_raw().cast_const();
        let first = self.first.replace(pointer);
        item.link().next.set(first);
        let last = self.link_of(first).map_or(pointer, |first| first.previous.replace(pointer));
        item.link().previous.set(last);
    }

    pub fn pop_front(&self) -> Option<Shared<T>> {
        self.front().inspect(|item| _ = self.remove(item))
    }

    /// Removes `item`, which is in this list or in none, and says whether it was there.
    pub fn remove(&self, item: &Shared<T>) -> bool {
        let pointer = item.as_ptr().cast_const();
        let (previous, next) = (item.link().previous.get(), item.link().next.get());
        let Some(before) = self.link_of(previous) else { return false };
        let is_first = before.next.get() != pointer;
        // Whose `previous` points here: the next item's, or for the last item the first one's.
        let after = self.link_of(if next.is_null() { self.first.get() } else { next });
        let after = after.filter(|after| after.previous.get() == pointer);
        let Some(after) = after.filter(|_| !is_first || self.first.get() == pointer) else {
            return false;
        };
        after.previous.set(previous);
        if is_first { &self.first } else { &before.next }.set(next);
        item.link().previous.set(ptr::null());
        item.link().next.set(ptr::null());
        // SAFETY: this is the count that the list took when the item was added.
        drop(unsafe { Shared::from_raw(pointer) });
        true
    }

    fn retain(item: *const T) -> Option<Shared<T>> {
        // SAFETY: links point only to items that a list keeps alive.
        unsafe { Shared::retain_optional(item) }
    }

    fn link_of(&self, item: *const T) -> Option<&Link<T>> {
        // SAFETY: links point only to items that a list keeps alive.
        unsafe { item.as_ref() }.map(T::link)
    }
}

impl<T: Linked<Tag>, Tag> Default for List<T, Tag> {
    fn default() -> Self {
        Self { first: Cell::new(ptr::null()), tag: PhantomData }
    }
}

impl<T: Linked<Tag>, Tag> Drop for List<T, Tag> {
    fn drop(&mut self) {
        while self.pop_front().is_some() {}
    }
}
