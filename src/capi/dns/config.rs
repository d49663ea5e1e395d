//! Name servers, options, the search list and the files that hold them.

use std::ffi::{c_char, c_int, c_uint, c_ulong};

use libc::sockaddr;

use super::resolver_or_global;
use crate::capi::convert::{c_bytes, c_str, status};
use crate::dns::config::ConfigFlags;
use crate::dns::{AddServerError, Resolver};
use crate::mem::Shared;
use crate::sys::c::socklen_t;
use crate::sys::net::SocketAddress;

/// Obey `domain`, `search` and the option `ndots`.
pub const DNS_OPTION_SEARCH: c_int = 1;
/// Obey `nameserver` and the option `bind-to`.
pub const DNS_OPTION_NAMESERVERS: c_int = 2;
/// Obey the other options.
pub const DNS_OPTION_MISC: c_int = 4;
/// Load /etc/hosts as well.
pub const DNS_OPTION_HOSTSFILE: c_int = 8;
/// The four above.
pub const DNS_OPTIONS_ALL: c_int = 15;
/// Do not fall back on 127.0.0.1 for want of a server.
pub const DNS_OPTION_NAMESERVERS_NO_DEFAULT: c_int = 16;

/// The file was read.
pub const EVDNS_ERROR_NONE: c_int = 0;
/// The file could not be opened, and the defaults apply.
pub const EVDNS_ERROR_FAILED_TO_OPEN_FILE: c_int = 1;
/// The file was opened but could not be read.
pub const EVDNS_ERROR_FAILED_TO_STAT_FILE: c_int = 2;
/// Never returned.
pub const EVDNS_ERROR_FILE_TOO_LARGE: c_int = 3;
/// Memory ran out, perhaps after part of the file took effect.
pub const EVDNS_ERROR_OUT_OF_MEMORY: c_int = 4;
/// Never returned.
pub const EVDNS_ERROR_SHORT_READ_FROM_FILE: c_int = 5;
/// The file was read, but there was no server, so 127.0.0.1 was added.
pub const EVDNS_ERROR_NO_NAMESERVERS_CONFIGURED: c_int = 6;

/// Adds a name server such as `192.0.2.1`, `192.0.2.1:5353`, `2001:db8::1` or `[2001:db8::1]:5353`.
/// The port is 53 unless given.
///
/// Returns 0; 1 if no socket can be made; 2 if it cannot be bound or watched; 3 if the server is
/// there already; 4 if the text is no address; or -1 if memory runs out.
///
/// # Safety
/// `base` is a live resolver, and `ip_as_string` a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_base_nameserver_ip_add(
    base: *mut Resolver,
    ip_as_string: *const c_char,
) -> c_int {
    // SAFETY: the caller vouches for every pointer.
    let (resolver, text) = unsafe { (Shared::retain(base), c_bytes(ip_as_string)) };
    add_status(Resolver::add_server_by_text(&resolver, text.unwrap_or_default()))
}

/// Adds a name server at port 53 of an IPv4 address in network byte order. Returns as
/// evdns_base_nameserver_ip_add() does.
///
/// # Safety
/// `base` is a live resolver.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_base_nameserver_add(
    base: *mut Resolver,
    address: c_ulong,
) -> c_int {
    // SAFETY: the caller vouches for `base`.
    let resolver = unsafe { Shared::retain(base) };
    add_status(Resolver::add_server_by_ipv4(&resolver, u32::to_ne_bytes(address as _)))
}

/// Adds a name server at exactly this address and port. `flags` is ignored. Returns as
/// evdns_base_nameserver_ip_add() does, and 2 for an address that is too long.
///
/// # Safety
/// `base` is a live resolver, and `sa` is readable for `len` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_base_nameserver_sockaddr_add(
    base: *mut Resolver,
    sa: *const sockaddr,
    len: socklen_t,
    _flags: c_uint,
) -> c_int {
    // SAFETY: the caller vouches for every pointer.
    let (resolver, address) =
        unsafe { (Shared::retain(base), SocketAddress::from_raw(sa, len as usize)) };
    add_status(
        address
            .ok_or(AddServerError::Unusable)
            .and_then(|address| Resolver::add_server(&resolver, address)),
    )
}

/// Returns the number of name servers, whether up or down.
///
/// # Safety
/// `base` is a live resolver.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_base_count_nameservers(base: *mut Resolver) -> c_int {
    // SAFETY: the caller vouches for `base`.
    unsafe { &*base }.count_servers() as c_int
}

/// Copies the address of a name server to `sa`, if `len` bytes can hold it. Index 0 is the server
/// whose turn is next, so indices shift as queries are sent.
///
/// Returns the length of the address, copied or not, or -1 if there is no such server.
///
/// # Safety
/// `base` is a live resolver, and `sa` is writable for `len` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_base_get_nameserver_addr(
    base: *mut Resolver,
    idx: c_int,
    sa: *mut sockaddr,
    len: socklen_t,
) -> c_int {
    // SAFETY: the caller vouches for `base`.
    let Some((address, _)) = unsafe { &*base }.describe_server(idx as usize) else { return -1 };
    if len >= address.socklen() && !sa.is_null() {
        // SAFETY: the caller vouches for `len` bytes.
        unsafe { address.write_to(sa, len as usize) };
    }
    address.socklen() as c_int
}

/// Returns the UDP socket of a name server, indexed as by evdns_base_get_nameserver_addr(), or -1
/// if there is no such server. The socket stays the resolver's.
///
/// # Safety
/// `base` is a live resolver.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_base_get_nameserver_fd(
    base: *mut Resolver,
    idx: c_int,
) -> c_int {
    // SAFETY: the caller vouches for `base`.
    unsafe { &*base }.describe_server(idx as usize).map_or(-1, |(_, fd)| fd as _)
}

/// Sets an option. Its name may end in a colon. Numbers out of range are clamped, and seconds may
/// have a fraction.
///
/// | Option | At first | Meaning |
/// |---|---|---|
/// | `ndots` | 1 | a name with this many dots is tried as it is before the search list |
/// | `timeout` | 5 | seconds to wait for a server's reply |
/// | `attempts` | 3 | how many rounds a query makes over all servers, up to 255 |
/// | `max-timeouts` | 3 | timeouts in a row that a server is forgiven, 1 to 255 |
/// | `max-inflight` | 64 | queries sent at once, 1 to 65000; the rest wait |
/// | `randomize-case` | 1 | whether the letters of a query get a random case |
/// | `initial-probe-timeout` | 10 | seconds until a failed server is tried again |
/// | `probe-backoff-factor` | 3 | what each failed probe multiplies that by, 1 to 10 |
/// | `max-probe-timeout` | 3600 | the most whole seconds between probes, 1 to 3600 |
/// | `getaddrinfo-allow-skew` | 3 | seconds that one family is awaited after the other's answer |
/// | `bind-to` | | source address for servers added later, except on loopback |
/// | `so-rcvbuf`, `so-sndbuf` | 0 | socket buffer sizes for servers added later |
/// | `use-vc` | | with no value: DNS_QUERY_USEVC for every query |
/// | `ignore-tc` | | with no value: DNS_QUERY_IGNTC for every query |
/// | `tcp-idle-timeout` | 5 | seconds that an unused DNS_QUERY_USEVC connection is kept |
/// | `edns-udp-size` | 512 | above 512, the datagram size to announce by EDNS |
///
/// Returns -1 for a bad value, and otherwise 0, even for an unknown option.
///
/// # Safety
/// `base` is a live resolver, `option` is a C string, and `val` is one or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_base_set_option(
    base: *mut Resolver,
    option: *const c_char,
    val: *const c_char,
) -> c_int {
    // SAFETY: the caller vouches for every pointer.
    let (resolver, name, value) = unsafe { (&*base, c_bytes(option), c_bytes(val)) };
    status(resolver.set_option(
        name.unwrap_or_default(),
        value.unwrap_or_default(),
        ConfigFlags::all(),
    ))
}

/// Obeys the parts of a resolv.conf file that the DNS_OPTION_* bits of `flags` select. Servers are
/// added to those present.
///
/// An `options` line takes those of evdns_base_set_option() as `name:value`. If the search list
/// ends up empty, it becomes the domain of the host name. Returns an EVDNS_ERROR_* code.
///
/// # Safety
/// `base` is a live resolver, and `filename` a C string or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_base_resolv_conf_parse(
    base: *mut Resolver,
    flags: c_int,
    filename: *const c_char,
) -> c_int {
    // SAFETY: the caller vouches for every pointer.
    let (resolver, path) = unsafe { (Shared::retain(base), c_str(filename)) };
    let result =
        Resolver::read_resolv_conf(&resolver, ConfigFlags::from_bits_truncate(flags), path);
    result.map_or_else(|error| error as c_int, |()| EVDNS_ERROR_NONE)
}

/// Adds the name servers that Windows uses, and the entries of its hosts file.
///
/// Returns 0, or -1 if `base` is NULL, memory runs out or there is no server.
///
/// # Safety
/// `base` is NULL or a live resolver.
#[cfg(winapi)]
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_base_config_windows_nameservers(
    base: *mut Resolver,
) -> c_int {
    // SAFETY: the caller vouches for `base`.
    let Some(resolver) = (unsafe { Shared::retain_optional(base) }) else { return -1 };
    let result = Resolver::read_system_settings(&resolver, ConfigFlags::HOSTS_FILE);
    if result.is_ok() && resolver.count_servers() > 0 { 0 } else { -1 }
}

/// Adds the entries of a hosts file to those that evdns_getaddrinfo() consults. If the name is NULL
/// or the file cannot be read, it adds `localhost` alone.
///
/// Returns 0, or -1 if the file cannot be read or memory runs out.
///
/// # Safety
/// `base` is a live resolver, or NULL for the global one. `hosts_fname` is a C string or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_base_load_hosts(
    base: *mut Resolver,
    hosts_fname: *const c_char,
) -> c_int {
    // SAFETY: the caller vouches for every pointer.
    let (resolver, path) = unsafe { (resolver_or_global(base), c_str(hosts_fname)) };
    resolver.map_or(-1, |resolver| status(resolver.load_hosts(path)))
}

/// Forgets the entries of all hosts files.
///
/// # Safety
/// `base` is a live resolver.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_base_clear_host_addresses(base: *mut Resolver) {
    // SAFETY: the caller vouches for `base`.
    unsafe { &*base }.clear_hosts();
}

/// Puts a domain at the front of the search list.
///
/// # Safety
/// `base` is a live resolver, and `domain` a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_base_search_add(base: *mut Resolver, domain: *const c_char) {
    // SAFETY: the caller vouches for every pointer.
    let (resolver, domain) = unsafe { (&*base, c_bytes(domain)) };
    domain.inspect(|domain| resolver.add_search_domain(domain));
}

/// Empties the search list, and sets `ndots` back to 1.
///
/// # Safety
/// `base` is a live resolver.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_base_search_clear(base: *mut Resolver) {
    // SAFETY: the caller vouches for `base`.
    unsafe { &*base }.clear_search();
}

/// Has names with at least `ndots` dots tried as they are before the search list, and others after
/// it. A name that ends in a dot is never searched.
///
/// # Safety
/// `base` is a live resolver.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_base_search_ndots_set(base: *mut Resolver, ndots: c_int) {
    // SAFETY: the caller vouches for `base`.
    unsafe { &*base }.set_ndots(ndots);
}

fn add_status(result: Result<(), AddServerError>) -> c_int {
    result.map_or_else(|error| error as c_int, |()| 0)
}
