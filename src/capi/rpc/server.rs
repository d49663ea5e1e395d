//! The server side.

use std::ffi::{c_char, c_int, c_void};
use std::ptr;

use super::{MarshalCallback, ReleaseCallback, UnmarshalCallback};
use crate::abi::Foreign;
use crate::capi::convert::{c_bytes, into_pointer, status};
use crate::http::Server;
use crate::mem::{CText, Shared, try_box};
use crate::rpc::{Procedure, Served, Service};

pub type ServeCallback = Option<unsafe extern "C-unwind" fn(*mut Served, *mut c_void)>;
pub type NewCallback = Option<unsafe extern "C-unwind" fn(*mut c_void) -> *mut c_void>;
pub type CompleteCallback = Option<unsafe extern "C-unwind" fn(*mut c_void) -> c_int>;

/// Creates a set of procedures that `server` offers, to be released with evrpc_free().
///
/// Returns NULL if memory runs out.
///
/// # Safety
/// `server` is a live HTTP server.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evrpc_init(server: *mut Server) -> *mut Service {
    // SAFETY: the caller vouches for `server`.
    unsafe { Shared::retain_optional(server) }
        .map_or(ptr::null_mut(), |server| into_pointer(Service::new(server)))
}

/// Unregisters every procedure, removes the hooks, and answers paused calls with 503. The HTTP
/// server goes on running. Calls that reached their callback still need evrpc_request_done().
///
/// # Safety
/// `base` is live, and is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evrpc_free(base: *mut Service) {
    // SAFETY: the caller gives up the count that `evrpc_init` returned.
    unsafe { Shared::from_raw(base) }.close();
}

/// Offers the procedure `name`; EVRPC_REGISTER() supplies the arguments. If the name is taken, its
/// first callback stays in charge.
///
/// Returns 0, or -1 if memory runs out.
///
/// # Safety
/// `base` is live, `name` is a C string, and the functions fit the messages that they make.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evrpc_register_generic(
    base: *mut Service,
    name: *const c_char,
    callback: ServeCallback,
    cbarg: *mut c_void,
    req_new: NewCallback,
    req_new_arg: *mut c_void,
    req_free: ReleaseCallback,
    req_unmarshal: UnmarshalCallback,
    rpl_new: NewCallback,
    rpl_new_arg: *mut c_void,
    rpl_free: ReleaseCallback,
    rpl_complete: CompleteCallback,
    rpl_marshal: MarshalCallback,
) -> c_int {
    // SAFETY: the caller vouches for the name and the functions.
    let procedure = unsafe {
        Procedure {
            links: [0; 2],
            name: c_bytes(name).and_then(|name| CText::new(name).ok()),
            request_new: Foreign::new(req_new),
            request_new_argument: req_new_arg,
            request_free: Foreign::new(req_free),
            request_unmarshal: Foreign::new(req_unmarshal),
            reply_new: Foreign::new(rpl_new),
            reply_new_argument: rpl_new_arg,
            reply_free: Foreign::new(rpl_free),
            reply_complete: Foreign::new(rpl_complete),
            reply_marshal: Foreign::new(rpl_marshal),
            serve: None,
            serve_argument: ptr::null_mut(),
            service: ptr::null_mut(),
        }
    };
    let Ok(procedure) = try_box(procedure) else { return -1 };
    // SAFETY: the procedure is a block of the library's, and the caller vouches for the rest.
    unsafe { evrpc_register_rpc(base, Box::into_raw(procedure), callback, cbarg) }
}

/// Offers a procedure that the program has filled in, and takes over `rpc` and its `uri`, the bare name.
///
/// Returns 0, or -1 if memory runs out.
///
/// # Safety
/// `base` is live. `rpc` and `rpc->uri` come from the library's allocator, which is malloc()
/// unless event_set_mem_functions() was called.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evrpc_register_rpc(
    base: *mut Service,
    rpc: *mut Procedure,
    cb: ServeCallback,
    cb_arg: *mut c_void,
) -> c_int {
    // SAFETY: the caller gives up `rpc`, whose remaining fields are set here, and vouches for the rest.
    let (service, procedure) = unsafe {
        (*rpc).links = [0; 2];
        (*rpc).serve = Foreign::new(cb);
        (*rpc).serve_argument = cb_arg;
        (*rpc).service = base;
        (Shared::retain(base), Box::from_raw(rpc))
    };
    status(Service::register(&service, procedure))
}

/// Withdraws a procedure. Calls in progress are not affected.
///
/// Returns 0, or -1 if there is none of that name.
///
/// # Safety
/// `base` is live, and `name` is a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evrpc_unregister_rpc(
    base: *mut Service,
    name: *const c_char,
) -> c_int {
    // SAFETY: the caller vouches for both.
    let (service, name) = unsafe { (&*base, c_bytes(name)) };
    name.map_or(-1, |name| status(service.unregister(name)))
}

/// Returns the request message of a call.
///
/// # Safety
/// `req` is a call in progress.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evrpc_get_request(req: *mut Served) -> *mut c_void {
    // SAFETY: the caller vouches for `req`.
    unsafe { &*req }.request()
}

/// Returns the reply message of a call.
///
/// # Safety
/// `req` is a call in progress.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evrpc_get_reply(req: *mut Served) -> *mut c_void {
    // SAFETY: the caller vouches for `req`.
    unsafe { &*req }.reply()
}

/// Sends the reply, or 503 if it is incomplete, and frees the call with both of its messages. Each
/// call needs this once, in its callback or later, even if the client has gone.
///
/// # Safety
/// `req` is a call in progress, and is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn evrpc_request_done(req: *mut Served) {
    // SAFETY: the caller gives up the count that its callback was given.
    Served::done(&unsafe { Shared::from_raw(req) });
}
