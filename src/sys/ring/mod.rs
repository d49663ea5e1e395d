//! Many sends in one system call, through io_uring.
//!
//! No send may wait, so each has ended by the time the call returns. The kernel keeps neither a
//! buffer nor a socket beyond it, and starts no thread.

use std::mem::ManuallyDrop;
use std::ops::Deref;

use super::transfer::{self, FdKind};
use super::{Errno, Fd};

cfg_select! {
    all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")) => {
        mod uring;
        pub use uring::Ring;
    }
    _ => {
        mod absent;
        pub use absent::Ring;
    }
}

const ENTRIES: usize = 128;

/// One send and, once it has been made, its result.
pub struct SendRequest<B> {
    fd: Fd,
    bytes: B,
    sent: Option<Result<usize, Errno>>,
}

impl<B> SendRequest<B> {
    pub fn new(fd: Fd, bytes: B) -> Self {
        Self { fd, bytes, sent: None }
    }

    /// A send that was not made reads as one that would have blocked.
    pub fn sent(&self) -> Result<usize, Errno> {
        self.sent.unwrap_or(Err(Errno::EAGAIN))
    }
}

/// Sends every request: together if there are several and `ring` works, else one by one.
pub fn send_all<B: Deref<Target = [u8]>>(ring: &mut Option<Ring>, sends: &mut [SendRequest<B>]) {
    for sends in sends.chunks_mut(ENTRIES) {
        let usable = ring.as_mut().filter(|ring| sends.len() > 1 && ring.is_ours());
        // SAFETY: a ring that fails is given up.
        if usable.is_some_and(|ring| !unsafe { ring.submit(sends) }) {
            // The program may have closed the descriptor, and have another by that number.
            let _abandoned = ManuallyDrop::new(ring.take());
        }
        for send in sends.iter_mut().filter(|send| send.sent.is_none()) {
            send.sent = Some(transfer::send(send.fd, FdKind::Socket, &send.bytes));
        }
    }
}
