//! The search list, and the names that it makes of a short one.

use std::ffi::c_int;

use crate::dns::wire::Name;
use crate::mem::{OutOfMemory, Shared, TryGrow, try_copy};

/// Domains in the order tried. A list never changes, so a search keeps the one it began with.
#[derive(Clone, Default)]
pub struct SearchList(Option<Shared<Vec<Vec<u8>>>>);

impl SearchList {
    pub fn new<'a>(domains: impl IntoIterator<Item = &'a [u8]>) -> Result<Self, OutOfMemory> {
        let mut list = Vec::new();
        for domain in domains {
            let dots = domain.iter().take_while(|&&byte| byte == b'.').count();
            list.try_push(try_copy(&domain[dots..])?)?;
        }
        Ok(Self(Some(Shared::new(list)?)))
    }

    pub fn with_first(&self, domain: &[u8]) -> Result<Self, OutOfMemory> {
        Self::new([domain].into_iter().chain(self.domains().iter().map(Vec::as_slice)))
    }

    pub fn is_empty(&self) -> bool {
        self.domains().is_empty()
    }

    fn domains(&self) -> &[Vec<u8>] {
        self.0.as_deref().map_or(&[], Vec::as_slice)
    }
}

/// The names to try, in order. It ends early at one that is not valid.
pub struct Search {
    name: Name,
    list: SearchList,
    bare_name_first: bool,
    tried: usize,
}

impl Search {
    /// `None` if `text` is no valid name.
    pub fn new(text: &[u8], list: SearchList, ndots: c_int) -> Option<Self> {
        let name = Name::from_text(text)?;
        if text.ends_with(b".") {
            return Some(Self::only(name));
        }
        let dots = text.iter().filter(|&&byte| byte == b'.').count();
        let bare_name_first = usize::try_from(ndots).ok().is_none_or(|ndots| dots >= ndots);
        Some(Self { name, list, bare_name_first, tried: 0 })
    }

    pub fn only(name: Name) -> Self {
        Self { name, list: SearchList::default(), bare_name_first: true, tried: 0 }
    }
}

impl Iterator for Search {
    type Item = Name;

    fn next(&mut self) -> Option<Name> {
        let domains = self.list.domains();
        let bare_turn = if self.bare_name_first { 0 } else { domains.len() };
        let candidate = if self.tried == bare_turn {
            self.name
        } else {
            let domain = domains.get(self.tried - usize::from(self.bare_name_first))?;
            Some(self.name).filter(|&name| name != Name::ROOT)?.followed_by(domain)?
        };
        self.tried += 1;
        Some(candidate)
    }
}
