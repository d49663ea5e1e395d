//! What the system knows of interfaces, services and name servers.

use std::ffi::{CStr, c_char, c_int};
use std::iter::successors;
use std::net::IpAddr;
use std::ptr;

use windows_sys::Win32::Foundation::{MAX_PATH, NO_ERROR};
use windows_sys::Win32::NetworkManagement::IpHelper as ip;
use windows_sys::Win32::NetworkManagement::Ndis::{IF_MAX_STRING_SIZE, IfOperStatusUp};
use windows_sys::Win32::Networking::WinSock as ws;
use windows_sys::Win32::System::Registry::{HKEY_LOCAL_MACHINE, RRF_RT_REG_SZ, RegGetValueA};
use windows_sys::Win32::System::SystemInformation::GetSystemDirectoryA;

use super::net::SocketAddress;
use super::table::Table;
use super::{Errno, c, errno};

/// The file that holds the resolver's settings, on a system that keeps them in one.
pub const RESOLV_CONF: Option<&CStr> = None;

const INTERFACE_NAME_SIZE: usize = IF_MAX_STRING_SIZE as usize + 1;

/// Passes the path of the hosts file to `read`.
pub fn with_hosts_path<R>(read: impl FnOnce(Option<&CStr>) -> R) -> R {
    const REST: &[u8] = br"\drivers\etc\hosts";
    let mut path = [0; MAX_PATH as usize + REST.len()];
    // SAFETY: `path` has that much room.
    let len = unsafe { GetSystemDirectoryA(path.as_mut_ptr(), MAX_PATH) };
    if !(1..MAX_PATH).contains(&len) {
        return read(None);
    }
    path[len as usize..][..REST.len()].copy_from_slice(REST);
    read(CStr::from_bytes_until_nul(&path).ok())
}

/// Visits the address, as text, of each name server in use, or else of each in the registry.
pub fn for_each_name_server(mut visit: impl FnMut(&[u8])) {
    let mut count = 0;
    let mut visit_each = |list: &[u8]| {
        let list = CStr::from_bytes_until_nul(list).unwrap_or_default().to_bytes();
        let addresses = list.split(|byte| b" ,".contains(byte)).filter(|it| !it.is_empty());
        count += addresses.map(&mut visit).count();
        count
    };
    // SAFETY: the pointer and length describe the table.
    let table = Table::fetch(|into, size| unsafe { ip::GetNetworkParams(into, size) });
    let first = table.as_ref().map(|table| &table.first().DnsServerList);
    // SAFETY: the links stay within the table.
    let servers = successors(first, |server| unsafe { server.Next.as_ref() });
    let mut found =
        servers.fold(0, |_, it| visit_each(&it.IpAddress.String.map(i8::cast_unsigned)));
    for setting in [c"NameServer", c"DhcpNameServer"] {
        if found == 0 {
            found = tcpip_setting(setting).map_or(0, |list| visit_each(&list));
        }
    }
}

fn tcpip_setting(name: &CStr) -> Option<[u8; 1024]> {
    let key = cr"SYSTEM\CurrentControlSet\Services\Tcpip\Parameters".as_ptr().cast();
    let (name, mut text) = (name.as_ptr().cast(), [0; _]);
    let (into, mut size) = (text.as_mut_ptr().cast(), size_of_val(&text) as u32);
    // SAFETY: both names are C strings, and the pointer and length describe `text`.
    let status = unsafe {
        RegGetValueA(HKEY_LOCAL_MACHINE, key, name, RRF_RT_REG_SZ, ptr::null_mut(), into, &mut size)
    };
    (status == NO_ERROR).then_some(text)
}

/// This machine's name, read into `room`.
pub fn host_name(room: &mut [u8; 256]) -> Option<&[u8]> {
    // SAFETY: the pointer and length describe `room`.
    let status = unsafe { ws::gethostname(room.as_mut_ptr(), room.len() as c_int) };
    CStr::from_bytes_until_nul(room).ok().filter(|_| status == 0).map(CStr::to_bytes)
}

/// Visits the IP addresses of this machine's interfaces, or none if they cannot be listed.
pub fn for_each_interface_address(mut visit: impl FnMut(IpAddr)) {
    const FLAGS: u32 =
        ip::GAA_FLAG_SKIP_ANYCAST | ip::GAA_FLAG_SKIP_MULTICAST | ip::GAA_FLAG_SKIP_DNS_SERVER;
    // SAFETY: the pointer and length describe the table.
    let table = Table::fetch(|into, size| unsafe {
        ip::GetAdaptersAddresses(ws::AF_UNSPEC.into(), FLAGS, ptr::null(), into, size)
    });
    // SAFETY: the links stay within the table.
    let adapters = successors(table.as_ref().map(Table::first), |it| unsafe { it.Next.as_ref() });
    for adapter in adapters.filter(|adapter| adapter.OperStatus == IfOperStatusUp) {
        let mut next = adapter.FirstUnicastAddress;
        // SAFETY: as above.
        while let Some(entry) = unsafe { next.as_ref() } {
            // SAFETY: an adapter's address is whole.
            let address = unsafe { SocketAddress::from_raw_inet(entry.Address.lpSockaddr.cast()) };
            address.and_then(|address| address.inet()).inspect(|address| visit(address.ip()));
            next = entry.Next;
        }
    }
}

/// The index of the network interface called `name`.
pub fn interface_index(name: &[u8]) -> Option<u32> {
    let mut terminated = [0; INTERFACE_NAME_SIZE];
    terminated[..INTERFACE_NAME_SIZE - 1].get_mut(..name.len())?.copy_from_slice(name);
    // SAFETY: the name is a C string.
    Some(unsafe { ip::if_nametoindex(terminated.as_ptr()) }).filter(|&index| index != 0)
}

/// Windows writes the zone of an address as a number, and its `getaddrinfo` takes no name.
pub fn interface_name(_index: u32, _room: &mut [u8; 0]) -> Option<&[u8]> {
    None
}

/// The port of a service such as `http`, for an `IPPROTO_*` protocol or, with any other, for all.
pub fn service_port(name: &CStr, protocol: c_int) -> Option<u16> {
    let protocol = match protocol {
        c::IPPROTO_TCP => c"tcp".as_ptr(),
        c::IPPROTO_UDP => c"udp".as_ptr(),
        _ => ptr::null(),
    };
    // SAFETY: both names are C strings or null, and the result is null or this thread's own.
    let entry = unsafe { ws::getservbyname(name.as_ptr().cast(), protocol.cast()).as_ref() }?;
    Some(u16::from_be(entry.s_port.cast_unsigned()))
}

/// The system's description of a `getaddrinfo` error, which is one of Winsock's.
pub fn describe_lookup_error(code: c_int) -> &'static CStr {
    errno::text(Errno::from_raw(code))
}

/// # Safety
/// As in POSIX.
pub unsafe fn getaddrinfo(
    node: *const c_char,
    service: *const c_char,
    hints: *const c::addrinfo,
    list: *mut *mut c::addrinfo,
) -> c_int {
    // SAFETY: the caller vouches for the pointers, and an `addrinfo` is an `ADDRINFOA`.
    unsafe { ws::getaddrinfo(node.cast(), service.cast(), hints.cast(), list.cast()) }
}

/// # Safety
/// As in POSIX.
pub unsafe fn freeaddrinfo(list: *mut c::addrinfo) {
    // SAFETY: the caller gives the list up.
    unsafe { ws::freeaddrinfo(list.cast()) }
}
