//! The MX, TXT and SRV records that a resolve callback gets. `event2/eventide.h` declares them.

use crate::mem::{CText, OutOfMemory};

/// `struct eventide_dns_mx`.
#[derive(Debug)]
#[repr(C)]
pub struct MxRecord {
    pub exchange: CText,
    pub preference: u16,
}

/// `struct eventide_dns_txt`.
#[derive(Debug)]
#[repr(C)]
pub struct TxtRecord {
    /// May hold NULs before the one that ends it.
    text: CText,
    pub length: usize,
}

impl TxtRecord {
    pub fn new(text: &[u8]) -> Result<Self, OutOfMemory> {
        Ok(Self { text: CText::new(text)?, length: text.len() })
    }
}

/// `struct eventide_dns_srv`.
#[derive(Debug)]
#[repr(C)]
pub struct SrvRecord {
    pub target: CText,
    pub port: u16,
    pub priority: u16,
    pub weight: u16,
}
