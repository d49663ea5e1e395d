//! The commonest calls in their commonest case: no lock, and no extent to finish or to cross.
//! These are small enough to inline, and cost little more than the copy. Each gives `None`, having
//! changed nothing, if the general code is needed.

use std::cell::Cell;
use std::mem::ManuallyDrop;

use super::search::find_eol_within;
use super::storage::{Extent, OwnedExtent, Queue};
use super::{Buffer, End, Eol, Flags, Line, Room};
use crate::mem::CText;
use crate::sync::Lock;

impl Buffer {
    #[inline(always)]
    pub(super) fn try_append(&self, bytes: &[u8]) -> Option<()> {
        let added = self.try_add(|last| {
            (bytes.len() <= last.room()).then(|| last.append(bytes))?;
            Some(bytes.len())
        });
        added.map(drop)
    }

    #[inline(always)]
    pub(super) fn try_append_to_empty(&self, bytes: &[u8]) -> Option<()> {
        self.check_unlocked(End::Back)?;
        let has_spare = with_queue(&self.spare, |spare| !spare.is_empty());
        (self.len.get() == 0 && !has_spare && !bytes.is_empty()).then_some(())?;
        let copy = OwnedExtent::copy_of(bytes).ok()?;
        with_queue(&self.data, |data| data.push_back(copy));
        self.announce_last(self.note_added(bytes.len()));
        Some(())
    }

    /// Lets `add` append to the last extent, and say how many bytes it added.
    #[inline(always)]
    pub(super) fn try_add(&self, add: impl FnOnce(&Extent) -> Option<usize>) -> Option<usize> {
        self.check_unlocked(End::Back)?;
        // No extent has room for this much.
        self.check_growth(Self::MAX_LEN / 2).ok()?;
        let added = with_queue(&self.data, |data| add(data.last()?))?;
        self.announce_last(self.note_added(added));
        Some(added)
    }

    #[inline(always)]
    pub(super) fn try_drain(&self, len: usize) -> Option<()> {
        self.try_take(|front| (len < front.len()).then_some((len, ())))
    }

    #[inline(always)]
    pub(super) fn try_remove(&self, out: &mut Room<'_>) -> Option<usize> {
        let len = Some(out.remaining()).filter(|&len| len > 0)?;
        self.try_take(|front| {
            (len < front.len()).then(|| out.put(&front[..len]))?;
            Some((len, len))
        })
    }

    #[inline(always)]
    pub(super) fn try_read_line(&self, style: Eol) -> Option<Line> {
        // The program's callbacks would have to hear of two changes.
        self.check_plain(Flags::empty())?;
        self.try_take(|front| {
            let end = find_eol_within(front, style).filter(|end| end.at + end.len < front.len())?;
            let text = CText::new(front.get(..end.at)?).ok()?;
            Some((end.at + end.len, Line { text, len: end.at }))
        })
    }

    /// Moves the start of the first extent to an empty buffer.
    #[inline(always)]
    pub(super) fn try_move_to(&self, target: &Self, len: usize) -> Option<usize> {
        self.check_plain(Flags::CALLS_BACK)?;
        target.check_plain(Flags::CALLS_BACK.union(Flags::FROZEN_BACK))?;
        (target.len.get() == 0 && len > 0).then_some(())?;
        let copy = self.try_take(
            #[inline(always)]
            |front| {
                let bytes = front.get(..len).filter(|_| len < front.len())?;
                Some((len, OwnedExtent::tight_copy_of(bytes).ok()?))
            },
        )?;
        with_queue(&target.data, |data| data.push_back(copy));
        target.len.set(len);
        Some(len)
    }

    #[inline(always)]
    pub(super) fn try_append_buffer(&self, source: &Self) -> Option<()> {
        source.check_plain(Flags::CALLS_BACK.union(Flags::FROZEN_FRONT))?;
        self.check_plain(Flags::CALLS_BACK.union(Flags::FROZEN_BACK))?;
        // Without foreign data, the lengths are those of real memory and cannot overflow.
        let extents = source.data.take();
        let len = source.note_removed(source.len.get()).removed;
        with_queue(&self.data, |data| data.join(extents));
        self.note_added(len);
        Some(())
    }

    /// Shows `take` the start of the first extent, and drains the count that it gives, which is less.
    #[inline(always)]
    fn try_take<R>(&self, take: impl FnOnce(&[u8]) -> Option<(usize, R)>) -> Option<R> {
        self.check_unlocked(End::Front)?;
        let (count, result) = with_queue(
            &self.data,
            #[inline(always)]
            |data| {
                let first = data.first()?;
                let front = first.resident_bytes()?;
                let front = &front[..front.len().min(self.drainable_before_shrinking(first))];
                take(front).inspect(|&(count, _)| first.skip(count))
            },
        )?;
        self.announce_last(self.note_removed(count));
        Some(result)
    }

    #[inline(always)]
    fn check_unlocked(&self, thawed: End) -> Option<()> {
        (!self.optional_lock().is_some_and(Lock::is_enabled) && !self.is_frozen(thawed))
            .then_some(())
    }

    /// Checks that there is no lock, no callback of the program's, and none of these flags.
    #[inline(always)]
    fn check_plain(&self, absent: Flags) -> Option<()> {
        (self.extras.get().is_none() && !self.has(absent)).then_some(())
    }
}

/// [`Buffer::chain`] for one of the two queues, and for work that does not unwind.
#[inline(always)]
fn with_queue<R>(home: &Cell<Queue>, work: impl FnOnce(&mut Queue) -> R) -> R {
    let mut queue = ManuallyDrop::new(home.take());
    let result = work(&mut queue);
    std::mem::forget(home.replace(queue.take()));
    result
}
