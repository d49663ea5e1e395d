//! Limits on how much a bufferevent moves over time, alone and together with others.

mod bucket;
mod group;

pub use bucket::BucketConfig;
pub use group::Group;

use self::bucket::Bucket;
use super::{BufferEvent, Direction, Failed, Pause, Result};
use crate::event::{Base, OwnedEvent, What};
use crate::mem::{Link, Linked, Shared, Slot};

/// A bufferevent's own bucket, and its place in a group.
pub(super) struct Meter {
    bev: Shared<BufferEvent>,
    base: Shared<Base>,
    config: Slot<BucketConfig>,
    bucket: Bucket,
    /// Runs while the bucket is empty in either direction.
    refill: OwnedEvent,
    group: Slot<Group>,
    link: Link<Self>,
}

impl Linked for Meter {
    fn link(&self) -> &Link<Self> {
        &self.link
    }
}

impl Meter {
    /// The level as of now, if there is a bucket.
    fn level(&self, direction: Direction) -> Option<isize> {
        self.bucket.refill(&*self.config.get()?, self.base.wall_now());
        Some(self.bucket.level(direction))
    }

    /// As in libevent, the bucket's level takes the place of the limit on one transfer.
    #[inline(never)]
    fn allowance(&self, direction: Direction) -> usize {
        let own = self.level(direction).unwrap_or(self.bev.max_single(direction).cast_signed());
        let share = self.group.get().map_or(isize::MAX, |group| group.share(&self.bev, direction));
        own.min(share).max(0).cast_unsigned()
    }

    fn is_paused(&self, direction: Direction) -> bool {
        self.bev.paused(direction).contains(Pause::BUCKET)
    }

    /// With no tokens, pauses `direction` until a tick length from now. Otherwise starts it, which
    /// on one that was running has the effects of enabling it again, as in libevent.
    fn obey_level(&self, direction: Direction) -> Result {
        if let Some(config) = self.config.get().filter(|_| self.bucket.level(direction) <= 0) {
            self.bev.pause(direction, Pause::BUCKET);
            let is_released = self.bev.is_released();
            return if is_released { Ok(()) } else { self.refill.add(Some(config.tick().into())) };
        }
        self.bev.resume(direction, Pause::BUCKET);
        if !Direction::BOTH.into_iter().any(|direction| self.is_paused(direction)) {
            self.refill.delete();
        }
        Ok(())
    }

    fn spend(&self, direction: Direction, bytes: usize) {
        if self.config.get().is_some() {
            let has_tokens = self.bucket.take(direction, bytes.cast_signed());
            if !has_tokens || self.is_paused(direction) {
                let _ = self.obey_level(direction);
            }
        }
        self.group.get().inspect(|group| group.spend(direction, bytes));
    }

    fn on_refill(meter: &Shared<Self>, _: What) {
        let _entered = meter.bev.enter();
        meter.level(Direction::Read);
        for direction in Direction::BOTH.into_iter().filter(|&each| meter.is_paused(each)) {
            let _ = meter.obey_level(direction);
        }
    }
}

impl BufferEvent {
    #[inline]
    fn meter(&self) -> Option<Shared<Meter>> {
        self.extras()?.meter.get()
    }

    fn make_meter(&self) -> Result<Shared<Meter>> {
        if let Some(meter) = self.meter() {
            return Ok(meter);
        }
        let slot = &self.make_extras()?.meter;
        let meter = Shared::new(Meter {
            bev: self.shared(),
            base: self.base().filter(|_| !self.is_released()).ok_or(Failed)?,
            config: Slot::default(),
            bucket: Bucket::default(),
            refill: OwnedEvent::default(),
            group: Slot::default(),
            link: Link::default(),
        })?;
        meter.refill.bind(&meter.base, &meter, -1, What::empty(), Meter::on_refill);
        slot.set(&meter);
        Ok(meter)
    }

    pub fn rate_limit(&self) -> Option<Shared<BucketConfig>> {
        let _guard = self.lock.guard();
        self.meter()?.config.get()
    }

    pub fn set_rate_limit(&self, config: Option<Shared<BucketConfig>>) -> Result {
        let _entered = self.enter();
        let is_unchanged = match config {
            Some(_) => config == self.rate_limit(),
            None => self.meter().is_none(),
        };
        if is_unchanged {
            return Ok(());
        }
        let meter = self.make_meter()?;
        match (&config, meter.config.replace(config.clone())) {
            (Some(new), Some(old)) => meter.bucket.reconfigure(&old, new, meter.base.wall_now()),
            (Some(new), None) => meter.bucket.start(new, meter.base.wall_now()),
            (None, _) => {}
        }
        Direction::BOTH.into_iter().try_for_each(|direction| meter.obey_level(direction))
    }

    pub(super) fn is_rate_limited(&self) -> bool {
        self.meter().is_some()
    }

    /// The level of the bufferevent's own bucket, if it has one.
    pub fn tokens(&self, direction: Direction) -> Option<isize> {
        let _guard = self.lock.guard();
        self.meter()?.level(direction)
    }

    /// Takes tokens from the bufferevent's own bucket, or gives some if `amount` is negative.
    pub fn take_tokens(&self, direction: Direction, amount: isize) -> Result {
        let _entered = self.enter();
        let meter = self.meter().filter(|meter| meter.config.get().is_some()).ok_or(Failed)?;
        let had_tokens = meter.bucket.level(direction) > 0;
        let has_tokens = meter.bucket.take(direction, amount);
        if has_tokens == had_tokens { Ok(()) } else { meter.obey_level(direction) }
    }

    /// The most that the next transfer may move. If that is 0, the direction is now paused.
    /// The caller has entered the bufferevent.
    #[inline(always)]
    pub fn allowance(&self, direction: Direction) -> usize {
        match self.meter() {
            Some(meter) => meter.allowance(direction),
            None => self.max_single(direction),
        }
    }

    /// Pays for a transfer, which may pause the direction or the whole group.
    #[inline(always)]
    pub(super) fn spend(&self, direction: Direction, bytes: usize) {
        if let Some(meter) = self.meter() {
            meter.spend(direction, bytes);
        }
    }

    pub fn join_group(&self, group: &Shared<Group>) -> Result {
        let _entered = self.enter();
        let meter = self.make_meter()?;
        match meter.group.replace(Some(group.clone())) {
            Some(old) if old == *group => return Ok(()),
            Some(old) => old.remove(&meter),
            None => {}
        }
        group.add(&meter);
        Ok(())
    }

    pub fn leave_group(&self) {
        let _entered = self.enter();
        if let Some(meter) = self.meter() {
            meter.group.take().inspect(|group| group.remove(&meter));
        }
        for direction in Direction::BOTH {
            self.resume(direction, Pause::GROUP);
        }
    }

    pub(super) fn stop_refills(&self) {
        self.meter().inspect(|meter| meter.refill.delete());
    }

    pub(super) fn drop_meter(&self) {
        if let Some(extras) = self.extras() {
            self.leave_group();
            extras.meter.take();
        }
    }
}
