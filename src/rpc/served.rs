//! One call on the server: input hooks, unmarshalling, the program's callback, marshalling, output
//! hooks and the response. Whatever goes wrong is answered with 503.

use std::cell::Cell;
use std::ffi::c_int;
use std::ptr;

use super::service::Registration;
use super::{Context, Direction, Hooks, Verdict};
use crate::abi::rpc::{Message, ServedLayout};
use crate::buffer::Buffer;
use crate::http::{Request, Verb};
use crate::mem::{Method, OutOfMemory, Shared};

const OK: c_int = 200;
const SERVICE_UNAVAILABLE: c_int = 503;

/// `struct evrpc_req_generic`
#[repr(C)]
pub struct Served {
    /// Starts with the context, as a client's call does, since hooks are given either.
    public: ServedLayout<Context, Request, Buffer>,
    registration: Shared<Registration>,
}

impl Served {
    pub(super) fn begin(registration: &Shared<Registration>, http: Shared<Request>) {
        let body = http.input_buffer();
        let is_call = http.method() == Verb::POST && !body.is_empty();
        let Some(Ok(this)) = is_call.then(|| Self::new(registration, &http)) else {
            return http.send_error(SERVICE_UNAVAILABLE, None);
        };
        this.hooks().run(Direction::Input, &http, &body, Method::new(&this, Self::dispatch));
    }

    fn new(
        registration: &Shared<Registration>,
        http: &Shared<Request>,
    ) -> Result<Shared<Self>, OutOfMemory> {
        let public = ServedLayout {
            context: Shared::new(Context::default())?,
            request: Cell::default(),
            reply: Cell::default(),
            procedure: ptr::from_ref(&*registration.procedure).cast(),
            http: http.clone(),
            marshalled_reply: Buffer::new_shared()?,
        };
        public.context.set_connection(http.connection());
        Shared::new(Self { public, registration: registration.clone() })
    }

    pub fn request(&self) -> Message {
        self.public.request.get()
    }

    pub fn reply(&self) -> Message {
        self.public.reply.get()
    }

    fn dispatch(this: &Shared<Self>, verdict: Verdict) {
        let procedure = &this.registration.procedure;
        match procedure.serve {
            // The program holds this count until it says that the reply is ready.
            Some(serve) if verdict == Verdict::Continue && this.make_messages().is_some() => {
                serve.call(this.clone().into_raw(), procedure.serve_argument);
            }
            _ => this.refuse(),
        }
    }

    fn make_messages(&self) -> Option<()> {
        let procedure = &self.registration.procedure;
        let made = |message: Message| (!message.is_null()).then_some(message);
        self.public.request.set(made(procedure.request_new?.call(procedure.request_new_argument))?);
        let body = self.public.http.input_buffer();
        if procedure.request_unmarshal?.call(self.request(), body.as_ptr()) == -1 {
            return None;
        }
        self.public.reply.set(made(procedure.reply_new?.call(procedure.reply_new_argument))?);
        Some(())
    }

    /// Sends the reply that the program has filled in.
    pub fn done(this: &Shared<Self>) {
        let procedure = &this.registration.procedure;
        let is_complete =
            procedure.reply_complete.is_none_or(|check| check.call(this.reply()) != -1);
        let Some(marshal) = procedure.reply_marshal.filter(|_| is_complete) else {
            return this.refuse();
        };
        let ServedLayout { http, marshalled_reply: body, .. } = &this.public;
        marshal.call(body.as_ptr(), this.reply());
        this.hooks().run(Direction::Output, http, body, Method::new(this, Self::respond));
    }

    fn respond(this: &Shared<Self>, verdict: Verdict) {
        let ServedLayout { http, marshalled_reply: body, .. } = &this.public;
        if verdict == Verdict::Terminate || this.label_body().is_err() {
            return this.refuse();
        }
        http.send_reply(OK, None, Some(body));
        this.free_messages();
    }

    fn label_body(&self) -> Result<(), OutOfMemory> {
        let mut headers = self.public.http.output_headers();
        match headers.find(b"Content-Type") {
            Some(_) => Ok(()),
            None => headers.push(b"Content-Type", b"application/octet-stream"),
        }
    }

    fn refuse(&self) {
        self.free_messages();
        self.public.http.send_error(SERVICE_UNAVAILABLE, None);
    }

    fn free_messages(&self) {
        let procedure = &self.registration.procedure;
        for (message, free) in [
            (self.public.request.take(), procedure.request_free),
            (self.public.reply.take(), procedure.reply_free),
        ] {
            if let Some(free) = free.filter(|_| !message.is_null()) {
                free.call(message);
            }
        }
    }

    fn hooks(&self) -> &Hooks {
        &self.registration.service.hooks
    }
}
