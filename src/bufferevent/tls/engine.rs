//! One TLS connection: its phase, its records, and what it is waiting for.

use std::any::Any;
use std::cell::{Cell, RefCell};

use super::settings::{ErrorCodes, Settings};
use crate::buffer::{self, End};
use crate::bufferevent::types::FlagCell;
use crate::bufferevent::{
    BufferEvent, Direction, Directions, Events, Failed, Options, Pause, Result, Trigger,
};
use crate::mem::{OutOfMemory, try_box};
use crate::sys::Errno;
use crate::sys::tls::{Channel, Error, MAX_RECORD, Role, Session};
use crate::util::finally::finally;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    /// The socket kind's own `connect` is in progress.
    Connecting,
    /// With the direction in which it waits for the transport. At first that is writing.
    Handshake(Direction),
    Open,
    /// close_notify waits for room in the transport.
    Closing,
}

/// Why the engine went no further.
#[derive(Clone, Copy)]
pub(super) enum Stop {
    /// [`Engine::interest`] says for what.
    Waiting,
    Ended(Ending),
}

/// An event that ends I/O, and the `errno` that goes with it.
#[derive(Clone, Copy)]
pub(super) struct Ending(pub Events, pub Errno);

pub(super) type Step<T = ()> = std::result::Result<T, Stop>;

pub struct Engine {
    pub settings: Settings,
    pub errors: ErrorCodes,
    /// Borrowed across calls into the TLS library. It is taken only when no call is in progress.
    session: RefCell<Option<Box<dyn Session>>>,
    /// `None` if the handshake was over before we came.
    role: Option<Role>,
    phase: Cell<Phase>,
    /// What reading and writing each wait for. In a renegotiation it may be the other direction.
    waits_for: [Cell<Direction>; 2],
    /// Directions that were stopped, or have ended, and have not been started since.
    stopped: Cell<Directions>,
    /// The last read found no whole record, and nothing has come since.
    lacks_record: Cell<bool>,
    /// The connection has failed or lost its peer, and no write has succeeded since.
    has_failed: Cell<bool>,
    /// The length of a write that the TLS library has begun, and must be offered again.
    unfinished_write: Cell<usize>,
    /// The session's traffic that rate limits have been charged for.
    charged: Cell<[u64; 2]>,
    /// The TLS library is running, and must not be entered again from one of its callbacks.
    is_busy: Cell<bool>,
}

impl Engine {
    pub(super) fn new(session: Box<dyn Session>, role: Option<Role>) -> Result<Self> {
        let engine = Self {
            settings: Settings::default(),
            errors: ErrorCodes::default(),
            charged: Cell::new(session.traffic()),
            session: RefCell::new(Some(session)),
            role,
            phase: Cell::new(Phase::Open),
            waits_for: Direction::BOTH.map(Cell::new),
            stopped: Cell::new(Directions::empty()),
            lacks_record: Cell::new(false),
            has_failed: Cell::new(false),
            unfinished_write: Cell::new(0),
            is_busy: Cell::new(false),
        };
        engine.restart()?;
        Ok(engine)
    }

    /// Looks at the session, if it is an `S`.
    pub fn session<S: Session, R>(&self, look: impl FnOnce(&S) -> R) -> Option<R> {
        self.with_session(|session| (session as &dyn Any).downcast_ref().map(look))?
    }

    fn with_session<R>(&self, work: impl FnOnce(&dyn Session) -> R) -> Option<R> {
        self.session.borrow().as_deref().map(work)
    }

    pub(super) fn attach(&self, channel: Channel) -> Result {
        let channel = try_box(channel)?;
        self.with_session(|session| session.attach(channel)).ok_or(Failed)??;
        self.charged.set([0, 0]);
        Ok(())
    }

    /// Returns to the state of a new bufferevent, for a new connection.
    pub(super) fn restart(&self) -> Result {
        self.phase.set(self.first_phase());
        self.waits_for.iter().zip(Direction::BOTH).for_each(|(waits, own)| waits.set(own));
        self.stopped.set(Directions::empty());
        self.lacks_record.set(false);
        self.has_failed.set(false);
        let Some(role) = self.role else { return Ok(()) };
        self.unfinished_write.set(0);
        self.with_session(|session| session.restart(role)).unwrap_or(Ok(()))
    }

    fn first_phase(&self) -> Phase {
        self.role.map_or(Phase::Open, |_| Phase::Handshake(Direction::Write))
    }

    pub(super) fn phase(&self) -> Phase {
        self.phase.get()
    }

    pub(super) fn set_connecting(&self, is_connecting: bool) {
        self.phase.set(if is_connecting { Phase::Connecting } else { self.first_phase() });
    }

    /// Whether the program's data can flow.
    pub(super) fn is_open(&self) -> bool {
        matches!(self.phase(), Phase::Open | Phase::Closing)
    }

    pub(super) fn note_failure(&self) {
        self.has_failed.set(true);
    }

    /// Whether there is a peer to send close_notify to, and no record is half sent.
    pub(super) fn can_close_cleanly(&self) -> bool {
        self.is_open() && !self.has_failed.get() && self.unfinished_write.get() == 0
    }

    pub(super) fn is_busy(&self) -> bool {
        self.is_busy.get()
    }

    /// The bytes that have crossed the transport.
    pub(super) fn traffic(&self, direction: Direction) -> u64 {
        self.charged.get()[direction]
    }

    pub(super) fn renegotiate(&self) -> Result {
        self.with_session(|session| session.renegotiate()).ok_or(Failed)??;
        self.phase.set(Phase::Handshake(Direction::Write));
        Ok(())
    }

    /// An `SSL` that stays the program's is let go at once, so that its own `SSL_free` is the last.
    pub(super) fn release(&self, bev: &BufferEvent) {
        if !bev.options.contains(Options::CLOSE_ON_FREE)
            && self.with_session(|session| session.can_let_go()) == Some(true)
        {
            self.tear_down();
        }
    }

    pub(super) fn tear_down(&self) {
        self.session.take();
    }

    pub(super) fn start(&self, directions: Directions) {
        self.stopped.clear(directions);
    }

    pub(super) fn stop(&self, directions: Directions) {
        self.stopped.add(directions);
    }

    /// New output sets writing going again after the peer's close_notify.
    pub(super) fn output_added(&self) {
        if self.is_open() {
            self.start(Directions::WRITE);
        }
    }

    /// Stops all I/O, and tells the program why.
    pub(super) fn end(&self, bev: &BufferEvent, Ending(events, errno): Ending, how: Trigger) {
        self.take_closing();
        self.stop(Directions::all());
        let _ = bev.ops().stop(bev, Directions::all());
        errno.set();
        bev.trigger_event(events, how);
    }

    /// Whether the direction is enabled, not paused, and has been started since it last stopped.
    pub(super) fn is_started(&self, bev: &BufferEvent, direction: Direction) -> bool {
        bev.is_running(direction) && bev.is_referenced() && !self.stopped.has(direction.into())
    }

    /// What reading or writing waits for, if it has anything to do.
    #[inline]
    pub(super) fn waits_for(&self, bev: &BufferEvent, task: Direction) -> Option<Direction> {
        let has_work = self.is_open()
            && self.is_started(bev, task)
            && (task == Direction::Read
                || !(bev.output.is_empty() || bev.output.is_frozen(End::Front)));
        has_work.then(|| self.waits_for[task].get())
    }

    /// A handshake needs neither direction enabled, but stopping both holds it back.
    pub(super) fn is_held(&self, bev: &BufferEvent) -> bool {
        self.stopped.get().is_all() || bev.is_looking_up()
    }

    /// The directions in which the transport is being waited for.
    pub(super) fn interest(&self, bev: &BufferEvent) -> Directions {
        let of = |task| self.waits_for(bev, task).map_or(Directions::empty(), Directions::from);
        match self.phase() {
            Phase::Open => of(Direction::Read) | of(Direction::Write),
            Phase::Closing => of(Direction::Read) | Directions::WRITE,
            _ if self.is_held(bev) => Directions::empty(),
            Phase::Connecting => Directions::WRITE,
            Phase::Handshake(direction) => direction.into(),
        }
    }

    /// Whether reading could get somewhere with nothing more from the transport.
    pub(super) fn holds_input(&self, bev: &BufferEvent) -> bool {
        // A program may free its Mbed TLS context as soon as it has freed the bufferevent.
        bev.is_referenced()
            && !self.lacks_record.get()
            && self.with_session(|session| session.holds_input()) == Some(true)
    }

    pub(super) fn shake_hands(&self, bev: &BufferEvent) -> Step {
        let outcome = self.run(bev, Direction::Read, |session| session.handshake());
        let waits_for = self.waits_for[Direction::Read].replace(Direction::Read);
        self.phase.set(outcome.map_or(Phase::Handshake(waits_for), |()| Phase::Open));
        outcome
    }

    /// Adds one record to the input, or as much of it as the high watermark allows.
    pub(super) fn read_record(&self, bev: &BufferEvent) -> Step {
        let room = bev.input_room().unwrap_or(usize::MAX);
        if room == 0 {
            bev.pause(Direction::Read, Pause::WATERMARK);
        }
        if room == 0 || bev.allowance(Direction::Read) == 0 {
            return Err(Stop::Waiting);
        }
        // Learning the length first lets a small record take little memory.
        let len = self.run(bev, Direction::Read, |session| session.next_record());
        self.lacks_record.set(matches!(len, Err(Stop::Waiting)));
        let filled = bev.input.fill(len?.min(room), |room| {
            self.with_session(|session| session.read(room));
            Ok::<_, OutOfMemory>(())
        });
        filled.map(drop).map_err(|_| failure(Direction::Read, Errno::ENOMEM))
    }

    /// Sends the output for as long as the transport takes it, as libevent does, and arranges the
    /// write callback.
    pub(super) fn write_records(&self, bev: &BufferEvent) -> Step {
        let (mut has_written, mut outcome) = (false, Ok(()));
        while outcome.is_ok()
            && self.waits_for(bev, Direction::Write).is_some()
            && bev.allowance(Direction::Write) > 0
        {
            outcome = self.write_extent(bev);
            has_written |= outcome.is_ok();
        }
        if has_written {
            bev.trigger(Directions::WRITE, Trigger::DEFER);
        }
        outcome
    }

    /// As in libevent, an extent starts a new record, and stays in the output until all of it is sent.
    fn write_extent(&self, bev: &BufferEvent) -> Step {
        // For a file this is the piece that has been loaded, and nothing if that failed.
        let front = bev.output.front().len().max(1);
        let len = match self.unfinished_write.get() {
            0 if front < MAX_RECORD && self.settings.batches() => MAX_RECORD,
            0 if bev.is_rate_limited() => front.min(MAX_RECORD),
            0 => front,
            begun => begun,
        };
        let text = bev.output.pullup(len.min(bev.output.len())).map_err(|error| {
            failure(
                Direction::Write,
                if error == buffer::Error::OutOfMemory { Errno::ENOMEM } else { Errno::EIO },
            )
        })?;
        self.unfinished_write.set(text.len());
        let count = self.run(bev, Direction::Write, |session| session.write(&text))?;
        self.unfinished_write.set(0);
        self.has_failed.set(false);
        drop(text);
        let _ = bev.output.drain(count);
        Ok(())
    }

    /// Sends close_notify if the output is empty, and says whether it has gone.
    pub(super) fn finish_output(&self, bev: &BufferEvent) -> Result<bool> {
        if !bev.output.is_empty() || !self.is_open() {
            return Ok(bev.output.is_empty());
        }
        match self.run(bev, Direction::Write, |session| session.shut_down()) {
            Err(Stop::Ended(Ending(_, Errno::UnknownErrno))) => Err(Errno::EIO.into()),
            Err(Stop::Ended(Ending(_, errno))) => Err(errno.into()),
            outcome => {
                self.phase.set(if outcome.is_ok() { Phase::Open } else { Phase::Closing });
                Ok(outcome.is_ok())
            }
        }
    }

    /// Says whether close_notify was waiting for room. [`Self::finish_output`] is to try again.
    pub(super) fn take_closing(&self) -> bool {
        let was_closing = self.phase() == Phase::Closing;
        if was_closing {
            self.phase.set(Phase::Open);
        }
        was_closing
    }

    /// Enters the TLS library on behalf of `task`, and pays for what crossed the wire.
    #[inline]
    fn run<T>(
        &self,
        bev: &BufferEvent,
        task: Direction,
        work: impl FnOnce(&dyn Session) -> std::result::Result<T, Error>,
    ) -> Step<T> {
        let session = self.session.borrow();
        let is_free = || bev.is_referenced() && !self.is_busy.replace(true);
        let session = session.as_deref().filter(|_| is_free()).ok_or(Stop::Waiting)?;
        let outcome = finally(|| work(session), || self.is_busy.set(false));
        self.waits_for[task].set(match outcome {
            Err(Error::WantsRead) => Direction::Read,
            Err(Error::WantsWrite) => Direction::Write,
            _ => task,
        });
        self.charge(bev, session.traffic());
        outcome.map_err(|error| self.explain(task, error))
    }

    fn charge(&self, bev: &BufferEvent, traffic: [u64; 2]) {
        let charged = self.charged.replace(traffic);
        if traffic[Direction::Read] != charged[Direction::Read] {
            self.lacks_record.set(false);
        }
        // A BIO that the program has just put in counts from zero.
        for direction in Direction::BOTH.into_iter().filter(|&d| traffic[d] > charged[d]) {
            bev.spend(direction, (traffic[direction] - charged[direction]) as usize);
        }
    }

    fn explain(&self, task: Direction, error: Error) -> Stop {
        let (cause, errno) = match error {
            Error::WantsRead | Error::WantsWrite => return Stop::Waiting,
            Error::Closed => (Events::EOF, Errno::UnknownErrno),
            Error::Broken(failure) => {
                self.note_failure();
                self.errors.push(failure.codes);
                let dirty_shutdown = self.settings.dirty_shutdown();
                (
                    if failure.is_dirty_shutdown { dirty_shutdown } else { Events::ERROR },
                    failure.errno,
                )
            }
        };
        Stop::Ended(Ending(task.event() | cause, errno))
    }
}

fn failure(task: Direction, errno: Errno) -> Stop {
    Stop::Ended(Ending(task.event() | Events::ERROR, errno))
}
