//! Finding out that descriptors are ready without registering them.
//!
//! A socket that is given output is nearly always writable. Learning that from epoll costs two
//! calls of `epoll_ctl` for each write: one to add `EPOLLOUT`, and one to remove it. Instead, one
//! `poll` that does not block asks about all such descriptors of a turn, and about the epoll
//! descriptor too, so that `epoll_wait` can be left out if it has nothing to add. The answers are
//! those that epoll would have given, in the same turn.
//!
//! A descriptor is probed once. If it was not ready, or is still wanted a turn later, it is
//! registered after all.

use std::ffi::{c_int, c_short};

use libc::{POLLIN, POLLNVAL, pollfd};

use super::{Epoll, Registration, Watch, Watches, from_epoll, to_epoll};
use crate::abi::event_layout::What;
use crate::mem::TryGrowVec;
use crate::sys::{Fd, poll};

/// Whether a descriptor is in [`Watches::probes`].
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Probe {
    #[default]
    Unlisted,
    Due,
    Made,
}

/// What this turn's probes leave for `epoll_wait` to do.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Remaining {
    /// None was ready, so it waits as usual.
    #[default]
    Wait,
    /// Some were, and it fetches the other reports without blocking.
    Fetch,
    /// Some were, and there are no other reports.
    Nothing,
}

impl Watches {
    /// Leaves the directions that `new` adds to the next probe, and says whether that was possible.
    ///
    /// Only epoll can tell that it refuses a descriptor, so it must have accepted this one before.
    /// And only `epoll_ctl` can end a wait that has begun.
    pub(super) fn list_probe(&mut self, fd: Fd, new: What) -> bool {
        let Some(watch) = self.by_fd.get_mut(fd as usize) else { return false };
        if watch.registration == Registration::None || self.waiting || !new.contains(watch.wanted) {
            return false;
        }
        if watch.probe == Probe::Unlisted {
            // With room for the epoll descriptor's entry.
            if self.probes.try_reserve(2).is_err() {
                return false;
            }
            self.probes.push_within_room(pollfd { fd, events: 0, revents: 0 });
        }
        watch.probe = Probe::Due;
        watch.unregistered = new - watch.wanted;
        true
    }

    pub(super) fn report_probes(&self, report: &mut dyn FnMut(Fd, What)) {
        // Linux gives the flags of poll and epoll the same values.
        self.probes
            .iter()
            .for_each(|probe| report(probe.fd, from_epoll(c_int::from(probe.revents))));
    }
}

impl Epoll {
    /// Makes the probes that are due, and keeps on the list those that found something.
    pub(super) fn probe(&self, Watches { by_fd, probes, .. }: &mut Watches) -> Remaining {
        probes.retain_mut(|probe| {
            let watch = &mut by_fd[probe.fd as usize];
            if watch.probe == Probe::Made || watch.unregistered.is_empty() {
                self.stop_probing(probe.fd, watch);
                return false;
            }
            watch.probe = Probe::Made;
            probe.events = to_epoll(watch.wanted | watch.unregistered) as c_short;
            true
        });
        if probes.is_empty() {
            return Remaining::Wait;
        }

        probes.push_within_room(pollfd { fd: self.kernel.raw(), events: POLLIN, revents: 0 });
        let is_answered = poll::poll(probes, Some(0)).is_ok();
        let epoll_has_more = probes.pop().is_some_and(|epoll| epoll.revents != 0);
        probes.retain(|probe| {
            let is_ready = is_answered && probe.revents & !POLLNVAL != 0;
            if !is_ready {
                self.stop_probing(probe.fd, &mut by_fd[probe.fd as usize]);
            }
            is_ready
        });
        match (probes.is_empty(), epoll_has_more) {
            (true, _) => Remaining::Wait,
            (false, true) => Remaining::Fetch,
            (false, false) => Remaining::Nothing,
        }
    }

    /// Registers whatever is still wanted of a descriptor that leaves the list.
    fn stop_probing(&self, fd: Fd, watch: &mut Watch) {
        watch.probe = Probe::Unlisted;
        if !watch.unregistered.is_empty() {
            watch.wanted |= std::mem::take(&mut watch.unregistered);
            // A descriptor that was closed while pending just falls silent.
            let _ = self.register(fd, watch);
        }
    }
}
