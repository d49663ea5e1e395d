//! The graceful close: send everything, end the stream, see it arrive, and only then free.
//!
//! It works down a stack of bufferevents one layer at a time, and discards what the peer sends
//! meanwhile, so that a peer which is itself blocked on writing gets round to reading.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::time::Duration;

use super::{BufferEvent, Direction, Directions, Events, Failed, Notice, Pause, Result, Wanted};
use crate::abi::Callback;
use crate::event::{Base, Deferred, OwnedEvent, Timeout, What};
use crate::mem::{Method, Shared, Slot};
use crate::sys::net::{self, SocketOption};
use crate::sys::{self, Errno, Fd};

/// Is told 0 if everything was sent, and otherwise an error number.
pub type CloseCallback = Callback<unsafe extern "C-unwind" fn(c_int, *mut c_void)>;

/// No event says that the kernel's send queue is empty, so it is asked at growing intervals.
const FIRST_INTERVAL: Duration = Duration::from_millis(1);
const LONGEST_INTERVAL: Duration = Duration::from_millis(200);

struct Closing {
    top: Shared<BufferEvent>,
    /// The layer that is being emptied; none once the close has ended.
    layer: Slot<BufferEvent>,
    /// Keeps this object until then, and gives up if the base is freed first.
    keeper: Deferred,
    base: Shared<Base>,
    step: OwnedEvent,
    deadline: OwnedEvent,
    /// Set once the socket has been shut down.
    interval: Cell<Option<Duration>>,
    failure: Cell<Option<Errno>>,
    when_done: Cell<Option<WhenDone>>,
}

/// What follows once the stream has ended.
enum WhenDone {
    Free(Option<CloseCallback>),
    Call(Method),
}

/// A close that leaves the freeing to an upper layer. Dropping it stops the close silently.
pub struct Finishing(Shared<Closing>);

impl Drop for Finishing {
    fn drop(&mut self) {
        Closing::end(&self.0);
    }
}

impl BufferEvent {
    /// Takes the place of [`Self::free`]. The callback is called once, from the loop. On failure
    /// nothing has changed.
    pub fn close_gracefully(
        &self,
        timeout: Option<Timeout>,
        callback: Option<CloseCallback>,
    ) -> Result {
        self.start_closing(timeout, WhenDone::Free(callback)).map(drop)
    }

    /// Closes gracefully but does not free. However that goes, `on_done` is called from the loop.
    pub fn finish(&self, timeout: Timeout, on_done: Method) -> Result<Finishing> {
        self.start_closing(Some(timeout), WhenDone::Call(on_done)).map(Finishing)
    }

    fn start_closing(
        &self,
        timeout: Option<Timeout>,
        when_done: WhenDone,
    ) -> Result<Shared<Closing>> {
        let _entered = self.enter();
        let base = self.base().ok_or(Failed)?;
        let closing = Shared::new(Closing {
            top: self.shared(),
            layer: Slot::default(),
            keeper: Deferred::default(),
            base: base.clone(),
            step: OwnedEvent::default(),
            deadline: OwnedEvent::default(),
            interval: Cell::new(None),
            failure: Cell::new(None),
            when_done: Cell::new(Some(when_done)),
        })?;
        closing.step.bind(&base, &closing, -1, What::empty(), Closing::on_step);
        closing.deadline.bind(&base, &closing, -1, What::empty(), |closing, _| {
            closing.note_failure(Errno::ETIMEDOUT);
            Closing::on_step(closing, What::TIMEOUT);
        });
        if timeout.is_some() {
            closing.deadline.add(timeout)?;
        }
        closing.keeper.at_close(&base, &closing, |closing| _ = Closing::end(closing));
        Closing::take_over(&closing, self);
        closing.step.activate(What::TIMEOUT);
        Ok(closing)
    }
}

impl Closing {
    fn take_over(closing: &Shared<Self>, layer: &BufferEvent) {
        if let Some(above) = closing.layer.replace(Some(layer.shared())) {
            above.remove_handler(closing);
        }
        layer.set_handler(
            Method::new(closing, |closing, notice| closing.on_notice(notice)),
            Wanted::all(),
        );
        layer.set_watermark(Directions::all(), 0, 0);
        let _ = layer.set_timeouts(None, None);
        layer.set_paused(Direction::Read, Pause::ABOVE, false);
        let _ = layer.enable(Directions::all());
    }

    /// The work is left to [`Self::on_step`], which no hook of a transport is in the middle of.
    fn on_notice(&self, notice: Notice) {
        let Some(layer) = self.layer.get() else { return };
        match notice {
            Notice::Read => return layer.input.clear(),
            Notice::Write => {}
            Notice::Event(events) if events.contains(Events::ERROR) => {
                // A TLS failure comes with no error number.
                let errno = Some(Errno::last()).filter(|&errno| is_connection_error(errno));
                self.note_failure(errno.unwrap_or(Errno::EIO));
            }
            // The peer has finished sending, but may still be reading.
            Notice::Event(_) if self.interval.get().is_none() => {
                _ = layer.enable(Directions::WRITE)
            }
            Notice::Event(_) => {}
        }
        self.step.activate(What::TIMEOUT);
    }

    /// The first failure is the cause of any others.
    fn note_failure(&self, errno: Errno) {
        self.failure.set(self.failure.get().or(Some(errno)));
    }

    fn on_step(closing: &Shared<Self>, _: What) {
        let entered = closing.top.enter();
        let error = match Self::advance(closing) {
            Ok(false) => match closing.failure.get() {
                Some(errno) => sys::errno::number(errno),
                None => return,
            },
            Ok(true) => 0,
            Err(errno) => sys::errno::number(errno),
        };
        let when_done = Self::end(closing);
        drop(entered);
        match when_done {
            Some(WhenDone::Free(Some(callback))) => callback.call(error),
            Some(WhenDone::Call(on_done)) => on_done.call(()),
            _ => {}
        }
    }

    /// Stops, frees the bufferevent if that is what follows, and gives whoever is to be told.
    fn end(closing: &Shared<Self>) -> Option<WhenDone> {
        let _entered = closing.top.enter();
        closing.step.delete();
        closing.deadline.delete();
        closing.keeper.cancel(&closing.base);
        closing.layer.take().inspect(|layer| layer.remove_handler(closing));
        let when_done = closing.when_done.take();
        if matches!(when_done, Some(WhenDone::Free(_))) {
            closing.top.free();
        }
        when_done
    }

    /// Goes as far as it can, and says whether that is to the end.
    fn advance(closing: &Shared<Self>) -> std::result::Result<bool, Errno> {
        while let Some(layer) = closing.layer.get() {
            let _entered = layer.enter();
            if let Some(interval) = closing.interval.get() {
                return closing.await_arrival(layer.fd(), interval);
            }
            if let Some(errno) = closing.failure.get() {
                return Err(errno);
            }
            Errno::EIO.set();
            if !layer.ops().finish_output(&layer).map_err(|_| Errno::last())? {
                return Ok(false);
            }
            match layer.underlying() {
                Some(below) => Self::take_over(closing, &below),
                None if layer.fd() < 0 => break,
                None => match net::shut_down_writing(layer.fd()) {
                    Ok(()) => closing.interval.set(Some(FIRST_INTERVAL)),
                    Err(Errno::ENOTSOCK) => break,
                    Err(errno) => return Err(pending_error(layer.fd()).unwrap_or(errno)),
                },
            }
        }
        Ok(true)
    }

    /// Closing a socket that then receives anything resets it, and what it still held is lost.
    fn await_arrival(&self, fd: Fd, interval: Duration) -> std::result::Result<bool, Errno> {
        let reset = self.failure.get().filter(|&errno| errno == Errno::ECONNRESET);
        if let Some(errno) = reset.or_else(|| pending_error(fd)) {
            return Err(errno);
        }
        if net::has_delivered_all(fd)? {
            return Ok(true);
        }
        self.interval.set(Some((interval * 2).min(LONGEST_INTERVAL)));
        self.step.add(Some(interval.into())).map_err(|_| Errno::ENOMEM)?;
        Ok(false)
    }
}

fn pending_error(fd: Fd) -> Option<Errno> {
    SocketOption::ERROR.get(fd).ok().filter(|&error| error != 0).map(Errno::from_raw)
}

fn is_connection_error(errno: Errno) -> bool {
    !matches!(errno, Errno::UnknownErrno | Errno::EAGAIN | Errno::EINTR | Errno::EINPROGRESS)
}
