//! How long a client waits.

use std::cell::Cell;

use libc::timeval;

use super::{Client, Phase};
use crate::abi::http_settings::{TIMEOUT_COVERS_CONNECT, ZERO_TIMEOUT_LAPSES};

/// Something that a client waits for.
#[derive(Clone, Copy)]
pub enum Wait {
    Connect,
    Read,
    Write,
}

impl Wait {
    pub(in crate::http) fn default_timeout(self) -> timeval {
        let tv_sec = match self {
            Self::Connect => 45,
            Self::Read | Self::Write => 50,
        };
        timeval { tv_sec, tv_usec: 0 }
    }
}

pub(super) struct Timeouts {
    /// By [`Wait`]. They stay `timeval`s, since one may stand for a common timeout.
    values: [Cell<Option<timeval>>; 3],
    are_chosen: Cell<bool>,
}

impl Default for Timeouts {
    fn default() -> Self {
        let waits = [Wait::Connect, Wait::Read, Wait::Write];
        let values = waits.map(|wait| Cell::new(Some(wait.default_timeout())));
        Self { values, are_chosen: Cell::new(false) }
    }
}

impl Client<'_> {
    /// Whether the program has set a timeout in place of the defaults.
    pub fn has_timeout(self) -> bool {
        self.state.timeouts.are_chosen.get()
    }

    /// `None` restores the defaults. Zero means no timeout, though in libevent 2.1 only on the
    /// open socket: the next connect restores the defaults.
    pub(in crate::http) fn set_timeout(self, timeout: Option<timeval>) {
        let lasting =
            timeout.filter(|time| !ZERO_TIMEOUT_LAPSES || (time.tv_sec, time.tv_usec) != (0, 0));
        self.state.timeouts.are_chosen.set(lasting.is_some());
        let connect = TIMEOUT_COVERS_CONNECT.then_some(Wait::Connect);
        for wait in connect.into_iter().chain([Wait::Read, Wait::Write]) {
            self.timeout(wait).set(lasting.or(Some(wait.default_timeout())));
        }
        if timeout.is_some() && lasting.is_none() {
            self.set_socket_timeouts(None, None);
        } else {
            self.apply_timeouts();
        }
    }

    pub(in crate::http) fn set_phase_timeout(self, wait: Wait, timeout: Option<timeval>) {
        self.timeout(wait).set(timeout);
        self.state.timeouts.are_chosen.set(true);
        self.apply_timeouts();
    }

    /// Gives the transport the timeouts of the present phase.
    pub(super) fn apply_timeouts(self) {
        let [read, write] = match self.phase() {
            Phase::Connecting => [Wait::Connect; 2],
            _ => [Wait::Read, Wait::Write],
        };
        self.set_socket_timeouts(self.timeout(read).get(), self.timeout(write).get());
    }

    fn timeout(&self, wait: Wait) -> &Cell<Option<timeval>> {
        &self.state.timeouts.values[wait as usize]
    }
}
