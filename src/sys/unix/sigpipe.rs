//! Keeping `SIGPIPE` from the program during a write that has no `MSG_NOSIGNAL`.

use std::{mem, ptr};

use nix::sys::signal::{SIGPIPE, SigSet, SigmaskHow};

use super::Errno;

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
    unsafe { libc::sigaction(libc::SIGPIPE, ptr::null(), &mut action) };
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
        let old_mask = SigSet::from(SIGPIPE).thread_swap_mask(SigmaskHow::SIG_BLOCK);
        let was_blocked = old_mask.is_ok_and(|mask| mask.contains(SIGPIPE));
        Self { was_blocked, was_pending: was_blocked && is_pending() }
    }
}

impl Drop for Blocked {
    fn drop(&mut self) {
        let errno = Errno::last_raw();
        if !self.was_pending {
            discard();
        }
        if !self.was_blocked {
            let _ = SigSet::from(SIGPIPE).thread_unblock();
        }
        Errno::set_raw(errno);
    }
}

fn is_pending() -> bool {
    let mut set = *SigSet::empty().as_ref();
    // SAFETY: the set is valid and writable.
    unsafe { libc::sigpending(&mut set) == 0 && libc::sigismember(&set, libc::SIGPIPE) == 1 }
}

#[cfg(not(target_vendor = "apple"))]
fn discard() {
    // A cancellation point, so `pthread_cancel` unwinds out of it.
    unsafe extern "C-unwind" {
        #[cfg_attr(target_os = "netbsd", link_name = "__sigtimedwait50")]
        fn sigtimedwait(
            set: *const libc::sigset_t,
            info: *mut libc::siginfo_t,
            limit: *const libc::timespec,
        ) -> std::ffi::c_int;
    }
    let no_time = super::clock::to_timespec(0);
    // SAFETY: the set and the time are readable, and the information may be null.
    unsafe { sigtimedwait(SigSet::from(SIGPIPE).as_ref(), ptr::null_mut(), &no_time) };
}

/// macOS has no `sigtimedwait`.
#[cfg(target_vendor = "apple")]
fn discard() {
    if is_pending() {
        let _ = SigSet::from(SIGPIPE).wait();
    }
}
