//! One TLS connection, in whichever library the program made it with.
//!
//! No TLS library is linked: that would load it into every program, and could be another copy than
//! the program's. [`lookup`] finds the functions of the copy that made a connection.

mod channel;
mod lookup;
pub mod mbedtls;
pub mod openssl;

use std::any::Any;
use std::ffi::c_ulong;

pub use channel::{Channel, Stream};
pub use lookup::Unusable;

use super::{Errno, Fd, Room};
use crate::error::Failed;

/// The most plain text that one record holds.
pub const MAX_RECORD: usize = 16384;

/// The side that we take in a handshake.
#[derive(Clone, Copy)]
pub enum Role {
    Client,
    Server,
}

/// Why a call did not finish.
#[derive(Clone, Copy)]
pub enum Error {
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
    /// The library's error codes, oldest first, then zeros.
    pub codes: [c_ulong; 3],
    pub errno: Errno,
}

/// A connection of a TLS library. Its calls may run the callbacks that the program gave that library.
pub trait Session: Any {
    /// Gets ready for the handshake of a new connection.
    fn restart(&self, role: Role) -> Result<(), Failed>;

    /// The descriptor that the program gave the library, if it did.
    fn fd(&self) -> Option<Fd> {
        None
    }

    /// Keeps the library from closing that descriptor.
    fn disown_fd(&self) {}

    /// Does I/O through `channel` from now on, unless the program replaces it.
    fn attach(&self, channel: Box<Channel>) -> Result<(), Failed>;

    /// The bytes that have been read from the transport, and written to it.
    fn traffic(&self) -> [u64; 2];

    fn handshake(&self) -> Result<(), Error>;

    /// Makes [`Self::handshake`] shake hands anew. TLS 1.3 cannot, and goes on as it was.
    fn renegotiate(&self) -> Result<(), Failed>;

    /// Decrypts a record, unless part of one is still unread, and gives the length of that text.
    fn next_record(&self) -> Result<usize, Error>;

    /// Takes text that [`Self::next_record`] announced. This does no I/O.
    fn read(&self, room: &mut Room<'_>);

    /// Whether the library holds bytes that it has taken from the transport and not yet given us.
    fn holds_input(&self) -> bool;

    /// Sends some of `text`, and says how much. After `Wants*`, the same bytes must be offered again.
    fn write(&self, text: &[u8]) -> Result<usize, Error>;

    /// Sends close_notify, and does not wait for the peer's.
    fn shut_down(&self) -> Result<(), Error>;

    /// Whether the session can be dropped while the program goes on using the connection.
    fn can_let_go(&self) -> bool;
}
