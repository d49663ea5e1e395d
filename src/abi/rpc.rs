//! The layouts of RPC. The macros of `rpc.h` and the fragment of `rpc_struct.h` spell them for C.
//!
//! They point to objects of higher layers, whose types are therefore parameters.

use std::cell::Cell;
use std::ffi::{c_int, c_void};

use super::Foreign;
use crate::mem::{CText, Shared};

/// A request or a reply: a structure that only the program's functions understand.
pub type Message = *mut c_void;

pub type NewFn = unsafe extern "C-unwind" fn(*mut c_void) -> *mut c_void;
pub type ReleaseFn = unsafe extern "C-unwind" fn(*mut c_void);
pub type CompleteFn = unsafe extern "C-unwind" fn(*mut c_void) -> c_int;

/// `struct evrpc`
#[repr(C)]
pub struct ProcedureLayout<Marshal, Unmarshal, Serve, Service> {
    /// libevent's list links, which are no use to a program.
    pub links: [usize; 2],
    pub name: Option<CText>,
    pub request_new: Option<Foreign<NewFn>>,
    pub request_new_argument: *mut c_void,
    pub request_free: Option<Foreign<ReleaseFn>>,
    pub request_unmarshal: Option<Foreign<Unmarshal>>,
    pub reply_new: Option<Foreign<NewFn>>,
    pub reply_new_argument: *mut c_void,
    pub reply_free: Option<Foreign<ReleaseFn>>,
    pub reply_complete: Option<Foreign<CompleteFn>>,
    pub reply_marshal: Option<Foreign<Marshal>>,
    pub serve: Option<Foreign<Serve>>,
    pub serve_argument: *mut c_void,
    pub service: *mut Service,
}

/// `EVRPC_STRUCT`: the start of what a server's callback is given.
#[repr(C)]
pub struct ServedLayout<Context, Request, Buffer> {
    pub context: Shared<Context>,
    pub request: Cell<Message>,
    pub reply: Cell<Message>,
    pub procedure: *const c_void,
    pub http: Shared<Request>,
    pub marshalled_reply: Shared<Buffer>,
}

/// `struct evrpc_status`
#[repr(C)]
pub struct StatusLayout<Request> {
    pub error: c_int,
    pub http: *mut Request,
}

/// What `evrpc_hook_add_meta` returns.
#[cfg(feature = "abi-2-2")]
pub type MetaStatus = c_int;
#[cfg(not(feature = "abi-2-2"))]
pub type MetaStatus = ();

/// Passes a status on, if this version's prototype has room for it.
pub fn meta_status(_status: c_int) -> MetaStatus {
    #[cfg(feature = "abi-2-2")]
    return _status;
}
