//! Writing to a descriptor: just before the poll if possible, otherwise once it is writable.

use super::reading::SMALLEST_READ;
use super::{BULK, Socket, Traits};
use crate::buffer::End;
use crate::bufferevent::rate::DEFAULT_SINGLE_TRANSFER;
use crate::bufferevent::types::FlagCell;
use crate::bufferevent::{BufferEvent, Direction, Events, Result, Transport};
use crate::event::Fairness;
use crate::sys::Errno;
use crate::sys::net::{self, SocketOption};

impl Socket {
    /// Waits to write, and restarts the timeout.
    #[inline]
    pub(super) fn arm_write(&self, bev: &BufferEvent) -> Result {
        let event = bev.event(Direction::Write);
        if event.is_watched() || event.fd() < 0 || self.must_ask_kernel() {
            bev.arm(Direction::Write)
        } else {
            self.traits.add(Traits::WRITE_UNTRIED);
            bev.arm_write_before_poll()
        }
    }

    pub(super) fn must_ask_kernel(&self) -> bool {
        self.traits.has(Traits::CONNECTING | Traits::NOT_A_SOCKET)
    }

    /// Writes without the kernel's word that it can, and says whether that stood in for an event.
    #[inline(always)]
    pub(super) fn write_unasked(&self, bev: &BufferEvent) -> bool {
        if bev.event(Direction::Write).watched() != Some(false) || self.join_batch(bev) {
            return false;
        }
        self.traits.clear(Traits::WRITE_UNTRIED);
        let needs_readiness = if bev.output.is_empty() {
            // There is nothing to try with, and only a callback or a timeout could show.
            bev.public.callbacks.get().write.is_some() || bev.timeout(Direction::Write).is_some()
        } else {
            // `sendfile` cannot be told not to block.
            bev.output.starts_with_file()
        };
        if needs_readiness || self.must_ask_kernel() {
            watch(bev);
            return false;
        }
        self.write_inline(bev)
    }

    /// Says whether a write has shown that the timeout does not stand. The loop may have been so
    /// late that the timeout came before the first try, or the peer may be slow but reading.
    #[cold]
    pub(super) fn write_at_deadline(&self, bev: &BufferEvent) -> bool {
        let is_untried = self.traits.clear(Traits::WRITE_UNTRIED);
        !self.is_connecting() && (is_untried || self.may_have_room(bev, bev)) && self.write(bev)
    }

    /// libevent stops writing when the socket is no longer writable, so it soon is again. We fill
    /// it, and the kernel says nothing until the peer has taken a large part, perhaps megabytes.
    /// The timeout is that of `waiting`, which is `bev` or a filter on it.
    fn may_have_room(&self, bev: &BufferEvent, waiting: &BufferEvent) -> bool {
        let fd = bev.event(Direction::Write).fd();
        if fd < 0
            || self.must_ask_kernel()
            || bev.output.is_empty()
            || bev.output.starts_with_file()
        {
            return false;
        }
        let Some((base, timeout)) = bev.base().zip(waiting.timeout(Direction::Write)) else {
            return false;
        };
        // What leaves just after a write only fills the peer's window, and is no sign of life.
        let stalled = base.timeout_length(timeout) / 8 * 7;
        !net::time_since_last_send(fd).is_ok_and(|idle| idle >= stalled)
    }

    pub(super) fn write_when_ready(&self, bev: &BufferEvent) {
        // The first write to a pipe only finds out that it is one.
        let kind = self.fd_kind();
        if !self.write(bev) && self.fd_kind() != kind {
            self.write(bev);
        }
    }

    /// One copy of [`Self::write_inline`] for all callers but the busiest.
    #[inline(never)]
    fn write(&self, bev: &BufferEvent) -> bool {
        self.write_inline(bev)
    }

    /// Makes one write, and says whether it came to anything.
    #[inline(always)]
    fn write_inline(&self, bev: &BufferEvent) -> bool {
        let mut limit = bev.allowance(Direction::Write);
        if !bev.paused(Direction::Write).is_empty() {
            return true;
        }
        if bev.output.is_empty() {
            bev.disarm(Direction::Write);
            bev.report_write();
            return true;
        }
        if !Fairness::is_brief(bev.output.len()) {
            limit = self.limit_large_write(bev, limit);
        }
        self.note_if_small_exchange(bev, bev.output.len());
        bev.output.freeze(End::Front);
        match bev.output.write_to(bev.event(Direction::Write).fd(), self.fd_kind(), limit) {
            Ok(0) => bev.fail(Direction::Write, Events::EOF),
            Ok(count) => {
                bev.spend(Direction::Write, count);
                self.await_next_write(bev, count == limit);
                self.report_written(bev, count);
            }
            Err(Errno::EMSGSIZE) if !self.traits.add(Traits::DATAGRAMS) => return self.write(bev),
            Err(errno @ (Errno::EAGAIN | Errno::EINTR | Errno::ENOTSOCK)) => {
                if errno == Errno::ENOTSOCK {
                    self.traits.add(Traits::NOT_A_SOCKET);
                }
                watch(bev);
                return false;
            }
            Err(errno) => {
                errno.set();
                bev.fail(Direction::Write, Events::ERROR);
            }
        }
        true
    }

    /// Cuts a write that is larger than libevent's down to what suits the descriptor and the loop.
    fn limit_large_write(&self, bev: &BufferEvent, limit: usize) -> usize {
        self.learn_type(bev);
        let limit = self.fair_share(bev, limit);
        if self.traits.has(Traits::NOT_A_SOCKET | Traits::DATAGRAMS)
            || Self::keeps_transfers_small(bev)
        {
            return limit.min(bev.max_single(Direction::Write).unwrap_or(DEFAULT_SINGLE_TRANSFER));
        }
        limit
    }

    /// A peer's buffer may hold libevent's largest message and no more, and would cut ours short.
    fn learn_type(&self, bev: &BufferEvent) {
        if !self.traits.add(Traits::TYPE_KNOWN)
            && SocketOption::TYPE.get(self.fd(bev)).is_ok_and(|kind| kind != libc::SOCK_STREAM)
        {
            self.traits.add(Traits::DATAGRAMS);
        }
    }

    #[inline]
    pub(super) fn note_if_small_exchange(&self, bev: &BufferEvent, answer_len: usize) {
        if self.traits.clear(Traits::ASKED)
            && answer_len < SMALLEST_READ
            && let Some(base) = bev.base()
        {
            base.fairness.note_small_exchange(bev.event(Direction::Write).fd());
        }
    }

    /// A program that streams is asked for its next piece in the turn that can send it. Asked now,
    /// its bytes would have left the cache by then. One with a lock is asked at once, or another
    /// thread could take the empty output for the end of the stream.
    #[inline]
    fn report_written(&self, bev: &BufferEvent, count: usize) {
        if count < BULK {
            bev.report_write();
        } else if self.traits.has(Traits::STREAMING)
            && bev.output.is_empty()
            && !bev.lock.is_enabled()
            && bev.base().is_some_and(|base| base.allow_late_write_callback())
        {
            self.traits.add(Traits::WRITE_CALLBACK_OWED);
            bev.request_before_poll();
        } else {
            self.ask_for_more(bev);
        }
    }

    #[inline]
    pub(super) fn pay_write_callback(&self, bev: &BufferEvent) -> bool {
        let owed = self.traits.clear(Traits::WRITE_CALLBACK_OWED);
        if owed {
            self.ask_for_more(bev);
        }
        owed
    }

    fn ask_for_more(&self, bev: &BufferEvent) {
        let before = bev.output.len();
        self.traits.clear(Traits::STREAMING);
        bev.report_write();
        if bev.output.len().saturating_sub(before) >= BULK {
            self.traits.add(Traits::STREAMING);
        }
    }

    #[inline]
    pub(super) fn await_next_write(&self, bev: &BufferEvent, took_all_offered: bool) {
        if bev.output.is_empty() {
            bev.disarm(Direction::Write);
        } else if bev.event(Direction::Write).watched() == Some(false) {
            let _ = self.arm_write(bev);
            if !took_all_offered {
                self.traits.clear(Traits::WRITE_UNTRIED);
                watch(bev);
            }
        }
    }
}

impl BufferEvent {
    /// Like [`Socket::write_at_deadline`], for a filter whose output waits for room below.
    pub(in crate::bufferevent) fn write_below_at_deadline(&self) -> bool {
        let bottom = self.layers().skip(1).last();
        let Some(bottom) = bottom.filter(|_| !self.output.is_empty()) else { return false };
        let _entered = bottom.enter();
        bottom.is_running(Direction::Write)
            && bottom.is_armed(Direction::Write)
            && bottom
                .transport::<Socket>()
                .is_some_and(|socket| socket.may_have_room(&bottom, self) && socket.write(&bottom))
    }
}

/// Asks the kernel to say when a waiting write can go on.
fn watch(bev: &BufferEvent) {
    if bev.event(Direction::Write).watch().is_err() {
        bev.fail(Direction::Write, Events::ERROR);
    }
}
