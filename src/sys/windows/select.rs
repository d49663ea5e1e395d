//! Winsock's `select`, with sets of any size.

use std::collections::TryReserveError;
use std::ptr;

use windows_sys::Win32::Networking::WinSock as ws;
use windows_sys::Win32::System::Threading::Sleep;

use super::clock::{self, Micros};
use super::errno::counted;
use super::{Errno, Fd, time};

/// An `fd_set`: a count, which takes the room of a socket, and then the sockets.
#[derive(Default)]
pub struct SocketSet(Vec<Fd>);

impl SocketSet {
    pub fn with_room_for(most: usize) -> Result<Self, TryReserveError> {
        let mut words = Vec::new();
        words.try_reserve_exact(1 + most)?;
        Ok(Self(words))
    }

    /// Makes `sockets` the members, as far as there is room.
    pub fn fill(&mut self, sockets: impl Iterator<Item = Fd>) {
        let room = self.0.capacity();
        self.0.clear();
        self.0.extend([0].into_iter().chain(sockets).take(room));
        if let Some((count, members)) = self.0.split_first_mut() {
            *count = members.len() as Fd;
        }
    }

    pub fn members(&self) -> &[Fd] {
        self.0.split_first().map_or(&[], |(&count, sockets)| &sockets[..count as u32 as usize])
    }

    fn as_fd_set(&mut self) -> *mut ws::FD_SET {
        if self.members().is_empty() { ptr::null_mut() } else { self.0.as_mut_ptr().cast() }
    }
}

/// Leaves in the sets those sockets that are readable, are writable, and have failed to connect.
pub fn select(sets: &mut [SocketSet; 3], limit: Option<Micros>) -> Result<(), Errno> {
    let milliseconds = time::milliseconds(limit);
    let [read, write, failed] = sets.each_mut().map(SocketSet::as_fd_set);
    // Winsock refuses to wait for nothing.
    if [read, write, failed].iter().all(|set| set.is_null()) {
        // SAFETY: no memory is involved.
        unsafe { Sleep(milliseconds) };
        return Ok(());
    }
    let limit = limit.map(|_| clock::to_timeval(Micros::from(milliseconds) * 1000));
    let limit = limit.as_ref().map_or(ptr::null(), ptr::from_ref).cast();
    // SAFETY: each set is null or as long as its count says, and `limit` is null or readable.
    counted(|| unsafe { ws::select(0, read, write, failed, limit) }).map(drop)
}

pub(super) fn has_failed_to_connect(fd: Fd) -> bool {
    let (mut set, no_time) =
        (ws::FD_SET { fd_count: 1, ..Default::default() }, ws::TIMEVAL::default());
    set.fd_array[0] = super::fd::socket(fd);
    // SAFETY: the set and the time are ours, and the other sets may be null.
    counted(|| unsafe { ws::select(0, ptr::null_mut(), ptr::null_mut(), &mut set, &no_time) })
        == Ok(1)
}
