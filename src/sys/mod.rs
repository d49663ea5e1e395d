//! System calls and libc, behind safe functions.
//!
//! Descriptors are plain numbers here: most belong to the program, which may close them at any
//! time, and the kernel checks them anyway.
//!
//! Calls go through `nix`, which knows how systems differ. They go straight to libc where `nix`
//! would allocate, would refuse a value that a program may pass (an address family, a backlog, a
//! real-time signal), or would hide a cancellation point: `pthread_cancel` unwinds out of those,
//! so they have to be declared `"C-unwind"`.

/// Runs a function when the library is loaded.
macro_rules! at_load {
    ($function:ident) => {
        const _: () = {
            #[used]
            #[cfg_attr(not(target_vendor = "apple"), unsafe(link_section = ".init_array"))]
            #[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_init_func"))]
            static AT_LOAD: extern "C" fn() = $function;
        };
    };
}

pub mod bytes;
pub mod clock;
#[cfg(devpoll)]
pub mod devpoll;
#[cfg(epoll)]
pub mod epoll;
#[cfg(evport)]
pub mod event_port;
pub mod fd;
pub mod file_range;
pub mod fork;
pub mod global;
#[cfg(kqueue)]
pub mod kqueue;
pub mod log_file;
#[cfg(feature = "models")]
mod models;
pub mod net;
pub mod netdb;
pub mod poll;
pub mod process;
pub mod random;
pub mod ring;
mod room;
mod sendfile;
pub mod signal;
pub mod sigpipe;
pub mod symbols;
pub mod thread;
pub mod tls;
pub mod transfer;

pub use nix::errno::Errno;
pub use room::{Room, filled_vec};

/// A file descriptor, or -1 for none.
pub type Fd = std::os::fd::RawFd;
