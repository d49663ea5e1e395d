//! An intrusive list of counted objects: adding cannot fail, and removing takes constant time.

use std::cell::Cell;
use std::marker::PhantomData;
use std::ptr;

use super::{Shared, Slot};

/// An object that can be in one [`List`] for each `Tag`.
pub trait Linked<Tag = ()>: Sized {
    /// The same field of `self` every time. A list stays sound even if it is not.
    fn link(&self) -> &Link<Self>;
}

/// An object's place in a list. Links point to links, so walking a list runs no one else's code.
pub struct Link<T> {
    next: Cell<*const Self>,
    /// The first link's points to the last.
    previous: Cell<*const Self>,
    /// Empty outside a list. Inside, this count is what keeps the link alive.
    item: Slot<T>,
}

impl<T> Link<T> {
    pub fn is_linked(&self) -> bool {
        !self.previous.get().is_null()
    }
}

impl<T> Default for Link<T> {
    fn default() -> Self {
        Self {
            next: Cell::new(ptr::null()),
            previous: Cell::new(ptr::null()),
            item: Slot::default(),
        }
    }
}

/// A list that holds a count on each item. No borrow is held, so callbacks may change it freely.
pub struct List<T: Linked<Tag>, Tag = ()> {
    first: Cell<*const Link<T>>,
    tag: PhantomData<Tag>,
}

impl<T: Linked<Tag>, Tag> List<T, Tag> {
    pub fn is_empty(&self) -> bool {
        self.first.get().is_null()
    }

    pub fn front(&self) -> Option<Shared<T>> {
        self.follow(&self.first)?.item.get()
    }

    /// The item that follows `item`, or `None` if that is the last or has been removed.
    pub fn after(&self, item: &T) -> Option<Shared<T>> {
        self.follow(&item.link().next)?.item.get()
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
        let Some(link) = Self::claim(item) else { return };
        match self.follow(&self.first) {
            Some(first) => {
                link.previous.set(first.previous.replace(link));
                self.follow(&link.previous).inspect(|last| last.next.set(link));
            }
            None => self.first.set(link),
        }
    }

    /// Adds `item` at the start, unless it is in a list already.
    pub fn push_front(&self, item: &Shared<T>) {
        let Some(link) = Self::claim(item) else { return };
        link.next.set(self.first.replace(link));
        self.follow(&link.next).inspect(|second| link.previous.set(second.previous.replace(link)));
    }

    pub fn pop_front(&self) -> Option<Shared<T>> {
        self.unlink(self.follow(&self.first)?)
    }

    /// Removes `item`, which is in this list or in none, and says whether it was there.
    pub fn remove(&self, item: &Shared<T>) -> bool {
        self.unlink(item.link()).is_some()
    }

    /// Makes the item's link a list of one, unless it is in use.
    fn claim(item: &Shared<T>) -> Option<&Link<T>> {
        let link = Some(item.link()).filter(|link| !link.is_linked())?;
        link.item.set(item);
        link.previous.set(link);
        Some(link)
    }

    fn unlink(&self, link: &Link<T>) -> Option<Shared<T>> {
        let before = self.follow(&link.previous)?;
        let is_first = !ptr::eq(before.next.get(), link);
        // Whose `previous` points here: the next link's, or for the last link the first one's.
        let after = self.follow(&link.next).or_else(|| self.follow(&self.first))?;
        if !ptr::eq(after.previous.get(), link) || is_first && !ptr::eq(self.first.get(), link) {
            return None;
        }
        after.previous.set(before);
        if is_first { &self.first } else { &before.next }.set(link.next.replace(ptr::null()));
        link.previous.set(ptr::null());
        link.item.take()
    }

    /// The result is for use before any count is dropped.
    fn follow(&self, pointer: &Cell<*const Link<T>>) -> Option<&Link<T>> {
        // SAFETY: links point only to links that are in a list. Each was borrowed from its item,
        // which has been shared ever since.
        unsafe { pointer.get().as_ref() }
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
