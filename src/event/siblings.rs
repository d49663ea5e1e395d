//! The events that wait for one descriptor or one signal.

use super::handle::Handle;

/// Newest first, linked through the events.
#[derive(Clone, Copy, Default)]
pub(super) struct Siblings(Option<Handle>);

impl Siblings {
    #[inline]
    pub fn first(self) -> Option<Handle> {
        self.0
    }

    #[inline]
    pub fn iter(self) -> impl Iterator<Item = Handle> {
        std::iter::successors(self.0, |event| event.next_sibling.get().map(Handle))
    }

    #[inline]
    pub fn push(&mut self, event: Handle) {
        event.previous_sibling.set(None);
        event.next_sibling.set(self.0.map(|next| next.0));
        if let Some(next) = self.0.replace(event) {
            next.previous_sibling.set(Some(event.0));
        }
    }

    #[inline]
    pub fn remove(&mut self, event: Handle) {
        let (previous, next) = (event.previous_sibling.get(), event.next_sibling.get());
        match previous {
            Some(previous) => Handle(previous).next_sibling.set(next),
            None => self.0 = next.map(Handle),
        }
        if let Some(next) = next {
            Handle(next).previous_sibling.set(previous);
        }
    }
}
