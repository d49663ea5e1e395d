//! Event ports, as on illumos.

use std::ffi::{c_int, c_short, c_uint};
use std::{mem, ptr};

use super::clock::{self, Micros};
use super::fd::{self, OwnedFd};
use super::{Errno, Fd};

cfg_select! {
    feature = "models" => { use super::models as os; }
    _ => { use libc as os; }
}

// `pthread_cancel` may unwind out of it.
unsafe extern "C-unwind" {
    fn port_getn(
        port: c_int,
        events: *mut PortEvent,
        room: c_uint,
        count: *mut c_uint,
        limit: *mut libc::timespec,
    ) -> c_int;
}

#[repr(transparent)]
pub struct PortEvent(os::port_event);

impl PortEvent {
    /// The descriptor and its `POLL*` bits, or `None` for an event from [`Port::wake`].
    pub fn descriptor(&self) -> Option<(Fd, c_short)> {
        (c_int::from(self.0.portev_source) == os::PORT_SOURCE_FD)
            .then_some((self.0.portev_object as Fd, self.0.portev_events as c_short))
    }
}

pub struct Port(OwnedFd);

impl Port {
    pub fn new() -> Result<Self, Errno> {
        // SAFETY: no memory is involved.
        let port = OwnedFd::from_result(unsafe { os::port_create() })?;
        fd::set_close_on_exec(port.raw())?;
        Ok(Self(port))
    }

    /// Asks for one event, in place of any that was asked for or queued before.
    pub fn associate(&self, fd: Fd, events: c_short) -> Result<(), Errno> {
        let (port, object) = (self.0.raw(), fd as usize);
        // SAFETY: the kernel only stores the pointer.
        let result = unsafe {
            os::port_associate(port, os::PORT_SOURCE_FD, object, events.into(), ptr::null_mut())
        };
        Errno::result(result).map(drop)
    }

    /// This fails only if a fetch or a `close` has ended the association already.
    pub fn dissociate(&self, fd: Fd) {
        // SAFETY: no memory is involved.
        unsafe { os::port_dissociate(self.0.raw(), os::PORT_SOURCE_FD, fd as usize) };
    }

    pub fn wake(&self) -> Result<(), Errno> {
        // SAFETY: the kernel only stores the pointer.
        Errno::result(unsafe { os::port_send(self.0.raw(), 0, ptr::null_mut()) }).map(drop)
    }

    /// Replaces the contents of `events` with as many as its capacity allows, which is not zero.
    pub fn wait(&self, events: &mut Vec<PortEvent>, limit: Option<Micros>) -> Result<(), Errno> {
        events.clear();
        // The call can fail and yet deliver events, or fail and leave the count as it was.
        // Only the first event tells which: no source has the number 0.
        // SAFETY: the fields are integers and a pointer.
        events.spare_capacity_mut()[0].write(unsafe { mem::zeroed() });
        let mut limit = limit.map(clock::to_timespec);
        let limit = limit.as_mut().map_or(ptr::null_mut(), ptr::from_mut);
        let (first, room, mut count) = (events.as_mut_ptr(), events.capacity() as c_uint, 1);
        // SAFETY: the pointer and length describe the vector's spare capacity.
        let result = unsafe { port_getn(self.0.raw(), first, room, &raw mut count, limit) };
        // SAFETY: the first event was initialised above.
        if unsafe { (*first).0.portev_source } != 0 {
            // SAFETY: the kernel delivered that many.
            unsafe { events.set_len(count as usize) };
            return Ok(());
        }
        match Errno::result(result) {
            Ok(_) | Err(Errno::ETIME) => Ok(()),
            Err(errno) => Err(errno),
        }
    }
}
