//! The transport on a descriptor: a socket, or anything else that can be polled.
//!
//! Each time the descriptor is reported ready there is one read or one write, and one callback for
//! it. Programs count on that for their flow control, and for sharing the loop between connections.

pub(super) mod batch;

use std::cell::Cell;
use std::convert::identity;

use super::{
    BufferEvent, Connect, Direction, Directions, Events, Kind, Options, Pause, Result, Transport,
    Trigger,
};
use crate::buffer::{End, FdKind};
use crate::event::Base;
use crate::mem::{Shared, SpareBlock};
use crate::sys::net::SocketOption;
use crate::sys::{self, Errno, Fd, c, transfer};

#[derive(Default)]
pub(super) struct Socket {
    /// Found out at the descriptor's first transfer.
    fd_type: Cell<Option<FdType>>,
    is_connecting: Cell<bool>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum FdType {
    Stream,
    /// The kernel discards whatever part of a message one read does not take.
    Datagram,
    /// A pipe or a terminal, for example.
    NotASocket,
}

impl BufferEvent {
    /// Without a `base` it uses the current one, if there is one, until [`Self::set_base`].
    pub fn socket(base: Option<&Shared<Base>>, fd: Fd, options: Options) -> Result<Shared<Self>> {
        let bev = Self::new(base, options, Kind::Socket(Socket::default()))?;
        if options.contains(Options::THREADSAFE) {
            bev.enable_locking()?;
        }
        bev.output.set_drains_to_fd(true);
        bev.freeze_far_ends();
        bev.assign_events(fd);
        bev.hand_over();
        Ok(bev)
    }

    /// Spares a socket bufferevent from asking what its present descriptor is.
    pub fn note_stream_socket(&self) {
        self.transport().inspect(|socket: &&Socket| socket.fd_type.set(Some(FdType::Stream)));
    }
}

impl Socket {
    #[inline]
    fn fd_type(&self, fd: Fd) -> FdType {
        let fd_type = self.fd_type.get().unwrap_or_else(|| match SocketOption::TYPE.get(fd) {
            Ok(c::SOCK_STREAM) => FdType::Stream,
            Ok(_) => FdType::Datagram,
            Err(_) => FdType::NotASocket,
        });
        self.fd_type.set(Some(fd_type));
        fd_type
    }

    #[inline]
    fn fd_kind(&self, fd: Fd) -> FdKind {
        if self.fd_type(fd) == FdType::NotASocket { FdKind::Other } else { FdKind::Socket }
    }

    #[inline(always)]
    fn read(&self, bev: &BufferEvent) {
        let room = bev.input_room().unwrap_or(usize::MAX);
        if room == 0 {
            return bev.pause(Direction::Read, Pause::WATERMARK);
        }
        let len = room.min(bev.allowance(Direction::Read)).min(bev.largest_read());
        if len == 0 || bev.is_paused(Direction::Read) {
            return;
        }
        let fd = bev.event(Direction::Read).fd();
        let Some(base) = bev.base() else { return };
        // While we waited for its lock, another thread may have moved it to the base of another loop.
        let own_spare = SpareBlock::default();
        let spare = if bev.lock.is_enabled() { &own_spare } else { &base.spare_block };
        bev.input.freeze(End::Back);
        let result = match self.fd_type(fd) {
            FdType::Datagram => read_datagram(bev, fd),
            _ => bev.input.read_from(fd, self.fd_kind(fd), len, spare),
        };
        match result {
            Ok(0) => bev.fail(Direction::Read, Events::EOF),
            Ok(count) => {
                bev.spend(Direction::Read, count);
                bev.report_read();
            }
            // A refusal here is a datagram socket hearing of an earlier send; it can go on.
            Err(Errno::EAGAIN | Errno::EINTR | Errno::ECONNREFUSED) => {}
            Err(errno) => {
                errno.set();
                bev.fail(Direction::Read, Events::ERROR);
            }
        }
    }

    #[inline(always)]
    fn write(&self, bev: &BufferEvent) {
        let limit = bev.allowance(Direction::Write);
        if bev.is_paused(Direction::Write) || batch::join(bev) {
            return;
        }
        // With no output, this is the one write callback that enabling writing promises.
        if !bev.output.is_empty() {
            let fd = bev.event(Direction::Write).fd();
            bev.output.freeze(End::Front);
            match bev.output.write_to(fd, self.fd_kind(fd), limit) {
                Ok(0) => return bev.fail(Direction::Write, Events::EOF),
                Ok(count) => bev.spend(Direction::Write, count),
                Err(Errno::EAGAIN | Errno::EINTR) => return,
                Err(errno) => {
                    errno.set();
                    return bev.fail(Direction::Write, Events::ERROR);
                }
            }
        }
        if bev.output.is_empty() {
            bev.disarm(Direction::Write);
        }
        bev.report_write();
    }

    /// The connect has ended one way or the other, or the wake-up was spurious.
    #[inline(never)]
    fn finish_connect(&self, bev: &BufferEvent) {
        match SocketOption::ERROR.get(self.fd(bev)) {
            Ok(0) => {}
            result => match result.map_or_else(identity, Errno::from_raw) {
                Errno::EINPROGRESS | Errno::EINTR => return,
                error => return self.fail_connect(bev, error),
            },
        }
        self.is_connecting.set(false);
        bev.report_event(Events::CONNECTED);
        if self.is_connecting.get() {
            // The callback has begun another.
        } else if bev.is_running(Direction::Write) && !bev.output.is_empty() {
            self.write(bev);
        } else {
            bev.disarm(Direction::Write);
        }
    }

    #[cold]
    fn fail_connect(&self, bev: &BufferEvent, error: Errno) {
        let Err(error) = bev.try_next_address(error) else { return };
        self.is_connecting.set(false);
        Direction::BOTH.into_iter().for_each(|direction| bev.disarm(direction));
        error.set();
        bev.report_event(Events::ERROR);
    }
}

/// Takes a whole message, even past the high watermark or the rate limit. One that is longer than
/// the limit on a single read gives `EMSGSIZE`.
#[inline(never)]
fn read_datagram(bev: &BufferEvent, fd: Fd) -> std::result::Result<usize, Errno> {
    bev.input.fill(bev.largest_datagram(), |room| transfer::receive_datagram(fd, room))
}

impl Transport for Socket {
    fn start(&self, bev: &BufferEvent, directions: Directions) -> Result {
        directions.each().try_for_each(|direction| bev.arm(direction))
    }

    fn stop(&self, bev: &BufferEvent, directions: Directions) -> Result {
        if directions.contains(Directions::READ) {
            bev.disarm(Direction::Read);
        }
        if directions.contains(Directions::WRITE) && !self.is_connecting.get() {
            bev.disarm(Direction::Write);
        }
        Ok(())
    }

    fn output_added(&self, bev: &BufferEvent) {
        if bev.is_running(Direction::Write) && !bev.is_armed(Direction::Write) {
            let _ = bev.arm(Direction::Write);
        }
    }

    fn timeouts_changed(&self, bev: &BufferEvent) -> Result {
        bev.rearm_pending()
    }

    #[inline(always)]
    fn on_event(&self, bev: &BufferEvent, direction: Direction, timed_out: bool) {
        match direction {
            _ if timed_out && self.is_connecting.get() && bev.has_next_address() => {
                self.fail_connect(bev, Errno::ETIMEDOUT);
            }
            _ if timed_out => bev.fail(direction, Events::TIMEOUT),
            // Also when it shows as readable first: nothing may come before the outcome.
            _ if self.is_connecting.get() => self.finish_connect(bev),
            Direction::Read => self.read(bev),
            Direction::Write => self.write(bev),
        }
    }

    fn set_fd(&self, bev: &BufferEvent, fd: Fd) -> Result {
        bev.assign_events(fd);
        self.fd_type.set(None);
        self.is_connecting.set(false);
        // Until the next transfer, so that a program can discard what the old one left.
        bev.input.unfreeze(End::Back);
        bev.output.unfreeze(End::Front);
        if fd >= 0 {
            let _ = bev.enable(bev.enabled());
        }
        Ok(())
    }

    fn connect_started(&self, bev: &BufferEvent, connect: Connect) -> Result {
        match connect {
            Connect::InProgress => bev.arm(Direction::Write)?,
            Connect::Done => bev.trigger(Directions::WRITE, Trigger::DEFER),
            Connect::Refused => {
                bev.disable(Directions::all())?;
                Errno::ECONNREFUSED.set();
                bev.trigger_event(Events::ERROR, Trigger::DEFER);
            }
        }
        self.is_connecting.set(connect != Connect::Refused);
        Ok(())
    }

    fn abandon_connect(&self) {
        self.is_connecting.set(false);
    }

    fn has_priority(&self) -> bool {
        true
    }

    fn finish_output(&self, bev: &BufferEvent) -> Result<bool> {
        let is_waiting = self.is_connecting.get() || bev.is_looking_up();
        if !is_waiting && !bev.output.is_empty() && self.fd(bev) < 0 {
            return Err(Errno::ENOTCONN.into());
        }
        Ok(!is_waiting && bev.output.is_empty())
    }

    fn teardown(&self, bev: &BufferEvent) {
        let fd = self.fd(bev);
        if fd >= 0 && bev.options.contains(Options::CLOSE_ON_FREE) {
            let _ = sys::fd::close(fd);
        }
    }
}
