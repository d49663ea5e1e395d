//! A bufferevent's share of the connections and bytes that `eventide top` shows for its base.

use std::cell::Cell;

use super::{BufferEvent, Direction, Result};

/// What the bufferevent last counted for: connections, bytes of input and bytes of output. `None`
/// unless its base is watched.
#[derive(Default)]
pub(super) struct Share(Cell<Option<[usize; 3]>>);

impl BufferEvent {
    pub(super) fn start_sharing_load(&self) -> Result {
        if self.base().is_some_and(|base| base.is_watched()) {
            self.make_extras()?.share.0.set(Some([0; 3]));
            self.input.set_observed(true);
            self.update_load();
        }
        Ok(())
    }

    #[inline]
    pub(super) fn shares_load(&self) -> bool {
        self.extras().is_some_and(|extras| extras.share.0.get().is_some())
    }

    #[inline]
    pub(super) fn update_load(&self) {
        if self.shares_load() {
            let has_descriptor = self.event(Direction::Read).fd() >= 0;
            self.count_as(Some([has_descriptor.into(), self.input.len(), self.output.len()]));
        }
    }

    pub(super) fn stop_sharing_load(&self) {
        if self.shares_load() {
            self.count_as(None);
        }
    }

    #[inline(never)]
    fn count_as(&self, share: Option<[usize; 3]>) {
        let before = self.extras().and_then(|extras| extras.share.0.replace(share));
        self.base().inspect(|base| {
            base.change_load(before.unwrap_or_default(), share.unwrap_or_default())
        });
    }
}
