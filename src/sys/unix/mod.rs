//! Linux, the BSDs, macOS and illumos.
//!
//! Calls go through `nix`, which knows how systems differ. They go straight to libc where `nix`
//! would allocate, would refuse a value that a program may pass (an address family, a backlog, a
//! real-time signal), or would hide a cancellation point: `pthread_cancel` unwinds out of those,
//! so they have to be declared `"C-unwind"`.

pub mod c;
#[cfg(devpoll)]
pub mod devpoll;
#[cfg(epoll)]
pub mod epoll;
pub mod errno;
#[cfg(evport)]
pub mod event_port;
pub mod fd;
pub mod file;
pub mod file_range;
pub(super) mod handler;
#[cfg(kqueue)]
pub mod kqueue;
pub(super) mod loader;
pub mod log_file;
#[cfg(feature = "models")]
mod models;
pub mod mutex;
pub mod net;
pub mod netdb;
pub mod poll;
pub(super) mod privilege;
pub mod random;
mod sendfile;
pub mod sigpipe;
pub mod symbols;
pub mod thread;
pub(super) mod time;
pub mod transfer;

pub use errno::Errno;

use super::{FileFd, Room, clock};

/// A file descriptor, or -1 for none.
pub type Fd = std::os::fd::RawFd;
pub(super) type AtomicFd = std::sync::atomic::AtomicI32;
