//! Why a query failed.

use std::ffi::{CStr, c_int};

use crate::mem::OutOfMemory;

/// A `DNS_ERR_*` code. The first five are also the server's response codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Error(pub c_int);

impl Error {
    pub const FORMAT: Self = Self(1);
    pub const SERVER_FAILED: Self = Self(2);
    pub const NO_SUCH_NAME: Self = Self(3);
    pub const NOT_IMPLEMENTED: Self = Self(4);
    pub const REFUSED: Self = Self(5);
    pub const TRUNCATED: Self = Self(65);
    pub const UNKNOWN: Self = Self(66);
    pub const TIMEOUT: Self = Self(67);
    pub const SHUTDOWN: Self = Self(68);
    pub const CANCEL: Self = Self(69);
    pub const NO_DATA: Self = Self(70);

    /// Whether asking again later may help.
    pub fn is_temporary(self) -> bool {
        matches!(self, Self::SERVER_FAILED | Self::TIMEOUT)
    }

    /// The texts are libevent's, since programs show and compare them.
    pub fn description(self) -> &'static CStr {
        match self {
            Self(0) => c"no error",
            Self::FORMAT => c"misformatted query",
            Self::SERVER_FAILED => c"server failed",
            Self::NO_SUCH_NAME => c"name does not exist",
            Self::NOT_IMPLEMENTED => c"query not implemented",
            Self::REFUSED => c"refused",
            Self::TRUNCATED => c"reply truncated or ill-formed",
            Self::UNKNOWN => c"unknown",
            Self::TIMEOUT => c"request timed out",
            Self::SHUTDOWN => c"dns subsystem shut down",
            Self::CANCEL => c"dns request canceled",
            Self::NO_DATA => c"no records in the reply",
            _ => c"[Unknown error code]",
        }
    }
}

impl From<OutOfMemory> for Error {
    fn from(_: OutOfMemory) -> Self {
        Self::UNKNOWN
    }
}
