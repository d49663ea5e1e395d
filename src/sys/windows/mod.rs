//! Windows.
//!
//! A socket is a handle of Winsock's and a file is a descriptor of the C runtime's: neither can
//! stand in for the other. An error is the thread's last error, which `WSAGetLastError` reads.

#[cfg(wepoll)]
pub mod afd;
pub mod c;
pub mod errno;
pub mod fd;
pub mod file;
pub mod file_range;
pub(super) mod handler;
pub(super) mod loader;
pub mod log_file;
pub mod mutex;
pub mod net;
pub mod netdb;
pub mod random;
pub mod select;
mod socket_pair;
pub mod symbols;
mod table;
pub mod thread;
pub(super) mod time;
pub mod transfer;

pub use errno::Errno;

use super::{FileFd, Room, clock};

/// A socket, or -1 for none.
///
/// A handle is an offset in a table of the process's, so it can index an array as a descriptor does.
pub type Fd = isize;
pub(super) type AtomicFd = std::sync::atomic::AtomicIsize;

/// No program starts with rights that its caller lacks, and yet with its caller's environment.
pub(super) mod privilege {
    pub fn is_raised() -> bool {
        false
    }
}

/// There is no `SIGPIPE`.
pub mod sigpipe {
    pub fn suppressed<R>(write: impl FnOnce() -> R) -> R {
        write()
    }

    pub fn is_ignored() -> bool {
        true
    }
}
