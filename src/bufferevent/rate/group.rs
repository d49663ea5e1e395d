//! One bucket that many bufferevents share.
//!
//! A member's lock comes before the group's. So the group only *tries* the locks of its members:
//! one that it cannot pause finds out at its next transfer, and one that it cannot resume is tried
//! again at the next tick.

use std::cell::Cell;

use super::Meter;
use super::bucket::{Bucket, BucketConfig};
use crate::bufferevent::{BufferEvent, Direction, Failed, Pause, Result};
use crate::event::{Base, OwnedEvent, What};
use crate::mem::{List, Shared};
use crate::sync::{self, Lock, LockKind};
use crate::util::log;

const DEFAULT_MIN_SHARE: isize = 64;

/// `struct bufferevent_rate_limit_group`.
pub struct Group {
    lock: Lock,
    base: Shared<Base>,
    config: Cell<BucketConfig>,
    bucket: Bucket,
    ticker: OwnedEvent,
    members: List<Meter>,
    member_count: Cell<usize>,
    min_share: Cell<isize>,
    lanes: [Lane; 2],
}

/// The state of one direction.
#[derive(Default)]
struct Lane {
    paused: Cell<bool>,
    /// Some member was locked when the others resumed.
    has_stragglers: Cell<bool>,
    total: Cell<u64>,
}

impl Group {
    pub fn new(base: &Shared<Base>, config: BucketConfig) -> Result<Shared<Self>> {
        let group = Shared::new(Self {
            lock: Lock::default(),
            base: base.clone(),
            config: Cell::new(config),
            bucket: Bucket::default(),
            ticker: OwnedEvent::default(),
            members: List::default(),
            member_count: Cell::new(0),
            min_share: Cell::new(DEFAULT_MIN_SHARE),
            lanes: Default::default(),
        })?;
        if sync::locks_available() {
            group.lock.enable(LockKind::Recursive)?;
        }
        group.bucket.start(&config, base.wall_now());
        group.ticker.bind(base, &group, -1, What::PERSIST, |group, _| group.on_tick());
        group.ticker.add(Some(config.tick().into()))?;
        Ok(group)
    }

    /// Stops the group. Its only members may be bufferevents that have been freed.
    pub fn close(&self) {
        let _guard = self.lock.guard();
        if self.members.iter().any(|member| member.bev.is_referenced()) {
            log::abort(format_args!("a rate limit group was freed while it had members"));
        }
        self.ticker.delete();
    }

    pub fn set_config(&self, config: BucketConfig) -> Result {
        let _guard = self.lock.guard();
        let old = self.config.replace(config);
        self.bucket.reconfigure(&old, &config, self.base.wall_now());
        let (old, new) = (old.tick(), config.tick());
        if (old.tv_sec, old.tv_usec) == (new.tv_sec, new.tv_usec) {
            return Ok(());
        }
        self.ticker.add(Some(new.into()))
    }

    pub fn set_min_share(&self, share: usize) -> Result {
        let _guard = self.lock.guard();
        self.min_share.set(share.try_into().map_err(|_| Failed)?);
        Ok(())
    }

    pub fn level(&self, direction: Direction) -> isize {
        let _guard = self.lock.guard();
        self.bucket.level(direction)
    }

    /// Takes tokens, or gives some if `amount` is negative.
    pub fn take(&self, direction: Direction, amount: isize) {
        let _guard = self.lock.guard();
        let is_dry = !self.bucket.take(direction, amount);
        if is_dry != self.lanes[direction].paused.get() {
            self.set_paused(direction, is_dry);
        }
    }

    /// The bytes that members have read, and those that they have written.
    pub fn totals(&self) -> [u64; 2] {
        let _guard = self.lock.guard();
        self.lanes.each_ref().map(|lane| lane.total.get())
    }

    pub fn reset_totals(&self) {
        let _guard = self.lock.guard();
        self.lanes.iter().for_each(|lane| lane.total.set(0));
    }

    pub(super) fn spend(&self, direction: Direction, bytes: usize) {
        let _guard = self.lock.guard();
        let total = &self.lanes[direction].total;
        total.set(total.get().wrapping_add(bytes as u64));
        self.take(direction, bytes.cast_signed());
    }

    /// What `member` may move in one transfer.
    pub(super) fn share(&self, member: &BufferEvent, direction: Direction) -> isize {
        let _guard = self.lock.guard();
        if self.lanes[direction].paused.get() {
            member.pause(direction, Pause::GROUP);
            return 0;
        }
        let even_share =
            self.bucket.level(direction) / self.member_count.get().max(1).cast_signed();
        even_share.max(self.min_share())
    }

    pub(super) fn add(&self, member: &Shared<Meter>) {
        let guard = self.lock.guard();
        self.members.push_back(member);
        self.member_count.set(self.member_count.get() + 1);
        let paused = self.lanes.each_ref().map(|lane| lane.paused.get());
        drop(guard);
        for direction in Direction::BOTH {
            member.bev.set_paused(direction, Pause::GROUP, paused[direction]);
        }
    }

    pub(super) fn remove(&self, member: &Shared<Meter>) {
        let _guard = self.lock.guard();
        self.member_count.set(self.member_count.get() - usize::from(self.members.remove(member)));
    }

    /// At least a byte, or members would be ready for ever and move nothing.
    fn min_share(&self) -> isize {
        self.min_share.get().clamp(1, self.config.get().lower_rate())
    }

    fn on_tick(&self) {
        let _guard = self.lock.guard();
        self.bucket.refill(&self.config.get(), self.base.wall_now());
        for direction in Direction::BOTH {
            let lane = &self.lanes[direction];
            let has_recovered =
                lane.paused.get() && self.bucket.level(direction) >= self.min_share();
            if has_recovered || lane.has_stragglers.get() {
                self.shuffle();
                self.set_paused(direction, false);
            }
        }
    }

    /// Starts the list at a random member, since those that resume first get the most.
    fn shuffle(&self) {
        let tick = self.config.get().tick_at(self.base.wall_now()).cast_unsigned();
        let scattered = (tick.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize;
        for _ in 0..scattered.checked_rem(self.member_count.get()).unwrap_or(0) {
            self.members.pop_front().inspect(|member| self.members.push_back(member));
        }
    }

    fn set_paused(&self, direction: Direction, paused: bool) {
        let lane = &self.lanes[direction];
        lane.paused.set(paused);
        lane.has_stragglers.set(false);
        for member in self.members.iter() {
            // A member that resumes may transfer at once, and so pause the group again.
            let paused = lane.paused.get();
            match member.bev.try_enter() {
                Some(_entered) if member.link.is_linked() => {
                    member.bev.set_paused(direction, Pause::GROUP, paused);
                }
                _ => lane.has_stragglers.set(!paused),
            }
        }
    }
}
