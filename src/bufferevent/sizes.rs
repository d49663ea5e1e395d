//! How much one read or one write may move.
//!
//! Programs are tuned to libevent's sizes without knowing it: a read bounds their input and paces
//! their output, and a larger write fills a slow peer's socket until the write timeout fires. So a
//! transfer is larger only if the program, the operator or the library's own reader asks for it.

use std::cell::Cell;
use std::ffi::c_int;

use super::{BufferEvent, Direction, Failed, Result};
use crate::abi::bufferevent_layout::{DEFAULT_SOCKET_READ, MAX_SINGLE_READ};

const DEFAULT_MAX_SINGLE: usize = 16384;
/// Room is allocated before a read, so a limit that stands for "none" must not be taken literally.
const LARGEST_READ: usize = 1 << 20;
/// Larger reads gain nothing, because their bytes leave the processor's cache before they are used.
const LARGEST_READ_AHEAD: usize = 256 << 10;

/// The limits on one transfer that the program or the operator has set; 0 where there is none.
#[derive(Default)]
pub(super) struct MaxSingle([Cell<usize>; 2]);

/// How many bytes the library's own reader needs before a program could tell that they have come.
#[derive(Default)]
pub(super) struct ReadAhead(Cell<u32>);

impl BufferEvent {
    /// The limit on one transfer, apart from rate limits.
    #[inline]
    pub fn max_single(&self, direction: Direction) -> usize {
        let chosen = self.extras().map_or(0, |extras| extras.max_single.0[direction].get());
        match (chosen, direction) {
            (0, Direction::Read) => DEFAULT_MAX_SINGLE.max(self.read_ahead.0.get() as usize),
            (0, Direction::Write) => DEFAULT_MAX_SINGLE,
            _ => chosen,
        }
    }

    /// A size of 0, or one too large to report, restores the default.
    pub fn set_max_single(&self, direction: Direction, size: usize) -> Result {
        let _guard = self.lock.guard();
        let size = Some(size).filter(|&size| size != 0 && isize::try_from(size).is_ok());
        let size = size.or_else(|| self.base()?.tuning.max_transfer);
        if direction == Direction::Read && size > Some(MAX_SINGLE_READ) {
            return Err(Failed);
        }
        let limit = &self.make_extras()?.max_single.0[direction];
        match (direction, size) {
            (Direction::Read, Some(size)) => {
                self.input.set_max_read(size.min(c_int::MAX as usize))?
            }
            (Direction::Read, None) => self.input.reset_max_read(),
            (Direction::Write, _) => {}
        }
        limit.set(size.unwrap_or(0));
        Ok(())
    }

    /// Gives a new bufferevent the operator's limits, if there are any.
    pub(super) fn obey_max_transfer(&self) -> Result {
        let Some(size) = self.base().and_then(|base| base.tuning.max_transfer) else {
            return Ok(());
        };
        Direction::BOTH.into_iter().try_for_each(|direction| self.set_max_single(direction, size))
    }

    /// For an upper layer that will call no callback of the program's until `len` more bytes have
    /// come: reads may be that large from now on. A limit that was chosen still holds.
    #[inline]
    pub fn set_read_ahead(&self, len: usize) {
        let _guard = self.lock.guard();
        self.read_ahead.0.set(len.min(LARGEST_READ_AHEAD) as u32);
    }

    /// A further limit on one read from a descriptor. libevent 2.1 reads less than its getters say.
    #[inline]
    pub(super) fn largest_read(&self) -> usize {
        let default = DEFAULT_SOCKET_READ.max(self.read_ahead.0.get() as usize);
        self.input.chosen_max_read().map_or(default, |chosen| chosen.clamp(1, LARGEST_READ))
    }

    pub(super) fn largest_datagram(&self) -> usize {
        self.max_single(Direction::Read).min(LARGEST_READ)
    }
}
