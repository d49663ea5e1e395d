//! The program's OpenSSL, behind a safe handle on one TLS connection.

mod table;
mod wire;

use std::ffi::{c_int, c_long, c_ulong};
use std::ptr::{self, NonNull};

pub use table::Ssl;
use table::{Bio, Table};
pub use wire::{Attachment, Wire};

use super::{Errno, Fd, Room};
use crate::error::Failed;

/// The most plain text that one record holds.
pub const MAX_RECORD: usize = 16384;

const SSL_ERROR_SSL: c_int = 1;
const SSL_ERROR_WANT_READ: c_int = 2;
const SSL_ERROR_WANT_WRITE: c_int = 3;
const SSL_ERROR_SYSCALL: c_int = 5;
const SSL_ERROR_ZERO_RETURN: c_int = 6;
const SSL_CTRL_MODE: c_int = 33;
const SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER: c_long = 0x2;
const SSL_OP_IGNORE_UNEXPECTED_EOF: u64 = 1 << 7;
const SSL_RECEIVED_SHUTDOWN: c_int = 2;
const BIO_CTRL_EOF: c_int = 2;
const BIO_CTRL_SET_CLOSE: c_int = 9;
const BIO_C_GET_FD: c_int = 105;
const BIO_NOCLOSE: c_int = 0;
/// `SSL_R_UNEXPECTED_EOF_WHILE_READING` in `ERR_LIB_SSL`, packed.
const UNEXPECTED_EOF: c_ulong = 20 << 23 | 294;

/// The side that we take in a handshake.
#[derive(Clone, Copy)]
pub enum Role {
    Client,
    Server,
}

/// Why a call did not finish.
#[derive(Clone, Copy)]
pub enum Halt {
    WantsRead,
    WantsWrite,
    /// The peer sent close_notify.
    Closed,
    Broken(Failure),
}

#[derive(Clone, Copy)]
pub struct Failure {
    /// The transport went away without close_notify; TLS itself found nothing wrong.
    pub is_dirty_shutdown: bool,
    /// `SSL_get_error`'s value, then the oldest entries of the thread's error queue, then zeros.
    pub codes: [c_ulong; 3],
    pub errno: Errno,
}

/// A count on an `SSL`. Its calls may run the program's OpenSSL callbacks and BIOs.
pub struct Session {
    ssl: NonNull<Ssl>,
    table: &'static Table,
}

/// Calls a function whose first argument is the session's `SSL` and that takes no other pointer.
macro_rules! ssl {
    ($session:expr, $function:ident $(, $argument:expr)*) => {
        // SAFETY: the session's count keeps the `SSL` alive, and the other arguments are numbers.
        unsafe { ($session.table.$function)($session.ssl.as_ptr() $(, $argument)*) }
    };
}

impl Session {
    /// Takes over a count. `None` if `ssl` is null or the process has no OpenSSL 3.
    ///
    /// # Safety
    /// `ssl` is null, or a live `SSL` of which the caller gives up a count or forgets the result.
    pub unsafe fn from_raw(ssl: *mut Ssl) -> Option<Self> {
        Some(Self { ssl: NonNull::new(ssl)?, table: Table::get()? })
    }

    pub fn as_ptr(&self) -> *mut Ssl {
        self.ssl.as_ptr()
    }

    /// Lets a write be retried from another address, as a buffer may move its bytes meanwhile.
    pub fn accept_moving_writes(&self) {
        ssl!(self, SSL_ctrl, SSL_CTRL_MODE, SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER, ptr::null_mut());
    }

    /// Forgets the connection, ready for a new handshake.
    pub fn restart(&self, role: Role) -> Result<(), Failed> {
        if ssl!(self, SSL_clear) == 0 {
            return Err(Failed);
        }
        match role {
            Role::Client => ssl!(self, SSL_set_connect_state),
            Role::Server => ssl!(self, SSL_set_accept_state),
        }
        Ok(())
    }

    /// The descriptor that the session writes to, if it has one.
    pub fn fd(&self) -> Option<Fd> {
        let mut fd: Fd = -1;
        // SAFETY: the BIO is null or the session's, and this command stores an `int`.
        unsafe { (self.table.BIO_ctrl)(self.write_bio(), BIO_C_GET_FD, 0, (&raw mut fd).cast()) };
        (fd >= 0).then_some(fd)
    }

    /// Keeps OpenSSL from closing the descriptor that the program gave it.
    pub fn disown_fd(&self) {
        self.control(self.write_bio(), BIO_CTRL_SET_CLOSE, BIO_NOCLOSE.into());
    }

    /// Does I/O on `fd` from now on, without ever closing it.
    pub fn use_fd(&self, fd: Fd) -> Result<(), Failed> {
        // SAFETY: the call takes no pointer.
        let bio = NonNull::new(unsafe { (self.table.BIO_new_socket)(fd, BIO_NOCLOSE) });
        self.use_bio(bio.ok_or(Failed)?);
        Ok(())
    }

    /// Does I/O through `wire` from now on. The `SSL` keeps it for as long as it needs.
    pub fn use_wire(&self, wire: Box<Attachment>) -> Result<(), Failed> {
        self.use_bio(wire::new_bio(self.table, wire).ok_or(Failed)?);
        Ok(())
    }

    /// The bytes that have been read from the transport, and written to it.
    pub fn traffic(&self) -> [u64; 2] {
        let (read_bio, write_bio) = (self.read_bio(), self.write_bio());
        // SAFETY: each BIO is null or the session's.
        unsafe {
            [(self.table.BIO_number_read)(read_bio), (self.table.BIO_number_written)(write_bio)]
        }
    }

    pub fn handshake(&self) -> Result<(), Halt> {
        self.attempt(|| ssl!(self, SSL_do_handshake)).map(drop)
    }

    /// Asks for a new handshake. TLS 1.3 has none, and goes on as it was.
    pub fn renegotiate(&self) {
        ssl!(self, SSL_renegotiate);
    }

    /// Decrypts a record, unless part of one is still unread, and gives the length of that text.
    pub fn next_record(&self) -> Result<usize, Halt> {
        let mut first = 0u8;
        // SAFETY: `first` has room for one byte.
        self.attempt(|| unsafe {
            (self.table.SSL_peek)(self.as_ptr(), (&raw mut first).cast(), 1)
        })?;
        Ok(ssl!(self, SSL_pending).max(1) as usize)
    }

    /// Takes text that [`Self::next_record`] announced.
    pub fn read(&self, room: &mut Room<'_>) -> Result<(), Halt> {
        let (start, len) = (room.as_mut_ptr().cast(), room.remaining().min(MAX_RECORD) as c_int);
        // SAFETY: there is room for `len` bytes at `start`.
        let count = self.attempt(|| unsafe { (self.table.SSL_read)(self.as_ptr(), start, len) })?;
        // SAFETY: OpenSSL wrote that many.
        unsafe { room.advance(count) };
        Ok(())
    }

    /// Whether OpenSSL holds bytes that it has taken from the transport and not yet given us.
    pub fn holds_input(&self) -> bool {
        ssl!(self, SSL_has_pending) != 0
    }

    /// Sends up to a record of `text`. After `Wants*`, the same bytes must be offered again.
    pub fn write(&self, text: &[u8]) -> Result<usize, Halt> {
        let len = text.len().min(MAX_RECORD) as c_int;
        // SAFETY: `text` has at least `len` bytes.
        self.attempt(|| unsafe { (self.table.SSL_write)(self.as_ptr(), text.as_ptr().cast(), len) })
    }

    /// Sends close_notify. Once that has succeeded, another call would wait for the peer's.
    pub fn shut_down(&self) -> Result<(), Halt> {
        // 0 means sent, with the peer's still to come.
        self.attempt(|| if ssl!(self, SSL_shutdown) < 0 { -1 } else { 1 }).map(drop)
    }

    /// Makes a call that gives a positive count on success.
    ///
    /// OpenSSL 3 answers a bare end of file with a fatal alert, which a peer that has only
    /// half-closed would read as an error. So it is told to overlook that, and we tell the two
    /// endings apart.
    fn attempt(&self, call: impl FnOnce() -> c_int) -> Result<usize, Halt> {
        // A stale entry would make `SSL_get_error` report a failure.
        self.drop_errors();
        let strict = ssl!(self, SSL_get_options) & SSL_OP_IGNORE_UNEXPECTED_EOF == 0;
        let had_close_notify = ssl!(self, SSL_get_shutdown) & SSL_RECEIVED_SHUTDOWN != 0;
        ssl!(self, SSL_set_options, SSL_OP_IGNORE_UNEXPECTED_EOF);
        let result = call();
        if strict {
            ssl!(self, SSL_clear_options, SSL_OP_IGNORE_UNEXPECTED_EOF);
        }
        if result > 0 {
            return Ok(result as usize);
        }
        let errno = Errno::last();
        Err(match ssl!(self, SSL_get_error, result) {
            SSL_ERROR_WANT_READ => Halt::WantsRead,
            SSL_ERROR_WANT_WRITE => Halt::WantsWrite,
            SSL_ERROR_ZERO_RETURN if strict && !had_close_notify && self.hit_end_of_file() => {
                let shutdown = ssl!(self, SSL_get_shutdown);
                ssl!(self, SSL_set_shutdown, shutdown & !SSL_RECEIVED_SHUTDOWN);
                let codes = [SSL_ERROR_SSL as c_ulong, UNEXPECTED_EOF, 0];
                Halt::Broken(Failure { is_dirty_shutdown: true, codes, errno })
            }
            SSL_ERROR_ZERO_RETURN => Halt::Closed,
            kind => {
                let codes = [kind as c_ulong, self.take_error(), self.take_error()];
                self.drop_errors();
                let is_dirty_shutdown = kind == SSL_ERROR_SYSCALL && codes[1] == 0;
                Halt::Broken(Failure { is_dirty_shutdown, codes, errno })
            }
        })
    }

    fn hit_end_of_file(&self) -> bool {
        self.control(self.read_bio(), BIO_CTRL_EOF, 0) > 0
    }

    fn take_error(&self) -> c_ulong {
        // SAFETY: the call touches only this thread's queue.
        unsafe { (self.table.ERR_get_error)() }
    }

    /// Clearing walks the whole queue, which is nearly always empty.
    fn drop_errors(&self) {
        // SAFETY: the calls touch only this thread's queue.
        unsafe {
            if (self.table.ERR_peek_error)() != 0 {
                (self.table.ERR_clear_error)();
            }
        }
    }

    fn read_bio(&self) -> *mut Bio {
        ssl!(self, SSL_get_rbio)
    }

    fn write_bio(&self) -> *mut Bio {
        ssl!(self, SSL_get_wbio)
    }

    fn control(&self, bio: *mut Bio, command: c_int, value: c_long) -> c_long {
        // SAFETY: the BIO is null or the session's, and our commands take no pointer.
        unsafe { (self.table.BIO_ctrl)(bio, command, value, ptr::null_mut()) }
    }

    fn use_bio(&self, bio: NonNull<Bio>) {
        // SAFETY: the BIO is new, and the `SSL` takes over its one count.
        unsafe { (self.table.SSL_set_bio)(self.as_ptr(), bio.as_ptr(), bio.as_ptr()) }
    }
}

impl Clone for Session {
    fn clone(&self) -> Self {
        ssl!(self, SSL_up_ref);
        Self { ssl: self.ssl, table: self.table }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        ssl!(self, SSL_free);
    }
}
