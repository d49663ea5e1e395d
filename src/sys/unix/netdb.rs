//! libc's databases of interfaces and services.

use std::ffi::{CStr, c_int};
use std::net::IpAddr;
use std::ptr;

pub use libc::freeaddrinfo;

use super::net::SocketAddress;

/// The file that holds the resolver's settings, on a system that keeps them in one.
pub const RESOLV_CONF: Option<&CStr> = Some(c"/etc/resolv.conf");

/// Passes the path of the hosts file to `read`.
pub fn with_hosts_path<R>(read: impl FnOnce(Option<&CStr>) -> R) -> R {
    read(Some(c"/etc/hosts"))
}

/// Visits the name servers that the system knows apart from [`RESOLV_CONF`], which here is none.
pub fn for_each_name_server(_visit: impl FnMut(&[u8])) {}

/// This machine's name, read into `room`.
pub fn host_name(room: &mut [u8; 256]) -> Option<&[u8]> {
    // SAFETY: the pointer and length describe `room`.
    let status = unsafe { libc::gethostname(room.as_mut_ptr().cast(), room.len()) };
    CStr::from_bytes_until_nul(room).ok().filter(|_| status == 0).map(CStr::to_bytes)
}

/// Visits the IP addresses of this machine's interfaces, or none if they cannot be listed.
pub fn for_each_interface_address(mut visit: impl FnMut(IpAddr)) {
    let mut list = ptr::null_mut();
    // SAFETY: `list` is writable.
    if unsafe { getifaddrs(&raw mut list) } != 0 {
        return;
    }
    let mut next = list;
    // SAFETY: the list is ours until we free it.
    while let Some(interface) = unsafe { next.as_ref() } {
        // SAFETY: an interface's address is null or whole.
        let address = unsafe { SocketAddress::from_raw_inet(interface.ifa_addr) };
        address.and_then(|address| address.inet()).inspect(|address| visit(address.ip()));
        next = interface.ifa_next;
    }
    // SAFETY: nothing refers to the list any more.
    unsafe { libc::freeifaddrs(list) };
}

/// The index of the network interface called `name`.
pub fn interface_index(name: &[u8]) -> Option<u32> {
    let mut terminated = [0; libc::IF_NAMESIZE];
    terminated[..libc::IF_NAMESIZE - 1].get_mut(..name.len())?.copy_from_slice(name);
    nix::net::if_::if_nametoindex(CStr::from_bytes_until_nul(&terminated).ok()?).ok()
}

/// The name of the network interface numbered `index`, read into `room`.
pub fn interface_name(index: u32, room: &mut [u8; libc::IF_NAMESIZE]) -> Option<&[u8]> {
    // SAFETY: `room` has the size that the call requires.
    let name = unsafe { libc::if_indextoname(index, room.as_mut_ptr().cast()) };
    CStr::from_bytes_until_nul(room).ok().filter(|_| !name.is_null()).map(CStr::to_bytes)
}

/// The port of a service such as `http`, for an `IPPROTO_*` protocol or, with any other, for all.
#[cfg(any(target_os = "linux", target_os = "freebsd"))]
pub fn service_port(name: &CStr, protocol: c_int) -> Option<u16> {
    use std::ffi::c_char;

    // A cancellation point, so `pthread_cancel` unwinds out of it.
    unsafe extern "C-unwind" {
        fn getservbyname_r(
            name: *const c_char,
            protocol: *const c_char,
            entry: *mut libc::servent,
            strings: *mut c_char,
            capacity: usize,
            found: *mut *mut libc::servent,
        ) -> c_int;
    }
    let protocol = match protocol {
        libc::IPPROTO_TCP => c"tcp".as_ptr(),
        libc::IPPROTO_UDP => c"udp".as_ptr(),
        super::c::IPPROTO_SCTP => c"sctp".as_ptr(),
        _ => ptr::null(),
    };
    let mut entry = libc::servent {
        s_name: ptr::null_mut(),
        s_aliases: ptr::null_mut(),
        s_port: 0,
        s_proto: ptr::null_mut(),
    };
    let mut strings = [0; 4096];
    let mut found = ptr::null_mut();
    // SAFETY: both names are C strings or null, and the rest describe our own variables.
    unsafe {
        getservbyname_r(
            name.as_ptr(),
            protocol,
            &raw mut entry,
            strings.as_mut_ptr(),
            strings.len(),
            &raw mut found,
        );
    }
    (!found.is_null()).then_some(u16::from_be(entry.s_port as u16))
}

/// These systems have no `getservbyname_r`, or one with other arguments.
#[cfg(not(any(target_os = "linux", target_os = "freebsd")))]
pub fn service_port(name: &CStr, protocol: c_int) -> Option<u16> {
    // SAFETY: all zeroes asks for everything.
    let mut hints: libc::addrinfo = unsafe { std::mem::zeroed() };
    hints.ai_family = libc::AF_INET;
    hints.ai_socktype = match protocol {
        libc::IPPROTO_TCP => libc::SOCK_STREAM,
        libc::IPPROTO_UDP => libc::SOCK_DGRAM,
        _ => 0,
    };
    let mut list = ptr::null_mut();
    // SAFETY: `name` is a C string, and the rest are our own variables.
    if unsafe { getaddrinfo(ptr::null(), name.as_ptr(), &hints, &raw mut list) } != 0 {
        return None;
    }
    // SAFETY: on success the list has a node, whose address is whole.
    let address = unsafe { SocketAddress::from_raw_inet((*list).ai_addr) };
    // SAFETY: nothing refers to the list any more.
    unsafe { libc::freeaddrinfo(list) };
    Some(address?.inet()?.port())
}

/// libc's description of a `getaddrinfo` error.
pub fn describe_lookup_error(code: c_int) -> &'static CStr {
    // SAFETY: the call takes no pointer.
    let text = unsafe { libc::gai_strerror(code) };
    // SAFETY: it returns a static C string for every code.
    unsafe { CStr::from_ptr(text) }
}

// These are cancellation points, so `pthread_cancel` unwinds out of them.
unsafe extern "C-unwind" {
    fn getifaddrs(list: *mut *mut libc::ifaddrs) -> c_int;
    #[cfg_attr(target_os = "illumos", link_name = "__xnet_getaddrinfo")]
    pub fn getaddrinfo(
        node: *const std::ffi::c_char,
        service: *const std::ffi::c_char,
        hints: *const libc::addrinfo,
        list: *mut *mut libc::addrinfo,
    ) -> c_int;
}
