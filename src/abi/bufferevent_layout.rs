//! The part of a bufferevent that C can see: `struct bufferevent`.

use std::cell::Cell;
use std::ffi::{c_int, c_short, c_void};
use std::ptr;

use libc::timeval;

use super::Foreign;
use super::version::IS_2_2;
use crate::mem::Slot;
use crate::sys::clock::to_timeval;

/// The largest value that `bufferevent_set_max_single_read` accepts.
pub const MAX_SINGLE_READ: usize = if IS_2_2 { c_int::MAX as usize } else { isize::MAX as usize };

/// The most that a socket bufferevent reads at once, unless it is asked for more.
pub const DEFAULT_SOCKET_READ: usize = if IS_2_2 { 16384 } else { 4096 };

pub type DataFunction<B> = unsafe extern "C-unwind" fn(*mut B, *mut c_void);
pub type EventFunction<B> = unsafe extern "C-unwind" fn(*mut B, c_short, *mut c_void);

/// The start of the bufferevent `B`. `Event` has the layout of `struct event`, whose size is all
/// that differs between 2.1 and 2.2.
#[repr(C)]
pub struct Fields<B, Base, Event, Buffer> {
    pub base: Cell<*const Base>,
    /// In the place of `be_ops`, which is opaque: the count that keeps `B` until its teardown.
    pub keeper: Slot<B>,
    /// Each of these arrays has the field for reading, then the one for writing.
    pub events: [Event; 2],
    pub buffers: [Cell<*const Buffer>; 2],
    pub watermarks: [Cell<Watermark>; 2],
    pub callbacks: Cell<Callbacks<B>>,
    pub timeouts: [Cell<timeval>; 2],
    pub enabled: Cell<c_short>,
}

impl<B, Base, Event: Default, Buffer> Default for Fields<B, Base, Event, Buffer> {
    fn default() -> Self {
        const {
            let size = match size_of::<usize>() {
                8 if size_of::<timeval>() == 8 => 360,
                8 if IS_2_2 => 376,
                8 => 392,
                _ => 196,
            };
            assert!(size_of::<Self>() == size);
        }
        Self {
            base: Cell::new(ptr::null()),
            keeper: Slot::default(),
            events: Default::default(),
            buffers: [const { Cell::new(ptr::null()) }; 2],
            watermarks: Default::default(),
            callbacks: Cell::new(Callbacks::NONE),
            timeouts: [to_timeval(0); 2].map(Cell::new),
            enabled: Cell::new(0),
        }
    }
}

/// `struct event_watermark`. A `high` of 0 is no limit.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Watermark {
    pub low: usize,
    pub high: usize,
}

/// The callbacks of the bufferevent `B`. Programs read, replace and restore them.
#[repr(C)]
pub struct Callbacks<B> {
    pub read: Option<Foreign<DataFunction<B>>>,
    pub write: Option<Foreign<DataFunction<B>>>,
    pub event: Option<Foreign<EventFunction<B>>>,
    pub argument: *mut c_void,
}

impl<B> Clone for Callbacks<B> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<B> Copy for Callbacks<B> {}

impl<B> Callbacks<B> {
    pub const NONE: Self = Self { read: None, write: None, event: None, argument: ptr::null_mut() };
}

/// What the library's own callbacks do on a bufferevent that an upper layer drives.
pub trait Driven {
    fn on_read(&self);
    fn on_write(&self);
    fn on_event(&self, what: c_short);
}

impl<B: Driven> Callbacks<B> {
    /// C functions that lead to [`Driven`]. They ignore the argument, so they stay safe to call
    /// for as long as the bufferevent lives, wherever a program has kept them.
    pub fn driven(argument: *mut c_void) -> Self {
        unsafe extern "C-unwind" fn read<B: Driven>(bev: *mut B, _: *mut c_void) {
            // SAFETY: a callback is given a live bufferevent.
            unsafe { &*bev }.on_read();
        }
        unsafe extern "C-unwind" fn write<B: Driven>(bev: *mut B, _: *mut c_void) {
            // SAFETY: a callback is given a live bufferevent.
            unsafe { &*bev }.on_write();
        }
        unsafe extern "C-unwind" fn event<B: Driven>(bev: *mut B, what: c_short, _: *mut c_void) {
            // SAFETY: a callback is given a live bufferevent.
            unsafe { &*bev }.on_event(what);
        }
        // SAFETY: the functions need nothing but a live bufferevent.
        unsafe {
            Self {
                read: Foreign::new(Some(read::<B> as DataFunction<B>)),
                write: Foreign::new(Some(write::<B> as DataFunction<B>)),
                event: Foreign::new(Some(event::<B> as EventFunction<B>)),
                argument,
            }
        }
    }
}
