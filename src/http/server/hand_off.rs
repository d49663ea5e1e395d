//! Requests that a worker thread answers.
//!
//! A request that is handed off has no connection, and its connection has no request, so the two
//! threads share nothing. The finishing call only records the answer and wakes the loop, which joins
//! the two again and sends it.

use std::cell::Cell;
use std::ffi::{CStr, c_int};

use super::report::Outcome;
use super::session::{Phase, Session};
use crate::buffer::Buffer;
use crate::bufferevent::Directions;
use crate::error::Failed;
use crate::event::{Base, Deferred};
use crate::http::connection::Connection;
use crate::http::request::{Answer, Request};
use crate::http::status;
use crate::mem::{Method, Shared, Slot};

/// The way back to the loop.
struct HandOff {
    /// The loop takes these two, since the worker may be the last to let go of the rest.
    request: Slot<Request>,
    connection: Slot<Connection>,
    answer: Cell<Answer>,
    call: Deferred,
    base: Shared<Base>,
}

impl HandOff {
    /// Runs on the worker's thread.
    fn post(this: &Shared<Self>, answer: Answer) {
        this.answer.set(answer);
        this.call.schedule(&this.base, this.base.default_priority(), this, Self::take_back);
    }

    fn take_back(this: &Shared<Self>) {
        if let (Some(request), Some(connection)) = (this.request.take(), this.connection.take()) {
            connection.session().inspect(|session| session.answer(&request, this.answer.get()));
        }
    }
}

impl Drop for HandOff {
    /// The base may have been freed before its loop could take the request back.
    fn drop(&mut self) {
        self.request.take().inspect(|request| request.release());
    }
}

impl Session<'_> {
    fn hand_off(self, request: &Shared<Request>) -> Result<(), Failed> {
        let base = self.transport.base().filter(|base| base.is_locked());
        let base = base.filter(|_| self.phase() == Phase::Handling).ok_or(Failed)?;
        let hand_off = Shared::new(HandOff {
            request: Slot::default(),
            connection: Slot::default(),
            answer: Cell::new(Answer::Nothing),
            call: Deferred::default(),
            base,
        })?;
        hand_off.request.set(request);
        hand_off.connection.set(&self);
        request.on_answer.set(Some(Method::new(&hand_off, HandOff::post)));
        if self.exchange().on_client_left.take().is_some() {
            self.disable(Directions::READ);
        }
        self.detach_request();
        self.enter(Phase::HandedOff);
        Ok(())
    }

    fn answer(self, request: &Shared<Request>, answer: Answer) {
        if self.phase() == Phase::Closed {
            if !self.server().is_freed() {
                self.report(request, Outcome::Cut);
            }
            return request.release();
        }
        self.attach_request(request);
        self.enter(Phase::Handling);
        let reason = request.fields.borrow_mut().reason.take();
        let reason = reason.as_deref();
        match answer {
            Answer::Reply => {
                request.send_reply(request.response_code(), reason.map(CStr::to_bytes), None)
            }
            Answer::Error { code, has_reason } => {
                request.send_error(code, reason.filter(|_| has_reason))
            }
            Answer::Nothing => {
                request.release();
                self.lose_client();
            }
        }
    }
}

impl Shared<Request> {
    /// Lets any one thread use the request, up to its finishing call.
    pub fn hand_off(&self) -> Result<(), Failed> {
        self.with_session(|session| session.hand_off(self)).unwrap_or(Err(Failed))
    }

    pub(in crate::http) fn is_handed_off(&self) -> bool {
        let method = self.on_answer.take();
        let is_set = method.is_some();
        self.on_answer.set(method);
        is_set
    }

    pub(super) fn post_reply(&self, code: c_int, reason: Option<&[u8]>, body: Option<&Buffer>) {
        let is_stored = self.set_status(code, reason).is_ok()
            && body.is_none_or(|body| self.output_buffer().append_buffer(body).is_ok());
        if is_stored {
            self.post(Answer::Reply);
        } else {
            self.output_buffer().clear();
            self.post(Answer::Error { code: status::INTERNAL_ERROR, has_reason: false });
        }
    }

    pub(super) fn post_error(&self, code: c_int, reason: Option<&CStr>) {
        let has_reason =
            reason.is_some_and(|reason| self.set_status(code, Some(reason.to_bytes())).is_ok());
        self.post(Answer::Error { code, has_reason });
    }

    /// Frees a request that has no connection. If it was handed off, the loop closes the one it had.
    pub(in crate::http) fn free_unanswered(&self) {
        if self.is_handed_off() { self.post(Answer::Nothing) } else { self.release() }
    }

    /// From here on the request is the loop's again.
    fn post(&self, answer: Answer) {
        self.on_answer.take().inspect(|method| method.call(answer));
    }
}
