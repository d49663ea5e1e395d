//! Request bodies that the program takes piece by piece.

use std::cell::Cell;
use std::ffi::{c_uint, c_void};

use super::session::{Phase, Session};
use crate::abi::Callback;
use crate::bufferevent::Directions;
use crate::error::Failed;
use crate::http::request::{BodyUse, Request};
use crate::mem::Shared;

/// Why a body callback runs; the values are those of `EVENTIDE_HTTP_BODY_*`.
#[derive(Clone, Copy)]
enum BodyEvent {
    /// The request's input buffer holds the next bytes.
    Piece,
    /// The body is complete, and the program must reply.
    End,
    /// It never will be.
    Aborted,
}

type BodyCallback = Callback<unsafe extern "C-unwind" fn(*mut Request, c_uint, *mut c_void)>;

/// How the body of one request comes in.
#[derive(Default)]
pub struct Upload {
    /// Set from when the program asks for pieces until their end.
    callback: Cell<Option<BodyCallback>>,
    paused: Cell<bool>,
    /// The client waits for `100 Continue`.
    pub owes_continue: Cell<bool>,
}

impl Upload {
    pub fn is_paused(&self) -> bool {
        self.paused.get()
    }

    pub fn reset(&self) {
        self.callback.take();
        self.paused.take();
        self.owes_continue.take();
    }

    /// The program has ended the upload itself, and wants to hear no more of it.
    pub fn forget(&self) {
        self.callback.take();
    }
}

impl Shared<Request> {
    /// Sends the rest of the body to `callback`, which then stands in for the handler.
    pub fn stream_body(&self, callback: BodyCallback) -> Result<(), Failed> {
        let stream = |session: Session<'_>| {
            let is_due = session.phase() == Phase::Reading
                && self.parser.borrow().is_past_head()
                && session.exchange().refusal.get().is_none();
            is_due.then(|| session.exchange().upload.callback.set(Some(callback)))
        };
        self.with_session(stream).flatten().ok_or(Failed)?;
        if self.body_use.get() == BodyUse::Kept {
            self.body_use.set(BodyUse::Streamed);
        }
        Ok(())
    }

    /// Stops reading a streamed body, and so holds the client back.
    pub fn pause_body(&self) -> Result<(), Failed> {
        self.set_paused(true, |session| session.disable(Directions::READ))
    }

    /// Reads on, from the loop.
    pub fn resume_body(&self) -> Result<(), Failed> {
        self.set_paused(false, |session| session.read_later())
    }

    fn set_paused(&self, paused: bool, apply: impl FnOnce(Session<'_>)) -> Result<(), Failed> {
        let set = |session: Session<'_>| {
            let upload = &session.exchange().upload;
            upload.callback.get().map(|_| {
                upload.paused.set(paused);
                apply(session);
            })
        };
        self.with_session(set).flatten().ok_or(Failed)
    }
}

impl Session<'_> {
    pub(super) fn pass_on_piece(self, request: &Shared<Request>) {
        match self.exchange().upload.callback.get() {
            Some(callback) => {
                callback.call(request.as_ptr(), BodyEvent::Piece as c_uint);
                request.input_buffer().clear();
            }
            None => request.announce_piece(),
        }
    }

    /// Says whether the body was streamed, in which case the program now has the request.
    pub(super) fn finish_upload(self, request: &Shared<Request>) -> bool {
        self.end_upload(request, BodyEvent::End)
    }

    pub(super) fn abort_upload(self, request: &Shared<Request>) {
        self.end_upload(request, BodyEvent::Aborted);
    }

    fn end_upload(self, request: &Shared<Request>, event: BodyEvent) -> bool {
        let callback = self.exchange().upload.callback.take();
        callback.map(|callback| callback.call(request.as_ptr(), event as c_uint)).is_some()
    }
}
