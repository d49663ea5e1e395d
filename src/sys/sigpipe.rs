//! Keeping `SIGPIPE` from the program during a write that has no `MSG_NOSIGNAL`.

use std::ffi::c_int;
use std::{mem, ptr};

use libc::{SIGPIPE, sigset_t};

use super::Errno;

// A cancellation point, so `pthread_cancel` unwinds out of it.
#[cfg(not(target_vendor = "apple"))]
unsafe extern "C-unwind" {
    #[cfg_attr(target_os = "netbsd", link_name = "__sigtimedwait50")]
    fn sigtimedwait(
        set: *const sigset_t,
        info: *mut libc::siginfo_t,
        limit: *const libc::timespec,
    ) -> c_int;
}

/// Runs `write`, and discards a `SIGPIPE` that it raises. `errno` is as `write` left it.
pub fn suppressed<R>(write: impl FnOnce() -> R) -> R {
    // Most programs ignore the signal, and one call finds that out where blocking it takes three.
    let _blocked = (!is_ignored()).then(Blocked::new);
    write()
}

pub fn is_ignored() -> bool {
    // SAFETY: all zeros is a valid `sigaction`.
    let mut action: libc::sigaction = unsafe { mem::zeroed() };
    // SAFETY: this only reads the action into `action`.
    unsafe { libc::sigaction(SIGPIPE, ptr::null(), &mut action) };
    action.sa_sigaction == libc::SIG_IGN
}

/// Blocks the signal in this thread, which is the one that the kernel sends it to.
struct Blocked {
    was_blocked: bool,
    /// One that the program has yet to take must stay, and ours merges with it.
    was_pending: bool,
}

impl Blocked {
    fn new() -> Self {
        // SAFETY: both sets are valid.
        let was_blocked =
            has_sigpipe(|old| unsafe { libc::pthread_sigmask(libc::SIG_BLOCK, &only(), old) });
        // SAFETY: the set is writable.
        let was_pending = was_blocked && has_sigpipe(|set| unsafe { libc::sigpending(set) });
        Self { was_blocked, was_pending }
    }
}

impl Drop for Blocked {
    fn drop(&mut self) {
        let errno = Errno::last_raw();
        if !self.was_pending {
            discard();
        }
        if !self.was_blocked {
            // SAFETY: the set is readable, and the old mask may be null.
            unsafe { libc::pthread_sigmask(libc::SIG_UNBLOCK, &only(), ptr::null_mut()) };
        }
        Errno::set_raw(errno);
    }
}

#[cfg(not(target_vendor = "apple"))]
fn discard() {
    // SAFETY: the set is readable, the information may be null, and all zeros is no time.
    unsafe { sigtimedwait(&only(), ptr::null_mut(), &mem::zeroed()) };
}

/// macOS has no `sigtimedwait`.
#[cfg(target_vendor = "apple")]
fn discard() {
    // SAFETY: the set is writable.
    if has_sigpipe(|set| unsafe { libc::sigpending(set) }) {
        // SAFETY: the set is readable, and the number is writable.
        unsafe { libc::sigwait(&only(), &mut 0) };
    }
}

/// The set that holds `SIGPIPE` alone.
fn only() -> sigset_t {
    // SAFETY: all zeros is the empty set, and it is writable.
    unsafe {
        let mut set = mem::zeroed();
        libc::sigaddset(&mut set, SIGPIPE);
        set
    }
}

fn has_sigpipe(fill: impl FnOnce(&mut sigset_t) -> c_int) -> bool {
    let mut set = only();
    // SAFETY: the set is valid.
    fill(&mut set) == 0 && unsafe { libc::sigismember(&set, SIGPIPE) } == 1
}
