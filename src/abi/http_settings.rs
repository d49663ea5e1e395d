//! What programs hand to HTTP servers and connections, and where libevent 2.2 differs in it.

use std::ffi::{CStr, c_char, c_int};
use std::ptr;

use super::Foreign;
use super::version::IS_2_2;
use crate::error::Failed;
use crate::mem::Shared;

/// The argument of `evhttp_set_allowed_methods`.
#[cfg(not(feature = "abi-2-2"))]
pub type MethodMask = u16;
#[cfg(feature = "abi-2-2")]
pub type MethodMask = u32;

/// How `evhttp_connection_get_peer` gives its string.
#[cfg(not(feature = "abi-2-2"))]
pub type PeerText = *mut c_char;
#[cfg(feature = "abi-2-2")]
pub type PeerText = *const c_char;

/// The command of a method that nobody knows. 2.1 lets a server allow those.
pub const UNKNOWN_METHOD: u32 = if IS_2_2 { 0 } else { 0x8000 };
/// The program's own methods that a [`MethodMask`] has no room for, and which need no allowing.
pub const METHODS_BEYOND_MASK: u32 = if IS_2_2 { 0 } else { !0xffff };
/// Whether `evhttp_connection_set_timeout` covers connecting too.
pub const TIMEOUT_COVERS_CONNECT: bool = !IS_2_2;
/// Whether a client's timeout of zero means the default from the next connect on, and not none.
pub const ZERO_TIMEOUT_LAPSES: bool = !IS_2_2;
/// Whether an error page is headed by its status and the standard phrase, with any reason below.
pub const PAGE_SHOWS_STATUS: bool = IS_2_2;
/// Whether `Proxy-Connection` is the library's to obey and remove, or a header like any other.
pub const HEEDS_PROXY_CONNECTION: bool = !IS_2_2;

/// A string that the program keeps alive for us, and may rewrite between our calls.
#[derive(Clone, Copy)]
pub struct KeptText(*const c_char);

impl KeptText {
    /// # Safety
    /// `text` is null, or a C string for as long as the result is in use.
    pub unsafe fn new(text: *const c_char) -> Option<Self> {
        (!text.is_null()).then_some(Self(text))
    }

    pub const fn constant(text: &'static CStr) -> Self {
        Self(text.as_ptr())
    }

    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the program vouched for the string.
        unsafe { CStr::from_ptr(self.0) }.to_bytes()
    }
}

/// A shared object that a callback of the program's returned, or NULL.
#[repr(transparent)]
pub struct Returned<T>(*mut T);

impl<T> Returned<T> {
    pub fn retain(self) -> Option<Shared<T>> {
        // SAFETY: only a callback makes these, and the program vouched for its result.
        unsafe { Shared::retain_optional(self.0) }
    }
}

/// `struct evhttp_ext_method`
#[repr(C)]
pub struct CustomMethod {
    name: *const c_char,
    command: u32,
    flags: u16,
}

/// The program's callback that knows its own methods.
#[derive(Clone, Copy)]
pub struct CustomMethods(pub Foreign<unsafe extern "C-unwind" fn(*mut CustomMethod) -> c_int>);

impl CustomMethods {
    const HAS_BODY: u16 = 0x01;

    /// The command of the method `name`. Fails if the callback changes what it should not.
    pub fn command(self, name: &CStr) -> Result<Option<u32>, Failed> {
        let mut method = CustomMethod { name: name.as_ptr(), command: 0, flags: 0 };
        if self.0.call(&raw mut method) != 0 {
            return Ok(None);
        }
        // SAFETY: the program vouched for a callback that leaves null or a string here.
        let name_now = unsafe { KeptText::new(method.name) };
        let kept = method.flags == 0 && name_now.is_some_and(|now| now.bytes() == name.to_bytes());
        if kept { Ok(Some(method.command)) } else { Err(Failed) }
    }

    /// The name of the method `command`, and whether it may have a body.
    pub fn describe(self, command: u32) -> Option<(KeptText, bool)> {
        let mut method = CustomMethod { name: ptr::null(), command, flags: 0 };
        if self.0.call(&raw mut method) != 0 || method.command != command {
            return None;
        }
        // SAFETY: the program vouched for a callback that gives lasting strings.
        Some((unsafe { KeptText::new(method.name) }?, method.flags & Self::HAS_BODY != 0))
    }
}

/// `struct eventide_http_summary`
#[repr(C)]
pub struct Summary {
    pub status: c_int,
    pub complete: c_int,
    pub body_received: u64,
    pub bytes_sent: u64,
    pub microseconds: u64,
}
