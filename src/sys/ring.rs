//! Many sends in one system call, through io_uring.
//!
//! No send may wait, so each has ended by the time the call returns. The kernel keeps neither a
//! buffer nor a socket beyond it, and starts no thread.

use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::process;

use io_uring::{IoUring, opcode, types};

use super::transfer::{self, FdKind};
use super::{Errno, Fd};

pub struct Ring {
    uring: IoUring,
    /// A child shares the queues with its parent, so it must keep off them.
    process: u32,
}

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

impl Ring {
    const ENTRIES: usize = 128;

    pub fn open() -> Result<Self, Errno> {
        // This flag also rules out kernels from before 5.18, some of which ignore `MSG_DONTWAIT`.
        let uring = IoUring::builder().setup_submit_all().build(Self::ENTRIES as u32);
        let uring = uring.map_err(|error| Errno::from_raw(error.raw_os_error().unwrap_or(0)))?;
        Ok(Self { uring, process: process::id() })
    }

    /// Sends what it can, and says whether the kernel took all. If not, the ring is of no more use.
    ///
    /// # Safety
    /// After `false`, the ring is never entered again.
    unsafe fn submit<B: Deref<Target = [u8]>>(&mut self, sends: &mut [SendRequest<B>]) -> bool {
        let (submitter, mut requests, mut results) = self.uring.split();
        for (index, SendRequest { fd, bytes, .. }) in (0..).zip(&*sends) {
            let len = bytes.len().try_into().unwrap_or(u32::MAX);
            let send = opcode::Send::new(types::Fd(*fd), bytes.as_ptr(), len)
                .flags(libc::MSG_DONTWAIT | libc::MSG_NOSIGNAL);
            // SAFETY: the kernel has finished with the bytes when `submit` returns, or never starts.
            let _ = unsafe { requests.push(&send.build().user_data(index)) };
        }
        requests.sync();
        let taken = submitter.submit();
        results.sync();
        for result in results {
            let sent =
                usize::try_from(result.result()).map_err(|_| Errno::from_raw(-result.result()));
            sends[result.user_data() as usize].sent = Some(sent);
        }
        taken.is_ok_and(|taken| taken == sends.len())
    }
}

/// Sends every request: together if there are several and `ring` works, else one by one.
pub fn send_all<B: Deref<Target = [u8]>>(ring: &mut Option<Ring>, sends: &mut [SendRequest<B>]) {
    for sends in sends.chunks_mut(Ring::ENTRIES) {
        let usable = ring.as_mut().filter(|ring| sends.len() > 1 && ring.process == process::id());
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
