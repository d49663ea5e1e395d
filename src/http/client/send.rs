//! Writes a request to the open socket.

use std::time::Duration;

use super::{Client, Phase};
use crate::abi::http_settings::HEEDS_PROXY_CONNECTION;
use crate::abi::request::Half;
use crate::bufferevent::Directions;
use crate::error::Failed;
use crate::http::head::{self, Digits, Expectation, PROXY_CONNECTION};
use crate::http::parser::{CONTENT_LENGTH, TRANSFER_ENCODING};
use crate::http::request::Request;
use crate::http::verb::Verb;

/// How long a body waits for `100 Continue`, which a server need not send (RFC 9110 section 10.1.1).
const CONTINUE_WAIT: Duration = Duration::from_secs(1);

impl Client<'_> {
    pub(super) fn send(self, request: &Request) {
        request.forget_response();
        self.take_callbacks();
        self.write(|| {
            self.queue_head(request)?;
            if self.state.withholds_body.get() { Ok(()) } else { self.queue_body(request) }
        });
    }

    /// Sends the body that was waiting for `100 Continue`, if there is one.
    pub(super) fn release_body(self) {
        if let Some(request) = self.state.queue.front()
            && self.state.withholds_body.take()
        {
            self.state.timer.cancel();
            self.write(|| self.queue_body(&request));
        }
    }

    /// All that we have to say has been written.
    pub(super) fn await_response(self) {
        if let Some(request) = self.state.queue.front() {
            request.fields.borrow_mut().half = Half::RESPONSE;
        }
        self.enter(Phase::Reading);
        self.listen();
        if self.state.withholds_body.get()
            && self.after(CONTINUE_WAIT, |client| client.release_body()).is_err()
        {
            return self.release_body();
        }
        self.read_response();
    }

    /// Drops what is left of the request, and turns to the response.
    pub(super) fn stop_sending(self) {
        self.state.is_spent.set(true);
        self.state.withholds_body.set(false);
        self.disable(Directions::WRITE);
        self.transport.output().clear();
        self.await_response();
    }

    fn write(self, queue: impl FnOnce() -> Result<(), Failed>) {
        // In this phase we ignore the write notices that a filter gives as we go.
        self.enter(Phase::Reading);
        self.enable(Directions::all());
        let queued = self.transport.queue_message(queue);
        if self.phase() == Phase::Reading {
            self.enter(Phase::Writing);
            match queued {
                Ok(()) => self.expect_write_notice(),
                Err(Failed) => self.report_broken(),
            }
        }
    }

    fn queue_head(self, request: &Request) -> Result<(), Failed> {
        let method = request.method();
        let custom = self.custom_methods.get().filter(|_| method.name().is_none());
        let custom = custom.and_then(|methods| methods.describe(method.0));
        let name = method.name().or(custom.as_ref().map(|(name, _)| name.bytes())).ok_or(Failed)?;
        let length = request.output_buffer().len();
        let head = {
            let fields = &mut *request.fields.borrow_mut();
            let version = fields.version();
            let headers = &mut fields.output_headers;
            if HEEDS_PROXY_CONNECTION {
                headers.remove(PROXY_CONNECTION);
            }
            let has_body =
                matches!(method, Verb::POST | Verb::PUT) || (length > 0 && method != Verb::CONNECT);
            if has_body
                && headers.find(CONTENT_LENGTH).or(headers.find(TRANSFER_ENCODING)).is_none()
            {
                headers.push(CONTENT_LENGTH, Digits::decimal(length).as_bytes())?;
            }
            let expects = Expectation::of(headers, version) == Expectation::Continue;
            self.state.withholds_body.set(expects && length > 0);
            let target = fields.target.as_deref().unwrap_or_default().to_bytes();
            head::compose(&[name, b" ", target, b" ", &head::protocol(version)], headers)?
        };
        Ok(self.transport.output().append(&head)?)
    }

    fn queue_body(self, request: &Request) -> Result<(), Failed> {
        Ok(self.transport.output().append_buffer(&request.output_buffer())?)
    }
}
