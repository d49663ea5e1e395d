//! What carries a session's records: a descriptor, or a stream of ours.

use std::cell::Cell;

use crate::sys::transfer::{self, FdKind};
use crate::sys::{Errno, Fd, Room};

/// Bytes that come from and go to Rust code. `EAGAIN` means that there are none, or no room, yet.
pub trait Stream {
    /// Fills at least one byte of `room`.
    fn receive(&self, room: &mut Room<'_>) -> Result<(), Errno>;
    /// Takes at least one of `bytes`, and says how many.
    fn send(&self, bytes: &[u8]) -> Result<usize, Errno>;
    /// The bytes that wait to be received, and those sent that have not yet left.
    fn backlog(&self) -> [usize; 2];
}

/// It stands in for a TLS library's own socket code, whose writes raise `SIGPIPE`.
pub struct Channel {
    pub(super) carrier: Carrier,
    /// The last read met the end of the file.
    pub(super) is_at_end: Cell<bool>,
    traffic: [Cell<u64>; 2],
    caller: Cell<Caller>,
}

pub(super) enum Carrier {
    Descriptor { fd: Cell<Fd>, close_on_drop: Cell<bool> },
    Stream(Box<dyn Stream>),
}

/// Who has called the TLS library.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Caller {
    /// The descriptor behaves as it would without us.
    Program,
    /// The descriptor never blocks, and its end of file looks like `EAGAIN`. OpenSSL 3 would answer
    /// that with a fatal alert, and a peer that has only half-closed could be sent nothing more.
    Loop,
}

impl Channel {
    pub fn descriptor(fd: Fd) -> Self {
        Self::new(Carrier::Descriptor { fd: Cell::new(fd), close_on_drop: Cell::new(false) })
    }

    pub fn stream(stream: Box<dyn Stream>) -> Self {
        Self::new(Carrier::Stream(stream))
    }

    fn new(carrier: Carrier) -> Self {
        let caller = Cell::new(Caller::Program);
        Self { carrier, is_at_end: Cell::new(false), traffic: Default::default(), caller }
    }

    /// Comes before each of our calls into the TLS library.
    pub(super) fn begin_call(&self) {
        self.caller.set(Caller::Loop);
        self.is_at_end.set(false);
    }

    /// Says whether the call met the end of the file.
    pub(super) fn end_call(&self) -> bool {
        self.caller.set(Caller::Program);
        self.is_at_end.get()
    }

    /// The bytes received and sent so far.
    pub(super) fn traffic(&self) -> [u64; 2] {
        self.traffic.each_ref().map(Cell::get)
    }

    /// Gives the number of bytes, which is 0 at the end of the file.
    pub(super) fn receive(&self, room: &mut Room<'_>) -> Result<usize, Errno> {
        match &self.carrier {
            Carrier::Stream(stream) => stream.receive(room)?,
            Carrier::Descriptor { fd, .. } => {
                self.transfer(|kind| transfer::receive(fd.get(), kind, room))?;
            }
        }
        self.traffic[0].update(|total| total + room.filled() as u64);
        self.is_at_end.set(room.filled() == 0);
        match (room.filled(), self.caller.get()) {
            (0, Caller::Loop) => Err(Errno::EAGAIN),
            (count, _) => Ok(count),
        }
    }

    pub(super) fn send(&self, bytes: &[u8]) -> Result<usize, Errno> {
        let count = match &self.carrier {
            Carrier::Stream(stream) => stream.send(bytes)?,
            Carrier::Descriptor { fd, .. } => {
                self.transfer(|kind| transfer::send(fd.get(), kind, bytes))?
            }
        };
        self.traffic[1].update(|total| total + count as u64);
        Ok(count)
    }

    /// Gives `EAGAIN` for each error that is worth another try.
    fn transfer<T>(&self, mut call: impl FnMut(FdKind) -> Result<T, Errno>) -> Result<T, Errno> {
        let may_block = self.caller.get() == Caller::Program;
        let result = match call(if may_block { FdKind::Unknown } else { FdKind::Socket }) {
            Err(Errno::ENOTSOCK) => call(FdKind::Other),
            result => result,
        };
        result.map_err(|errno| match errno {
            Errno::EINTR | Errno::ENOTCONN | Errno::EINPROGRESS | Errno::EALREADY => Errno::EAGAIN,
            errno => errno,
        })
    }
}

impl Drop for Channel {
    fn drop(&mut self) {
        if let Carrier::Descriptor { fd, close_on_drop } = &self.carrier
            && close_on_drop.get()
        {
            let _ = crate::sys::fd::close(fd.get());
        }
    }
}
