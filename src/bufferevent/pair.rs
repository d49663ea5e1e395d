//! Two bufferevents joined back to back: the output of each becomes the input of the other.

use super::{
    BufferEvent, Direction, Directions, Events, Failed, FlushMode, Options, Result, Transport,
};
use crate::event::{Base, What};
use crate::mem::{Shared, Slot, try_box};
use crate::sys::Errno;

#[derive(Default)]
struct Pair {
    partner: Slot<BufferEvent>,
}

impl BufferEvent {
    pub fn pair(base: Option<&Shared<Base>>, options: Options) -> Result<[Shared<Self>; 2]> {
        // Bytes move inside the program's calls, which must not run the other end's callbacks.
        let options = options | Options::DEFER_CALLBACKS;
        let end = || Self::new(base, options, super::Kind::Other(try_box(Pair::default())?));
        let [first, second] = [end()?, end()?];
        if options.contains(Options::THREADSAFE) {
            second.share_lock(&first)?;
        }
        for (end, partner) in [(&first, &second), (&second, &first)] {
            end.transport::<Pair>().inspect(|pair| pair.partner.set(partner));
            end.freeze_far_ends();
            end.assign_timers();
            end.hand_over();
        }
        Ok([first, second])
    }

    /// The other end of a pair, until it is freed.
    pub fn partner(&self) -> Option<Shared<Self>> {
        let _guard = self.lock.guard();
        self.transport::<Pair>()?.partner.get()
    }
}

impl Transport for Pair {
    fn start(&self, bev: &BufferEvent, directions: Directions) -> Result {
        for direction in directions.each() {
            if direction == Direction::Read || !bev.output.is_empty() {
                bev.restart_timer(direction)?;
            }
            match (self.partner.get(), direction) {
                (Some(partner), Direction::Read) => transfer_if_wanted(&partner, bev),
                (Some(partner), Direction::Write) => transfer_if_wanted(bev, &partner),
                (None, _) => {}
            }
        }
        Ok(())
    }

    fn stop(&self, bev: &BufferEvent, directions: Directions) -> Result {
        directions.each().for_each(|direction| bev.disarm(direction));
        Ok(())
    }

    fn output_added(&self, bev: &BufferEvent) {
        if let Some(partner) = self.partner.get() {
            transfer_if_wanted(bev, &partner);
        }
    }

    fn flush(&self, bev: &BufferEvent, directions: Directions, mode: FlushMode) -> Result<bool> {
        let partner = self.partner.get().ok_or(Failed)?;
        if mode == FlushMode::Normal {
            return Ok(false);
        }
        let mut ended = Events::EOF;
        for direction in directions.each() {
            let (writer, reader, partner_side) = match direction {
                Direction::Read => (&*partner, bev, Events::WRITING),
                Direction::Write => (bev, &*partner, Events::READING),
            };
            // As in libevent, a flush passes the high watermark only if the input has reached it.
            transfer(writer, reader, reader.input_room().filter(|&room| room > 0));
            ended |= partner_side;
        }
        if mode == FlushMode::Finished {
            partner.report_event(ended);
        }
        Ok(false)
    }

    fn finish_output(&self, bev: &BufferEvent) -> Result<bool> {
        match (self.partner.get(), bev.output.is_empty()) {
            (Some(partner), true) => partner.report_event(Events::READING | Events::EOF),
            (None, false) => return Err(Errno::EPIPE.into()),
            _ => {}
        }
        Ok(bev.output.is_empty())
    }

    fn release(&self, _bev: &BufferEvent) {
        if let Some(partner) = self.partner.take() {
            partner.transport::<Self>().inspect(|pair| _ = pair.partner.take());
        }
    }
}

fn transfer_if_wanted(writer: &BufferEvent, reader: &BufferEvent) {
    // The reader is paused only after its buffer's other callbacks, which may lead back here.
    let room = reader.input_room();
    if writer.is_enabled(Direction::Write)
        && reader.is_running(Direction::Read)
        && !writer.output.is_empty()
        && room != Some(0)
    {
        transfer(writer, reader, room);
    }
}

fn transfer(writer: &BufferEvent, reader: &BufferEvent, limit: Option<usize>) {
    let _entered = (writer.enter(), reader.enter());
    match writer.output.transfer_to(&reader.input, limit.unwrap_or(usize::MAX)) {
        Ok(0) => {}
        Ok(_) => {
            reader.note_progress(Direction::Read);
            if writer.output.is_empty() {
                writer.disarm(Direction::Write);
            } else if !writer.event(Direction::Write).pending(What::TIMEOUT).is_empty() {
                let _ = writer.restart_timer(Direction::Write);
            }
        }
        Err(_) => {
            Errno::ENOMEM.set();
            return writer.fail(Direction::Write, Events::ERROR);
        }
    }
    reader.report_read();
    writer.report_write();
}
