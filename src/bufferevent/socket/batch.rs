//! Making the small writes of a turn with one system call, if the operator asks for io_uring.
//!
//! A socket that is ready joins its base's batch instead of writing, and the batch is sent at the
//! end of the same turn. The write event stays pending meanwhile, so a write that the batch drops,
//! for whatever reason, is simply made in the next turn.

use std::any::Any;
use std::cell::{Cell, RefCell};

use super::{FdType, Socket};
use crate::buffer::{Bytes, End};
use crate::bufferevent::{BufferEvent, Direction, Directions, Events, Trigger};
use crate::event::{Base, Deferred};
use crate::mem::{Shared, TryGrow, TryGrowVec, try_box};
use crate::sys::Errno;
use crate::sys::ring::{self, Ring, SendRequest};
use crate::util::log::{ErrorText, debug};

/// A base's attachment.
#[derive(Default)]
struct Batch {
    /// `None` if the kernel refused. Writes are then made one by one.
    ring: RefCell<Option<Ring>>,
    members: RefCell<Vec<Shared<BufferEvent>>>,
    /// Empty between sends, with room for a request from each member.
    requests: Cell<Vec<SendRequest<Bytes>>>,
    sending: Deferred,
}

/// Leaves a write to the end of the turn, if it suits a batch, and says whether it did.
#[inline]
pub(super) fn join(bev: &BufferEvent) -> bool {
    let base = bev.base().filter(|base| base.tuning.io_uring);
    base.is_some_and(|base| try_join(bev, &base).is_some())
}

/// For a bufferevent that is leaving `base`, perhaps for another thread.
pub(in crate::bufferevent) fn leave(bev: &BufferEvent, base: &Base) {
    if let Some(batch) = Batch::of(base) {
        batch.members.borrow_mut().retain(|member| member != bev.this.get());
    }
}

#[inline(never)]
fn try_join(bev: &BufferEvent, base: &Base) -> Option<()> {
    let batch = Batch::of(base).filter(|batch| batch.ring.borrow().is_some())?;
    if base.priority_count() > 1 || !suits_batch(bev) {
        return None;
    }
    let (mut members, mut requests) = (batch.members.borrow_mut(), batch.requests.take());
    let reserved = requests.try_reserve(members.len() + 1);
    batch.requests.set(requests);
    reserved.ok()?;
    members.try_push(bev.shared()).ok()?;
    batch.sending.schedule(base, 0, &batch, |batch| batch.send());
    Some(())
}

/// Whether one send to a stream takes all the output, and draining it calls no code of the program's.
fn suits_batch(bev: &BufferEvent) -> bool {
    let is_connected_stream =
        |socket: &Socket| !socket.is_connecting.get() && socket.fd_type(bev.fd()) == FdType::Stream;
    bev.is_armed(Direction::Write)
        && bev.output.is_one_plain_piece()
        && !bev.is_rate_limited()
        && bev.output.len() <= bev.allowance(Direction::Write)
        && bev.transport().is_some_and(is_connected_stream)
}

impl Batch {
    /// Makes the batch, and opens its ring, the first time.
    fn of(base: &Base) -> Option<Shared<Self>> {
        if !base.tuning.io_uring || base.is_locked() {
            return None;
        }
        if let Some(known) = base.attachment.borrow().as_ref() {
            return known.downcast_ref().cloned();
        }
        let ring = Ring::open().inspect_err(|&errno| debug!("io_uring: {}", ErrorText(errno)));
        let batch = Shared::new(Self { ring: RefCell::new(ring.ok()), ..Self::default() }).ok()?;
        let attachment: Box<dyn Any> = try_box(batch.clone()).ok()?;
        base.attachment.replace(Some(attachment));
        Some(batch)
    }

    /// A callback may close any descriptor, so none runs until every output has been drained.
    fn send(&self) {
        let (mut members, mut requests) = (self.members.take(), self.requests.take());
        // A write event that the program activates by hand can join twice.
        members.sort_unstable_by_key(|bev| bev.fd());
        members.dedup_by_key(|bev| bev.fd());
        members.retain(|bev| {
            let request = || SendRequest::new(bev.fd(), bev.output.front());
            suits_batch(bev) && requests.push_within_room(request()).is_some()
        });
        ring::send_all(&mut self.ring.borrow_mut(), &mut requests);

        let mut results = requests.drain(..).map(|request| request.sent());
        members.retain(|bev| results.next().is_some_and(|sent| account_for(bev, sent)));
        drop(results);
        self.requests.set(requests);

        for bev in members.drain(..) {
            let is_told_to_stop = bev.base().is_some_and(|base| base.got_break());
            let how = if is_told_to_stop { Trigger::DEFER } else { Trigger::empty() };
            bev.trigger(Directions::WRITE, how);
        }
        self.members.replace(members);
    }
}

/// Acts on the result of a send without calling back, and says whether it moved any bytes.
fn account_for(bev: &BufferEvent, sent: Result<usize, Errno>) -> bool {
    match sent {
        Ok(count) => {
            bev.output.drain_sent(count);
            bev.output.freeze(End::Front);
            if bev.output.is_empty() {
                bev.disarm(Direction::Write);
            }
        }
        Err(Errno::EAGAIN | Errno::EINTR) => {}
        Err(errno) => {
            let _ = bev.disable(Directions::WRITE);
            errno.set();
            bev.trigger_event(Events::WRITING | Events::ERROR, Trigger::DEFER);
        }
    }
    sent.is_ok()
}
