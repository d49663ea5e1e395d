//! Listeners: accept connections on a socket and hand each to a callback.

mod socket;

use std::cell::{Cell, RefCell};
use std::ffi::{c_int, c_void};
use std::ptr;
use std::time::Duration;

pub use socket::Options;

use crate::abi::Foreign;
use crate::error::Failed;
use crate::event::{Base, OwnedEvent, What};
use crate::mem::{Method, Shared};
use crate::sync::{Lock, LockKind};
use crate::sys::net::{self, SocketAddress};
use crate::sys::{Errno, Fd, fd};
use crate::util::finally::finally;
use crate::util::log::{ErrorText, warning};

const DEFAULT_BACKLOG: c_int = 128;
/// How long to leave the socket alone when there is nothing to accept a connection with.
const BACK_OFF: Duration = Duration::from_millis(100);

pub type AcceptCallback = Foreign<
    unsafe extern "C-unwind" fn(*mut Listener, Fd, *mut libc::sockaddr, c_int, *mut c_void),
>;
pub type ErrorCallback = Foreign<unsafe extern "C-unwind" fn(*mut Listener, *mut c_void)>;

/// A new connection. Whoever receives it closes `fd`.
#[derive(Clone, Copy)]
pub struct Accepted {
    pub fd: Fd,
    pub peer: SocketAddress,
}

#[derive(Clone)]
enum Recipient {
    Program(AcceptCallback),
    Library(Method<Accepted>),
}

/// `struct evconnlistener`.
pub struct Listener {
    readable: OwnedEvent,
    /// Pending in place of `readable` while backing off.
    retry: OwnedEvent,
    base: Shared<Base>,
    fd: Fd,
    options: Options,
    /// Held during callbacks, so that closing from another thread waits for them.
    lock: Lock,
    recipient: RefCell<Option<Recipient>>,
    on_error: Cell<Option<ErrorCallback>>,
    argument: Cell<*mut c_void>,
    enabled: Cell<bool>,
    accepting: Cell<bool>,
    closed: Cell<bool>,
    /// The present shortage has been logged. It lasts until nobody is left waiting.
    warned: Cell<bool>,
}

impl Listener {
    /// Listens on `fd`, unless `backlog` is 0, which says that it listens already.
    ///
    /// Nothing is accepted until there is a callback or handler. A failure leaves `fd` open.
    pub fn new(
        base: &Shared<Base>,
        fd: Fd,
        options: Options,
        backlog: c_int,
    ) -> Result<Shared<Self>, Errno> {
        if backlog != 0 {
            net::listen(fd, if backlog < 0 { DEFAULT_BACKLOG } else { backlog })?;
        }
        let lock = Lock::default();
        if options.contains(Options::THREADSAFE) && base.is_locked() {
            lock.enable(LockKind::Recursive).map_err(|_| Errno::ENOMEM)?;
        }
        let listener = Shared::new(Self {
            readable: OwnedEvent::default(),
            retry: OwnedEvent::default(),
            base: base.clone(),
            fd,
            options,
            lock,
            recipient: RefCell::new(None),
            on_error: Cell::new(None),
            argument: Cell::new(ptr::null_mut()),
            enabled: Cell::new(!options.contains(Options::DISABLED)),
            accepting: Cell::new(false),
            closed: Cell::new(false),
            warned: Cell::new(false),
        })?;
        listener.readable.bind(base, &listener, fd, What::READ | What::PERSIST, Self::on_readable);
        listener.retry.bind(base, &listener, -1, What::empty(), Self::on_retry);
        Ok(listener)
    }

    /// Like [`Self::new`], on a new socket bound to `address`.
    pub fn bind(
        base: &Shared<Base>,
        address: &SocketAddress,
        options: Options,
        backlog: c_int,
    ) -> Result<Shared<Self>, Errno> {
        if backlog == 0 {
            return Err(Errno::EINVAL);
        }
        let socket = socket::bind(address, options)?;
        let listener = Self::new(base, socket.raw(), options, backlog)?;
        socket.into_raw();
        Ok(listener)
    }

    pub fn fd(&self) -> Fd {
        self.fd
    }

    pub fn base(&self) -> &Shared<Base> {
        &self.base
    }

    /// Sends connections to the program. With no callback, those that come are closed.
    pub fn set_callback(&self, callback: Option<AcceptCallback>, argument: *mut c_void) {
        self.set_recipient(callback.map(Recipient::Program), argument);
    }

    /// Sends connections to another layer. An error callback then gets the handler's owner.
    pub fn set_handler(&self, handler: Method<Accepted>) {
        let owner = handler.owner().cast_mut().cast();
        self.set_recipient(Some(Recipient::Library(handler)), owner);
    }

    pub fn set_error_callback(&self, callback: Option<ErrorCallback>) {
        let _guard = self.lock.guard();
        self.on_error.set(callback);
    }

    pub fn enable(&self) -> Result<(), Failed> {
        let _guard = self.lock.guard();
        self.enabled.set(true);
        self.watch()
    }

    pub fn disable(&self) {
        if !self.lock.is_enabled() {
            // Programs stop such a listener from other threads too, counting on this wait.
            self.readable.delete_and_wait();
            self.retry.delete_and_wait();
        }
        let _guard = self.lock.guard();
        self.enabled.set(false);
        self.readable.delete();
        self.retry.delete();
    }

    /// Stops for good, lets go of the handler, and closes the socket if the options say so.
    pub fn close(&self) {
        let _guard = self.lock.guard();
        self.disable();
        self.set_callback(None, ptr::null_mut());
        if !self.closed.replace(true) && !self.accepting.get() {
            self.release_socket();
        }
    }

    fn release_socket(&self) {
        if self.options.contains(Options::CLOSE_ON_FREE) {
            let _ = fd::close(self.fd);
        }
    }

    fn set_recipient(&self, recipient: Option<Recipient>, argument: *mut c_void) {
        let _guard = self.lock.guard();
        self.argument.set(argument);
        self.recipient.replace(recipient);
        // Nobody hears of this failure, so a shortage that may pass must not leave the socket deaf.
        if self.watch().is_err() && matches!(Errno::last(), Errno::ENOMEM | Errno::ENOSPC) {
            self.back_off(Errno::last());
        }
    }

    fn watch(&self) -> Result<(), Failed> {
        if self.enabled.get() && self.recipient.borrow().is_some() {
            self.readable.add(None)?;
        }
        Ok(())
    }

    /// Accepts the connections that wait in the backlog, which closing the socket would reset.
    pub fn accept_waiting(listener: &Shared<Self>) {
        let _guard = listener.lock.guard();
        if !listener.accepting.get() {
            Self::on_readable(listener, What::READ);
        }
    }

    fn on_readable(listener: &Shared<Self>, _: What) {
        let _guard = listener.lock.guard();
        if listener.closed.get() {
            return;
        }
        listener.accepting.set(true);
        let accept =
            || Self::accept_all(listener).unwrap_or_else(|error| Self::report(listener, error));
        finally(accept, || {
            listener.accepting.set(false);
            if listener.closed.get() {
                listener.release_socket();
            }
        });
    }

    fn accept_all(listener: &Shared<Self>) -> Result<(), Errno> {
        while listener.enabled.get() {
            let (socket, peer) = net::accept(listener.fd, listener.options.socket_flags())?;
            let Some(recipient) = listener.recipient.borrow().clone() else { break };
            let fd = socket.into_raw();
            match recipient {
                Recipient::Library(handler) => handler.call(Accepted { fd, peer }),
                Recipient::Program(callback) => {
                    let (address, len) = (peer.as_ptr().cast_mut(), peer.as_bytes().len() as c_int);
                    callback.call(listener.as_ptr(), fd, address, len, listener.argument.get());
                }
            }
        }
        Ok(())
    }

    fn report(listener: &Shared<Self>, error: Errno) {
        match (error, listener.on_error.get()) {
            (Errno::EAGAIN, _) => listener.warned.set(false),
            (Errno::EINTR, _) => {}
            _ if net::is_lost_connection(listener.fd, error) => {}
            (_, Some(callback)) => {
                error.set();
                callback.call(listener.as_ptr(), listener.argument.get());
            }
            (Errno::EMFILE | Errno::ENFILE | Errno::ENOBUFS | Errno::ENOMEM, None) => {
                listener.back_off(error)
            }
            (_, None) => warning!("Cannot accept a connection: {}", ErrorText(error)),
        }
    }

    /// The connection stays in the backlog, so the socket would be readable on every turn.
    fn back_off(&self, error: Errno) {
        if self.retry.add(Some(BACK_OFF.into())).is_ok() {
            self.readable.delete();
        }
        if !self.warned.replace(true) {
            warning!(
                "Cannot accept connections for now, and will keep trying: {}",
                ErrorText(error)
            );
        }
    }

    fn on_retry(listener: &Shared<Self>, _: What) {
        let _guard = listener.lock.guard();
        if listener.watch().is_err() {
            listener.back_off(Errno::last());
        }
    }
}
