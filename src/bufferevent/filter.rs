//! A bufferevent stacked on another, with the program's functions transforming the bytes between.

use std::cell::Cell;
use std::ffi::{c_uint, c_void};
use std::ptr;

use super::types::FlagCell;
use super::{
    BufferEvent, Direction, Directions, Failed, FlushMode, Notice, Options, Pause, Result,
    Transport, Trigger,
};
use crate::abi::Foreign;
use crate::buffer::Buffer;
use crate::mem::{Shared, try_box};
use crate::sys::Errno;
use crate::util::finally::finally;

/// Takes the source, the destination, a limit or -1, a [`FlushMode`] and the context.
type FilterFunction =
    unsafe extern "C-unwind" fn(*mut Buffer, *mut Buffer, isize, c_uint, *mut c_void) -> c_uint;

/// What a filter function returns if it made progress. Anything else stops the filtering.
const PROGRESS: c_uint = 0;

pub struct FilterFunctions {
    /// For input, then for output. A missing one passes bytes through.
    pub filters: [Option<Foreign<FilterFunction>>; 2],
    pub free_context: Option<Foreign<unsafe extern "C-unwind" fn(*mut c_void)>>,
    pub context: *mut c_void,
}

struct Filter {
    below: Shared<BufferEvent>,
    functions: FilterFunctions,
    /// Directions that are being filtered further up the stack, which will see to any new work.
    busy: Cell<Directions>,
    /// Input waits below only because the high watermark was reached.
    stalled: Cell<bool>,
    /// Directions that the program has disabled, so that bytes may have piled up unfiltered.
    disabled: Cell<Directions>,
}

/// How a run of calls to a filter function went.
#[derive(Clone, Copy, Default)]
struct Run {
    produced: bool,
    /// The last call made progress, so only a lack of bytes or room ended the run.
    could_go_on: bool,
}

impl BufferEvent {
    pub fn filter(
        below: &Self,
        functions: FilterFunctions,
        options: Options,
    ) -> Result<Shared<Self>> {
        let base = below.base().ok_or(Failed)?;
        let filter = try_box(Filter {
            below: below.shared(),
            functions,
            busy: Cell::new(Directions::empty()),
            stalled: Cell::new(false),
            disabled: Cell::new(Directions::READ),
        })?;
        let bev = Self::with_transport(&base, options, Some(below), filter)?;
        let _entered = below.enter();
        bev.stack_on(below);
        // In this order a pair hands over what its partner has waiting, as it does in libevent.
        let _ = below.enable(Directions::all());
        below.pause(Direction::Read, Pause::ABOVE);
        Ok(bev)
    }
}

impl Filter {
    fn source<'a>(&'a self, bev: &'a BufferEvent, direction: Direction) -> &'a Buffer {
        [&self.below.input, &bev.output][direction]
    }

    /// The room in the destination, if it is limited.
    fn room(&self, bev: &BufferEvent, direction: Direction, mode: FlushMode) -> Option<usize> {
        match (mode, direction) {
            (FlushMode::Normal, Direction::Read) => bev.input_room(),
            (FlushMode::Normal, Direction::Write) => self.below.output_room(),
            _ => None,
        }
    }

    fn may_run(&self, bev: &BufferEvent, direction: Direction, mode: FlushMode) -> bool {
        bev.is_enabled(direction) && self.room(bev, direction, mode) != Some(0)
    }

    fn has_work(&self, bev: &BufferEvent, direction: Direction, mode: FlushMode) -> bool {
        self.may_run(bev, direction, mode) && !self.source(bev, direction).is_empty()
    }

    /// Calls the filter function once, and says whether it made progress.
    fn call(&self, bev: &BufferEvent, direction: Direction, mode: FlushMode) -> bool {
        let source = self.source(bev, direction);
        let target = [&bev.input, &self.below.output][direction];
        let room = self.room(bev, direction, mode);
        let Some(function) = self.functions.filters[direction] else {
            return source.move_to(target, room.unwrap_or(usize::MAX)).is_ok();
        };
        let limit = room.map_or(-1, |room| room.try_into().unwrap_or(isize::MAX));
        let [source, target] = [source, target].map(|buffer| ptr::from_ref(buffer).cast_mut());
        function.call(source, target, limit, mode as c_uint, self.functions.context) == PROGRESS
    }

    /// Calls the filter function once, and again while it has work and makes progress.
    fn run(&self, bev: &BufferEvent, direction: Direction, mode: FlushMode) -> Run {
        let mut run = Run::default();
        loop {
            run.could_go_on = self.call(bev, direction, mode);
            run.produced |= run.could_go_on;
            if !run.could_go_on || !self.has_work(bev, direction, mode) {
                break;
            }
        }
        if run.produced && direction == Direction::Read {
            bev.note_progress(direction);
        }
        run
    }

    fn while_busy<R>(&self, direction: Direction, work: impl FnOnce() -> R) -> R {
        let was_busy = self.busy.add(direction.into());
        finally(work, || {
            if !was_busy {
                self.busy.clear(direction.into());
            }
        })
    }

    /// Filters input and reports it, for as long as the read callback makes room for more.
    fn pump_input(&self, bev: &BufferEvent, how: Trigger) {
        self.while_busy(Direction::Read, || {
            while bev.is_enabled(Direction::Read) {
                self.stalled.set(bev.input_room() == Some(0));
                if self.stalled.get() {
                    break;
                }
                let run = self.run(bev, Direction::Read, FlushMode::Normal);
                self.stalled.set(bev.input_room() == Some(0) && !self.below.input.is_empty());
                if run.produced {
                    bev.trigger(Directions::READ, how);
                }
                if !self.stalled.get() || self.below.input.is_empty() {
                    break;
                }
            }
        });
    }

    /// Filters output and reports that, for as long as the write callback supplies more.
    fn pump_output(&self, bev: &BufferEvent, mode: FlushMode) -> bool {
        self.while_busy(Direction::Write, || {
            let mut produced = false;
            loop {
                let run = self.run(bev, Direction::Write, mode);
                produced |= run.produced;
                if run.produced {
                    bev.report_write();
                }
                if !run.could_go_on || !self.has_work(bev, Direction::Write, mode) {
                    break;
                }
            }
            // Last, as the write callback may have set the timeout.
            if produced {
                let _ = bev.restart_timer(Direction::Write);
            }
            produced
        })
    }
}

impl Transport for Filter {
    fn start(&self, bev: &BufferEvent, directions: Directions) -> Result {
        // First, since bytes that resuming brings from a pair come with a callback of their own.
        for direction in directions.each() {
            bev.restart_timer(direction)?;
            if self.disabled.clear(direction.into()) && !self.source(bev, direction).is_empty() {
                bev.defer_work();
            }
        }
        if directions.contains(Directions::READ) {
            self.below.resume(Direction::Read, Pause::ABOVE);
            // A full input takes no more bytes, whose arrival would have it filtered.
            if self.below.input_room() == Some(0) {
                self.below.trigger(Directions::READ, Trigger::DEFER);
            }
            self.input_room_made(bev);
        }
        Ok(())
    }

    fn stop(&self, bev: &BufferEvent, directions: Directions) -> Result {
        directions.each().for_each(|direction| bev.disarm(direction));
        self.disabled.add(directions - bev.enabled());
        if directions.contains(Directions::READ) {
            self.below.pause(Direction::Read, Pause::ABOVE);
        }
        Ok(())
    }

    fn output_added(&self, bev: &BufferEvent) {
        if !self.busy.has(Directions::WRITE)
            && self.has_work(bev, Direction::Write, FlushMode::Normal)
        {
            self.pump_output(bev, FlushMode::Normal);
        }
    }

    fn input_room_made(&self, bev: &BufferEvent) {
        // Deferred, because the program is in the middle of taking the bytes that come before.
        if self.stalled.get()
            && !self.busy.has(Directions::READ)
            && self.has_work(bev, Direction::Read, FlushMode::Normal)
        {
            self.pump_input(bev, Trigger::DEFER);
        }
    }

    /// Filters what piled up while a direction was disabled. More might never come to prompt that.
    fn deferred_work(&self, bev: &BufferEvent) {
        if self.has_work(bev, Direction::Read, FlushMode::Normal) {
            self.pump_input(bev, Trigger::empty());
        }
        self.output_added(bev);
    }

    fn holds_input(&self, _bev: &BufferEvent) -> bool {
        !self.below.input.is_empty()
    }

    fn on_underlying(&self, bev: &BufferEvent, notice: Notice) {
        match notice {
            Notice::Read => self.pump_input(bev, Trigger::empty()),
            Notice::Write => self.output_added(bev),
            Notice::Event(events) => bev.report_event(events),
        }
    }

    fn flush(&self, bev: &BufferEvent, directions: Directions, mode: FlushMode) -> Result<bool> {
        let mut produced = false;
        for direction in directions.each() {
            // As in libevent, the input filter is called even if it has no bytes to work on.
            let is_due = match direction {
                Direction::Read => self.may_run(bev, direction, mode),
                Direction::Write => self.has_work(bev, direction, mode),
            };
            if is_due || mode != FlushMode::Normal {
                produced |= match direction {
                    Direction::Read => self.run(bev, direction, mode).produced,
                    Direction::Write => self.pump_output(bev, mode),
                };
            }
        }
        let _ = self.below.flush(directions, mode);
        Ok(produced)
    }

    fn underlying(&self) -> Option<Shared<BufferEvent>> {
        Some(self.below.clone())
    }

    fn finish_output(&self, bev: &BufferEvent) -> Result<bool> {
        self.while_busy(Direction::Write, || self.run(bev, Direction::Write, FlushMode::Finished));
        if bev.output.is_empty() { Ok(true) } else { Err(Errno::EIO.into()) }
    }

    fn release(&self, bev: &BufferEvent) {
        let _entered = self.below.enter();
        bev.unstack(&self.below);
    }

    fn teardown(&self, _bev: &BufferEvent) {
        if let Some(free_context) = self.functions.free_context {
            free_context.call(self.functions.context);
        }
    }
}
