//! A session on OpenSSL. The options and shutdown flags of the `SSL` stay the program's.

mod bio;
mod functions;

use std::cell::OnceCell;
use std::ffi::{c_int, c_long, c_ulong};
use std::ptr::{self, NonNull};

pub use functions::Ssl;

use self::bio::{BIO_C_GET_FD, BIO_CTRL_SET_CLOSE};
use self::functions::{Bio, COPIES, Functions};
use super::channel::Carrier;
use super::lookup::Loaded;
use super::{Channel, Error, Failure, Role, Session, Unusable};
use crate::error::Failed;
use crate::sys::{Errno, Fd, Room, sigpipe};

const SSL_ERROR_SSL: c_int = 1;
const SSL_ERROR_WANT_READ: c_int = 2;
const SSL_ERROR_WANT_WRITE: c_int = 3;
const SSL_ERROR_SYSCALL: c_int = 5;
const SSL_ERROR_ZERO_RETURN: c_int = 6;
const SSL_CTRL_MODE: c_int = 33;
const SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER: c_long = 0x2;
const SSL_OP_ENABLE_KTLS: u64 = 1 << 3;
const SSL_OP_IGNORE_UNEXPECTED_EOF: u64 = 1 << 7;
const BIO_NOCLOSE: c_int = 0;
/// `SSL_R_UNEXPECTED_EOF_WHILE_READING` in `ERR_LIB_SSL`, packed.
const UNEXPECTED_EOF: c_ulong = 20 << 23 | 294;

/// Every version has a pointer to its `SSL_METHOD` among this many words at the start of an `SSL`.
const WORDS_WITH_METHOD: usize = 4;

/// A count on an `SSL`.
pub struct OpenSsl {
    ssl: NonNull<Ssl>,
    copy: &'static Loaded<Functions>,
    /// Most programs do, which spares each call on a BIO of theirs a system call.
    ignores_sigpipe: OnceCell<bool>,
}

/// Calls a function whose first argument is the session's `SSL` and that takes no other pointer.
macro_rules! ssl {
    ($session:expr, $function:ident $(, $argument:expr)*) => {
        // SAFETY: the session's count keeps the `SSL` alive, and the other arguments are numbers.
        unsafe { ($session.copy.library.$function)($session.ssl.as_ptr() $(, $argument)*) }
    };
}

impl OpenSsl {
    /// Takes over the caller's count if `is_given`, and otherwise takes one of its own.
    ///
    /// # Safety
    /// `ssl` is a live `SSL`.
    pub unsafe fn new(ssl: NonNull<Ssl>, is_given: bool) -> Result<Self, Unusable> {
        // SAFETY: an `SSL` is much longer than this, and is zeroed when it is made.
        let copy =
            COPIES.pointed_to(&unsafe { ssl.cast::<[usize; WORDS_WITH_METHOD]>().read() })?;
        let session = Self { ssl, copy, ignores_sigpipe: OnceCell::new() };
        if !is_given {
            ssl!(session, SSL_up_ref);
        }
        // A buffer may move its bytes between the tries of one write.
        ssl!(
            session,
            SSL_ctrl,
            SSL_CTRL_MODE,
            SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER,
            ptr::null_mut()
        );
        Ok(session)
    }

    pub fn as_ptr(&self) -> *mut Ssl {
        self.ssl.as_ptr()
    }

    /// Makes a call that may do I/O, and that gives a positive count on success.
    #[inline(always)]
    fn attempt(&self, call: impl Fn() -> c_int) -> Result<usize, Error> {
        // A stale entry would make `SSL_get_error` report a failure.
        self.drop_errors();
        let is_safe_from_sigpipe = self.with_channel(Channel::begin_call).is_some()
            || *self.ignores_sigpipe.get_or_init(sigpipe::is_ignored);
        let result = if is_safe_from_sigpipe { call() } else { sigpipe::suppressed(&call) };
        let is_at_end = self.with_channel(Channel::end_call) == Some(true);
        match result {
            1.. => Ok(result as usize),
            _ if !is_at_end => Err(self.explain(result)),
            // The channel now shows the end of the file, which this option has OpenSSL accept.
            _ if self.has_option(SSL_OP_IGNORE_UNEXPECTED_EOF) => Err(self.explain(call())),
            _ => Err(Error::Broken(Failure {
                is_dirty_shutdown: true,
                codes: [SSL_ERROR_SSL as c_ulong, UNEXPECTED_EOF, 0],
                errno: Errno::UnknownErrno,
            })),
        }
    }

    fn explain(&self, result: c_int) -> Error {
        let errno = Errno::last();
        match ssl!(self, SSL_get_error, result) {
            SSL_ERROR_WANT_READ => Error::WantsRead,
            SSL_ERROR_WANT_WRITE => Error::WantsWrite,
            SSL_ERROR_ZERO_RETURN => Error::Closed,
            kind => {
                let codes = [kind as c_ulong, self.take_error(), self.take_error()];
                self.drop_errors();
                let is_dirty_shutdown = matches!(
                    (kind, codes[1]),
                    (SSL_ERROR_SYSCALL, 0) | (SSL_ERROR_SSL, UNEXPECTED_EOF)
                );
                Error::Broken(Failure { is_dirty_shutdown, codes, errno })
            }
        }
    }

    /// `None` if the `SSL` has a BIO of the program's. `look` must not call OpenSSL.
    #[inline]
    fn with_channel<R>(&self, look: fn(&Channel) -> R) -> Option<R> {
        // SAFETY: the BIO is null or the session's, and nothing replaces it meanwhile.
        unsafe { bio::channel_of(&self.copy.library, self.write_bio()) }.map(look)
    }

    fn has_option(&self, option: u64) -> bool {
        ssl!(self, SSL_get_options) & option != 0
    }

    fn take_error(&self) -> c_ulong {
        // SAFETY: the call touches only this thread's queue.
        unsafe { (self.copy.library.ERR_get_error)() }
    }

    /// Clearing walks the whole queue, which is nearly always empty.
    fn drop_errors(&self) {
        // SAFETY: the calls touch only this thread's queue.
        unsafe {
            if (self.copy.library.ERR_peek_error)() != 0 {
                (self.copy.library.ERR_clear_error)();
            }
        }
    }

    fn write_bio(&self) -> *mut Bio {
        ssl!(self, SSL_get_wbio)
    }
}

impl Session for OpenSsl {
    fn restart(&self, role: Role) -> Result<(), Failed> {
        if ssl!(self, SSL_clear) == 0 {
            return Err(Failed);
        }
        match role {
            Role::Client => ssl!(self, SSL_set_connect_state),
            Role::Server => ssl!(self, SSL_set_accept_state),
        }
        Ok(())
    }

    fn fd(&self) -> Option<Fd> {
        let mut fd: c_int = -1;
        // SAFETY: the BIO is null or the session's, and this command stores an `int`.
        unsafe {
            (self.copy.library.BIO_ctrl)(self.write_bio(), BIO_C_GET_FD, 0, (&raw mut fd).cast())
        };
        (fd >= 0).then_some(fd as _)
    }

    fn disown_fd(&self) {
        let (bio, keep_open) = (self.write_bio(), BIO_NOCLOSE as _);
        // SAFETY: the BIO is null or the session's, and this command takes no pointer.
        unsafe {
            (self.copy.library.BIO_ctrl)(bio, BIO_CTRL_SET_CLOSE, keep_open, ptr::null_mut())
        };
    }

    fn attach(&self, channel: Box<Channel>) -> Result<(), Failed> {
        let bio = match &channel.carrier {
            // Only OpenSSL's own socket BIO can hand the encryption to the kernel.
            Carrier::Descriptor { fd, .. } if self.has_option(SSL_OP_ENABLE_KTLS) => {
                // SAFETY: the call takes no pointer.
                NonNull::new(unsafe {
                    (self.copy.library.BIO_new_socket)(fd.get() as _, BIO_NOCLOSE)
                })
            }
            _ => bio::new(self.copy, channel),
        };
        let bio = bio.ok_or(Failed)?.as_ptr();
        // SAFETY: the BIO is new, and the `SSL` takes over its one count.
        unsafe { (self.copy.library.SSL_set_bio)(self.as_ptr(), bio, bio) };
        Ok(())
    }

    fn traffic(&self) -> [u64; 2] {
        let (openssl, read_bio) = (&self.copy.library, ssl!(self, SSL_get_rbio));
        // SAFETY: each BIO is null or the session's.
        unsafe {
            [(openssl.BIO_number_read)(read_bio), (openssl.BIO_number_written)(self.write_bio())]
        }
    }

    fn handshake(&self) -> Result<(), Error> {
        self.attempt(|| ssl!(self, SSL_do_handshake)).map(drop)
    }

    fn renegotiate(&self) -> Result<(), Failed> {
        // As in libevent, a refusal is no failure: the handshake that follows is over at once.
        ssl!(self, SSL_renegotiate);
        Ok(())
    }

    fn next_record(&self) -> Result<usize, Error> {
        // SAFETY: there is room for one byte.
        self.attempt(|| unsafe {
            (self.copy.library.SSL_peek)(self.as_ptr(), [0u8].as_mut_ptr().cast(), 1)
        })?;
        Ok(ssl!(self, SSL_pending).max(1) as usize)
    }

    fn read(&self, room: &mut Room<'_>) {
        let (start, len) = (room.as_mut_ptr().cast(), at_most_int(room.remaining()));
        // SAFETY: there is room for `len` bytes at `start`, and OpenSSL says how many it wrote.
        unsafe {
            room.advance((self.copy.library.SSL_read)(self.as_ptr(), start, len).max(0) as usize)
        };
    }

    fn holds_input(&self) -> bool {
        ssl!(self, SSL_has_pending) != 0
    }

    fn write(&self, text: &[u8]) -> Result<usize, Error> {
        let (start, len) = (text.as_ptr().cast(), at_most_int(text.len()));
        // SAFETY: `text` has at least `len` bytes.
        self.attempt(|| unsafe { (self.copy.library.SSL_write)(self.as_ptr(), start, len) })
    }

    fn shut_down(&self) -> Result<(), Error> {
        // 0 means sent. If the program has sent it already, the call reads on to find the peer's.
        match self.attempt(|| if ssl!(self, SSL_shutdown) < 0 { -1 } else { 1 }) {
            Ok(_) | Err(Error::WantsRead) => Ok(()),
            Err(Error::Broken(Failure { codes: [_, UNEXPECTED_EOF, _], .. })) => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// The `SSL` owns the channel.
    fn can_let_go(&self) -> bool {
        true
    }
}

impl Drop for OpenSsl {
    fn drop(&mut self) {
        ssl!(self, SSL_free);
    }
}

fn at_most_int(len: usize) -> c_int {
    len.try_into().unwrap_or(c_int::MAX)
}
