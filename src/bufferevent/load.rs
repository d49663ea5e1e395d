//! A bufferevent's share of the connections and bytes that `eventide top` shows for its base.

use std::cell::{Cell, RefCell};

use super::{BufferEvent, Direction, Result};
use crate::diagnostics::Load;
use crate::event::Base;
use crate::mem::Shared;

#[derive(Default)]
pub(super) struct Share {
    /// The bufferevent's base, if that is watched.
    base: RefCell<Option<Shared<Base>>>,
    /// What it last counted for, of each [`Load`].
    amounts: [Cell<usize>; 3],
}

impl BufferEvent {
    pub(super) fn start_sharing_load(&self) -> Result {
        if let Some(base) = self.base().filter(|base| base.is_watched()) {
            self.make_extras()?.share.base.replace(Some(base));
            self.input.set_observed(true);
            Load::ALL.into_iter().for_each(|load| self.update_load(load));
        }
        Ok(())
    }

    pub(super) fn shares_load(&self) -> bool {
        self.extras().is_some_and(|extras| extras.share.base.borrow().is_some())
    }

    #[inline(always)]
    pub(super) fn update_load(&self, load: Load) {
        if let Some(extras) = self.extras()
            && let Some(base) = &*extras.share.base.borrow()
        {
            let amount = match load {
                Load::Connections => usize::from(self.event(Direction::Read).fd() >= 0),
                Load::Input => self.input.len(),
                Load::Output => self.output.len(),
            };
            base.change_load(load, extras.share.amounts[load as usize].replace(amount), amount);
        }
    }

    pub(super) fn stop_sharing_load(&self) {
        if let Some(extras) = self.extras()
            && let Some(base) = extras.share.base.take()
        {
            for load in Load::ALL {
                base.change_load(load, extras.share.amounts[load as usize].take(), 0);
            }
        }
    }
}
