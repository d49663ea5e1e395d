//! Making the small writes of a turn with one system call, on a base that has an outbox.
//!
//! A callback may close any descriptor, so none runs from when the writes are chosen until every
//! buffer has been drained. Whatever a batch cannot settle is left to an ordinary write.

use std::cell::{Cell, RefCell};

use super::{Socket, Traits};
use crate::buffer::{Bytes, End};
use crate::bufferevent::types::FlagCell;
use crate::bufferevent::{BufferEvent, Direction, Directions, Events, Trigger};
use crate::event::{Base, Deferred, Fairness};
use crate::mem::{Shared, TryGrow, TryGrowVec};
use crate::sys::Errno;
use crate::sys::ring::Parcel;

#[derive(Default)]
struct Batch {
    members: RefCell<Vec<Shared<BufferEvent>>>,
    /// Empty between flushes, with room for a parcel from each member.
    parcels: Cell<Vec<Parcel<Bytes>>>,
    flush: Deferred,
}

impl Socket {
    /// Leaves the write to the end of the turn, if it suits a batch, and says whether it did.
    #[inline]
    pub(super) fn join_batch(&self, bev: &BufferEvent) -> bool {
        let base = bev.base().filter(|base| base.outbox.is_some());
        base.is_some_and(|base| {
            !self.traits.clear(Traits::BATCHED) && self.join(bev, &base).is_some()
        })
    }

    #[inline(never)]
    fn join(&self, bev: &BufferEvent, base: &Base) -> Option<()> {
        let batch = Batch::of(base).filter(|_| base.is_about_to_poll() && self.suits_batch(bev))?;
        let (mut members, mut parcels) = (batch.members.borrow_mut(), batch.parcels.take());
        parcels.try_reserve(members.len() + 1).ok()?;
        batch.parcels.set(parcels);
        members.try_push(bev.shared()).ok()?;
        batch.flush.schedule(base, 0, &batch, |batch| batch.flush());
        self.traits.add(Traits::BATCHED);
        Some(())
    }

    /// Whether the write is of one small piece, and bound by no limit, lock or buffer callback.
    fn suits_batch(&self, bev: &BufferEvent) -> bool {
        bev.output.is_one_plain_piece()
            && Fairness::is_brief(bev.output.len())
            && !bev.has_meter()
            && bev.output.len() <= bev.allowance(Direction::Write)
            && bev.paused(Direction::Write).is_empty()
            && bev.event(Direction::Write).watched() == Some(false)
            && !self.must_ask_kernel()
            && !self.traits.has(Traits::DATAGRAMS)
    }

    /// Acts on the result of a send, whose bytes have been drained. Callbacks are only queued.
    fn settle(&self, bev: &BufferEvent, base: &Base, sent: Result<usize, Errno>) {
        match sent {
            Ok(count) => {
                self.traits.clear(Traits::WRITE_UNTRIED);
                self.note_if_small_exchange(bev, count);
                self.await_next_write(bev, true);
                if bev.public.callbacks.get().write.is_some() {
                    self.traits.add(Traits::WRITE_CALLBACK_OWED);
                    // A request that waits for the next turn would not be hastened.
                    if bev.before_poll.is_queued() {
                        bev.before_poll.cancel(base);
                    }
                    bev.request_before_poll();
                }
            }
            Err(Errno::EAGAIN | Errno::EINTR | Errno::ENOTSOCK | Errno::EMSGSIZE) => {
                self.traits.add(Traits::BATCHED);
                bev.request_before_poll();
            }
            // A socket tells of its error only once.
            Err(errno) => {
                let _ = bev.disable(Directions::WRITE);
                errno.set();
                bev.trigger_event(Events::WRITING | Events::ERROR, Trigger::DEFER);
            }
        }
    }
}

impl BufferEvent {
    /// For one that is leaving `base`, perhaps for another thread.
    pub(in crate::bufferevent) fn leave_batch(&self, base: &Base) {
        if let Some(batch) = Batch::of(base) {
            batch.members.borrow_mut().retain(|member| member != self.this.get());
        }
    }
}

impl Batch {
    fn of(base: &Base) -> Option<Shared<Self>> {
        base.outbox.as_ref()?.senders(|| Shared::new(Self::default()))
    }

    fn flush(&self) {
        let (mut members, mut parcels) = (self.members.take(), self.parcels.take());
        let Some(base) = members.first().and_then(|bev| bev.base()) else { return };
        members.retain(|bev| {
            let socket = bev.transport::<Socket>().filter(|it| it.traits.clear(Traits::BATCHED));
            let Some(socket) = socket else { return false };
            let parcel = || Parcel::new(bev.event(Direction::Write).fd(), bev.output.front());
            let is_packed = socket.suits_batch(bev) && parcels.push_within_room(parcel()).is_some();
            if !is_packed {
                bev.request_before_poll();
            }
            is_packed
        });
        base.outbox.iter().for_each(|outbox| outbox.send_all(&mut parcels));
        for (bev, parcel) in members.iter().zip(&parcels) {
            bev.output.drain_sent(parcel.sent().unwrap_or(0));
            bev.output.freeze(End::Front);
        }
        // Each call that is hastened goes to the front of the queue, so the last is made first.
        base.hastening(|| {
            for (bev, parcel) in members.drain(..).zip(parcels.drain(..)).rev() {
                let _entered = bev.enter();
                bev.transport::<Socket>()
                    .inspect(|socket| socket.settle(&bev, &base, parcel.sent()));
            }
        });
        self.members.replace(members);
        self.parcels.set(parcels);
    }
}
