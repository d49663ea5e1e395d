//! Where 2.2's listeners differ from 2.1's.

use std::ffi::c_int;

use super::version::IS_2_2;

/// After how many idle seconds a TCP connection is probed, if not after the system's default.
pub(crate) const KEEP_ALIVE_IDLE: Option<c_int> = if IS_2_2 { Some(300) } else { None };

/// Whether a Unix socket may be asked to reuse its address, which means nothing for it.
pub(crate) const UNIX_SOCKETS_MAY_REUSE: bool = !IS_2_2;
