//! The procedures that an HTTP server offers.

use std::cell::{Cell, RefCell};
use std::ffi::c_void;

use super::{Hooks, MarshalFn, Served, UnmarshalFn, path_of};
use crate::abi::rpc::ProcedureLayout;
use crate::error::Failed;
use crate::http::{Handler, RouteError, Server};
use crate::mem::{CText, Method, OutOfMemory, Shared, TryGrow};

type ServeFn = unsafe extern "C-unwind" fn(*mut Served, *mut c_void);

pub type Procedure = ProcedureLayout<MarshalFn, UnmarshalFn, ServeFn, Service>;

/// `struct evrpc_base`
#[repr(C)]
pub struct Service {
    /// First, as in a pool, since the hook functions are given either.
    pub(super) hooks: Hooks,
    server: Shared<Server>,
    registrations: RefCell<Vec<Shared<Registration>>>,
}

/// A procedure on offer. Calls in progress keep it after it has been withdrawn.
pub(super) struct Registration {
    pub procedure: Box<Procedure>,
    pub service: Shared<Service>,
    path: CText,
    /// False if something else already answered at the path.
    owns_route: Cell<bool>,
}

impl Service {
    pub fn new(server: Shared<Server>) -> Result<Shared<Self>, OutOfMemory> {
        Shared::new(Self { hooks: Hooks::default(), server, registrations: RefCell::default() })
    }

    pub fn register(this: &Shared<Self>, procedure: Box<Procedure>) -> Result<(), Failed> {
        let path = path_of(procedure.name.as_ref().ok_or(Failed)?.to_bytes())?;
        let service = this.clone();
        let new =
            Shared::new(Registration { procedure, service, path, owns_route: Cell::new(false) })?;
        this.registrations.borrow_mut().try_push(new.clone())?;
        match this
            .server
            .route(new.path.to_bytes(), Handler::Library(Method::new(&new, Served::begin)))
        {
            Ok(()) => new.owns_route.set(true),
            Err(RouteError::Taken) => {}
            Err(RouteError::OutOfMemory) => {
                this.registrations.borrow_mut().pop();
                return Err(Failed);
            }
        }
        Ok(())
    }

    pub fn unregister(&self, name: &[u8]) -> Result<(), Failed> {
        let is_named = |each: &Shared<Registration>| {
            each.procedure.name.as_ref().is_some_and(|own| own.to_bytes() == name)
        };
        let at = self.registrations.borrow().iter().position(is_named).ok_or(Failed)?;
        let registration = self.registrations.borrow_mut().remove(at);
        self.withdraw(&registration);
        Ok(())
    }

    /// Withdraws every procedure, and leaves the HTTP server running.
    pub fn close(&self) {
        self.registrations.take().iter().for_each(|registration| self.withdraw(registration));
        self.hooks.close();
    }

    fn withdraw(&self, registration: &Registration) {
        if registration.owns_route.get() {
            self.server.unroute(registration.path.to_bytes());
        }
    }
}
