//! Messages over TCP, each after its two-byte length (RFC 1035, section 4.2.2).
//!
//! This is no bufferevent because a resolver must not raise `SIGPIPE`, must close its socket at
//! once, and must keep to the system calls that a sandboxed program allows it.

use std::cell::{Cell, RefCell};

use crate::error::Failed;
use crate::event::{Base, OwnedEvent, What};
use crate::mem::{Shared, TryGrowVec};
use crate::sys::fd::{self, OwnedFd};
use crate::sys::{Errno, Fd, net};

const PREFIX_LEN: usize = 2;

/// Memory for a message is taken in steps of this size, as its bytes arrive.
const READ_STEP: usize = 4096;

/// Why a stream can carry no more.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum StreamError {
    EndOfInput,
    Failed,
}

/// A connection that is a field of a shared owner, whose lock guards it.
#[derive(Default)]
pub(super) struct Stream {
    readable: OwnedEvent,
    writable: OwnedEvent,
    socket: RefCell<Option<OwnedFd>>,
    /// The part of one message, length included, that has come.
    input: Cell<Vec<u8>>,
    output: RefCell<Vec<u8>>,
}

impl Stream {
    /// Starts reading a non-blocking socket, which may still be connecting.
    pub fn open<T: 'static>(
        &self,
        base: &Shared<Base>,
        owner: &Shared<T>,
        socket: OwnedFd,
        on_ready: impl Fn(&Shared<T>, What) + Copy + 'static,
    ) -> Result<(), Failed> {
        self.readable.bind(base, owner, socket.raw(), What::READ | What::PERSIST, on_ready);
        self.writable.bind(base, owner, socket.raw(), What::WRITE, on_ready);
        self.socket.replace(Some(socket));
        self.readable.add(None)
    }

    pub fn is_open(&self) -> bool {
        self.socket.borrow().is_some()
    }

    pub fn close(&self) {
        self.readable.delete();
        self.writable.delete();
        self.socket.take();
        self.input.take();
        self.output.take();
    }

    pub fn set_reading(&self, reading: bool) -> Result<(), Failed> {
        if reading && self.is_open() {
            return self.readable.add(None);
        }
        self.readable.delete();
        Ok(())
    }

    pub fn has_output(&self) -> bool {
        !self.output.borrow().is_empty()
    }

    /// Queues a message. The owner is told when to [`Self::flush`] it.
    pub fn queue(&self, message: &[u8]) -> Result<(), Failed> {
        let len = u16::try_from(message.len()).ok().filter(|_| self.is_open()).ok_or(Failed)?;
        self.writable.add(None)?;
        let mut output = self.output.borrow_mut();
        output.try_reserve(PREFIX_LEN + message.len())?;
        output.try_extend_from_slice(&len.to_be_bytes())?;
        Ok(output.try_extend_from_slice(message)?)
    }

    /// Writes what the socket takes.
    pub fn flush(&self) -> Result<(), StreamError> {
        let mut output = self.output.borrow_mut();
        if !output.is_empty() {
            match net::send_without_signal(self.fd()?, &output) {
                Ok(sent) => _ = output.drain(..sent),
                Err(Errno::EAGAIN | Errno::EINTR) => {}
                Err(_) => return Err(StreamError::Failed),
            }
        }
        if output.is_empty() {
            self.writable.delete();
            return Ok(());
        }
        self.writable.add(None).map_err(|_| StreamError::Failed)
    }

    /// The next message, once it has all come.
    pub fn receive(&self) -> Result<Option<Vec<u8>>, StreamError> {
        let mut input = self.input.take();
        loop {
            let have = input.len();
            let len = input.first_chunk().map_or(0, |&prefix| u16::from_be_bytes(prefix));
            let missing = PREFIX_LEN + usize::from(len) - have;
            if missing == 0 {
                input.drain(..PREFIX_LEN);
                return Ok(Some(input));
            }
            input.try_grow_to(have + missing.min(READ_STEP)).map_err(|_| StreamError::Failed)?;
            match fd::read(self.fd()?, &mut input[have..]) {
                Ok(0) => return Err(StreamError::EndOfInput),
                Ok(count) => input.truncate(have + count),
                Err(Errno::EAGAIN | Errno::EINTR) => {
                    input.truncate(have);
                    self.input.set(input);
                    return Ok(None);
                }
                Err(_) => return Err(StreamError::Failed),
            }
        }
    }

    fn fd(&self) -> Result<Fd, StreamError> {
        self.socket.borrow().as_ref().map(OwnedFd::raw).ok_or(StreamError::Failed)
    }
}
