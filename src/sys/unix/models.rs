//! What the `libc` crate declares on FreeBSD and illumos, for the test build that runs on
//! `capi-tests/models/`.

#![allow(non_camel_case_types)]

use std::ffi::{c_int, c_void};

#[derive(Clone, Copy)]
#[repr(C)]
pub struct kevent {
    pub ident: usize,
    pub filter: i16,
    pub flags: u16,
    pub fflags: u32,
    pub data: i64,
    pub udata: *mut c_void,
    pub ext: [u64; 4],
}

pub const EVFILT_READ: i16 = -1;
pub const EVFILT_WRITE: i16 = -2;
pub const EVFILT_USER: i16 = -11;
pub const EV_ADD: u16 = 0x1;
pub const EV_DELETE: u16 = 0x2;
pub const EV_CLEAR: u16 = 0x20;
pub const EV_ERROR: u16 = 0x4000;
pub const NOTE_FILE_POLL: u32 = 0x2;
pub const NOTE_TRIGGER: u32 = 0x0100_0000;

#[repr(C)]
pub struct port_event {
    pub portev_events: c_int,
    pub portev_source: u16,
    pub portev_pad: u16,
    pub portev_object: usize,
    pub portev_user: *mut c_void,
}

pub const PORT_SOURCE_FD: c_int = 4;

unsafe extern "C" {
    pub fn kqueue() -> c_int;
    pub fn port_create() -> c_int;
    pub fn port_associate(
        port: c_int,
        source: c_int,
        object: usize,
        events: c_int,
        user: *mut c_void,
    ) -> c_int;
    pub fn port_dissociate(port: c_int, source: c_int, object: usize) -> c_int;
    pub fn port_send(port: c_int, events: c_int, user: *mut c_void) -> c_int;
}
