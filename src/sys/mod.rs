//! System calls and the C library, behind safe functions.
//!
//! Descriptors are plain numbers here: most belong to the program, which may close them at any
//! time, and the kernel checks them anyway.
//!
//! `unix/` and `windows/` have modules of the same names, with the same functions. They speak in
//! POSIX's terms: where Winsock answers otherwise, `windows/` translates.

mod address;
pub mod bytes;
pub mod clock;
pub mod fork;
pub mod global;
mod lifetime;
mod owned_fd;
#[cfg(not(test))]
mod panic;
pub mod process;
pub mod ring;
mod room;
pub mod signal;
pub mod signalfd;
pub mod tls;

cfg_select! {
    windows => {
        mod windows;
        use windows as platform;
    }
    _ => {
        mod unix;
        use unix as platform;
    }
}

pub(crate) use lifetime::{at_load, at_unload};
pub use platform::*;
pub use room::{Room, filled_vec};

/// The C library's descriptor of a file, or -1 for none. Only on Windows is it no [`Fd`].
pub type FileFd = std::ffi::c_int;

/// Which calls suit a descriptor. Only a write to something that is no socket raises `SIGPIPE`.
///
/// Windows has only sockets, and they block unless the program has told them not to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FdKind {
    /// The socket calls, which never block. On anything else they fail with `ENOTSOCK`.
    Socket,
    /// `read` and `write`, which block if the descriptor does.
    Other,
    /// Either kind. The calls block if the descriptor does.
    Unknown,
}
