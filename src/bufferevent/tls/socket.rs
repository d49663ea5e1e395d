//! TLS on a descriptor. OpenSSL does the I/O, through whichever BIO the `SSL` has.

use std::cell::Cell;

use super::engine::{Ending, Engine, Stop};
use crate::bufferevent::{
    BufferEvent, Connect, Direction, Directions, Events, Failed, Options, Result, Transport,
    Trigger,
};
use crate::event::{Base, What};
use crate::mem::{Shared, try_box};
use crate::sys::libssl::{MAX_RECORD, Role, Session};
use crate::sys::net::SocketOption;
use crate::sys::{self, Errno, Fd};

/// How many records one connection may move each way before the loop polls again.
const RECORDS_PER_TURN: u8 = 16;

pub(super) struct TlsSocket {
    pub engine: Engine,
    connecting: Cell<bool>,
    /// close_notify is waiting for room in the socket.
    closing: Cell<bool>,
    /// Whether I/O may be tried without the kernel's word. Found out when it first matters.
    nonblocking: Cell<Option<bool>>,
    /// Full records read since the kernel last said that there was one.
    streak: Cell<u8>,
}

impl BufferEvent {
    /// With `fd` -1 it uses the session's own descriptor, or waits to be given one. With no `role`
    /// the handshake is taken to be over.
    pub fn tls_socket(
        base: &Shared<Base>,
        fd: Fd,
        session: Session,
        role: Option<Role>,
        options: Options,
    ) -> Result<Shared<Self>> {
        let fd = match session.fd() {
            Some(own) if fd < 0 || fd == own => {
                session.disown_fd();
                own
            }
            Some(_) => return Err(Failed),
            None if fd < 0 => -1,
            None => session.use_fd(fd).map(|()| fd)?,
        };
        let socket = try_box(TlsSocket {
            engine: Engine::new(session, role)?,
            connecting: Cell::new(false),
            closing: Cell::new(false),
            nonblocking: Cell::new(None),
            streak: Cell::new(0),
        })?;
        if fd < 0 {
            socket.engine.halt(Directions::all());
        }
        let bev = Self::with_transport(base, options, None, socket)?;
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
    fn is_nonblocking(&self, bev: &BufferEvent) -> bool {
        let answer =
            self.nonblocking.get().unwrap_or_else(|| sys::fd::is_nonblocking(self.fd(bev)));
        self.nonblocking.set(Some(answer));
        answer
    }

    fn interest(&self, bev: &BufferEvent) -> Directions {
        if self.fd(bev) < 0 {
            // As on a plain socket, what the program enables now waits, and can time out.
            self.engine.started(bev)
        } else if self.connecting.get() && !self.engine.is_held(bev) {
            Directions::all()
        } else if self.closing.get() {
            self.engine.interest(bev) | Directions::WRITE
        } else {
            self.engine.interest(bev)
        }
    }

    /// Makes the events match what is being waited for. Timeouts run on, except those of `restart`.
    fn update(&self, bev: &BufferEvent, restart: Directions) -> Result {
        let interest = self.interest(bev);
        for direction in Direction::BOTH {
            match (interest.contains(direction.into()), bev.is_armed(direction)) {
                (false, false) => {}
                (false, true) => bev.disarm(direction),
                (true, true) if !restart.contains(direction.into()) => {}
                (true, _) => bev.arm(direction)?,
            }
        }
        // The descriptor will not announce what OpenSSL has taken from it already.
        if self.engine.need(bev, Direction::Read).is_some() && self.engine.holds_input() {
            bev.defer_work();
        }
        Ok(())
    }

    /// Waits for whatever comes next, unless that was the end.
    fn go_on(&self, bev: &BufferEvent, stop: Option<Stop>, restart: Directions) -> Result {
        let ending = match stop {
            Some(Stop::Ended(ending)) => ending,
            _ if self.update(bev, restart).is_ok() => return Ok(()),
            _ => Ending(Events::ERROR, Errno::last()),
        };
        self.closing.set(false);
        self.engine.end(bev, ending, Trigger::empty());
        Err(Failed)
    }

    fn finish_connect(&self, bev: &BufferEvent) -> Result {
        self.connecting.set(false);
        let error =
            SocketOption::ERROR.get(self.fd(bev)).map_or_else(|errno| errno, Errno::from_raw);
        if error != Errno::UnknownErrno {
            self.fail_connect(bev, error);
            return Err(Failed);
        }
        self.go_on(bev, None, Directions::empty())
    }

    fn fail_connect(&self, bev: &BufferEvent, error: Errno) {
        let Err(error) = bev.try_next_address(error) else { return };
        self.connecting.set(false);
        let _ =
            self.go_on(bev, Some(Stop::Ended(Ending(Events::ERROR, error))), Directions::empty());
    }

    /// Takes the handshake as far as it will go, and says whether that is to its end.
    pub fn shake_hands(&self, bev: &BufferEvent) -> Result<bool> {
        let outcome = self.engine.shake_hands(bev);
        self.go_on(bev, outcome.err(), Directions::all())?;
        if outcome.is_ok() {
            bev.report_event(Events::CONNECTED);
        }
        Ok(outcome.is_ok())
    }

    /// Runs whatever was waiting for the descriptor to be `ready`. That direction's own task goes
    /// first, since it may finish the renegotiation that holds up the other.
    fn serve(&self, bev: &BufferEvent, ready: Direction) {
        let tasks = [[Direction::Read, Direction::Write], [Direction::Write, Direction::Read]];
        if !self.engine.interest(bev).contains(ready.into()) {
            // The program may have drained the output, which calls no hook.
            let _ = self.go_on(bev, None, Directions::empty());
        }
        for task in tasks[ready] {
            match task {
                _ if self.engine.need(bev, task) != Some(ready) => {}
                Direction::Read => self.read(bev),
                Direction::Write => self.write(bev),
            }
        }
    }

    fn read(&self, bev: &BufferEvent) {
        let outcome = self.engine.read_record(bev);
        let streak = self.streak.take() + 1;
        let (Ok(()), Ok(count)) = (self.go_on(bev, outcome.err(), Directions::empty()), outcome)
        else {
            return;
        };
        bev.report_read();
        // A full record is seldom the last. Going through the queue lets other callbacks in first,
        // and disabling, freeing or breaking the loop has its usual effect.
        if count == MAX_RECORD
            && streak < RECORDS_PER_TURN
            && bev.is_armed(Direction::Read)
            && !self.engine.is_handshaking()
            && self.is_nonblocking(bev)
        {
            self.streak.set(streak);
            bev.event(Direction::Read).activate(What::READ);
        }
    }

    fn write(&self, bev: &BufferEvent) {
        let records = if self.is_nonblocking(bev) { RECORDS_PER_TURN.into() } else { 1 };
        let (sent, outcome) = self.engine.write_records(bev, records * MAX_RECORD);
        let restart = if sent > 0 { Directions::WRITE } else { Directions::empty() };
        let _ = self.go_on(bev, outcome.err(), restart);
    }
}

impl Transport for TlsSocket {
    fn start(&self, bev: &BufferEvent, directions: Directions) -> Result {
        self.engine.start(directions);
        self.update(bev, directions)
    }

    fn stop(&self, bev: &BufferEvent, directions: Directions) -> Result {
        self.engine.halt(directions);
        self.update(bev, Directions::empty())
    }

    fn output_added(&self, bev: &BufferEvent) {
        self.engine.output_added();
        if !bev.is_armed(Direction::Write) {
            let _ = self.update(bev, Directions::empty());
        }
    }

    fn holds_input(&self, _bev: &BufferEvent) -> bool {
        self.engine.holds_input()
    }

    fn timeouts_changed(&self, bev: &BufferEvent) -> Result {
        bev.rearm_pending()
    }

    fn on_event(&self, bev: &BufferEvent, direction: Direction, timed_out: bool) {
        if timed_out && self.connecting.get() && bev.has_next_address() {
            return self.fail_connect(bev, Errno::ETIMEDOUT);
        }
        if timed_out {
            // As in libevent, nothing is disabled, so the timeout repeats.
            let when =
                if self.engine.is_handshaking() { Events::empty() } else { direction.event() };
            return bev.report_event(Events::TIMEOUT | when);
        }
        if self.connecting.get() && self.finish_connect(bev).is_err() {
            return;
        }
        if self.engine.is_handshaking() {
            let _ = self.shake_hands(bev);
            return;
        }
        if direction == Direction::Write && self.closing.take() {
            bev.report_write();
        }
        self.serve(bev, direction);
    }

    fn deferred_work(&self, bev: &BufferEvent) {
        if self.engine.need(bev, Direction::Read).is_some() && self.engine.holds_input() {
            self.read(bev);
        }
    }

    fn set_fd(&self, bev: &BufferEvent, fd: Fd) -> Result {
        self.engine.inspect(|session| session.use_fd(fd)).ok_or(Failed)??;
        bev.assign_events(fd);
        self.connecting.set(false);
        self.closing.set(false);
        self.nonblocking.set(None);
        let restarted = self.engine.restart();
        if fd < 0 || restarted.is_err() {
            self.engine.halt(Directions::all());
            return restarted;
        }
        self.update(bev, Directions::empty())
    }

    fn connect_started(&self, bev: &BufferEvent, connect: Connect) -> Result {
        if connect == Connect::Refused {
            self.engine.end(bev, Ending(Events::ERROR, Errno::ECONNREFUSED), Trigger::DEFER);
            return Ok(());
        }
        self.connecting.set(connect == Connect::InProgress);
        self.update(bev, Directions::all())
    }

    fn has_priority(&self) -> bool {
        true
    }

    fn finish_output(&self, bev: &BufferEvent) -> Result<bool> {
        if self.fd(bev) < 0 && !bev.is_looking_up() {
            return if bev.output.is_empty() { Ok(true) } else { Err(Errno::ENOTCONN.into()) };
        }
        let finished = self.engine.finish_output(bev)?;
        self.closing.set(!finished && bev.output.is_empty());
        self.update(bev, Directions::empty())?;
        Ok(finished)
    }

    fn release(&self, bev: &BufferEvent) {
        self.engine.release(bev);
    }

    fn teardown(&self, bev: &BufferEvent) {
        let fd = self.fd(bev);
        if fd >= 0 && bev.options.contains(Options::CLOSE_ON_FREE) {
            let _ = sys::fd::close(fd);
        }
        self.engine.tear_down();
    }
}
