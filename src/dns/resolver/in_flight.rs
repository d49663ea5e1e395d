//! The requests that have been sent, by age and by ID.

use std::cell::Cell;

use super::Request;
use crate::mem::{List, Shared};
use crate::util::random;

/// libevent never sends this ID, and some programs' servers count on that.
const UNUSED_ID: u16 = 0xffff;

const BUCKETS: usize = 256;

/// Names the link by which a request is in its bucket.
pub struct ById;

/// Adding a request cannot fail, since it brings its own links.
pub(super) struct InFlight {
    by_age: List<Request>,
    by_id: [List<Request, ById>; BUCKETS],
    len: Cell<usize>,
}

impl InFlight {
    pub fn len(&self) -> usize {
        self.len.get()
    }

    /// Whether free IDs are so rare that not even a probe may be added.
    pub fn is_full(&self) -> bool {
        self.len() >= 65_400
    }

    pub fn iter(&self) -> impl Iterator<Item = Shared<Request>> {
        self.by_age.iter()
    }

    pub fn find(&self, id: u16) -> Option<Shared<Request>> {
        self.bucket(id).iter().find(|request| request.id.get() == id)
    }

    /// Adds a request under the random ID `preferred`, or under another if that is taken.
    pub fn insert(&self, request: &Shared<Request>, preferred: u16) {
        let mut id = preferred;
        while id == UNUSED_ID || self.find(id).is_some() {
            id = u16::from_ne_bytes(random::array());
        }
        request.id.set(id);
        self.by_age.push_back(request);
        self.bucket(id).push_back(request);
        self.len.set(self.len() + 1);
    }

    /// Says whether the request was in flight.
    pub fn remove(&self, request: &Shared<Request>) -> bool {
        let was_here = self.bucket(request.id.get()).remove(request);
        if was_here {
            self.by_age.remove(request);
            self.len.set(self.len() - 1);
        }
        was_here
    }

    fn bucket(&self, id: u16) -> &List<Request, ById> {
        &self.by_id[usize::from(id) % BUCKETS]
    }
}

impl Default for InFlight {
    fn default() -> Self {
        let by_id = std::array::from_fn(|_| List::default());
        Self { by_age: List::default(), by_id, len: Cell::new(0) }
    }
}
