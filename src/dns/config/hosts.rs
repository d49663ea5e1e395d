//! The table that hosts files fill.

use std::collections::HashMap;
use std::net::SocketAddr;

use super::{fields, fold_case, lines};
use crate::mem::{OutOfMemory, TryGrow};
use crate::util::address::parse_host_and_port;
use crate::util::ascii::split_once;

/// The addresses of each name, in the order loaded. Their ports are 0.
#[derive(Default)]
pub struct Hosts(HashMap<Vec<u8>, Vec<SocketAddr>>);

impl Hosts {
    /// What stands in for a file that cannot be read.
    pub const LOCALHOST: &[u8] = b"127.0.0.1 localhost\n::1 localhost\n";

    /// Adds the entries of a file. Lines that do not start with an address are skipped.
    pub fn load(&mut self, text: &[u8]) -> Result<(), OutOfMemory> {
        for line in lines(text) {
            let mut fields = fields(split_once(line, b'#').map_or(line, |(before, _)| before));
            let address = fields.next().and_then(parse_host_and_port);
            if let Some(address) = address.filter(|address| address.port() == 0) {
                fields.try_for_each(|name| self.add(name, address))?;
            }
        }
        Ok(())
    }

    fn add(&mut self, name: &[u8], address: SocketAddr) -> Result<(), OutOfMemory> {
        self.0.try_reserve(1)?;
        let addresses = self.0.entry(fold_case(name)?).or_default();
        if addresses.is_empty() {
            // Most names have one address, and blocklists have a million names.
            addresses.try_reserve_exact(1)?;
        }
        addresses.try_push(address)
    }

    /// Empty for an unknown name.
    pub fn find(&self, name: &[u8]) -> Result<&[SocketAddr], OutOfMemory> {
        Ok(self.0.get(&fold_case(name)?).map_or(&[], Vec::as_slice))
    }
}
