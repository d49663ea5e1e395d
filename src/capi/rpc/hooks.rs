//! Hooks.

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::ptr;

use crate::abi::Callback;
use crate::abi::rpc::{MetaStatus, meta_status};
use crate::buffer::Buffer;
use crate::capi::convert::{bytes, c_bytes, status, store};
use crate::http::{Connection, Request};
use crate::mem::Shared;
use crate::rpc::{Context, Direction, Hooks};

/// `enum EVRPC_HOOK_TYPE`, of which C may pass any value.
#[repr(transparent)]
pub struct HookType(c_uint);

impl HookType {
    fn direction(self) -> Option<Direction> {
        [Direction::Input, Direction::Output].get(self.0 as usize).copied()
    }
}

/// `enum EVRPC_HOOK_RESULT`
#[repr(transparent)]
pub struct HookResult(c_int);

pub type HookCallback = Option<
    unsafe extern "C-unwind" fn(*mut c_void, *mut Request, *mut Buffer, *mut c_void) -> c_int,
>;

/// Adds a hook after those that are there. It is called as `cb(ctx, http_request, body, cb_arg)`,
/// may rewrite the body and the headers, and returns an EVRPC_HOOK_RESULT.
///
/// Returns a handle for evrpc_remove_hook(), or NULL if memory runs out.
///
/// # Safety
/// `vbase` is a live `struct evrpc_base` or `struct evrpc_pool`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evrpc_add_hook(
    vbase: *mut c_void,
    hook_type: HookType,
    cb: HookCallback,
    cb_arg: *mut c_void,
) -> *mut c_void {
    // SAFETY: the caller vouches for the owner and the hook.
    let (hooks, hook) = unsafe { (hooks_of(vbase), Callback::new(cb, cb_arg)) };
    let id = hook_type
        .direction()
        .zip(hook)
        .and_then(|(direction, hook)| hooks.add(direction, hook).ok());
    id.map_or(ptr::null_mut(), ptr::without_provenance_mut)
}

/// Removes a hook, which may be the one that is running.
///
/// Returns 1, or 0 if there is no such hook.
///
/// # Safety
/// `vbase` is a live `struct evrpc_base` or `struct evrpc_pool`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evrpc_remove_hook(
    vbase: *mut c_void,
    hook_type: HookType,
    handle: *mut c_void,
) -> c_int {
    // SAFETY: the caller vouches for `vbase`.
    let hooks = unsafe { hooks_of(vbase) };
    hook_type.direction().is_some_and(|direction| hooks.remove(direction, handle.addr())).into()
}

/// Lets a call that a hook paused go on, or ends it if `res` is EVRPC_TERMINATE. The hooks after
/// the one that paused it are skipped.
///
/// Returns 0, or -1 if `ctx` is not paused, which it is not until the hook has returned.
///
/// # Safety
/// `vbase` is a live `struct evrpc_base` or `struct evrpc_pool`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evrpc_resume_request(
    vbase: *mut c_void,
    ctx: *mut c_void,
    res: HookResult,
) -> c_int {
    // SAFETY: the caller vouches for `vbase`.
    let next = unsafe { hooks_of(vbase) }.take_paused(ctx.cast());
    status(next.map(|next| next.call(res.0.into())))
}

/// Attaches a copy of `data` to a call under a copy of `key`, for its later hooks on this side.
/// In libevent 2.2's interface it returns 0, or -1 if memory runs out.
///
/// # Safety
/// `ctx` is what a hook was given, for a call in progress, `key` is a C string, and
/// `data` has `data_size` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evrpc_hook_add_meta(
    ctx: *mut c_void,
    key: *const c_char,
    data: *const c_void,
    data_size: usize,
) -> MetaStatus {
    // SAFETY: the caller vouches for all of them.
    meta_status(status(unsafe {
        context_of(ctx).add_meta(c_bytes(key).unwrap_or_default(), bytes(data, data_size))
    }))
}

/// Finds the first data attached under `key`. It belongs to the call.
///
/// Returns 0, or -1 if there is none.
///
/// # Safety
/// `ctx` is what a hook was given, for a call in progress, `key` is a C string, and
/// `data` and `data_size` are writable.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evrpc_hook_find_meta(
    ctx: *mut c_void,
    key: *const c_char,
    data: *mut *mut c_void,
    data_size: *mut usize,
) -> c_int {
    // SAFETY: the caller vouches for the call and the key.
    let found = unsafe { context_of(ctx).find_meta(c_bytes(key).unwrap_or_default()) };
    let Some((start, size)) = found else { return -1 };
    // SAFETY: the caller vouches for both.
    unsafe {
        store(data, start.cast());
        store(data_size, size);
    }
    0
}

/// Returns the HTTP connection that carries a call.
///
/// # Safety
/// `ctx` is what a hook was given, for a call in progress.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evrpc_hook_get_connection(ctx: *mut c_void) -> *mut Connection {
    // SAFETY: the caller vouches for `ctx`.
    unsafe { context_of(ctx) }.connection().as_ref().map_or(ptr::null_mut(), Shared::as_ptr)
}

/// # Safety
/// `owner` is a service or a pool that outlives `'a`.
unsafe fn hooks_of<'a>(owner: *mut c_void) -> &'a Hooks {
    // SAFETY: both start with their hooks.
    unsafe { &*owner.cast() }
}

/// # Safety
/// `call` is a client's or a server's call that outlives `'a`.
unsafe fn context_of<'a>(call: *mut c_void) -> &'a Context {
    // SAFETY: both start with a pointer to their context.
    unsafe { &*call.cast::<Shared<Context>>() }
}
