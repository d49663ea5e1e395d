//! Moving and sharing bytes between two buffers.

use std::ptr;

use super::storage::{Extent, OwnedExtent, Queue};
use super::{Buffer, End, Entered, Error, Flags, Result};
use crate::sync::Lock;

impl Buffer {
    /// Moves all of `source` to the end of this buffer, in constant time.
    #[inline]
    pub fn append_buffer(&self, source: &Self) -> Result<()> {
        self.try_append_buffer(source).map_or_else(|| self.take_all(source, End::Back), Ok)
    }

    /// Appends `head`, and moves all of `body` behind it. A short message becomes one small extent,
    /// since a busy server has many that wait for the next turn.
    pub fn append_message(&self, head: &[u8], body: &Self) -> Result<()> {
        const SHORT_BODY: usize = 512;
        let can_move = || body.inspect(|contents| contents.extents.iter().all(Extent::is_movable));
        let is_plain = body.is_one_plain_piece() && !body.is_frozen(End::Front);
        if !(is_plain && body.len() <= SHORT_BODY && can_move()) {
            self.append(head)?;
            return self.append_buffer(body);
        }
        let _entered = self.enter();
        let len = head.len() + body.len();
        self.check_thawed(End::Back)?;
        self.check_growth(len)?;
        // Few sizes make for reuse.
        let message = OwnedExtent::with_capacity(len.next_multiple_of(128))?;
        message.append(head);
        message.append(&body.front());
        body.clear();
        self.chain().data.push_back(message);
        self.announce(self.note_added(len));
        Ok(())
    }

    /// Moves all of `source` to the front of this buffer, in constant time.
    pub fn prepend_buffer(&self, source: &Self) -> Result<()> {
        self.take_all(source, End::Front)
    }

    /// Moves up to `len` bytes to the end of `target`, and gives their number.
    #[inline(always)]
    pub fn move_to(&self, target: &Self, len: usize) -> Result<usize> {
        self.try_move_to(target, len).map_or_else(|| self.move_extents_to(target, len), Ok)
    }

    #[inline(never)]
    fn move_extents_to(&self, target: &Self, len: usize) -> Result<usize> {
        if len == 0 || ptr::eq(self, target) {
            return Ok(0);
        }
        let _entered = enter_both(self, target);
        self.check_thawed(End::Front)?;
        target.check_thawed(End::Back)?;
        self.transfer(target, len)
    }

    /// Like [`Self::move_to`], for the owner of both buffers: freezing does not stop it.
    pub fn transfer_to(&self, target: &Self, len: usize) -> Result<usize> {
        if len == 0 || ptr::eq(self, target) {
            return Ok(0);
        }
        let _entered = enter_both(self, target);
        self.transfer(target, len)
    }

    /// Appends the bytes that `source` holds now, without copying them or taking them from it.
    pub fn append_shared(&self, source: &Self) -> Result<()> {
        let _entered = enter_both(self, source);
        let len = source.len.get();
        if len == 0 {
            return Ok(());
        }
        self.check_thawed(End::Back)?;
        self.check_growth(len)?;
        if ptr::eq(self, source) || !source.chain().data.iter().all(Extent::is_shareable) {
            return Err(Error::Invalid);
        }
        let mut shares = Queue::new();
        for extent in source.chain().data.iter() {
            // A copy would save nothing, and writing through one buffer shows in the other.
            extent.fix_in_place();
            shares.push_back(OwnedExtent::sharing(extent.pin()?)?);
        }
        self.chain().data.append(shares);
        self.set(Flags::FOREIGN_DATA, true);
        self.announce(self.note_added(len));
        Ok(())
    }

    #[inline(never)]
    fn take_all(&self, source: &Self, end: End) -> Result<()> {
        let _entered = enter_both(self, source);
        if source.len.get() == 0 || ptr::eq(self, source) {
            return Ok(());
        }
        source.check_thawed(End::Front)?;
        self.check_thawed(end)?;
        self.splice(source, end).map(drop)
    }

    #[inline]
    fn transfer(&self, target: &Self, len: usize) -> Result<usize> {
        if len >= self.len.get() {
            return target.splice(self, End::Back);
        }
        target.check_growth(len)?;
        self.chain().move_part_to(&mut target.chain(), len)?;
        target.inherit_foreign_data(self);
        let (removed, added) = (self.note_removed(len), target.note_added(len));
        self.shrink_if_sparse();
        // libevent tells the two in this order only when some bytes stay behind.
        target.announce_before(added, self, removed);
        Ok(len)
    }

    #[inline]
    fn splice(&self, source: &Self, end: End) -> Result<usize> {
        let len = source.len.get();
        self.check_growth(len)?;
        let extents = source.take_chain().data;
        match end {
            End::Back => self.chain().data.join(extents),
            End::Front => {
                self.chain().put_in_front(extents);
                self.note_new_front();
            }
        }
        self.inherit_foreign_data(source);
        let (removed, added) = (source.note_removed(len), self.note_added(len));
        source.announce_before(removed, self, added);
        Ok(len)
    }

    #[inline]
    fn inherit_foreign_data(&self, source: &Self) {
        if source.has(Flags::FOREIGN_DATA) {
            self.set(Flags::FOREIGN_DATA, true);
        }
        if source.has(Flags::FILE_DATA) {
            self.set(Flags::FILE_DATA, true);
        }
    }
}

/// Enters two buffers, where a callback of one could free the other. Every thread takes the locks
/// in the same order.
#[inline(always)]
fn enter_both<'a>(one: &'a Buffer, other: &'a Buffer) -> Option<[Entered<'a>; 2]> {
    (one.needs_entering() || other.needs_entering()).then(|| {
        let rank = |buffer: &Buffer| buffer.optional_lock().map_or(0, Lock::rank);
        let in_order = if rank(one) <= rank(other) { [one, other] } else { [other, one] };
        in_order.map(|buffer| Entered { _lock: buffer.lock(), _count: buffer.hold() })
    })
}
