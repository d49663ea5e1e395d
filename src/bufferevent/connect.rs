//! Connecting, and waiting for the resolver before that.

use std::cell::Cell;
use std::ffi::c_int;

use super::{BufferEvent, Connect, Direction, Events, Failed, Kind, Pause, Result};
use crate::mem::Method;
use crate::sys::net::{self, SocketAddress};
use crate::sys::{Errno, Fd};

#[derive(Default)]
pub(super) struct Record {
    address: Cell<Option<SocketAddress>>,
    cancel_lookup: Cell<Option<Method>>,
    dns_error: Cell<c_int>,
}

impl BufferEvent {
    /// Starts to connect, on a new socket if there is none. A failure leaves its cause in `errno`.
    pub fn connect(&self, address: &SocketAddress) -> Result {
        let _entered = self.enter();
        let record = &self.make_extras().map_err(|_| Errno::ENOMEM)?.connecting;
        record.address.set(Some(*address));
        let present = self.fd();
        if present >= 0 {
            return self.await_connect(present, start_connect(present, address)?);
        }
        let socket = net::socket(address.family(), libc::SOCK_STREAM | net::SOCK_NONBLOCK)?;
        match self.await_connect(socket.raw(), start_connect(socket.raw(), address)?) {
            Ok(()) => _ = socket.into_raw(),
            Err(Failed) => return self.set_fd(-1).and(Err(Failed)),
        }
        Ok(())
    }

    /// Waits for a connect that the program has started on the descriptor.
    pub fn assume_connecting(&self) -> Result {
        let _entered = self.enter();
        match self.fd() {
            ..0 => Err(Failed),
            fd => self.await_connect(fd, Connect::InProgress),
        }
    }

    fn await_connect(&self, fd: Fd, connect: Connect) -> Result {
        self.set_fd(fd)?;
        self.ops().connect_started(self, connect)
    }

    /// The last address given to [`Self::connect`], whatever came of it.
    pub fn connect_address(&self) -> Option<SocketAddress> {
        let _guard = self.lock.guard();
        self.extras()?.connecting.address.get()
    }

    /// The resolver's error code from the last lookup, or 0.
    pub fn dns_error(&self) -> c_int {
        let _guard = self.lock.guard();
        self.extras().map_or(0, |extras| extras.connecting.dns_error.get())
    }

    /// Pauses I/O and timers until the lookup is finished or abandoned. If the bufferevent is
    /// freed, given a descriptor or sent on another lookup first, it calls `cancel` instead.
    pub fn begin_lookup(&self, cancel: Method) -> Result {
        let _entered = self.enter();
        let record = &self.make_extras()?.connecting;
        self.cancel_lookup();
        record.dns_error.set(0);
        record.cancel_lookup.set(Some(cancel));
        self.begin_call();
        Direction::BOTH.into_iter().for_each(|direction| self.pause(direction, Pause::LOOKUP));
        Ok(())
    }

    /// Connects to the address found, or reports the resolver's error.
    pub fn finish_lookup(&self, outcome: std::result::Result<&SocketAddress, c_int>) {
        let _entered = self.enter();
        let Some(_cancel) = self.end_lookup() else { return };
        let connecting = outcome.map_err(|code| {
            self.extras().inspect(|extras| extras.connecting.dns_error.set(code));
            Failed
        });
        if connecting.and_then(|address| self.connect(address)).is_err() {
            self.report_event(Events::ERROR);
        }
    }

    pub(super) fn cancel_lookup(&self) {
        if let Some(cancel) = self.end_lookup() {
            cancel.call(());
        }
    }

    pub(super) fn is_looking_up(&self) -> bool {
        self.paused(Direction::Write).contains(Pause::LOOKUP)
    }

    fn end_lookup(&self) -> Option<Method> {
        let cancel = self.extras()?.connecting.cancel_lookup.take()?;
        for direction in Direction::BOTH {
            // With no descriptor there is nothing to resume, and waiting on none would keep the
            // loop alive after a failure.
            if matches!(self.kind, Kind::Socket(_)) && self.fd() < 0 {
                self.forget_pause(direction, Pause::LOOKUP);
            } else {
                self.resume(direction, Pause::LOOKUP);
            }
        }
        self.end_call();
        Some(cancel)
    }
}

fn start_connect(fd: Fd, address: &SocketAddress) -> std::result::Result<Connect, Errno> {
    match net::connect(fd, address) {
        Ok(()) => Ok(Connect::Done),
        Err(Errno::EINPROGRESS | Errno::EINTR) => Ok(Connect::InProgress),
        Err(Errno::ECONNREFUSED) => Ok(Connect::Refused),
        Err(errno) => Err(errno),
    }
}
