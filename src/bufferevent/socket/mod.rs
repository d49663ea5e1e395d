//! The transport on a descriptor: a socket, or anything else that can be polled.

mod batch;
mod reading;
mod writing;

use std::cell::Cell;

use bitflags::bitflags;

use self::reading::Reader;
pub use self::reading::SMALLEST_READ;
use super::types::FlagCell;
use super::{
    BufferEvent, Connect, Direction, Directions, Events, Kind, Options, Result, Transport, Trigger,
};
use crate::buffer::{End, FdKind};
use crate::event::{Base, Fairness};
use crate::mem::Shared;
use crate::sys::net::SocketOption;
use crate::sys::{self, Errno, Fd};

/// A transfer of this size stands for several turns of libevent's loop, and is large enough that
/// the next step should follow while its bytes are still in the processor's cache.
const BULK: usize = 65536;

#[derive(Default)]
pub(super) struct Socket {
    reader: Reader,
    traits: Cell<Traits>,
}

bitflags! {
    /// What is known about the descriptor, and where writing to it stands.
    #[derive(Clone, Copy, Default)]
    struct Traits: u16 {
        const CONNECTING = 1;
        /// A pipe or terminal: a write to it cannot be told not to block.
        const NOT_A_SOCKET = 2;
        /// Each write is one message, whose size the peer can see.
        const DATAGRAMS = 4;
        /// A write is waiting that has been neither tried nor announced to the kernel.
        const WRITE_UNTRIED = 8;
        /// The last write callback supplied more output in bulk.
        const STREAMING = 16;
        const WRITE_CALLBACK_OWED = 32;
        /// It has read a small message, and written nothing since.
        const ASKED = 64;
        /// Its write has been left to a batch. If it is tried before that has sent it, it goes alone.
        const BATCHED = 128;
        /// The kernel has been asked whether it carries datagrams.
        const TYPE_KNOWN = 256;
    }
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
        bev.public.keeper.set(&bev);
        Ok(bev)
    }
}

impl Socket {
    pub fn forget_owed_callbacks(&self) {
        self.reader.forget_owed_callbacks();
        self.traits.clear(Traits::WRITE_CALLBACK_OWED);
    }

    /// A large read may have filled the input, or emptied a bucket, where a small one would not.
    pub fn enabled_while_paused(&self, bev: &BufferEvent) {
        self.reader.restarted(bev);
    }

    fn is_connecting(&self) -> bool {
        self.traits.has(Traits::CONNECTING)
    }

    fn fd_kind(&self) -> FdKind {
        if self.traits.has(Traits::NOT_A_SOCKET) { FdKind::Other } else { FdKind::Socket }
    }

    fn keeps_transfers_small(bev: &BufferEvent) -> bool {
        bev.base().is_some_and(|base| base.keeps_transfers_small)
    }

    /// How much of a transfer of `len` bytes may be made in this turn of the loop.
    #[inline]
    fn fair_share(&self, bev: &BufferEvent, len: usize) -> usize {
        if Fairness::is_brief(len) {
            return len;
        }
        bev.base().map_or(len, |base| base.fairness.share(self.fd(bev), len))
    }

    /// The connect has ended one way or the other, or the wake-up was spurious.
    fn finish_connect(&self, bev: &BufferEvent) {
        let error = SocketOption::ERROR.get(self.fd(bev)).unwrap_or_else(|errno| errno as i32);
        if matches!(error, libc::EINPROGRESS | libc::EINTR) {
            return;
        }
        self.traits.clear(Traits::CONNECTING);
        if error != 0 {
            Direction::BOTH.into_iter().for_each(|direction| bev.disarm(direction));
            Errno::set_raw(error);
            return bev.report_event(Events::ERROR);
        }
        bev.report_event(Events::CONNECTED);
        if self.is_connecting() {
            // The callback has begun another.
        } else if bev.is_running(Direction::Write) && !bev.output.is_empty() {
            self.write_when_ready(bev);
        } else {
            bev.disarm(Direction::Write);
        }
    }
}

impl Transport for Socket {
    fn start(&self, bev: &BufferEvent, directions: Directions) -> Result {
        if directions.contains(Directions::READ) {
            bev.arm(Direction::Read)?;
            self.reader.restarted(bev);
        }
        if directions.contains(Directions::WRITE) {
            self.arm_write(bev)?;
        }
        Ok(())
    }

    fn stop(&self, bev: &BufferEvent, directions: Directions) -> Result {
        if directions.contains(Directions::READ) {
            bev.disarm(Direction::Read);
            self.reader.stopped();
        }
        if directions.contains(Directions::WRITE) && !self.is_connecting() {
            bev.disarm(Direction::Write);
        }
        Ok(())
    }

    fn output_added(&self, bev: &BufferEvent) {
        if bev.is_running(Direction::Write) && !bev.is_armed(Direction::Write) {
            let _ = self.arm_write(bev);
        }
    }

    fn timeouts_changed(&self, bev: &BufferEvent) -> Result {
        bev.rearm_pending()
    }

    #[inline(always)]
    fn on_event(&self, bev: &BufferEvent, direction: Direction, timed_out: bool) {
        match direction {
            Direction::Write if timed_out && self.write_at_deadline(bev) => {}
            _ if timed_out => bev.fail(direction, Events::TIMEOUT),
            // Also when it shows as readable first: nothing may come before the outcome.
            _ if self.is_connecting() => self.finish_connect(bev),
            Direction::Read => self.read(bev),
            Direction::Write => self.write_when_ready(bev),
        }
    }

    #[inline(always)]
    fn before_poll(&self, bev: &BufferEvent) -> bool {
        // All three, in this order, so that what the callbacks add leaves at once.
        self.pay_write_callback(bev) | self.reader.pay_owed_callback(bev) | self.write_unasked(bev)
    }

    fn set_fd(&self, bev: &BufferEvent, fd: Fd) -> Result {
        bev.assign_events(fd);
        self.traits.take();
        // Until the next transfer, so that a program can discard what the old one left.
        bev.input.unfreeze(End::Back);
        bev.output.unfreeze(End::Front);
        if fd >= 0 {
            let _ = bev.enable(bev.enabled());
        }
        Ok(())
    }

    fn connect_started(&self, bev: &BufferEvent, connect: Connect) -> Result {
        if connect == Connect::Refused {
            bev.disable(Directions::all())?;
            Errno::ECONNREFUSED.set();
            bev.trigger_event(Events::ERROR, Trigger::DEFER);
            return Ok(());
        }
        if connect == Connect::InProgress {
            bev.arm(Direction::Write)?;
        } else {
            bev.trigger(Directions::WRITE, Trigger::DEFER);
        }
        self.traits.add(Traits::CONNECTING);
        Ok(())
    }

    fn abandon_connect(&self) {
        self.traits.clear(Traits::CONNECTING);
    }

    fn has_priority(&self) -> bool {
        true
    }

    fn finish_output(&self, bev: &BufferEvent) -> Result<bool> {
        let is_waiting = self.is_connecting() || bev.is_looking_up();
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
