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
use super::{BufferEvent, Failed, Result};

impl BufferEvent {
    /// Runs `work` under the lock, if this is a TLS bufferevent.
    pub fn with_tls<R>(&self, work: impl FnOnce(&Engine) -> R) -> Option<R> {
        let _guard = self.lock.guard();
        let socket = self.transport().map(|TlsSocket(engine)| engine);
        socket.or_else(|| self.transport().map(|filter: &TlsFilter| &filter.engine)).map(work)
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
