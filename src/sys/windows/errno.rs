//! Why a call failed: the thread's last error, under POSIX's names.

use std::ffi::{CStr, c_int};
use std::io::Write;
use std::ptr;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Release};

use windows_sys::Win32::Foundation as win32;
use windows_sys::Win32::Networking::WinSock as ws;
use windows_sys::Win32::System::Diagnostics::Debug::{
    FORMAT_MESSAGE_FROM_SYSTEM, FORMAT_MESSAGE_IGNORE_INSERTS, FormatMessageA,
};

/// An error of Winsock's or of Windows, whose numbers do not overlap. It is never the C runtime's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Errno(c_int);

impl Errno {
    #[allow(non_upper_case_globals)]
    pub const UnknownErrno: Self = Self(0);

    pub const EADDRNOTAVAIL: Self = Self(ws::WSAEADDRNOTAVAIL);
    pub const EAFNOSUPPORT: Self = Self(ws::WSAEAFNOSUPPORT);
    pub const EALREADY: Self = Self(ws::WSAEALREADY);
    pub const EBADF: Self = Self(ws::WSAEBADF);
    pub const ECONNABORTED: Self = Self(ws::WSAECONNABORTED);
    pub const ECONNREFUSED: Self = Self(ws::WSAECONNREFUSED);
    pub const ECONNRESET: Self = Self(ws::WSAECONNRESET);
    pub const EFAULT: Self = Self(ws::WSAEFAULT);
    pub const EINPROGRESS: Self = Self(ws::WSAEINPROGRESS);
    pub const EINTR: Self = Self(ws::WSAEINTR);
    pub const EINVAL: Self = Self(ws::WSAEINVAL);
    pub const EMFILE: Self = Self(ws::WSAEMFILE);
    pub const EMSGSIZE: Self = Self(ws::WSAEMSGSIZE);
    pub const ENAMETOOLONG: Self = Self(ws::WSAENAMETOOLONG);
    pub const ENOBUFS: Self = Self(ws::WSAENOBUFS);
    pub const ENOTCONN: Self = Self(ws::WSAENOTCONN);
    pub const ENOTSOCK: Self = Self(ws::WSAENOTSOCK);
    pub const EOPNOTSUPP: Self = Self(ws::WSAEOPNOTSUPP);
    pub const ETIMEDOUT: Self = Self(ws::WSAETIMEDOUT);

    // Winsock has no error of these names.
    pub const EAGAIN: Self = Self(ws::WSAEWOULDBLOCK);
    pub const EBUSY: Self = Self::of(win32::ERROR_BUSY);
    pub const EIO: Self = Self::of(win32::ERROR_IO_DEVICE);
    pub const ENFILE: Self = Self::of(win32::ERROR_TOO_MANY_OPEN_FILES);
    pub const ENOMEM: Self = Self(ws::WSA_NOT_ENOUGH_MEMORY);
    pub const ENOSPC: Self = Self::of(win32::ERROR_NO_SYSTEM_RESOURCES);
    pub const ENOSYS: Self = Self::of(win32::ERROR_NOT_SUPPORTED);
    pub const EPIPE: Self = Self(ws::WSAESHUTDOWN);

    pub(super) const fn of(error: win32::WIN32_ERROR) -> Self {
        Self(error.cast_signed())
    }

    pub const fn from_raw(number: c_int) -> Self {
        Self(number)
    }

    pub fn last() -> Self {
        Self(Self::last_raw())
    }

    pub fn last_raw() -> c_int {
        // SAFETY: the call has no precondition.
        unsafe { win32::GetLastError() }.cast_signed()
    }

    pub fn set(self) {
        Self::set_raw(self.0);
    }

    pub fn set_raw(number: c_int) {
        // SAFETY: the call has no precondition.
        unsafe { win32::SetLastError(number.cast_unsigned()) };
    }
}

/// Makes a call that gives `None` if it fails.
///
/// Many calls clear the last error when they succeed. This puts it back, so that an error which is
/// on its way to the program's callback lasts as it would in `errno`.
pub(super) fn checked<T>(call: impl FnOnce() -> Option<T>) -> Result<T, Errno> {
    let before = Errno::last();
    call().inspect(|_| before.set()).ok_or_else(Errno::last)
}

/// Makes a Winsock call that gives a count, or `SOCKET_ERROR`.
pub(super) fn counted(call: impl FnOnce() -> c_int) -> Result<usize, Errno> {
    checked(|| call().try_into().ok())
}

/// Makes a call that gives a `BOOL`.
pub(super) fn succeeded(call: impl FnOnce() -> c_int) -> Result<(), Errno> {
    checked(|| (call() != 0).then_some(()))
}

/// Fails as a call would have.
pub(super) fn fail<T>(errno: Errno) -> Result<T, Errno> {
    errno.set();
    Err(errno)
}

/// The number that C knows an error by.
pub fn number(errno: Errno) -> c_int {
    errno.0
}

/// Passes the system's description of an error to `read`.
pub fn with_text<R>(errno: Errno, read: impl FnOnce(&[u8]) -> R) -> R {
    read(text(errno).to_bytes())
}

/// Passes the C runtime's description of one of its own errors to `read`.
pub fn with_strerror<R>(number: c_int, read: impl FnOnce(&[u8]) -> R) -> R {
    // SAFETY: the call gives a C string, in a buffer of this thread's.
    read(unsafe { CStr::from_ptr(libc::strerror(number)) }.to_bytes())
}

/// A description that has been asked for. The program may keep it, so it is never freed.
struct Description {
    errno: Errno,
    text: [u8; 512],
    next: *const Description,
}

static DESCRIPTIONS: AtomicPtr<Description> = AtomicPtr::new(ptr::null_mut());

/// The system's description of an error, in the user's language.
pub fn text(errno: Errno) -> &'static CStr {
    // SAFETY: the nodes of the list are never changed or freed.
    let node = |pointer: *const Description| unsafe { pointer.as_ref() };
    let mut known = std::iter::successors(node(DESCRIPTIONS.load(Acquire)), |it| node(it.next));
    let last_error = Errno::last();
    let description = known.find(|it| it.errno == errno).or_else(|| describe(errno));
    last_error.set();
    description.and_then(|it| CStr::from_bytes_until_nul(&it.text).ok()).unwrap_or(c"Unknown error")
}

fn describe(errno: Errno) -> Option<&'static Description> {
    const ON_ONE_LINE: u32 = 0xff;
    let flags = FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | ON_ONE_LINE;
    let (code, mut text) = (errno.0.cast_unsigned(), [0; _]);
    let (into, room) = (text.as_mut_ptr(), size_of_val(&text) as u32);
    // SAFETY: the pointer and length describe `text`, and the flags ask for no other argument.
    let len = unsafe { FormatMessageA(flags, ptr::null(), code, 0, into, room, ptr::null()) };
    let message: &[u8] = &text[..len as usize];
    match message.iter().rposition(|byte| !b". \r\n".contains(byte)) {
        Some(last) => text[last + 1] = 0,
        None => write!(&mut text[..], "Error {code}\0").ok()?,
    }

    // SAFETY: the call takes no pointer. The program's own allocator would count this as a leak.
    let block = unsafe { libc::malloc(size_of::<Description>()) }.cast::<Description>();
    if block.is_null() {
        return None;
    }
    DESCRIPTIONS.update(Release, Acquire, |next| {
        // SAFETY: the block has room, and is ours alone until it is in the list.
        unsafe { block.write(Description { errno, text, next }) };
        block
    });
    // SAFETY: it is initialised, and never changed or freed.
    unsafe { block.as_ref() }
}
