//! Remote procedure calls: a marshalled request is POSTed to `/.rpc.<name>`, and the body of the
//! response is the marshalled reply. The program supplies the functions that handle its messages.

#![forbid(unsafe_code)]

mod call;
mod hooks;
mod pool;
mod served;
mod service;

use std::ffi::{c_int, c_void};

pub use call::{Call, Completion, Exchange, Outcome, Status};
pub use hooks::{Context, Direction, Hooks, Verdict};
pub use pool::Pool;
pub use served::Served;
pub use service::{Procedure, Service};

use crate::buffer::Buffer;
use crate::mem::{CText, OutOfMemory, Text};

pub type MarshalFn = unsafe extern "C-unwind" fn(*mut Buffer, *mut c_void);
pub type UnmarshalFn = unsafe extern "C-unwind" fn(*mut c_void, *mut Buffer) -> c_int;

fn path_of(name: &[u8]) -> Result<CText, OutOfMemory> {
    let mut path = Text::new();
    path.append(b"/.rpc.")?;
    path.append(name)?;
    path.into_c_text()
}
