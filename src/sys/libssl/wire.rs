//! A BIO whose bytes come from and go to Rust code.

use std::ffi::{c_int, c_long, c_void};
use std::ptr::{self, NonNull};
use std::slice;
use std::sync::atomic::{AtomicPtr, Ordering};

use super::table::{Bio, BioMethod, Table};
use crate::sys::{Errno, Room};

const BIO_TYPE_SOURCE_SINK: c_int = 0x400;
const BIO_FLAGS_READ: c_int = 0x1;
const BIO_FLAGS_WRITE: c_int = 0x2;
const BIO_FLAGS_SHOULD_RETRY: c_int = 0x8;
const BIO_CTRL_PENDING: c_int = 10;
const BIO_CTRL_FLUSH: c_int = 11;
const BIO_CTRL_WPENDING: c_int = 13;

/// What carries a session's records. `EAGAIN` asks OpenSSL to try again later.
pub trait Wire {
    /// Fills at least one byte of `room`.
    fn receive(&self, room: &mut Room<'_>) -> Result<(), Errno>;
    /// Takes at least one of `bytes`, and says how many.
    fn send(&self, bytes: &[u8]) -> Result<usize, Errno>;
    /// The bytes that wait to be received, and those sent that have not yet left.
    fn backlog(&self) -> (usize, usize);
}

/// A wire behind a thin pointer, which is all that a BIO can hold.
pub type Attachment = Box<dyn Wire>;

pub(super) fn new_bio(table: &Table, attachment: Box<Attachment>) -> Option<NonNull<Bio>> {
    let method = method(table)?;
    // SAFETY: the method is complete and never freed.
    let bio = NonNull::new(unsafe { (table.BIO_new)(method.as_ptr()) })?;
    // SAFETY: the BIO is ours alone so far; `destroy` takes the box back.
    unsafe {
        (table.BIO_set_data)(bio.as_ptr(), Box::into_raw(attachment).cast());
        (table.BIO_set_init)(bio.as_ptr(), 1);
    }
    Some(bio)
}

fn method(table: &Table) -> Option<NonNull<BioMethod>> {
    static METHOD: AtomicPtr<BioMethod> = AtomicPtr::new(ptr::null_mut());
    NonNull::new(METHOD.load(Ordering::Acquire)).or_else(|| {
        // SAFETY: the name is a C string, and each function has the prototype that its setter takes.
        let method = unsafe {
            let method =
                NonNull::new((table.BIO_meth_new)(BIO_TYPE_SOURCE_SINK, c"bufferevent".as_ptr()))?;
            (table.BIO_meth_set_read)(method.as_ptr(), read);
            (table.BIO_meth_set_write)(method.as_ptr(), write);
            (table.BIO_meth_set_ctrl)(method.as_ptr(), control);
            (table.BIO_meth_set_destroy)(method.as_ptr(), destroy);
            method
        };
        // Threads that race here make one each, and all of them work.
        METHOD.store(method.as_ptr(), Ordering::Release);
        Some(method)
    })
}

/// # Safety
/// `bio` is a live BIO of our method.
unsafe fn attachment_of(bio: *mut Bio) -> Option<NonNull<Attachment>> {
    // SAFETY: the caller vouches for `bio`.
    NonNull::new(unsafe { (Table::get()?.BIO_get_data)(bio) }.cast())
}

/// Makes one transfer, and gives its outcome in OpenSSL's terms.
///
/// # Safety
/// `bio` is a live BIO of our method.
unsafe fn transfer(
    bio: *mut Bio,
    direction: c_int,
    work: impl FnOnce(&dyn Wire) -> Result<usize, Errno>,
) -> c_int {
    // SAFETY: the caller vouches for `bio`, which owns its attachment.
    let wire = unsafe { attachment_of(bio).map(|data| data.as_ref()) };
    let (Some(wire), Some(table)) = (wire, Table::get()) else { return -1 };
    // SAFETY: as above.
    unsafe {
        (table.BIO_clear_flags)(bio, BIO_FLAGS_READ | BIO_FLAGS_WRITE | BIO_FLAGS_SHOULD_RETRY)
    };
    match work(&**wire) {
        Ok(count) => return count as c_int,
        // SAFETY: as above.
        Err(Errno::EAGAIN) => unsafe {
            (table.BIO_set_flags)(bio, direction | BIO_FLAGS_SHOULD_RETRY)
        },
        Err(errno) => errno.set(),
    }
    -1
}

unsafe extern "C-unwind" fn read(bio: *mut Bio, into: *mut u8, len: c_int) -> c_int {
    // SAFETY: OpenSSL passes room for `len` bytes, which is positive.
    let mut room = unsafe { Room::from_raw(into, len as usize) };
    // SAFETY: OpenSSL calls this only for our BIOs.
    unsafe { transfer(bio, BIO_FLAGS_READ, |wire| wire.receive(&mut room).map(|()| room.filled())) }
}

unsafe extern "C-unwind" fn write(bio: *mut Bio, from: *const u8, len: c_int) -> c_int {
    // SAFETY: OpenSSL passes `len` bytes, which is positive.
    let bytes = unsafe { slice::from_raw_parts(from, len as usize) };
    // SAFETY: OpenSSL calls this only for our BIOs.
    unsafe { transfer(bio, BIO_FLAGS_WRITE, |wire| wire.send(bytes)) }
}

unsafe extern "C-unwind" fn control(
    bio: *mut Bio,
    command: c_int,
    _: c_long,
    _: *mut c_void,
) -> c_long {
    // SAFETY: OpenSSL calls this only for our BIOs, which own their attachments.
    let backlog = || unsafe { attachment_of(bio).map_or((0, 0), |data| data.as_ref().backlog()) };
    match command {
        BIO_CTRL_PENDING => backlog().0 as c_long,
        BIO_CTRL_WPENDING => backlog().1 as c_long,
        BIO_CTRL_FLUSH => 1,
        _ => 0,
    }
}

unsafe extern "C-unwind" fn destroy(bio: *mut Bio) -> c_int {
    // SAFETY: OpenSSL calls this once for each of our BIOs, whose data came from a box.
    drop(unsafe { attachment_of(bio).map(|data| Box::from_raw(data.as_ptr())) });
    1
}
