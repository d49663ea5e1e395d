//! Stops a server without losing a request.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::time::Duration;

use super::Server;
use super::session::{Phase, Session};
use super::upgrade::ServerEnd;
use crate::abi::Callback;
use crate::error::Failed;
use crate::http::timer::Timer;
use crate::listener::Listener;
use crate::mem::{Method, Shared};

/// How long an idle connection stays open. Its client may have sent a request that is still on its
/// way, and could not tell whether a close came before or after that was handled.
const IDLE_GRACE: Duration = Duration::from_millis(500);
/// In place of no deadline. A pending timer keeps the loop running while only workers are busy.
const NEVER: Duration = Duration::from_secs(u32::MAX as u64 / 2);

type DrainCallback = Callback<unsafe extern "C-unwind" fn(*mut Server, c_int, *mut c_void)>;

#[derive(Clone, Copy, Default)]
enum State {
    #[default]
    Serving,
    Draining(Option<DrainCallback>),
    /// The program has been told.
    Ended,
}

#[derive(Default)]
pub(super) struct Drain {
    state: Cell<State>,
    timer: Timer,
}

impl Drain {
    pub fn has_begun(&self) -> bool {
        !matches!(self.state.get(), State::Serving)
    }

    pub fn abandon(&self) {
        self.state.set(State::Ended);
        self.timer.cancel();
    }
}

impl Shared<Server> {
    /// Stops accepting, and lets each connection finish its request. Calls `callback` from the loop
    /// when none is left, or at the deadline.
    pub fn drain(
        &self,
        deadline: Option<Duration>,
        callback: Option<DrainCallback>,
    ) -> Result<(), Failed> {
        if self.drain.has_begun() {
            return Err(Failed);
        }
        self.end_drain_after(deadline.unwrap_or(NEVER))?;
        while let Some(socket) = self.sockets.front() {
            Listener::accept_waiting(&socket.listener);
            self.unbind(&socket);
        }
        // A callback for a new connection may have freed the server.
        if self.drain.has_begun() {
            return Ok(());
        }
        self.drain.state.set(State::Draining(callback));
        for connection in self.connections.iter() {
            // Without memory for its timer, a connection is left to the deadline.
            _ = connection
                .session()
                .filter(|session| session.is_idle())
                .map(Session::close_unless_used);
        }
        self.handovers.iter().for_each(|handover| handover.tell(ServerEnd::Draining));
        self.end_drain_if_empty();
        Ok(())
    }

    /// One of the server's connections has closed.
    pub(super) fn count_closed(&self) {
        self.connection_count.update(|count| count - 1);
        self.end_drain_if_empty();
    }

    fn end_drain_if_empty(&self) {
        if self.connection_count() == 0 && matches!(self.drain.state.get(), State::Draining(_)) {
            // A timer that has been started needs no memory to start again.
            _ = self.end_drain_after(Duration::ZERO);
        }
    }

    fn end_drain_after(&self, delay: Duration) -> Result<(), Failed> {
        let end = Method::new(self, |server, ()| {
            if let State::Draining(Some(callback)) = server.drain.state.replace(State::Ended) {
                callback.call(
                    server.as_ptr(),
                    server.connection_count().try_into().unwrap_or(c_int::MAX),
                );
            }
        });
        self.drain.timer.start(&self.base_or_current()?, delay, end)
    }
}

impl Session<'_> {
    fn is_idle(self) -> bool {
        self.phase() == Phase::Reading && self.begun_request().is_none()
    }

    /// Closes the connection soon, unless a request begins to arrive.
    pub(super) fn close_unless_used(self) -> Result<(), Failed> {
        self.after(IDLE_GRACE, |session| {
            if session.is_idle() || session.start_head_deadline().is_err() {
                session.close();
            }
        })
    }
}
