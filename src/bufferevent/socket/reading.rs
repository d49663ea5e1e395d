//! Reading from a descriptor, in pieces that grow while it keeps them full.
//!
//! libevent 2.1 reads at most 4096 bytes per callback, and some programs take no more than that
//! in each. After one large read they would be left with bytes that no callback announces. So a
//! large read *owes* the callbacks that small ones would have made. They are paid, one per turn of
//! the loop, for as long as the program takes some input and leaves some.

use std::cell::Cell;

use super::{BULK, Socket, Traits};
use crate::buffer::End;
use crate::bufferevent::rate::DEFAULT_SINGLE_TRANSFER;
use crate::bufferevent::types::{FlagCell, State};
use crate::bufferevent::{BufferEvent, Direction, Events, Pause};
use crate::sys::Errno;

/// Also the most that libevent reads at once.
pub const SMALLEST_READ: usize = 4096;
/// The largest read is 256 KiB.
const MAX_DOUBLINGS: u8 = 6;

#[derive(Default)]
pub(super) struct Reader {
    doublings: Cell<u8>,
    owed_callbacks: Cell<u8>,
    /// The low bits of the input's length at the last callback, to tell whether any was taken.
    offered: Cell<u32>,
}

impl Socket {
    #[inline(always)]
    pub(super) fn read(&self, bev: &BufferEvent) {
        // Neither more bytes nor the end of them may overtake what is owed.
        if self.reader.owes_callback(bev) {
            return bev.request_before_poll();
        }
        if bev.is_offer_queued() {
            return;
        }
        let room = bev.input_room().unwrap_or(usize::MAX);
        if room == 0 {
            return bev.pause(Direction::Read, Pause::WATERMARK);
        }
        let size = self.fair_share(bev, self.reader.size(bev));
        let len = size.min(room).min(bev.allowance(Direction::Read));
        if len == 0 || !bev.paused(Direction::Read).is_empty() {
            return;
        }
        bev.input.freeze(End::Back);
        match bev.input.read_from(bev.event(Direction::Read).fd(), self.fd_kind(), len) {
            Ok(0) => bev.fail(Direction::Read, Events::EOF),
            Ok(count) => {
                bev.spend(Direction::Read, count);
                if count < SMALLEST_READ && size == SMALLEST_READ {
                    self.traits.add(Traits::ASKED);
                }
                self.reader.adapt(bev, count, size);
                self.reader.owed_callbacks.set(((count - 1) / SMALLEST_READ) as u8);
                match (count >= BULK).then(|| bev.base()).flatten() {
                    Some(base) => base.hastening(|| self.reader.offer(bev)),
                    None => self.reader.offer(bev),
                }
                self.reader.request_payment(bev);
            }
            Err(Errno::ENOTSOCK) if !self.traits.add(Traits::NOT_A_SOCKET) => self.read_again(bev),
            // A refusal here is a datagram socket hearing of an earlier send; it can go on.
            Err(Errno::EAGAIN | Errno::EINTR | Errno::ECONNREFUSED) => {}
            Err(errno) => {
                errno.set();
                bev.fail(Direction::Read, Events::ERROR);
            }
        }
    }

    #[cold]
    #[inline(never)]
    fn read_again(&self, bev: &BufferEvent) {
        self.read(bev);
    }
}

impl Reader {
    fn size(&self, bev: &BufferEvent) -> usize {
        if bev.state.has(State::SMALL_READS) {
            return SMALLEST_READ;
        }
        let size = SMALLEST_READ << self.doublings.get();
        let chosen = bev.input.chosen_max_read().filter(|&max| max != DEFAULT_SINGLE_TRANSFER);
        chosen.map_or(size, |max| max.clamp(1, size))
    }

    fn adapt(&self, bev: &BufferEvent, count: usize, size: usize) {
        if count == size && !Socket::keeps_transfers_small(bev) {
            self.doublings.set((self.doublings.get() + 2).min(MAX_DOUBLINGS));
        } else if count < size / 4 {
            self.shrink();
        }
    }

    fn shrink(&self) {
        self.doublings.set(self.doublings.get().saturating_sub(1));
    }

    #[inline]
    fn offer(&self, bev: &BufferEvent) {
        self.offered.set(bev.input.len() as u32);
        bev.state.add(State::OFFERED);
        bev.report_read();
    }

    #[inline]
    fn request_payment(&self, bev: &BufferEvent) {
        if self.owed_callbacks.get() > 0 && !bev.input.is_empty() {
            bev.request_before_poll();
        } else {
            self.owed_callbacks.set(0);
        }
    }

    /// Whether a callback is still owed. The debt lapses once the program has no use for it.
    #[inline]
    fn owes_callback(&self, bev: &BufferEvent) -> bool {
        if self.owed_callbacks.get() == 0 {
            return false;
        }
        let left = bev.input.len();
        let low = bev.public.watermarks[Direction::Read].get().low;
        // A parser that only peeks at a header shows its progress by moving the watermark.
        let made_progress = left as u32 != self.offered.get()
            || bev.state.has(State::READ_DUE | State::INPUT_CHANGED);
        if !made_progress || left < low.max(1) {
            self.owed_callbacks.set(0);
        }
        self.owed_callbacks.get() > 0
    }

    #[inline]
    pub(super) fn pay_owed_callback(&self, bev: &BufferEvent) -> bool {
        if !bev.is_enabled(Direction::Read) || !self.owes_callback(bev) {
            return false;
        }
        if bev.is_offer_queued() {
            bev.request_before_poll();
            return false;
        }
        // It stands for a read, which would have restarted the timeout.
        bev.note_progress(Direction::Read);
        // The first is often for no more than the start of a message, so it proves nothing.
        if bev.input.len() >= SMALLEST_READ {
            self.shrink();
        }
        self.owed_callbacks.set(self.owed_callbacks.get() - 1);
        self.offer(bev);
        self.request_payment(bev);
        true
    }

    /// A program that stops reading may well take nothing, and expect a callback when it goes on.
    pub(super) fn stopped(&self) {
        self.offered.set(0);
    }

    pub(super) fn forget_owed_callbacks(&self) {
        self.owed_callbacks.set(0);
    }

    pub(super) fn restarted(&self, bev: &BufferEvent) {
        if self.owed_callbacks.get() > 0 {
            bev.request_before_poll();
        }
    }
}
