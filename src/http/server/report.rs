//! Tells the program how each exchange has ended.

use std::ffi::c_void;

use super::session::Session;
use crate::abi::Callback;
use crate::abi::http_settings::Summary;
use crate::http::request::Request;
use crate::mem::Shared;
use crate::sys::clock::{self, Micros};

pub type ReportCallback =
    Callback<unsafe extern "C-unwind" fn(*mut Request, *const Summary, *mut c_void)>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Outcome {
    /// The whole reply has been written.
    Sent,
    /// The connection has ended first.
    Cut,
}

/// What is counted of one exchange.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    /// When its first byte was read, or 0 if nobody had asked for reports.
    began: Micros,
    queued: u64,
    is_reported: bool,
}

impl Session<'_> {
    /// Input for `request` is about to be parsed.
    pub(super) fn note_arrival(self, request: &Request) {
        if self.server().settings.on_finished.get().is_some()
            && !request.parser.borrow().has_begun()
        {
            self.exchange().tally.update(|tally| Tally { began: clock::steady(), ..tally });
        }
    }

    pub(super) fn count_queued(self, length: usize) {
        self.exchange()
            .tally
            .update(|tally| Tally { queued: tally.queued + length as u64, ..tally });
    }

    /// Reports `request` once, unless neither side has said anything.
    pub(super) fn report(self, request: &Shared<Request>, outcome: Outcome) {
        let Some(callback) = self.server().settings.on_finished.get() else { return };
        let tally = self.exchange().tally.get();
        if tally.is_reported || (tally.queued == 0 && !request.parser.borrow().has_begun()) {
            return;
        }
        self.exchange().tally.set(Tally { is_reported: true, ..tally });
        let unsent = if outcome == Outcome::Cut { self.transport.unsent() } else { 0 };
        let elapsed = if tally.began == 0 { 0 } else { clock::steady() - tally.began };
        let summary = Summary {
            status: request.response_code(),
            complete: (outcome == Outcome::Sent).into(),
            body_received: request.parser.borrow().body_size(),
            bytes_sent: tally.queued.saturating_sub(unsent as u64),
            microseconds: elapsed.try_into().unwrap_or(0),
        };
        callback.call(request.as_ptr(), &raw const summary);
    }
}
