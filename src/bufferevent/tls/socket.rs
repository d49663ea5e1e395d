//! TLS on a descriptor. As in libevent, each readiness reads one record, or writes all that fits.
//!
//! Also as there, an event stays added until its direction is stopped, or it fires and leaves nothing
//! to wait for. So after a handshake the loop lives on, even if reading was never enabled.

use super::engine::{Ending, Engine, Phase, Step, Stop};
use crate::bufferevent::{
    BufferEvent, Connect, Direction, Directions, Events, Failed, Options, Result, Transport,
    Trigger,
};
use crate::event::Base;
use crate::mem::{Shared, try_box};
use crate::sys::net::SocketOption;
use crate::sys::tls::{Channel, Role, Session};
use crate::sys::{self, Errno, Fd};

pub(super) struct TlsSocket(pub Engine);

impl BufferEvent {
    /// With `fd` -1 it uses the session's own descriptor, or waits to be given one. With no `role`
    /// the handshake is taken to be over.
    pub fn tls_socket(
        base: &Shared<Base>,
        fd: Fd,
        session: Box<dyn Session>,
        role: Option<Role>,
        options: Options,
    ) -> Result<Shared<Self>> {
        let own_fd = session.fd();
        match own_fd {
            Some(own) if fd >= 0 && fd != own => return Err(Failed),
            Some(_) => session.disown_fd(),
            None => {}
        }
        let (fd, engine) = (own_fd.unwrap_or(fd).max(-1), Engine::new(session, role)?);
        if fd < 0 {
            engine.stop(Directions::all());
        } else if own_fd.is_none() {
            engine.attach(Channel::descriptor(fd))?;
        }
        let bev = Self::with_transport(base, options, None, try_box(TlsSocket(engine))?)?;
        bev.assign_events(fd);
        if fd >= 0 && bev.enable(Directions::WRITE).is_err() {
            // The descriptor stays the caller's.
            bev.assign_events(-1);
            bev.free();
            return Err(Failed);
        }
        Ok(bev)
    }
}

impl TlsSocket {
    fn interest(&self, bev: &BufferEvent) -> Directions {
        if self.fd(bev) < 0 { Directions::empty() } else { self.0.interest(bev) }
    }

    /// Adds the events that are needed, and deletes those of `spent` that are not.
    fn update(&self, bev: &BufferEvent, spent: Directions) -> Result {
        let interest = self.interest(bev);
        (spent - interest).each().for_each(|direction| bev.disarm(direction));
        interest
            .each()
            .filter(|&direction| !bev.is_armed(direction))
            .try_for_each(|direction| bev.arm(direction))?;
        // The descriptor will not announce what the TLS library has taken from it already.
        if self.can_read_unprompted(bev) {
            bev.defer_work();
        }
        Ok(())
    }

    /// Adds the event of each direction that is running, which restarts its timeout.
    fn arm_started(&self, bev: &BufferEvent, directions: Directions) -> Result {
        let mut started = directions.each().filter(|&direction| self.0.is_started(bev, direction));
        started.try_for_each(|direction| bev.arm(direction))?;
        self.update(bev, Directions::empty())
    }

    fn can_read_unprompted(&self, bev: &BufferEvent) -> bool {
        self.0.waits_for(bev, Direction::Read).is_some() && self.0.holds_input(bev)
    }

    /// Waits for whatever comes after `step`, or reports that it was the end.
    fn go_on(&self, bev: &BufferEvent, step: Step, spent: Directions) -> Result {
        let ending = match step {
            Err(Stop::Ended(ending)) => ending,
            _ if self.update(bev, spent).is_ok() => return Ok(()),
            _ => cannot_wait(),
        };
        self.0.end(bev, ending, Trigger::empty());
        Err(Failed)
    }

    fn finish_connect(&self, bev: &BufferEvent) -> Result {
        self.0.set_connecting(false);
        match SocketOption::ERROR.get(self.fd(bev)).map(Errno::from_raw) {
            Ok(Errno::UnknownErrno) => self.go_on(bev, Ok(()), Directions::empty()),
            Ok(errno) | Err(errno) => {
                self.fail_connect(bev, errno);
                Err(Failed)
            }
        }
    }

    fn fail_connect(&self, bev: &BufferEvent, errno: Errno) {
        if let Err(errno) = bev.try_next_address(errno) {
            self.0.set_connecting(false);
            self.0.end(bev, Ending(Events::ERROR, errno), Trigger::empty());
        }
    }

    /// Takes the handshake as far as it will go, and says whether that is to its end.
    pub fn shake_hands(&self, bev: &BufferEvent) -> Result<bool> {
        let step = self.0.shake_hands(bev);
        if step.is_err() {
            return self.go_on(bev, step, Directions::all()).map(|()| false);
        }
        let armed = self.arm_started(bev, Directions::all());
        self.go_on(bev, armed.map_err(|_| Stop::Ended(cannot_wait())), Directions::empty())?;
        bev.report_event(Events::CONNECTED);
        Ok(true)
    }

    /// Runs whatever was waiting for the descriptor to be `ready`. That direction's own task goes
    /// first, since it may finish the renegotiation that holds up the other.
    fn serve(&self, bev: &BufferEvent, ready: Direction) {
        let tasks = [[Direction::Read, Direction::Write], [Direction::Write, Direction::Read]];
        let mut is_idle = true;
        for task in tasks[ready] {
            if self.0.waits_for(bev, task) == Some(ready) {
                is_idle = false;
                self.perform(bev, task, ready.into());
            }
        }
        if is_idle {
            let _ = self.go_on(bev, Ok(()), ready.into());
        }
    }

    fn perform(&self, bev: &BufferEvent, task: Direction, spent: Directions) {
        let step = match task {
            Direction::Read => self.0.read_record(bev),
            Direction::Write => self.0.write_records(bev),
        };
        let has_read = task == Direction::Read && step.is_ok();
        if self.go_on(bev, step, spent).is_ok() && has_read {
            bev.report_read();
        }
    }
}

/// An event could not be added.
fn cannot_wait() -> Ending {
    Ending(Events::ERROR, Errno::last())
}

impl Transport for TlsSocket {
    fn start(&self, bev: &BufferEvent, directions: Directions) -> Result {
        self.0.start(directions);
        self.arm_started(bev, directions)
    }

    fn stop(&self, bev: &BufferEvent, directions: Directions) -> Result {
        self.0.stop(directions);
        // Stopping the second direction also holds a handshake, whichever it waits for.
        self.update(bev, if self.0.is_held(bev) { Directions::all() } else { directions })
    }

    fn output_added(&self, bev: &BufferEvent) {
        self.0.output_added();
        if !bev.is_armed(Direction::Write) {
            let _ = self.update(bev, Directions::empty());
        }
    }

    /// As in libevent, the write timeout starts anew.
    fn output_begun(&self, bev: &BufferEvent) {
        if bev.is_armed(Direction::Write) && self.0.phase() == Phase::Open {
            let _ = bev.arm(Direction::Write);
        }
    }

    fn holds_input(&self, bev: &BufferEvent) -> bool {
        self.0.holds_input(bev)
    }

    fn timeouts_changed(&self, bev: &BufferEvent) -> Result {
        bev.rearm_pending()
    }

    fn on_event(&self, bev: &BufferEvent, direction: Direction, timed_out: bool) {
        if timed_out && self.0.phase() == Phase::Connecting && bev.has_next_address() {
            return self.fail_connect(bev, Errno::ETIMEDOUT);
        }
        if timed_out {
            // As in libevent, nothing is disabled, so the timeout repeats.
            let when = if self.0.is_open() { direction.event() } else { Events::empty() };
            return bev.report_event(Events::TIMEOUT | when);
        }
        if self.0.phase() == Phase::Connecting && self.finish_connect(bev).is_err() {
            return;
        }
        if !self.0.is_open() {
            let _ = self.shake_hands(bev);
            return;
        }
        if direction == Direction::Write && self.0.take_closing() {
            bev.report_write();
        }
        self.serve(bev, direction);
    }

    fn deferred_work(&self, bev: &BufferEvent) {
        if self.can_read_unprompted(bev) {
            self.perform(bev, Direction::Read, Directions::empty());
        }
    }

    fn set_fd(&self, bev: &BufferEvent, fd: Fd) -> Result {
        let attached = self.0.attach(Channel::descriptor(fd));
        // Giving a descriptor up must work even without memory: its owner is about to close it.
        if fd >= 0 {
            attached?;
        }
        bev.assign_events(fd);
        let restarted = self.0.restart();
        if fd < 0 || restarted.is_err() {
            self.0.stop(Directions::all());
            return restarted;
        }
        self.arm_started(bev, Directions::all())
    }

    fn connect_started(&self, bev: &BufferEvent, connect: Connect) -> Result {
        if connect == Connect::Refused {
            self.0.end(bev, Ending(Events::ERROR, Errno::ECONNREFUSED), Trigger::DEFER);
            return Ok(());
        }
        self.0.set_connecting(connect == Connect::InProgress);
        self.arm_started(bev, Directions::all())
    }

    fn has_priority(&self) -> bool {
        true
    }

    fn finish_output(&self, bev: &BufferEvent) -> Result<bool> {
        if self.fd(bev) < 0 && !bev.is_looking_up() {
            return if bev.output.is_empty() { Ok(true) } else { Err(Errno::ENOTCONN.into()) };
        }
        let is_finished = self.0.finish_output(bev)?;
        self.update(bev, Directions::empty()).map(|()| is_finished)
    }

    fn release(&self, bev: &BufferEvent) {
        self.0.release(bev);
    }

    fn teardown(&self, bev: &BufferEvent) {
        let fd = self.fd(bev);
        if fd >= 0 && bev.options.contains(Options::CLOSE_ON_FREE) {
            let _ = sys::fd::close(fd);
        }
        self.0.tear_down();
    }
}
