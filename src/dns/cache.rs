//! The addresses that `evdns_getaddrinfo` remembers.
//!
//! Entries expire when they are next looked at, so the cache needs no timer to hold the loop.

use std::collections::HashMap;
use std::ffi::c_int;
use std::net::SocketAddr;

use super::config::fold_case;
use crate::mem::{CText, OutOfMemory};
use crate::sys::clock::Micros;

const MAX_NAMES: usize = 4096;

pub(super) struct Entry {
    pub addresses: Vec<SocketAddr>,
    pub canonical_name: Option<CText>,
    /// The family that was asked for: the entry says nothing about any other.
    pub family: c_int,
    pub expiry: Micros,
}

#[derive(Default)]
pub(super) struct Cache {
    /// Each with the number of the write that made it.
    entries: HashMap<Vec<u8>, (usize, Entry)>,
    writes: usize,
}

impl Cache {
    pub fn get(&self, name: &[u8], now: Micros) -> Option<&Entry> {
        if self.entries.is_empty() {
            return None;
        }
        let (_, entry) = self.entries.get(&fold_case(name).ok()?)?;
        (now < entry.expiry).then_some(entry)
    }

    /// A full cache makes room by forgetting its older half.
    pub fn insert(&mut self, name: &[u8], entry: Entry) -> Result<(), OutOfMemory> {
        self.remove(name);
        if self.entries.len() == MAX_NAMES {
            self.entries.retain(|_, (write, _)| self.writes - *write < MAX_NAMES / 2);
        }
        self.entries.try_reserve(1)?;
        self.writes += 1;
        self.entries.insert(fold_case(name)?, (self.writes, entry));
        Ok(())
    }

    pub fn remove(&mut self, name: &[u8]) {
        match fold_case(name) {
            Ok(key) => _ = self.entries.remove(&key),
            Err(OutOfMemory) => self.entries.retain(|key, _| !key.eq_ignore_ascii_case(name)),
        }
    }
}
