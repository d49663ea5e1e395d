//! The ring itself, where the `io-uring` crate knows the kernel's layouts.

use std::ops::Deref;
use std::process;

use io_uring::{IoUring, opcode, types};

use super::{ENTRIES, SendRequest};
use crate::sys::Errno;

pub struct Ring {
    uring: IoUring,
    /// A child shares the queues with its parent, so it must keep off them.
    process: u32,
}

impl Ring {
    pub fn open() -> Result<Self, Errno> {
        // This flag also rules out kernels from before 5.18, some of which ignore `MSG_DONTWAIT`.
        let uring = IoUring::builder().setup_submit_all().build(ENTRIES as u32);
        let uring = uring.map_err(|error| Errno::from_raw(error.raw_os_error().unwrap_or(0)))?;
        Ok(Self { uring, process: process::id() })
    }

    pub(super) fn is_ours(&self) -> bool {
        self.process == process::id()
    }

    /// Sends what it can, and says whether the kernel took all. If not, the ring is of no more use.
    ///
    /// # Safety
    /// After `false`, the ring is never entered again.
    pub(super) unsafe fn submit<B: Deref<Target = [u8]>>(
        &mut self,
        sends: &mut [SendRequest<B>],
    ) -> bool {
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
