//! A session on Mbed TLS.

mod context;
mod functions;

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_int, c_ulong, c_void};
use std::{ptr, slice};

pub use context::Context;
pub use functions::{MbedtlsConfig, MbedtlsContext};

use super::{Channel, Error, Failure, Role, Session};
use crate::error::Failed;
use crate::sys::{Errno, Room};

const ERR_NET_RECV_FAILED: c_int = -0x004C;
const ERR_NET_SEND_FAILED: c_int = -0x004E;
const ERR_NET_CONN_RESET: c_int = -0x0050;
const ERR_SSL_WANT_WRITE: c_int = -0x6880;
const ERR_SSL_WANT_READ: c_int = -0x6900;
const ERR_SSL_CRYPTO_IN_PROGRESS: c_int = -0x7000;
const ERR_SSL_CONN_EOF: c_int = -0x7280;
const ERR_SSL_PEER_CLOSE_NOTIFY: c_int = -0x7880;
const ERR_SSL_RECEIVED_NEW_SESSION_TICKET: c_int = -0x7B00;

pub struct MbedTls {
    context: Context,
    is_owner: bool,
    /// The context points to it, and has no way to own it.
    channel: RefCell<Option<Box<Channel>>>,
    stage: Cell<Stage>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    /// The context is as the program prepared it, perhaps with a session to resume.
    Unused,
    Used,
    Renegotiating,
    /// The next handshake resets the context. Until then the program can ask about the last one.
    Stale,
}

/// Calls a function whose first argument is the session's context.
macro_rules! mbedtls {
    ($session:expr, $function:ident $(, $argument:expr)*) => {
        ($session.context.library.functions.$function)($session.context.as_ptr() $(, $argument)*)
    };
}

impl MbedTls {
    /// # Safety
    /// The context is live whenever a method is called. If `is_given`, it is the session's to free.
    pub unsafe fn new(context: Context, is_given: bool) -> Self {
        Self {
            context,
            is_owner: is_given,
            channel: RefCell::new(None),
            stage: Cell::new(Stage::Unused),
        }
    }

    pub fn as_ptr(&self) -> *mut MbedtlsContext {
        self.context.as_ptr()
    }

    /// Makes a call that may do I/O, and that gives a negative code on failure.
    fn attempt(&self, call: impl Fn() -> c_int) -> Result<usize, Error> {
        if self.stage.get() == Stage::Unused {
            self.stage.set(Stage::Used);
        }
        self.with_channel(Channel::begin_call);
        let result = loop {
            match call() {
                ERR_SSL_CRYPTO_IN_PROGRESS | ERR_SSL_RECEIVED_NEW_SESSION_TICKET => {}
                result => break result,
            }
        };
        let is_at_end = self.with_channel(Channel::end_call) == Some(true);
        match result {
            0.. => Ok(result as usize),
            ERR_SSL_WANT_READ if is_at_end => Err(broken(ERR_SSL_CONN_EOF)),
            ERR_SSL_WANT_READ => Err(Error::WantsRead),
            ERR_SSL_WANT_WRITE => Err(Error::WantsWrite),
            ERR_SSL_PEER_CLOSE_NOTIFY => Err(Error::Closed),
            code => Err(broken(code)),
        }
    }

    fn with_channel<R>(&self, look: fn(&Channel) -> R) -> Option<R> {
        self.channel.borrow().as_deref().map(look)
    }

    fn unread(&self) -> usize {
        // SAFETY: the context is live.
        unsafe { mbedtls!(self, mbedtls_ssl_get_bytes_avail) }
    }
}

impl Session for MbedTls {
    /// The config decides the role.
    fn restart(&self, _: Role) -> Result<(), Failed> {
        if self.stage.get() != Stage::Unused {
            self.stage.set(Stage::Stale);
        }
        Ok(())
    }

    fn attach(&self, channel: Box<Channel>) -> Result<(), Failed> {
        self.channel.replace(Some(channel));
        let argument =
            self.with_channel(|channel| ptr::from_ref(channel).cast_mut()).ok_or(Failed)?;
        // SAFETY: the context is live, and the channel lasts until the next is attached.
        unsafe { mbedtls!(self, mbedtls_ssl_set_bio, argument.cast(), send, receive, ptr::null()) };
        Ok(())
    }

    fn traffic(&self) -> [u64; 2] {
        self.with_channel(Channel::traffic).unwrap_or_default()
    }

    fn handshake(&self) -> Result<(), Error> {
        if self.stage.get() == Stage::Stale {
            // SAFETY: the context is live.
            self.attempt(|| unsafe { mbedtls!(self, mbedtls_ssl_session_reset) })?;
            self.stage.set(Stage::Used);
        }
        let library = self.context.library;
        let renegotiate = library.renegotiate.filter(|_| self.stage.get() == Stage::Renegotiating);
        let step = renegotiate.unwrap_or(library.functions.mbedtls_ssl_handshake);
        // SAFETY: the context is live.
        self.attempt(|| unsafe { step(self.as_ptr()) })?;
        self.stage.set(Stage::Used);
        Ok(())
    }

    fn renegotiate(&self) -> Result<(), Failed> {
        // SAFETY: the context is live, and the version is a string literal.
        if unsafe { CStr::from_ptr(mbedtls!(self, mbedtls_ssl_get_version)) } != c"TLSv1.3" {
            self.context.library.renegotiate.ok_or(Failed)?;
            self.stage.set(Stage::Renegotiating);
        }
        Ok(())
    }

    fn next_record(&self) -> Result<usize, Error> {
        // SAFETY: the context is live, and no byte is asked for.
        self.attempt(|| unsafe { mbedtls!(self, mbedtls_ssl_read, [0u8].as_mut_ptr(), 0) })?;
        // Success with no text is how the end of the file is reported.
        Some(self.unread()).filter(|&len| len > 0).ok_or_else(|| broken(ERR_SSL_CONN_EOF))
    }

    fn read(&self, room: &mut Room<'_>) {
        let (start, len) = (room.as_mut_ptr(), room.remaining());
        // SAFETY: there is room for `len` bytes at `start`, and Mbed TLS says how many it wrote.
        unsafe { room.advance(mbedtls!(self, mbedtls_ssl_read, start, len).max(0) as usize) };
    }

    fn holds_input(&self) -> bool {
        // SAFETY: the context is live.
        unsafe { mbedtls!(self, mbedtls_ssl_check_pending) != 0 }
    }

    fn write(&self, text: &[u8]) -> Result<usize, Error> {
        // SAFETY: the context is live, and the pointer and length describe `text`.
        self.attempt(|| unsafe { mbedtls!(self, mbedtls_ssl_write, text.as_ptr(), text.len()) })
    }

    fn shut_down(&self) -> Result<(), Error> {
        // SAFETY: the context is live.
        self.attempt(|| unsafe { mbedtls!(self, mbedtls_ssl_close_notify) }).map(drop)
    }

    /// The channel goes with the session, and a program may still send close_notify through it.
    fn can_let_go(&self) -> bool {
        false
    }
}

impl Drop for MbedTls {
    fn drop(&mut self) {
        if self.is_owner {
            // SAFETY: the context was given to this session.
            unsafe { self.context.free() };
        }
    }
}

fn broken(code: c_int) -> Error {
    let is_io_error =
        matches!(code, ERR_NET_RECV_FAILED | ERR_NET_SEND_FAILED | ERR_NET_CONN_RESET);
    Error::Broken(Failure {
        is_dirty_shutdown: is_io_error || code == ERR_SSL_CONN_EOF,
        codes: [code as c_ulong, 0, 0],
        errno: if is_io_error { Errno::last() } else { Errno::UnknownErrno },
    })
}

/// Gives the outcome of a transfer as Mbed TLS's own socket functions would.
fn outcome(result: Result<usize, Errno>, wants: c_int, failed: c_int) -> c_int {
    match result.inspect_err(|errno| errno.set()) {
        Ok(count) => count as c_int,
        Err(Errno::EAGAIN) => wants,
        Err(Errno::ECONNRESET | Errno::EPIPE) => ERR_NET_CONN_RESET,
        Err(_) => failed,
    }
}

unsafe extern "C-unwind" fn receive(channel: *mut c_void, into: *mut u8, len: usize) -> c_int {
    // SAFETY: Mbed TLS passes the attached channel, and room for `len` bytes.
    let result = unsafe { (*channel.cast::<Channel>()).receive(&mut Room::from_raw(into, len)) };
    outcome(result, ERR_SSL_WANT_READ, ERR_NET_RECV_FAILED)
}

unsafe extern "C-unwind" fn send(channel: *mut c_void, from: *const u8, len: usize) -> c_int {
    // SAFETY: Mbed TLS passes the attached channel, and `len` bytes.
    let result = unsafe { (*channel.cast::<Channel>()).send(slice::from_raw_parts(from, len)) };
    outcome(result, ERR_SSL_WANT_WRITE, ERR_NET_SEND_FAILED)
}
