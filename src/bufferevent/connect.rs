//! Connecting: waiting for the resolver, and trying the addresses that it found.

use std::cell::{Cell, RefCell};
use std::ffi::c_int;
use std::net::SocketAddr;

use super::{BufferEvent, Connect, Direction, Events, Failed, Kind, Pause, Result};
use crate::mem::{Method, Shared};
use crate::sys::net::{self, SocketAddress};
use crate::sys::{Errno, Fd, c, fd};

#[derive(Default)]
pub(super) struct Record {
    cancel_lookup: Cell<Option<Method>>,
    dns_error: Cell<c_int>,
    /// The bottom of a stack keeps this and `fallback`, since it hears first of a failed connect.
    address: Cell<Option<SocketAddress>>,
    fallback: RefCell<Option<Fallback>>,
}

/// What is left to try if the connect in progress fails (RFC 1123, section 2.3).
struct Fallback {
    addresses: std::vec::IntoIter<SocketAddr>,
    /// Whether the socket was made for this connect. The program's own is never replaced.
    owns_socket: bool,
    /// What the program is told if all fail: the error that it would get from libevent.
    first_error: Option<Errno>,
}

impl BufferEvent {
    /// Starts to connect, on a new socket if there is none. A failure leaves its cause in `errno`.
    pub fn connect(&self, address: &SocketAddress) -> Result {
        let _entered = self.enter();
        self.connect_with(address, start_connect)
    }

    fn connect_with(
        &self,
        address: &SocketAddress,
        start: fn(Fd, &SocketAddress) -> std::result::Result<Connect, Errno>,
    ) -> Result {
        self.update_bottom_record(|record| record.address.set(Some(*address)))?;
        let present = self.fd();
        if present >= 0 {
            return self.await_connect(present, start(present, address)?);
        }
        let socket = new_socket(address)?;
        match self.await_connect(socket.raw(), start(socket.raw(), address)?) {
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

    /// The last address that was tried, whatever came of it.
    pub fn connect_address(&self) -> Option<SocketAddress> {
        let _guard = self.lock.guard();
        let bottom = self.bottom();
        let _bottom_guard = bottom.lock.guard();
        bottom.extras()?.connecting.address.get()
    }

    /// Starts to connect to the first of `addresses` that does not fail at once.
    fn connect_to_any(&self, mut addresses: Vec<SocketAddr>) -> Result {
        let owns_socket = self.fd() < 0;
        if addresses.len() > 1 && !owns_socket {
            let family = family_of(self.fd());
            let fits =
                |address: &SocketAddr| Some(SocketAddress::from(*address).family()) == family;
            if addresses.iter().any(fits) {
                addresses.retain(fits);
            }
        }
        if let [only] = addresses[..] {
            return self.connect(&only.into());
        }
        self.try_addresses(Fallback {
            addresses: addresses.into_iter(),
            owns_socket,
            first_error: None,
        })
    }

    pub(super) fn has_next_address(&self) -> bool {
        self.extras().is_some_and(|extras| {
            extras.connecting.fallback.borrow().as_ref().is_some_and(|it| it.addresses.len() > 0)
        })
    }

    /// The connect in progress has failed with `error`. Starts one to the next address, or else
    /// gives the error to report.
    pub(super) fn try_next_address(&self, error: Errno) -> std::result::Result<(), Errno> {
        let mut fallback = self.take_fallback().ok_or(error)?;
        let first_error = *fallback.first_error.get_or_insert(error);
        self.try_addresses(fallback).map_err(|Failed| first_error)
    }

    fn try_addresses(&self, mut fallback: Fallback) -> Result {
        while let Some(address) = fallback.addresses.next().map(SocketAddress::from) {
            let is_socket_used = fallback.first_error.is_some() && self.fd() >= 0;
            if (!is_socket_used || self.reset_socket(&address, fallback.owns_socket).is_ok())
                && self.connect_with(&address, start_connect_unless_refused).is_ok()
            {
                return self
                    .update_bottom_record(|record| _ = record.fallback.replace(Some(fallback)));
            }
            fallback.first_error.get_or_insert(Errno::last());
        }
        Err(fallback.first_error.unwrap_or(Errno::EADDRNOTAVAIL).into())
    }

    /// Makes the descriptor fit for another connect. If it can, it keeps the socket, and so the
    /// options and the local address that the program gave it; if not, it keeps the number.
    fn reset_socket(&self, address: &SocketAddress, may_replace: bool) -> Result {
        let old = self.fd();
        if family_of(old) == Some(address.family()) && net::disconnect(old).is_ok() {
            return Ok(());
        }
        let new = may_replace.then(|| new_socket(address)).ok_or(Errno::EAFNOSUPPORT)??;
        self.replace_fd(-1)?;
        let renumbered = fd::duplicate_from(new.raw(), old).unwrap_or(new);
        self.set_fd(renumbered.raw())?;
        renumbered.into_raw();
        Ok(())
    }

    fn take_fallback(&self) -> Option<Fallback> {
        self.extras()?.connecting.fallback.take()
    }

    fn update_bottom_record(&self, change: impl FnOnce(&Record)) -> Result {
        let bottom = self.bottom();
        let _guard = bottom.lock.guard();
        change(&bottom.make_extras().map_err(|_| Errno::ENOMEM)?.connecting);
        Ok(())
    }

    fn bottom(&self) -> Shared<Self> {
        self.layers().last().unwrap_or_else(|| self.shared())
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

    /// Connects to one of the addresses found, or reports the resolver's error.
    pub fn finish_lookup(&self, outcome: std::result::Result<Vec<SocketAddr>, c_int>) {
        let _entered = self.enter();
        let Some(_cancel) = self.end_lookup() else { return };
        let connecting = outcome.map_err(|code| {
            self.extras().inspect(|extras| extras.connecting.dns_error.set(code));
            Failed
        });
        if connecting.and_then(|addresses| self.connect_to_any(addresses)).is_err() {
            self.report_event(Events::ERROR);
        }
    }

    /// Also forgets the addresses that an earlier lookup has left to try.
    pub(super) fn cancel_lookup(&self) {
        self.take_fallback();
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

fn new_socket(address: &SocketAddress) -> std::result::Result<fd::OwnedFd, Errno> {
    net::socket(address.family(), c::SOCK_STREAM | net::SOCK_NONBLOCK)
}

fn family_of(socket: Fd) -> Option<c_int> {
    net::local_address(socket).ok().map(|address| address.family())
}

/// Where there are other addresses to try, a refusal is not yet the program's business.
fn start_connect_unless_refused(
    fd: Fd,
    address: &SocketAddress,
) -> std::result::Result<Connect, Errno> {
    match start_connect(fd, address)? {
        Connect::Refused => Err(Errno::ECONNREFUSED),
        started => Ok(started),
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
