//! Pings the peer, and ends a WebSocket whose peer no longer answers.

use std::cell::Cell;
use std::time::Duration;

use super::frame::Opcode;
use super::{Phase, WebSocket};
use crate::error::Failed;
use crate::http::Timer;
use crate::mem::{Method, Shared};

#[derive(Clone, Copy)]
pub struct Schedule {
    /// From an answer to the next ping.
    pub interval: Duration,
    /// How long the answer may take.
    pub timeout: Duration,
}

#[derive(Clone, Copy, Default)]
enum State {
    #[default]
    Off,
    BeforePing(Schedule),
    AwaitingAnswer(Schedule),
}

#[derive(Default)]
pub(super) struct Keepalive {
    state: Cell<State>,
    timer: Timer,
}

impl Keepalive {
    pub fn stop(&self) {
        self.state.set(State::Off);
        self.timer.cancel();
    }
}

impl Shared<WebSocket> {
    pub fn set_keepalive(&self, schedule: Option<Schedule>) -> Result<(), Failed> {
        let _entered = self.transport.enter();
        self.keepalive.stop();
        match schedule {
            None => Ok(()),
            Some(_) if self.phase.get() == Phase::Ended => Err(Failed),
            Some(schedule) => self.wait(State::BeforePing(schedule), schedule.interval),
        }
    }

    /// Any input counts as an answer, since a pong cannot interrupt a long frame.
    pub(super) fn note_sign_of_life(&self) {
        if let State::AwaitingAnswer(schedule) = self.keepalive.state.get() {
            // A timer that has been started needs no memory to start again.
            _ = self.wait(State::BeforePing(schedule), schedule.interval);
        }
    }

    fn wait(&self, state: State, delay: Duration) -> Result<(), Failed> {
        let base = self.transport.base().ok_or(Failed)?;
        self.keepalive.timer.start(&base, delay, Method::new(self, |this, ()| this.expire()))?;
        self.keepalive.state.set(state);
        Ok(())
    }

    fn expire(&self) {
        let _entered = self.transport.enter();
        match self.keepalive.state.get() {
            State::Off => {}
            State::BeforePing(schedule) => {
                _ = self.wait(State::AwaitingAnswer(schedule), schedule.timeout);
                // One that is closing sends no ping, and so has until the timeout to finish.
                _ = self.send(Opcode::Ping, b"");
            }
            State::AwaitingAnswer(_) => self.end(),
        }
    }
}
