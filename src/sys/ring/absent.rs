//! The ring on a platform without io_uring: it cannot be opened, so each send is made singly.

use super::SendRequest;
use crate::sys::Errno;

pub enum Ring {}

impl Ring {
    pub fn open() -> Result<Self, Errno> {
        Err(Errno::ENOSYS)
    }

    pub(super) fn is_ours(&self) -> bool {
        match *self {}
    }

    pub(super) unsafe fn submit<B>(&mut self, _: &mut [SendRequest<B>]) -> bool {
        match *self {}
    }
}
