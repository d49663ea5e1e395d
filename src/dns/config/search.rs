//! The search list, and the names that it makes of a short one.

use std::ffi::c_int;

use crate::dns::Error;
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

/// The names to try, in order. A domain that makes no valid name is skipped.
pub struct Search {
    name: Name,
    list: SearchList,
    bare_name_first: bool,
    tried: usize,
    /// Whether the servers failed for one of the names, which may therefore exist.
    is_inconclusive: bool,
}

impl Search {
    /// `None` if `text` is no valid name.
    pub fn new(text: &[u8], list: SearchList, ndots: c_int) -> Option<Self> {
        let name = Name::from_text(text)?;
        let dots = text.iter().filter(|&&byte| byte == b'.').count();
        let bare_name_first = usize::try_from(ndots).ok().is_none_or(|ndots| dots >= ndots);
        match text {
            // As in libevent, no domain can be put after the empty name.
            [] if !bare_name_first && !list.is_empty() => None,
            [] | [.., b'.'] => Some(Self::only(name)),
            _ => Some(Self { list, bare_name_first, ..Self::only(name) }),
        }
    }

    pub fn only(name: Name) -> Self {
        let list = SearchList::default();
        Self { name, list, bare_name_first: true, tried: 0, is_inconclusive: false }
    }

    /// The name to try now that one has failed with `error`, or else the error of the whole search.
    ///
    /// As in glibc, any reply moves the search on, and silence ends it.
    pub fn next_after(&mut self, error: Error) -> Result<Name, Error> {
        if matches!(error, Error::TIMEOUT | Error::SHUTDOWN) {
            return Err(error);
        }
        self.is_inconclusive |= error == Error::SERVER_FAILED;
        self.next().ok_or(if self.is_inconclusive { Error::SERVER_FAILED } else { error })
    }
}

impl Iterator for Search {
    type Item = Name;

    fn next(&mut self) -> Option<Name> {
        let domains = self.list.domains();
        let bare_turn = if self.bare_name_first { 0 } else { domains.len() };
        while self.tried <= domains.len() {
            let turn = self.tried;
            self.tried += 1;
            if turn == bare_turn {
                return Some(self.name);
            }
            let domain = &domains[turn - usize::from(self.bare_name_first)];
            if let Some(name) = self.name.followed_by(domain) {
                return Some(name);
            }
        }
        None
    }
}
