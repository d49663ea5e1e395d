//! The client side.

use std::ffi::{c_char, c_int, c_void};
use std::ptr;
use std::time::Duration;

use super::{MarshalCallback, ReleaseCallback, UnmarshalCallback};
use crate::abi::{Callback, Foreign};
use crate::capi::convert::{c_bytes, into_pointer, status};
use crate::event::Base;
use crate::http::Connection;
use crate::mem::Shared;
use crate::rpc::{Call, Exchange, Outcome, Pool, Status};

pub type CompletionCallback =
    Option<unsafe extern "C-unwind" fn(*mut Status, *mut c_void, *mut c_void, *mut c_void)>;

/// Creates a pool of connections to make calls over, to be released with evrpc_pool_free(). With a
/// NULL `base`, each connection keeps its own.
///
/// Returns NULL if memory runs out.
///
/// # Safety
/// `base` is NULL or live.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evrpc_pool_new(base: *mut Base) -> *mut Pool {
    // SAFETY: the caller vouches for `base`.
    into_pointer(Pool::new(unsafe { Shared::retain_optional(base) }))
}

/// Frees a pool and its connections. Unfinished calls are dropped without their callbacks.
///
/// # Safety
/// `pool` is live, and is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evrpc_pool_free(pool: *mut Pool) {
    // SAFETY: the caller gives up the count that `evrpc_pool_new` returned.
    unsafe { Shared::from_raw(pool) }.close();
}

/// Gives the pool a new connection. It gets the pool's base, and the pool's timeout unless it has
/// one of its own. Each call uses the earliest connection that is idle.
///
/// # Safety
/// Both are live, and the connection was given no other base than the pool's.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evrpc_pool_add_connection(pool: *mut Pool, evcon: *mut Connection) {
    // SAFETY: the caller vouches for both.
    let (pool, connection) = unsafe { (Shared::retain(pool), Shared::retain(evcon)) };
    pool.add_connection(&connection);
}

/// Takes a connection out of the pool, and leaves it for the caller to free.
///
/// # Safety
/// Both are live.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evrpc_pool_remove_connection(
    pool: *mut Pool,
    evcon: *mut Connection,
) {
    // SAFETY: the caller vouches for both.
    let (pool, connection) = unsafe { (Shared::retain(pool), Shared::retain(evcon)) };
    pool.remove_connection(&connection);
}

/// Limits each later call to so many seconds, counted from when its HTTP request is made, and
/// sets the timeouts of the pool's connections to match. 0 means no limit at all. With -1, the
/// default, only HTTP's default timeouts apply.
///
/// # Safety
/// `pool` is live.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evrpc_pool_set_timeout(pool: *mut Pool, timeout_in_secs: c_int) {
    // SAFETY: the caller vouches for `pool`.
    unsafe { &*pool }.set_timeout(timeout_in_secs.try_into().ok().map(Duration::from_secs));
}

/// Prepares a call for evrpc_make_request(); EVRPC_MAKE_CTX() supplies the arguments.
///
/// Returns NULL if memory runs out.
///
/// # Safety
/// `pool` is live, `rpcname` is a C string, and the functions fit the messages, which last
/// until the callback.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evrpc_make_request_ctx(
    pool: *mut Pool,
    request: *mut c_void,
    reply: *mut c_void,
    rpcname: *const c_char,
    req_marshal: MarshalCallback,
    rpl_clear: ReleaseCallback,
    rpl_unmarshal: UnmarshalCallback,
    cb: CompletionCallback,
    cbarg: *mut c_void,
) -> *mut Call {
    // SAFETY: the caller vouches for all of them.
    into_pointer(unsafe {
        Call::new(
            Shared::retain_optional(pool),
            c_bytes(rpcname).unwrap_or_default(),
            Exchange {
                request,
                reply,
                marshal_request: Foreign::new(req_marshal),
                clear_reply: Foreign::new(rpl_clear),
                unmarshal_reply: Foreign::new(rpl_unmarshal),
            },
            Callback::new(cb, cbarg),
        )
    })
}

/// Makes a prepared call as soon as a connection is idle, and frees it after its callback. The
/// callback runs once, possibly before this returns.
///
/// Returns 0, or -1 if memory runs out; the callback has then run with EVRPC_STATUS_ERR_UNSTARTED.
///
/// # Safety
/// `ctx` comes from evrpc_make_request_ctx(), and has not been made before.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evrpc_make_request(ctx: *mut Call) -> c_int {
    // SAFETY: the caller gives up the count that `evrpc_make_request_ctx` returned.
    status(Call::submit(&unsafe { Shared::from_raw(ctx) }))
}

/// Prepares a call and makes it; EVRPC_MAKE_REQUEST() supplies the arguments.
///
/// Returns what evrpc_make_request() does.
///
/// # Safety
/// `pool` is live, `rpcname` is a C string, and the functions fit the messages, which last
/// until the callback.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evrpc_send_request_generic(
    pool: *mut Pool,
    request: *mut c_void,
    reply: *mut c_void,
    cb: CompletionCallback,
    cb_arg: *mut c_void,
    rpcname: *const c_char,
    req_marshal: MarshalCallback,
    rpl_clear: ReleaseCallback,
    rpl_unmarshal: UnmarshalCallback,
) -> c_int {
    // SAFETY: the caller vouches for all of them.
    let call = unsafe {
        evrpc_make_request_ctx(
            pool,
            request,
            reply,
            rpcname,
            req_marshal,
            rpl_clear,
            rpl_unmarshal,
            cb,
            cb_arg,
        )
    };
    if call.is_null() {
        // SAFETY: the caller vouches for the callback.
        let completion = unsafe { Callback::new(cb, cb_arg) };
        Exchange { request, reply, ..Exchange::default() }.report(
            completion,
            Outcome::Unstarted,
            None,
        );
        return -1;
    }
    // SAFETY: the call is new.
    unsafe { evrpc_make_request(call) }
}

/// Returns the pool of a call.
///
/// # Safety
/// `ctx` is a live call.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evrpc_request_get_pool(ctx: *mut Call) -> *mut Pool {
    // SAFETY: the caller vouches for `ctx`.
    unsafe { &*ctx }.pool().as_ref().map_or(ptr::null_mut(), Shared::as_ptr)
}

/// Moves a call that has not been made yet to another pool.
///
/// # Safety
/// Both are live.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evrpc_request_set_pool(ctx: *mut Call, pool: *mut Pool) {
    // SAFETY: the caller vouches for both.
    unsafe { (*ctx).set_pool(Shared::retain_optional(pool)) }
}

/// Replaces the callback of a call.
///
/// # Safety
/// `ctx` is a live call, and `cb` accepts its messages.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evrpc_request_set_cb(
    ctx: *mut Call,
    cb: CompletionCallback,
    cb_arg: *mut c_void,
) {
    // SAFETY: the caller vouches for the call and the callback.
    unsafe { (*ctx).set_completion(Callback::new(cb, cb_arg)) }
}
