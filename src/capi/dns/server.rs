//! Answering queries.

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::ptr;
use std::time::Duration;

use libc::sockaddr;

use crate::abi::Callback;
use crate::capi::convert::{bytes, c_bytes, into_pointer, status};
use crate::capi::event::{base_or_current, evutil_socket_t};
use crate::dns::server::{Sent, ServerPort, ServerRequest};
use crate::dns::wire::response::{DataKind, Record};
use crate::dns::wire::{CLASS_IN, Name, TYPE_A, TYPE_AAAA, TYPE_CNAME, TYPE_PTR};
use crate::error::Failed;
use crate::event::Base;
use crate::listener::Listener;
use crate::mem::{Shared, try_copy};
use crate::sys::c::in_addr;

/// The records that answer the question.
pub const EVDNS_ANSWER_SECTION: c_int = 0;
/// The records that tell whose zone it is.
pub const EVDNS_AUTHORITY_SECTION: c_int = 1;
/// Other records that the client may want.
pub const EVDNS_ADDITIONAL_SECTION: c_int = 2;

/// An IPv4 address.
pub const EVDNS_TYPE_A: c_int = 1;
/// A zone's name server.
pub const EVDNS_TYPE_NS: c_int = 2;
/// The target of an alias.
pub const EVDNS_TYPE_CNAME: c_int = 5;
/// The start of a zone.
pub const EVDNS_TYPE_SOA: c_int = 6;
/// The name of an address.
pub const EVDNS_TYPE_PTR: c_int = 12;
/// A mail server.
pub const EVDNS_TYPE_MX: c_int = 15;
/// Text.
pub const EVDNS_TYPE_TXT: c_int = 16;
/// An IPv6 address.
pub const EVDNS_TYPE_AAAA: c_int = 28;
/// In a question: the whole zone.
pub const EVDNS_QTYPE_AXFR: c_int = 252;
/// In a question: records of every type.
pub const EVDNS_QTYPE_ALL: c_int = 255;
/// The Internet's class.
pub const EVDNS_CLASS_INET: c_int = 1;

/// The answer is authoritative.
pub const EVDNS_FLAGS_AA: c_int = 0x400;
/// Recursion is available: despite the name, this is the RA bit.
pub const EVDNS_FLAGS_RD: c_int = 0x080;

/// An `enum evdns_server_option`, which C may give any value.
pub type ServerOptionArgument = c_uint;

const MAX_CLIENTS: ServerOptionArgument = 0;
const IDLE_TIMEOUT: ServerOptionArgument = 1;

/// Receives a query. It lasts until evdns_server_request_respond() or evdns_server_request_drop().
pub type evdns_request_callback_fn_type =
    Option<unsafe extern "C-unwind" fn(req: *mut ServerRequest, user_data: *mut c_void)>;

/// Serves DNS on a bound, non-blocking UDP socket, which the port will close. `flags` must be 0.
///
/// Damaged queries are dropped, as all are if `callback` is NULL. Other operations than a query are
/// answered with DNS_ERR_NOTIMPL. Returns NULL on failure, and the socket then stays the caller's.
///
/// # Safety
/// `base` is a live base, or NULL for the one from event_init(). `callback` may be called with
/// `user_data`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_add_server_port_with_base(
    base: *mut Base,
    socket: evutil_socket_t,
    flags: c_int,
    callback: evdns_request_callback_fn_type,
    user_data: *mut c_void,
) -> *mut ServerPort {
    // SAFETY: the caller vouches for every pointer.
    let (Some(base), callback, 0) =
        (unsafe { (base_or_current(base), Callback::new(callback, user_data), flags) })
    else {
        return ptr::null_mut();
    };
    into_pointer(ServerPort::on_socket(base, socket, callback))
}

/// Serves DNS over the TCP connections of `listener`, which the port will free. `flags` must be 0.
/// Returns NULL on failure, and the listener then stays the caller's.
///
/// # Safety
/// As for evdns_add_server_port_with_base(); `listener` is a live listener or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_add_server_port_with_listener(
    base: *mut Base,
    listener: *mut Listener,
    flags: c_int,
    callback: evdns_request_callback_fn_type,
    user_data: *mut c_void,
) -> *mut ServerPort {
    // SAFETY: the caller vouches for every pointer.
    let given = unsafe {
        (
            base_or_current(base),
            Shared::retain_optional(listener),
            Callback::new(callback, user_data),
        )
    };
    let ((Some(base), Some(shared), callback), 0) = (given, flags) else {
        return ptr::null_mut();
    };
    let port = ServerPort::on_listener(base, &shared, callback);
    // SAFETY: on success the caller gives up its count, and the port has its own.
    into_pointer(port.inspect(|_| drop(unsafe { Shared::from_raw(listener) })))
}

/// Sets an option of a TCP port. Returns 0, or -1 for a UDP port or an unknown option.
///
/// # Safety
/// `port` is a live port.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_server_port_set_option(
    port: *mut ServerPort,
    option: ServerOptionArgument,
    value: usize,
) -> c_int {
    // SAFETY: the caller vouches for `port`.
    let port = unsafe { &*port };
    status(match option {
        MAX_CLIENTS => port.set_max_clients(value),
        IDLE_TIMEOUT => port.set_idle_timeout(Duration::from_secs(value as u64)),
        _ => Err(Failed),
    })
}

/// Frees a port; no callback follows. Its socket is closed at once, or after the last request has
/// been answered or dropped.
///
/// # Safety
/// `port` is a live port, and is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_close_server_port(port: *mut ServerPort) {
    // SAFETY: the caller gives up its count.
    unsafe { Shared::from_raw(port) }.close();
}

/// Chooses which of EVDNS_FLAGS_AA and EVDNS_FLAGS_RD the response has.
///
/// # Safety
/// `req` is a live request.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_server_request_set_flags(
    req: *mut ServerRequest,
    flags: c_int,
) {
    // SAFETY: the caller vouches for `req`.
    unsafe { &*req }.set_flags(flags);
}

/// Adds a copy of a record to an EVDNS_*_SECTION of the response.
///
/// If `is_name` is not 0, `data` is a domain name as a C string and `datalen` is ignored. Otherwise
/// it is `datalen` bytes, or NULL for none. Returns 0, or -1 for a bad section or length or if
/// memory runs out.
///
/// # Safety
/// `req` is a live request, `name` a C string, and `data` as described.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_server_request_add_reply(
    req: *mut ServerRequest,
    section: c_int,
    name: *const c_char,
    record_type: c_int,
    dns_class: c_int,
    ttl: c_int,
    datalen: c_int,
    is_name: c_int,
    data: *const c_char,
) -> c_int {
    // SAFETY: the caller vouches for every pointer.
    let (request, owner, data) = unsafe {
        let data = match is_name {
            _ if data.is_null() => Some((&[][..], DataKind::Raw)),
            0 => usize::try_from(datalen).ok().map(|len| (bytes(data.cast(), len), DataKind::Raw)),
            _ => c_bytes(data).map(|name| (name, DataKind::Name)),
        };
        (&*req, c_bytes(name), data)
    };
    status(
        record(owner, record_type as u16, ttl, data)
            .and_then(|record| request.add(section, Record { class: dns_class as u16, ..record })),
    )
}

/// Adds `n` IPv4 addresses, 4 bytes each in network order, as answers for `name`. Returns 0 or -1.
///
/// # Safety
/// `req` is a live request, `name` a C string, and `addrs` holds `n` addresses.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_server_request_add_a_reply(
    req: *mut ServerRequest,
    name: *const c_char,
    n: c_int,
    addrs: *const c_void,
    ttl: c_int,
) -> c_int {
    // SAFETY: the caller vouches for every pointer.
    status(unsafe { add_addresses::<4>(req, name, TYPE_A, n, addrs, ttl) })
}

/// Adds `n` IPv6 addresses, 16 bytes each in network order, as answers for `name`. Returns 0 or -1.
///
/// # Safety
/// `req` is a live request, `name` a C string, and `addrs` holds `n` addresses.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_server_request_add_aaaa_reply(
    req: *mut ServerRequest,
    name: *const c_char,
    n: c_int,
    addrs: *const c_void,
    ttl: c_int,
) -> c_int {
    // SAFETY: the caller vouches for every pointer.
    status(unsafe { add_addresses::<16>(req, name, TYPE_AAAA, n, addrs, ttl) })
}

/// Adds the answer that an address has the name `hostname`. Give either the IPv4 `address` or its
/// name under `.arpa`, and NULL for the other. Returns 0 or -1.
///
/// # Safety
/// `req` is a live request, and the other pointers are valid or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_server_request_add_ptr_reply(
    req: *mut ServerRequest,
    address: *mut in_addr,
    inaddr_name: *const c_char,
    hostname: *const c_char,
    ttl: c_int,
) -> c_int {
    // SAFETY: the caller vouches for every pointer.
    let (request, address, given, host) = unsafe {
        (&*req, address.cast::<[u8; 4]>().as_ref(), c_bytes(inaddr_name), c_bytes(hostname))
    };
    let derived =
        address.and_then(|&octets| Name::reverse_of(octets.into())).map(|name| name.to_text());
    let owner = derived.as_ref().map(|name| name.as_bytes()).xor(given);
    status(add_answer(request, owner, TYPE_PTR, ttl, host.map(|host| (host, DataKind::Name))))
}

/// Adds the answer that `name` is an alias of `cname`. Returns 0 or -1.
///
/// # Safety
/// `req` is a live request, and the names are C strings.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_server_request_add_cname_reply(
    req: *mut ServerRequest,
    name: *const c_char,
    cname: *const c_char,
    ttl: c_int,
) -> c_int {
    // SAFETY: the caller vouches for every pointer.
    let (request, owner, target) = unsafe { (&*req, c_bytes(name), c_bytes(cname)) };
    status(add_answer(request, owner, TYPE_CNAME, ttl, target.map(|name| (name, DataKind::Name))))
}

/// Sends the response with the code `err`, from 0 to 15, and frees the request.
///
/// A response too long for its datagram, or with a name that is not valid, ends before that record
/// and is marked truncated. Returns 0 once it is sent, and 1 if it waits for room in the socket or
/// could not be sent. After -1, for a bad code or want of memory, the request is still the
/// caller's.
///
/// # Safety
/// `req` is a live request.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_server_request_respond(
    req: *mut ServerRequest,
    err: c_int,
) -> c_int {
    // SAFETY: the caller vouches for `req`.
    let Ok(sent) = unsafe { &*req }.respond(err) else { return -1 };
    // SAFETY: the request has ended, so the caller's count is ours.
    drop(unsafe { Shared::from_raw(req) });
    (sent == Sent::NotYet).into()
}

/// Frees a request without responding. Returns 0.
///
/// # Safety
/// `req` is a live request, and is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_server_request_drop(req: *mut ServerRequest) -> c_int {
    // SAFETY: the caller gives up its count.
    unsafe { Shared::from_raw(req) }.discard();
    0
}

/// Copies the client's address to `sa` and returns its length, or returns -1 if `addr_len` is too
/// small.
///
/// # Safety
/// `req` is a live request, and `sa` is writable for `addr_len` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evdns_server_request_get_requesting_addr(
    req: *mut ServerRequest,
    sa: *mut sockaddr,
    addr_len: c_int,
) -> c_int {
    // SAFETY: the caller vouches for `req`.
    let peer = unsafe { &*req }.peer();
    match usize::try_from(addr_len) {
        // SAFETY: the caller vouches for that much room.
        Ok(room) if room >= peer.as_bytes().len() => unsafe { peer.write_to(sa, room) as c_int },
        _ => -1,
    }
}

/// # Safety
/// As for [`evdns_server_request_add_a_reply`], with addresses of `WIDTH` bytes.
unsafe fn add_addresses<const WIDTH: usize>(
    req: *mut ServerRequest,
    name: *const c_char,
    record_type: u16,
    count: c_int,
    addresses: *const c_void,
    ttl: c_int,
) -> Result<(), Failed> {
    let count = usize::try_from(count).map_err(|_| Failed)?;
    let len = if addresses.is_null() { 0 } else { count * WIDTH };
    // SAFETY: the caller vouches for every pointer.
    let (request, owner, data) = unsafe { (&*req, c_bytes(name), bytes(addresses, len)) };
    add_answer(request, owner, record_type, ttl, Some((data, DataKind::Addresses(WIDTH))))
}

fn add_answer(
    request: &ServerRequest,
    owner: Option<&[u8]>,
    record_type: u16,
    ttl: c_int,
    data: Option<(&[u8], DataKind)>,
) -> Result<(), Failed> {
    request.add(EVDNS_ANSWER_SECTION, record(owner, record_type, ttl, data)?)
}

/// Fails if the owner or the data is missing.
fn record(
    owner: Option<&[u8]>,
    record_type: u16,
    ttl: c_int,
    data: Option<(&[u8], DataKind)>,
) -> Result<Record, Failed> {
    let (owner, (data, kind)) = owner.zip(data).ok_or(Failed)?;
    let (owner, data) = (try_copy(owner)?, try_copy(data)?);
    Ok(Record { owner, record_type, class: CLASS_IN, ttl: ttl.cast_unsigned(), data, kind })
}
