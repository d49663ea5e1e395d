//! `struct evhttp_request`, whose fields programs read and write.

use std::cell::{Ref, RefCell, RefMut, UnsafeCell};
use std::ffi::{c_int, c_uint, c_void};
use std::ptr;

use bitflags::bitflags;

use super::Foreign;
use super::keyvalq::HeaderList;
use crate::mem::{CText, OutOfMemory, Shared};

/// A `RefCell` whose value comes first, where C expects it.
///
/// C changes the value only during callbacks and between calls, when nothing borrows it.
#[repr(C)]
pub struct Exposed<T> {
    value: UnsafeCell<T>,
    borrows: RefCell<()>,
}

impl<T> Exposed<T> {
    pub fn new(value: T) -> Self {
        Self { value: UnsafeCell::new(value), borrows: RefCell::new(()) }
    }

    #[inline]
    pub fn borrow(&self) -> Ref<'_, T> {
        // SAFETY: the guard keeps out `borrow_mut`.
        Ref::map(self.borrows.borrow(), |()| unsafe { &*self.value.get() })
    }

    #[inline]
    pub fn borrow_mut(&self) -> RefMut<'_, T> {
        // SAFETY: the guard keeps out every other borrow.
        RefMut::map(self.borrows.borrow_mut(), |()| unsafe { &mut *self.value.get() })
    }
}

bitflags! {
    #[derive(Clone, Copy)]
    #[repr(transparent)]
    pub struct Flags: c_int {
        /// A server received the request.
        const OWN_CONNECTION = 0x01;
        /// Its target names a host that the server does not know.
        const PROXY = 0x02;
        /// The program frees it.
        const USER_OWNED = 0x04;
    }

    /// The C bit fields.
    #[derive(Clone, Copy)]
    #[repr(transparent)]
    pub struct Bits: c_uint {
        /// The body that is being received or sent is chunked.
        const CHUNKED = if cfg!(target_endian = "little") { 1 } else { 1 << 31 };
        /// The program owes no reply.
        const USER_DONE = if cfg!(target_endian = "little") { 2 } else { 1 << 30 };
    }
}

/// `enum evhttp_request_kind`: which half of the exchange the object is dealing with.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Half(c_uint);

impl Half {
    pub const REQUEST: Self = Self(0);
    pub const RESPONSE: Self = Self(1);
}

/// A function of the program's that takes a request and a `void *`.
pub type RequestFn<Request, R = ()> = unsafe extern "C-unwind" fn(*mut Request, *mut c_void) -> R;

/// The fields, as the Rust values that they point to. The types belong to the layers above.
#[repr(C)]
pub struct Fields<Request, Connection, Uri, Buffer> {
    /// libevent's own queue link, which means nothing to a program.
    unused_link: [usize; 2],
    pub connection: Option<Shared<Connection>>,
    pub flags: Flags,
    pub input_headers: Box<HeaderList>,
    pub output_headers: Box<HeaderList>,
    pub remote_host: Option<CText>,
    pub remote_port: u16,
    pub host_cache: Option<CText>,
    pub half: Half,
    pub method: c_uint,
    pub headers_size: usize,
    pub body_size: usize,
    pub target: Option<CText>,
    pub parsed_target: Option<Box<Uri>>,
    pub major: u8,
    pub minor: u8,
    pub response_code: c_int,
    pub reason: Option<CText>,
    /// A program may take a buffer for itself and leave NULL.
    pub input_buffer: Option<Shared<Buffer>>,
    pub left_to_read: i64,
    pub bits: Bits,
    pub output_buffer: Option<Shared<Buffer>>,
    pub on_response: Option<Foreign<RequestFn<Request>>>,
    /// For the callback above and the three below.
    pub argument: *mut c_void,
    pub on_chunk: Option<Foreign<RequestFn<Request>>>,
    pub on_headers: Option<Foreign<RequestFn<Request, c_int>>>,
    pub on_error: Option<Foreign<unsafe extern "C-unwind" fn(c_uint, *mut c_void)>>,
    pub on_complete: Option<Foreign<RequestFn<Request>>>,
    pub on_complete_argument: *mut c_void,
}

// On 32 bits the size depends on how `ev_int64_t` is aligned.
const _: () = assert!(matches!(
    (size_of::<usize>(), align_of::<i64>(), size_of::<Fields<(), (), u8, ()>>()),
    (8, _, 216) | (4, 4, 120) | (4, 8, 128)
));

impl<Request, Connection, Uri, Buffer> Fields<Request, Connection, Uri, Buffer> {
    /// The fields as `evhttp_request_new` leaves them.
    #[inline]
    pub fn new(input: Shared<Buffer>, output: Shared<Buffer>) -> Result<Self, OutOfMemory> {
        Ok(Self {
            unused_link: [0; 2],
            connection: None,
            flags: Flags::empty(),
            input_headers: HeaderList::boxed()?,
            output_headers: HeaderList::boxed()?,
            remote_host: None,
            remote_port: 0,
            host_cache: None,
            half: Half::RESPONSE,
            method: 0,
            headers_size: 0,
            body_size: 0,
            target: None,
            parsed_target: None,
            major: 0,
            minor: 0,
            response_code: 0,
            reason: None,
            input_buffer: Some(input),
            left_to_read: 0,
            bits: Bits::empty(),
            output_buffer: Some(output),
            on_response: None,
            argument: ptr::null_mut(),
            on_chunk: None,
            on_headers: None,
            on_error: None,
            on_complete: None,
            on_complete_argument: ptr::null_mut(),
        })
    }
}
