//! The C types and constants that the `libc` crate has only for Unix.

pub use libc::{
    AF_INET, AF_INET6, AF_UNIX, AF_UNSPEC, AI_CANONNAME, EAI_AGAIN, EAI_BADFLAGS, EAI_FAIL,
    EAI_FAMILY, EAI_MEMORY, EAI_NONAME, EAI_SERVICE, EAI_SOCKTYPE, EAI_SYSTEM, IPPROTO_TCP,
    IPPROTO_UDP, SOCK_DGRAM, SOCK_STREAM, addrinfo, in_addr, in6_addr, iovec, sa_family_t,
    sockaddr_in, sockaddr_in6, sockaddr_storage, sockaddr_un, socklen_t,
};

use std::ffi::c_int;

cfg_select! {
    // The `libc` crate lacks these.
    target_os = "illumos" => {
        pub const AI_ADDRCONFIG: c_int = 0x04;
        pub const AI_PASSIVE: c_int = 0x08;
        pub const AI_NUMERICHOST: c_int = 0x20;
        pub const AI_NUMERICSERV: c_int = 0x40;
    }
    _ => {
        pub use libc::{AI_ADDRCONFIG, AI_NUMERICHOST, AI_NUMERICSERV, AI_PASSIVE};
    }
}

pub const EAI_NODATA: c_int = if cfg!(target_os = "linux") { -5 } else { 7 };
pub const EAI_ADDRFAMILY: c_int = if cfg!(target_os = "linux") { -9 } else { 1 };

/// IANA's number, which not every system's headers have.
pub const IPPROTO_SCTP: c_int = 132;
