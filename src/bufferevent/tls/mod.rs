//! TLS bufferevents, on the program's own TLS library.
//!
//! An [`Engine`] moves records between the buffers and a [`Session`], and knows what it is waiting
//! for. Two transports decide when to run it: one on a descriptor, one stacked on another bufferevent.
//!
//! [`Session`]: crate::sys::tls::Session

mod engine;
mod filter;
mod settings;
mod socket;

pub use engine::Engine;
pub use settings::Flags;

use self::filter::TlsFilter;
use self::socket::TlsSocket;
use super::{BufferEvent, Direction, Failed, Kind, Result};
use crate::buffer::FdKind;
use crate::sys::Errno;

impl BufferEvent {
    /// Runs `work` under the lock, if this is a TLS bufferevent.
    #[inline]
    pub fn with_tls<R>(&self, work: impl FnOnce(&Engine) -> R) -> Option<R> {
        if matches!(self.kind, Kind::Socket(_)) {
            return None;
        }
        let _guard = self.lock.guard();
        self.engine().map(work)
    }

    #[inline(never)]
    fn engine(&self) -> Option<&Engine> {
        let socket = self.transport().map(|TlsSocket(engine)| engine);
        socket.or_else(|| self.transport().map(|filter: &TlsFilter| &filter.engine))
    }

    /// For a protocol that adds a message in pieces: TLS sends what `queue` adds in as few records
    /// as it can. A small write after another would wait for the peer's delayed acknowledgement.
    #[inline]
    pub fn queue_message<R>(&self, queue: impl FnOnce() -> R) -> R {
        match self.begin_batching() {
            Some(filter) => {
                let _entered = self.enter();
                filter.holding_output(self, queue)
            }
            None => queue(),
        }
    }

    /// Gives the TLS filter, if this is one.
    fn begin_batching(&self) -> Option<&TlsFilter> {
        self.with_tls(|tls| tls.settings.always_batch())?;
        self.transport()
    }

    /// Whether a write callback is still to come, if this is a TLS bufferevent.
    pub fn is_sending_over_tls(&self) -> Option<bool> {
        self.with_tls(|_| self.unsent() > 0 || self.is_callback_deferred(Direction::Write))
    }

    /// Sends close_notify at once, if this is a working TLS connection that has sent all its output.
    /// Says whether that is still to be done, because the socket is full.
    #[inline]
    pub fn try_close_notify(&self) -> bool {
        if self.with_tls(Engine::can_close_cleanly) != Some(true) || self.unsent() > 0 {
            return false;
        }
        let _entered = self.enter();
        if self.ops().finish_output(self) == Ok(false) {
            return true;
        }
        // Below a filter the alert would wait for the loop.
        let below = self.layers().last().filter(|last| matches!(last.kind, Kind::Socket(_)));
        below.filter(|socket| !socket.output.is_empty()).is_some_and(|socket| {
            let sent = socket.output.write_to(socket.fd(), FdKind::Socket, usize::MAX);
            matches!(sent, Ok(_) | Err(Errno::EAGAIN)) && !socket.output.is_empty()
        })
    }

    /// Starts a new handshake, and says whether that is over already.
    pub fn renegotiate(&self) -> Result<bool> {
        let _entered = self.enter();
        self.with_tls(Engine::renegotiate).ok_or(Failed)??;
        match self.transport::<TlsSocket>() {
            Some(socket) => socket.shake_hands(self),
            None => {
                self.defer_work();
                Ok(false)
            }
        }
    }
}
