//! Making each kind of bufferevent, and what only some kinds can do.

use std::ffi::{c_int, c_uint, c_void};
use std::ptr;

use libc::sockaddr;

use super::data::RawFlushMode;
use crate::abi::Foreign;
use crate::buffer::Buffer;
use crate::bufferevent::{BufferEvent, Failed, FilterFunctions, Options};
use crate::capi::convert::status;
use crate::capi::event::evutil_socket_t;
use crate::event::Base;
use crate::mem::Shared;
use crate::sys::Errno;
use crate::sys::net::SocketAddress;

/// An `enum bufferevent_filter_result`, which in C may hold any number.
pub(crate) type RawFilterResult = c_uint;

/// Transforms bytes from the front of `src` onto the end of `dst`, adding about `dst_limit` at
/// most, or any number if that is -1.
pub type bufferevent_filter_cb = Option<
    unsafe extern "C-unwind" fn(
        src: *mut Buffer,
        dst: *mut Buffer,
        dst_limit: isize,
        mode: RawFlushMode,
        ctx: *mut c_void,
    ) -> RawFilterResult,
>;

/// The pointer that C knows a bufferevent by, or NULL. Its references keep it alive, not a count.
pub(crate) fn lend(bev: Option<Shared<BufferEvent>>) -> *mut BufferEvent {
    bev.map_or(ptr::null_mut(), |bev| bev.as_ptr())
}

/// Makes a bufferevent on a socket, pipe or terminal, or on none yet if `fd` is -1. The descriptor
/// should be non-blocking. `options` are BEV_OPT_* bits.
///
/// Returns NULL if memory runs out, or if the options need locks that have not been set up.
///
/// # Safety
/// `base` is a live base, or NULL for the current one.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_socket_new(
    base: *mut Base,
    fd: evutil_socket_t,
    options: c_int,
) -> *mut BufferEvent {
    // SAFETY: the caller vouches for `base`.
    let base = unsafe { Shared::retain_optional(base) };
    lend(BufferEvent::socket(base.as_ref(), fd, Options::from_c(options)).ok())
}

/// Starts to connect, on a new non-blocking socket if the bufferevent has none. The event callback
/// then gets BEV_EVENT_CONNECTED or BEV_EVENT_ERROR. Output written meanwhile is sent once
/// connected.
///
/// A NULL `address` says that the program has called connect() itself. Returns 0, or -1 with
/// `errno` set and no callback to come.
///
/// # Safety
/// `bev` is a live bufferevent, and `address` is NULL or has `socklen` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_socket_connect(
    bev: *mut BufferEvent,
    address: *const sockaddr,
    socklen: c_int,
) -> c_int {
    // SAFETY: the caller vouches for `bev`.
    let bev = unsafe { Shared::retain(bev) };
    if address.is_null() {
        return status(bev.assume_connecting());
    }
    // SAFETY: the caller vouches for `address`.
    let address = usize::try_from(socklen)
        .ok()
        .and_then(|len| unsafe { SocketAddress::from_raw(address, len) });
    status(
        address
            .ok_or_else(|| Failed::from(Errno::EINVAL))
            .and_then(|address| bev.connect(&address)),
    )
}

/// Returns the EVUTIL_EAI_* code of the last attempt to connect by host name, or 0 if the name was
/// found.
///
/// # Safety
/// `bev` is a live bufferevent.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_socket_get_dns_error(bev: *mut BufferEvent) -> c_int {
    // SAFETY: the caller vouches for `bev`.
    unsafe { &*bev }.dns_error()
}

/// Returns the descriptor, which for a filter is the underlying one's, or -1 if there is none.
///
/// # Safety
/// `bev` is a live bufferevent.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_getfd(bev: *mut BufferEvent) -> evutil_socket_t {
    // SAFETY: the caller vouches for `bev`.
    unsafe { &*bev }.fd()
}

/// Goes on with another descriptor, or with none if `fd` is -1. Both buffers are kept, and the old
/// descriptor stays open.
///
/// Returns 0, or -1 for a pair.
///
/// # Safety
/// `bev` is a live bufferevent.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_setfd(
    bev: *mut BufferEvent,
    fd: evutil_socket_t,
) -> c_int {
    // SAFETY: the caller vouches for `bev`.
    let bev = unsafe { Shared::retain(bev) };
    status(bev.set_fd(fd))
}

/// Like bufferevent_setfd(), but closes the old descriptor, whatever the options.
///
/// Returns 0, or -1 for a pair or if closing fails; the descriptor is then not replaced.
///
/// # Safety
/// `bev` is a live bufferevent.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_replacefd(
    bev: *mut BufferEvent,
    fd: evutil_socket_t,
) -> c_int {
    // SAFETY: the caller vouches for `bev`.
    let bev = unsafe { Shared::retain(bev) };
    status(bev.replace_fd(fd))
}

/// Makes two bufferevents, each of which reads what the other writes, and stores them in `pair[0]`
/// and `pair[1]`. Their callbacks are always deferred.
///
/// Returns 0 or -1.
///
/// # Safety
/// `base` is a live base, and `pair` has room for two pointers.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_pair_new(
    base: *mut Base,
    options: c_int,
    pair: *mut *mut BufferEvent,
) -> c_int {
    // SAFETY: the caller vouches for `base`.
    let base = unsafe { Shared::retain_optional(base) };
    let Ok(ends) = BufferEvent::pair(base.as_ref(), Options::from_c(options)) else { return -1 };
    // SAFETY: the caller vouches for `pair`.
    unsafe { pair.cast::<[*mut BufferEvent; 2]>().write(ends.map(|end| lend(Some(end)))) };
    0
}

/// Returns the other end of a pair, or NULL if that has been freed or this is another kind.
///
/// # Safety
/// `bev` is a live bufferevent.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_pair_get_partner(
    bev: *mut BufferEvent,
) -> *mut BufferEvent {
    // SAFETY: the caller vouches for `bev`.
    lend(unsafe { &*bev }.partner())
}

/// Stacks a bufferevent on `underlying`, whose callbacks it takes over. What that one reads passes
/// through `input_filter`, and what is written to the new one through `output_filter`. A NULL
/// filter leaves the bytes as they are.
///
/// `free_context`, unless NULL, is called with `ctx` after the filter has been freed. Returns NULL
/// on failure, without calling it.
///
/// # Safety
/// `underlying` is a live bufferevent, and the functions may be called with `ctx`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_filter_new(
    underlying: *mut BufferEvent,
    input_filter: bufferevent_filter_cb,
    output_filter: bufferevent_filter_cb,
    options: c_int,
    free_context: Option<unsafe extern "C-unwind" fn(*mut c_void)>,
    ctx: *mut c_void,
) -> *mut BufferEvent {
    // SAFETY: the caller vouches for the bufferevent and the functions.
    let (below, filters, free_context) = unsafe {
        let filters = [Foreign::new(input_filter), Foreign::new(output_filter)];
        (Shared::retain_optional(underlying), filters, Foreign::new(free_context))
    };
    let functions = FilterFunctions { filters, free_context, context: ctx };
    lend(
        below.and_then(|below| {
            BufferEvent::filter(&below, functions, Options::from_c(options)).ok()
        }),
    )
}

/// Returns the bufferevent that this one is stacked on, or NULL.
///
/// # Safety
/// `bev` is a live bufferevent.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_get_underlying(
    bev: *mut BufferEvent,
) -> *mut BufferEvent {
    // SAFETY: the caller vouches for `bev`.
    lend(unsafe { &*bev }.underlying())
}
