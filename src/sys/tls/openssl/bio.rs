//! A [`Channel`] as a BIO. One on a descriptor answers as OpenSSL's socket BIO does.

use std::ffi::{CStr, c_int, c_long, c_void};
use std::ptr::{self, NonNull};
use std::slice;
use std::sync::atomic::{AtomicPtr, Ordering};

use super::functions::{Bio, BioMethod, COPIES, Functions};
use crate::sys::tls::channel::{Carrier, Channel};
use crate::sys::tls::lookup::{Loaded, MAX_COPIES};
use crate::sys::{Errno, Room};

const BIO_TYPE_SOURCE_SINK: c_int = 0x400;
const BIO_TYPE_SOCKET: c_int = 0x505;
const BIO_FLAGS_READ: c_int = 0x1;
const BIO_FLAGS_WRITE: c_int = 0x2;
const BIO_FLAGS_SHOULD_RETRY: c_int = 0x8;
const BIO_CTRL_EOF: c_int = 2;
const BIO_CTRL_GET_CLOSE: c_int = 8;
pub const BIO_CTRL_SET_CLOSE: c_int = 9;
const BIO_CTRL_PENDING: c_int = 10;
const BIO_CTRL_FLUSH: c_int = 11;
const BIO_CTRL_WPENDING: c_int = 13;
const BIO_C_SET_FD: c_int = 104;
pub const BIO_C_GET_FD: c_int = 105;

/// Tells our BIOs from others.
const NAME: &CStr = c"eventide";

/// Makes a BIO that owns `channel`.
pub fn new(copy: &Loaded<Functions>, channel: Box<Channel>) -> Option<NonNull<Bio>> {
    let is_socket = matches!(channel.carrier, Carrier::Descriptor { .. });
    let methods: [_; MAX_COPIES] = [method::<0>, method::<1>, method::<2>, method::<3>];
    let method = methods[copy.index](is_socket)?;
    // SAFETY: the method is complete and never freed.
    let bio = NonNull::new(unsafe { (copy.library.BIO_new)(method.as_ptr()) })?;
    // SAFETY: the BIO is ours alone so far; `destroy` takes the box back.
    unsafe {
        (copy.library.BIO_set_data)(bio.as_ptr(), Box::into_raw(channel).cast());
        (copy.library.BIO_set_init)(bio.as_ptr(), 1);
    }
    Some(bio)
}

/// The channel of `bio`, if [`new`] made it.
///
/// # Safety
/// `bio` is null, or a BIO of that OpenSSL which lives for `'a`.
pub unsafe fn channel_of<'a>(openssl: &Functions, bio: *mut Bio) -> Option<&'a Channel> {
    // SAFETY: the caller vouches for `bio`, and the data of one with our method is a channel.
    unsafe {
        let is_ours =
            !bio.is_null() && libc::strcmp((openssl.BIO_method_name)(bio), NAME.as_ptr()) == 0;
        is_ours.then(|| (openssl.BIO_get_data)(bio).cast::<Channel>().as_ref())?
    }
}

/// A callback is given nothing but the BIO, so each copy of OpenSSL gets callbacks of its own.
fn method<const COPY: usize>(is_socket: bool) -> Option<NonNull<BioMethod>> {
    static METHODS: [[AtomicPtr<BioMethod>; 2]; MAX_COPIES] =
        [const { [const { AtomicPtr::new(ptr::null_mut()) }; 2] }; MAX_COPIES];
    let slot = &METHODS[COPY][usize::from(is_socket)];
    NonNull::new(slot.load(Ordering::Acquire)).or_else(|| {
        let openssl = openssl(COPY);
        let kind = if is_socket { BIO_TYPE_SOCKET } else { BIO_TYPE_SOURCE_SINK };
        // SAFETY: the name is a C string, and each function has the prototype that its setter takes.
        let method = unsafe {
            let method = NonNull::new((openssl.BIO_meth_new)(kind, NAME.as_ptr()))?;
            (openssl.BIO_meth_set_read)(method.as_ptr(), read::<COPY>);
            (openssl.BIO_meth_set_write)(method.as_ptr(), write::<COPY>);
            (openssl.BIO_meth_set_ctrl)(method.as_ptr(), control::<COPY>);
            (openssl.BIO_meth_set_destroy)(method.as_ptr(), destroy::<COPY>);
            method
        };
        // Threads that race here make one each, and all of them work.
        slot.store(method.as_ptr(), Ordering::Release);
        Some(method)
    })
}

fn openssl(copy: usize) -> &'static Functions {
    &COPIES.get(copy).expect("a BIO is made after its OpenSSL is found").library
}

/// Makes one transfer, and gives its outcome in OpenSSL's terms.
///
/// # Safety
/// `bio` is a live BIO of our method for that `copy`.
unsafe fn transfer(
    copy: usize,
    bio: *mut Bio,
    direction: c_int,
    work: impl FnOnce(&Channel) -> Result<usize, Errno>,
) -> c_int {
    let openssl = openssl(copy);
    // SAFETY: the caller vouches for `bio`, which owns its channel.
    let channel = unsafe {
        (openssl.BIO_clear_flags)(bio, BIO_FLAGS_READ | BIO_FLAGS_WRITE | BIO_FLAGS_SHOULD_RETRY);
        (openssl.BIO_get_data)(bio).cast::<Channel>().as_ref()
    };
    match channel.ok_or(Errno::EBADF).and_then(work) {
        Ok(count) => return count as c_int,
        // SAFETY: as above.
        Err(Errno::EAGAIN) => unsafe {
            (openssl.BIO_set_flags)(bio, direction | BIO_FLAGS_SHOULD_RETRY)
        },
        Err(errno) => errno.set(),
    }
    -1
}

unsafe extern "C-unwind" fn read<const COPY: usize>(
    bio: *mut Bio,
    into: *mut u8,
    len: c_int,
) -> c_int {
    // SAFETY: OpenSSL passes room for `len` bytes, which is positive.
    let mut room = unsafe { Room::from_raw(into, len as usize) };
    // SAFETY: OpenSSL calls this only for our BIOs.
    unsafe { transfer(COPY, bio, BIO_FLAGS_READ, |channel| channel.receive(&mut room)) }
}

unsafe extern "C-unwind" fn write<const COPY: usize>(
    bio: *mut Bio,
    from: *const u8,
    len: c_int,
) -> c_int {
    // SAFETY: OpenSSL passes `len` bytes, which is positive.
    let bytes = unsafe { slice::from_raw_parts(from, len as usize) };
    // SAFETY: OpenSSL calls this only for our BIOs.
    unsafe { transfer(COPY, bio, BIO_FLAGS_WRITE, |channel| channel.send(bytes)) }
}

unsafe extern "C-unwind" fn control<const COPY: usize>(
    bio: *mut Bio,
    command: c_int,
    number: c_long,
    pointer: *mut c_void,
) -> c_long {
    // SAFETY: OpenSSL calls this only for our BIOs, which own their channels.
    let Some(channel) = (unsafe { (openssl(COPY).BIO_get_data)(bio).cast::<Channel>().as_ref() })
    else {
        return 0;
    };
    // SAFETY: the two commands that look at the pointer are given null or an `int`, which is
    // how OpenSSL passes a socket even on Windows.
    let fd_argument = || unsafe { pointer.cast::<c_int>().as_mut() };
    match (command, &channel.carrier) {
        (BIO_CTRL_FLUSH, _) => 1,
        (BIO_CTRL_EOF, _) => channel.is_at_end.get().into(),
        (BIO_CTRL_PENDING, Carrier::Stream(stream)) => stream.backlog()[0] as c_long,
        (BIO_CTRL_WPENDING, Carrier::Stream(stream)) => stream.backlog()[1] as c_long,
        (BIO_CTRL_GET_CLOSE, Carrier::Descriptor { close_on_drop, .. }) => {
            close_on_drop.get().into()
        }
        (BIO_CTRL_SET_CLOSE | BIO_C_SET_FD, Carrier::Descriptor { fd, close_on_drop }) => {
            if command == BIO_C_SET_FD {
                fd.set(fd_argument().map_or(-1, |new| *new as _));
            }
            close_on_drop.set(number != 0);
            1
        }
        (BIO_C_GET_FD, Carrier::Descriptor { fd, .. }) => {
            if let Some(result) = fd_argument() {
                *result = fd.get() as _;
            }
            fd.get() as c_long
        }
        _ => 0,
    }
}

unsafe extern "C-unwind" fn destroy<const COPY: usize>(bio: *mut Bio) -> c_int {
    // SAFETY: OpenSSL calls this once for each of our BIOs, whose data is null or came from a box.
    drop(unsafe {
        NonNull::new((openssl(COPY).BIO_get_data)(bio))
            .map(|data| Box::from_raw(data.cast::<Channel>().as_ptr()))
    });
    1
}
