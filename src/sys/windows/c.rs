//! Winsock's types and constants, under the names and with the field types that POSIX gives them.

#![allow(non_camel_case_types)]

use std::ffi::{c_char, c_int, c_void};

use libc::sockaddr;
use windows_sys::Win32::Networking::WinSock as ws;
pub use windows_sys::Win32::Networking::WinSock::{
    IPPROTO_SCTP, IPPROTO_TCP, IPPROTO_UDP, SOCK_DGRAM, SOCK_STREAM,
    SOCKADDR_STORAGE as sockaddr_storage, SOCKADDR_UN as sockaddr_un,
};

pub const AF_UNSPEC: c_int = ws::AF_UNSPEC as c_int;
pub const AF_UNIX: c_int = ws::AF_UNIX as c_int;
pub const AF_INET: c_int = ws::AF_INET as c_int;
pub const AF_INET6: c_int = ws::AF_INET6 as c_int;

pub const AI_ADDRCONFIG: c_int = ws::AI_ADDRCONFIG as c_int;
pub const AI_CANONNAME: c_int = ws::AI_CANONNAME as c_int;
pub const AI_NUMERICHOST: c_int = ws::AI_NUMERICHOST as c_int;
pub const AI_NUMERICSERV: c_int = ws::AI_NUMERICSERV as c_int;
pub const AI_PASSIVE: c_int = ws::AI_PASSIVE as c_int;

pub const EAI_AGAIN: c_int = ws::WSATRY_AGAIN;
pub const EAI_BADFLAGS: c_int = ws::WSAEINVAL;
pub const EAI_FAIL: c_int = ws::WSANO_RECOVERY;
pub const EAI_FAMILY: c_int = ws::WSAEAFNOSUPPORT;
pub const EAI_MEMORY: c_int = ws::WSA_NOT_ENOUGH_MEMORY;
pub const EAI_NODATA: c_int = EAI_NONAME;
pub const EAI_NONAME: c_int = ws::WSAHOST_NOT_FOUND;
pub const EAI_SERVICE: c_int = ws::WSATYPE_NOT_FOUND;
pub const EAI_SOCKTYPE: c_int = ws::WSAESOCKTNOSUPPORT;
// Winsock lacks these two, and the numbers are libevent's.
pub const EAI_ADDRFAMILY: c_int = -901;
pub const EAI_SYSTEM: c_int = -911;

pub type sa_family_t = u16;
pub type socklen_t = c_int;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct in_addr {
    pub s_addr: u32,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct in6_addr {
    pub s6_addr: [u8; 16],
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct sockaddr_in {
    pub sin_family: sa_family_t,
    pub sin_port: u16,
    pub sin_addr: in_addr,
    pub sin_zero: [u8; 8],
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct sockaddr_in6 {
    pub sin6_family: sa_family_t,
    pub sin6_port: u16,
    pub sin6_flowinfo: u32,
    pub sin6_addr: in6_addr,
    pub sin6_scope_id: u32,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct addrinfo {
    pub ai_flags: c_int,
    pub ai_family: c_int,
    pub ai_socktype: c_int,
    pub ai_protocol: c_int,
    pub ai_addrlen: usize,
    pub ai_canonname: *mut c_char,
    pub ai_addr: *mut sockaddr,
    pub ai_next: *mut addrinfo,
}

/// `struct evbuffer_iovec`, which is no `WSABUF`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct iovec {
    pub iov_base: *mut c_void,
    pub iov_len: usize,
}

const _: () = {
    assert!(size_of::<sockaddr_in>() == size_of::<ws::SOCKADDR_IN>());
    assert!(size_of::<sockaddr_in6>() == size_of::<ws::SOCKADDR_IN6>());
    assert!(size_of::<addrinfo>() == size_of::<ws::ADDRINFOA>());
};
