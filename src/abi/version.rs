//! Which libevent this build stands in for.

use std::ffi::CStr;

/// Whether 2.2's defaults apply. Other files of this layer give each such default a name.
pub(super) const IS_2_2: bool = cfg!(feature = "abi-2-2");

pub const VERSION: &CStr = if IS_2_2 { c"2.2.1-alpha-dev" } else { c"2.1.12-stable" };
pub const VERSION_NUMBER: u32 = if IS_2_2 { 0x0202_0100 } else { 0x0201_0c00 };

/// Whether `evutil_parse_sockaddr_port` zeroes the caller's bytes past the address.
pub const PARSING_CLEARS_WHOLE_SOCKADDR: bool = !IS_2_2;

/// Whether `evdns_getaddrinfo` caches what servers tell it.
pub const LOOKUPS_FILL_THE_CACHE: bool = IS_2_2;

/// How many addresses of one reply a program gets. Those for 2.1 size their arrays by this.
pub const MAX_ADDRESSES_PER_REPLY: usize = if IS_2_2 { usize::MAX } else { 32 };

/// Whether a resolve callback gets the type that was asked for with an error too.
pub const DNS_ERRORS_NAME_THE_TYPE: bool = IS_2_2;

/// Whether a DNS server port sends a client of EDNS the longer datagrams that it asks for.
pub const DNS_SERVER_SPEAKS_EDNS: bool = IS_2_2;

/// The resolver options that count only when the program sets them, and not in resolv.conf.
pub const OPTIONS_IGNORED_IN_FILES: &[&[u8]] = if IS_2_2 {
    &[]
} else {
    &[
        b"ignore-tc",
        b"tcp-idle-timeout",
        b"edns-udp-size",
        b"max-probe-timeout",
        b"probe-backoff-factor",
    ]
};
