//! One TLS connection: its records, its errors, and what it is waiting for.

use std::cell::{Cell, RefCell};
use std::ffi::c_ulong;
use std::ptr;

use crate::buffer::End;
use crate::bufferevent::types::FlagCell;
use crate::bufferevent::{
    BufferEvent, Direction, Directions, Events, Options, Pause, Result, Trigger,
};
use crate::mem::OutOfMemory;
use crate::sys::Errno;
use crate::sys::libssl::{Failure, Halt, MAX_RECORD, Role, Session, Ssl};
use crate::util::finally::finally;

bitflags::bitflags! {
    /// The `BUFFEREVENT_SSL_*` flags.
    #[derive(Clone, Copy, Default)]
    pub struct Flags: u8 {
        const DIRTY_SHUTDOWN = 1;
        const BATCH_WRITE = 2;
    }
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

type Step<T = ()> = std::result::Result<T, Stop>;

impl From<OutOfMemory> for Halt {
    fn from(_: OutOfMemory) -> Self {
        Self::Broken(Failure { is_dirty_shutdown: false, codes: [0; 3], errno: Errno::ENOMEM })
    }
}

pub struct Engine {
    /// Borrowed across calls into OpenSSL, whose caller holds a reference to the bufferevent. It
    /// is taken only once there is none.
    session: RefCell<Option<Session>>,
    /// `None` if the handshake was over before we came.
    role: Option<Role>,
    /// What the handshake waits for, while there is one.
    handshake: Cell<Option<Directions>>,
    /// What reading and writing each wait for. In a renegotiation it may be the other direction.
    needs: [Cell<Direction>; 2],
    /// Directions that were stopped, or have ended, and have not been started since.
    halted: Cell<Directions>,
    /// The last read found no whole record, and nothing has come since.
    starved: Cell<bool>,
    /// The length of a write that OpenSSL has begun, and must be offered again.
    unfinished_write: Cell<usize>,
    /// OpenSSL is running, and must not be entered again from one of its callbacks.
    busy: Cell<bool>,
    flags: Cell<Flags>,
    /// Oldest first, then zeros.
    errors: Cell<[c_ulong; 3]>,
}

impl Engine {
    pub(super) fn new(session: Session, role: Option<Role>) -> Result<Self> {
        session.accept_moving_writes();
        let engine = Self {
            session: RefCell::new(Some(session)),
            role,
            handshake: Cell::new(None),
            needs: Direction::BOTH.map(Cell::new),
            halted: Cell::new(Directions::empty()),
            starved: Cell::new(false),
            unfinished_write: Cell::new(0),
            busy: Cell::new(false),
            flags: Cell::default(),
            errors: Cell::default(),
        };
        engine.restart()?;
        Ok(engine)
    }

    pub fn ssl(&self) -> *mut Ssl {
        self.inspect(Session::as_ptr).unwrap_or(ptr::null_mut())
    }

    pub fn flags(&self) -> Flags {
        self.flags.get()
    }

    /// Gives the flags as they were before.
    pub fn set_flags(&self, flags: Flags, on: bool) -> Flags {
        let before = self.flags.get();
        self.flags.replace(if on { before | flags } else { before - flags })
    }

    /// Takes the newest error code, or gives 0.
    pub fn pop_error(&self) -> c_ulong {
        let newest = self.errors.as_array_of_cells().iter().rfind(|code| code.get() != 0);
        newest.map_or(0, Cell::take)
    }

    pub(super) fn inspect<R>(&self, inspect: impl FnOnce(&Session) -> R) -> Option<R> {
        self.session.borrow().as_ref().map(inspect)
    }

    /// Returns to the state of a new bufferevent, for a new connection.
    pub(super) fn restart(&self) -> Result {
        self.handshake.set(self.role.map(|_| Directions::all()));
        Direction::BOTH.into_iter().for_each(|direction| self.needs[direction].set(direction));
        self.halted.set(Directions::empty());
        self.starved.set(false);
        let Some(role) = self.role else { return Ok(()) };
        self.unfinished_write.set(0);
        self.inspect(|session| session.restart(role)).unwrap_or(Ok(()))
    }

    pub(super) fn renegotiate(&self) {
        self.inspect(Session::renegotiate);
        self.handshake.set(Some(Directions::all()));
    }

    /// An `SSL` that stays the program's is let go at once, so that its own `SSL_free` is the last.
    pub(super) fn release(&self, bev: &BufferEvent) {
        if !bev.options.contains(Options::CLOSE_ON_FREE) {
            self.tear_down();
        }
    }

    pub(super) fn tear_down(&self) {
        self.session.take();
    }

    pub(super) fn start(&self, directions: Directions) {
        self.halted.clear(directions);
    }

    pub(super) fn halt(&self, directions: Directions) {
        self.halted.add(directions);
    }

    /// New output sets writing going again after the peer's close_notify.
    pub(super) fn output_added(&self) {
        if !self.is_handshaking() {
            self.start(Directions::WRITE);
        }
    }

    pub(super) fn is_busy(&self) -> bool {
        self.busy.get()
    }

    pub(super) fn is_handshaking(&self) -> bool {
        self.handshake.get().is_some()
    }

    /// A handshake needs neither direction enabled, but halting both holds it back.
    pub(super) fn is_held(&self, bev: &BufferEvent) -> bool {
        self.halted.get().is_all() || bev.is_looking_up()
    }

    /// The directions that are enabled, not paused, and have been started since they last halted.
    pub(super) fn started(&self, bev: &BufferEvent) -> Directions {
        let running = Direction::BOTH.into_iter().filter(|&direction| bev.is_running(direction));
        running.fold(Directions::empty(), |all, direction| all | direction.into())
            - self.halted.get()
    }

    /// Whether reading could get somewhere with nothing more from the transport.
    pub(super) fn holds_input(&self) -> bool {
        !self.starved.get() && self.inspect(Session::holds_input) == Some(true)
    }

    /// What reading or writing waits for, if it has anything to do.
    pub(super) fn need(&self, bev: &BufferEvent, task: Direction) -> Option<Direction> {
        let is_idle = self.is_handshaking()
            || !bev.is_running(task)
            || self.halted.has(task.into())
            || (task == Direction::Write
                && (bev.output.is_empty() || bev.output.is_frozen(End::Front)));
        (!is_idle).then(|| self.needs[task].get())
    }

    /// The directions in which the transport is being waited for.
    pub(super) fn interest(&self, bev: &BufferEvent) -> Directions {
        match self.handshake.get() {
            Some(needs) if !self.is_held(bev) => needs,
            _ => Direction::BOTH
                .into_iter()
                .filter_map(|task| self.need(bev, task))
                .fold(Directions::empty(), |all, need| all | need.into()),
        }
    }

    pub(super) fn shake_hands(&self, bev: &BufferEvent) -> Step {
        let outcome = self.run(bev, Direction::Read, Session::handshake);
        let needs = self.needs[Direction::Read].replace(Direction::Read);
        self.handshake.set(outcome.is_err().then_some(needs.into()));
        outcome
    }

    /// Adds one record to the input, or as much of it as the high watermark allows.
    pub(super) fn read_record(&self, bev: &BufferEvent) -> Step<usize> {
        let room = bev.input_room().unwrap_or(usize::MAX);
        if room == 0 {
            bev.pause(Direction::Read, Pause::WATERMARK);
        }
        if room == 0 || bev.allowance(Direction::Read) == 0 {
            return Err(Stop::Waiting);
        }
        // Learning the length first lets a small record take little memory.
        let outcome = self.run(bev, Direction::Read, |session| {
            let len = session.next_record()?.min(room);
            bev.input.fill(len, |room| session.read(room))
        });
        self.starved.set(matches!(outcome, Err(Stop::Waiting)));
        outcome
    }

    /// Sends records until about `budget` bytes have gone, and arranges the write callback.
    /// Gives the number of bytes sent, and what kept it from going on.
    pub(super) fn write_records(&self, bev: &BufferEvent, budget: usize) -> (usize, Step) {
        let budget = budget.min(bev.allowance(Direction::Write));
        let (mut sent, mut outcome) = (0, Ok(()));
        while outcome.is_ok() && sent < budget && self.need(bev, Direction::Write).is_some() {
            outcome = self.write_record(bev, budget - sent).map(|count| sent += count);
        }
        if sent > 0 {
            bev.trigger(Directions::WRITE, Trigger::DEFER);
        }
        (sent, outcome)
    }

    fn write_record(&self, bev: &BufferEvent, limit: usize) -> Step<usize> {
        let len = match self.unfinished_write.get() {
            0 if self.flags.has(Flags::BATCH_WRITE) => limit.min(MAX_RECORD),
            0 => limit.min(MAX_RECORD).min(bev.output.front_len()),
            begun => begun,
        };
        self.run(bev, Direction::Write, |session| {
            let text = bev.output.pullup(len.min(bev.output.len())).map_err(|_| OutOfMemory)?;
            self.unfinished_write.set(text.len());
            let count = session.write(&text)?;
            self.unfinished_write.set(0);
            drop(text);
            let _ = bev.output.drain(count);
            Ok(count)
        })
    }

    /// For a graceful close: sends close_notify behind the output, and says whether it has gone.
    pub(super) fn finish_output(&self, bev: &BufferEvent) -> Result<bool> {
        if !bev.output.is_empty() || self.is_handshaking() {
            return Ok(bev.output.is_empty());
        }
        match self.run(bev, Direction::Write, Session::shut_down) {
            Err(Stop::Ended(Ending(_, Errno::UnknownErrno))) => Err(Errno::EIO.into()),
            Err(Stop::Ended(Ending(_, errno))) => Err(errno.into()),
            // Having to read means that the program had sent it already.
            Err(Stop::Waiting) => Ok(self.needs[Direction::Write].get() == Direction::Read),
            Ok(()) => Ok(true),
        }
    }

    /// What the transport's ending without close_notify is reported as.
    pub(super) fn dirty_shutdown(&self) -> Events {
        if self.flags.has(Flags::DIRTY_SHUTDOWN) { Events::EOF } else { Events::ERROR }
    }

    /// Stops all I/O, and tells the program why.
    pub(super) fn end(&self, bev: &BufferEvent, Ending(events, errno): Ending, how: Trigger) {
        self.halt(Directions::all());
        let _ = bev.ops().stop(bev, Directions::all());
        errno.set();
        bev.trigger_event(events, how);
    }

    /// Enters OpenSSL on behalf of `task`, and pays for what crossed the wire.
    fn run<T>(
        &self,
        bev: &BufferEvent,
        task: Direction,
        work: impl FnOnce(&Session) -> std::result::Result<T, Halt>,
    ) -> Step<T> {
        let session = self.session.borrow();
        let Some(session) = session.as_ref().filter(|_| !self.busy.replace(true)) else {
            return Err(Stop::Waiting);
        };
        let before = session.traffic();
        let outcome = finally(|| work(session), || self.busy.set(false));
        let after = session.traffic();

        self.needs[task].set(match outcome {
            Err(Halt::WantsRead) => Direction::Read,
            Err(Halt::WantsWrite) => Direction::Write,
            _ => task,
        });
        if after[Direction::Read] != before[Direction::Read] {
            self.starved.set(false);
        }
        for direction in Direction::BOTH.into_iter().filter(|&d| after[d] > before[d]) {
            bev.spend(direction, (after[direction] - before[direction]) as usize);
        }
        outcome.map_err(|halt| self.explain(task, halt))
    }

    fn explain(&self, task: Direction, halt: Halt) -> Stop {
        let (cause, errno) = match halt {
            Halt::WantsRead | Halt::WantsWrite => return Stop::Waiting,
            Halt::Closed => (Events::EOF, Errno::UnknownErrno),
            Halt::Broken(Failure { is_dirty_shutdown, codes, errno }) => {
                let vacant = self.errors.as_array_of_cells().iter().filter(|code| code.get() == 0);
                vacant.zip(codes).for_each(|(slot, code)| slot.set(code));
                (if is_dirty_shutdown { self.dirty_shutdown() } else { Events::ERROR }, errno)
            }
        };
        Stop::Ended(Ending(task.event() | cause, errno))
    }
}
