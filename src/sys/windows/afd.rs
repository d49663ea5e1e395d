//! Polling sockets through a completion port, by asking the driver under Winsock: AFD.
//!
//! Microsoft does not document this, but libuv and mio rest on it too. A request watches one socket
//! and completes once. The kernel owns its memory until the port has delivered it, even if it has
//! been cancelled.

use std::alloc::{self, Layout};
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::hash::{BuildHasherDefault, DefaultHasher};
use std::os::windows::io::{AsRawHandle, FromRawHandle, HandleOrNull, OwnedHandle};
use std::ptr::{self, NonNull};

use windows_sys::Wdk::Foundation::OBJECT_ATTRIBUTES;
use windows_sys::Wdk::Storage::FileSystem::{FILE_OPEN, NtCancelIoFileEx, NtCreateFile};
use windows_sys::Wdk::System::IO::NtDeviceIoControlFile;
use windows_sys::Win32::Foundation::{
    HANDLE, INVALID_HANDLE_VALUE, NTSTATUS, RtlNtStatusToDosError, STATUS_CANCELLED,
    UNICODE_STRING, WAIT_TIMEOUT,
};
use windows_sys::Win32::Networking::WinSock::{SIO_BASE_HANDLE, SIO_BSP_HANDLE_POLL};
use windows_sys::Win32::Storage::FileSystem::{FILE_SHARE_READ, FILE_SHARE_WRITE, SYNCHRONIZE};
use windows_sys::Win32::System::IO::{
    CreateIoCompletionPort, GetQueuedCompletionStatusEx, IO_STATUS_BLOCK, OVERLAPPED_ENTRY,
    PostQueuedCompletionStatus,
};

use super::clock::{self, Micros};
use super::errno::{checked, succeeded};
use super::{Errno, Fd, net, time};

bitflags::bitflags! {
    /// What a request waits for, and then what it found.
    #[derive(Clone, Copy)]
    #[repr(transparent)]
    pub struct Events: u32 {
        const RECEIVE = 0x001;
        const SEND = 0x004;
        const DISCONNECT = 0x008;
        const ABORT = 0x010;
        /// This process has closed the socket.
        const LOCAL_CLOSE = 0x020;
        const ACCEPT = 0x080;
        const CONNECT_FAIL = 0x100;
    }
}

/// What the driver reads and then overwrites: `AFD_POLL_INFO`, for one socket.
#[repr(C)]
struct PollInfo {
    timeout: i64,
    count: u32,
    is_exclusive: u32,
    socket: HANDLE,
    events: Events,
    status: NTSTATUS,
}

struct Request {
    outcome: IO_STATUS_BLOCK,
    info: PollInfo,
    fd: Fd,
}

impl Request {
    /// What the completed request found.
    fn events(&self) -> Events {
        // SAFETY: the status is the member that a completion sets.
        match unsafe { self.outcome.Anonymous.Status } {
            STATUS_CANCELLED => Events::empty(),
            ..0 => Events::ABORT,
            _ if self.info.count == 0 => Events::empty(),
            _ => self.info.events,
        }
    }
}

/// A completion port and its requests. Another thread may use nothing but [`Self::wake`].
pub struct Poller {
    driver: OwnedHandle,
    port: OwnedHandle,
    /// The request of each socket that is watched. One that has been cancelled is not here.
    current: RefCell<HashMap<Fd, NonNull<Request>, BuildHasherDefault<DefaultHasher>>>,
    /// How many requests the kernel owns.
    in_flight: Cell<usize>,
}

impl Poller {
    pub fn open() -> Result<Self, Errno> {
        // SAFETY: the call takes no pointer, and gives null or a new handle.
        let port = checked(|| unsafe {
            let port = CreateIoCompletionPort(INVALID_HANDLE_VALUE, ptr::null_mut(), 0, 0);
            OwnedHandle::try_from(HandleOrNull::from_raw_handle(port)).ok()
        })?;
        let driver = open_driver()?;
        // SAFETY: the call takes no pointer.
        checked(|| {
            NonNull::new(unsafe {
                CreateIoCompletionPort(driver.as_raw_handle(), port.as_raw_handle(), 0, 0)
            })
        })?;
        Ok(Self { driver, port, current: RefCell::default(), in_flight: Cell::new(0) })
    }

    /// Asks to be told, once, of `events` on a socket. This replaces an earlier request.
    pub fn watch(&self, fd: Fd, events: Events) -> Result<(), Errno> {
        self.cancel(fd);
        let mut current = self.current.borrow_mut();
        current.try_reserve(1).map_err(|_| Errno::ENOMEM)?;
        let socket = base_socket(fd)?;
        let info =
            PollInfo { timeout: i64::MAX, count: 1, is_exclusive: 0, socket, events, status: 0 };
        current.insert(fd, self.submit(Request { outcome: IO_STATUS_BLOCK::default(), info, fd })?);
        Ok(())
    }

    fn submit(&self, request: Request) -> Result<NonNull<Request>, Errno> {
        const IOCTL_AFD_POLL: u32 = 0x12024;
        const SIZE: u32 = size_of::<PollInfo>() as u32;
        // SAFETY: the layout has a size.
        let block = unsafe { alloc::alloc(Layout::new::<Request>()) }.cast::<Request>();
        let block = NonNull::new(block).ok_or(Errno::ENOMEM)?;
        // SAFETY: the block has room. Unless the call fails, we leave it to the kernel until the
        // port gives its address back.
        let status = unsafe {
            block.write(request);
            let (outcome, info) =
                (&raw mut (*block.as_ptr()).outcome, (&raw mut (*block.as_ptr()).info).cast());
            let (driver, context) = (self.driver.as_raw_handle(), block.as_ptr().cast());
            NtDeviceIoControlFile(
                driver,
                ptr::null_mut(),
                None,
                context,
                outcome,
                IOCTL_AFD_POLL,
                info,
                SIZE,
                info,
                SIZE,
            )
        };
        // SAFETY: a request that was refused never completes, so the block is ours again.
        check(status).inspect_err(|_| drop(unsafe { Box::from_raw(block.as_ptr()) }))?;
        self.in_flight.update(|count| count + 1);
        Ok(block)
    }

    /// Stops watching a socket, which may have been closed.
    pub fn cancel(&self, fd: Fd) {
        if let Some(request) = self.current.borrow_mut().remove(&fd) {
            self.cancel_request(request);
        }
    }

    fn cancel_request(&self, request: NonNull<Request>) {
        let mut outcome = IO_STATUS_BLOCK::default();
        // SAFETY: the request is still allocated. The call fails only if it has completed already.
        unsafe {
            let request = &raw const (*request.as_ptr()).outcome;
            NtCancelIoFileEx(self.driver.as_raw_handle(), request, &mut outcome);
        }
    }

    /// Waits for a wake-up or for requests to complete, and lists as many as fit in `found`, which is
    /// empty. Their sockets are no longer watched.
    pub fn wait(&self, found: &mut Vec<(Fd, Events)>, limit: Option<Micros>) -> Result<(), Errno> {
        let deadline = limit.map(|limit| clock::steady().saturating_add(limit));
        let mut is_woken = false;
        // Cancelled requests come through the port too, and must neither end the wait nor crowd
        // others out.
        while found.len() < found.capacity() {
            let left = match found.is_empty() && !is_woken {
                true => deadline.map(|deadline| deadline - clock::steady()),
                false => Some(0),
            };
            let room = found.capacity() - found.len();
            let has_emptied_port = self.dequeue(room, left, |packet| match packet {
                Packet::WakeUp => is_woken = true,
                Packet::Completed(fd, events) => found.extend([(fd, events)]),
                Packet::Cancelled => {}
            })?;
            let has_expired = deadline.is_some_and(|deadline| deadline <= clock::steady());
            if has_emptied_port && (is_woken || !found.is_empty() || has_expired) {
                break;
            }
        }
        Ok(())
    }

    /// Takes up to `most` packets, and says whether those were all.
    fn dequeue(
        &self,
        most: usize,
        limit: Option<Micros>,
        mut take: impl FnMut(Packet),
    ) -> Result<bool, Errno> {
        let mut entries = [OVERLAPPED_ENTRY::default(); 128];
        let (most, mut count) = (most.min(entries.len()) as u32, 0);
        let (port, into, limit) =
            (self.port.as_raw_handle(), entries.as_mut_ptr(), time::milliseconds(limit));
        // SAFETY: `entries` has room for `most`.
        match succeeded(|| unsafe {
            GetQueuedCompletionStatusEx(port, into, most, &mut count, limit, 0)
        }) {
            Err(errno) if errno == Errno::of(WAIT_TIMEOUT) => return Ok(true),
            result => result?,
        }
        for entry in &entries[..count as usize] {
            let request = NonNull::new(entry.lpOverlapped.cast());
            // SAFETY: the port delivers each of our requests once, and nothing else but wake-ups.
            take(request.map_or(Packet::WakeUp, |request| unsafe { self.finish(request) }));
        }
        Ok(count < most)
    }

    /// # Safety
    /// The port has just delivered the request.
    unsafe fn finish(&self, block: NonNull<Request>) -> Packet {
        // SAFETY: `submit` allocated it as a box is, and the kernel has done with it.
        let request = unsafe { Box::from_raw(block.as_ptr()) };
        self.in_flight.update(|count| count - 1);
        let mut current = self.current.borrow_mut();
        if current.get(&request.fd) != Some(&block) {
            return Packet::Cancelled;
        }
        current.remove(&request.fd);
        Packet::Completed(request.fd, request.events())
    }

    /// Ends the wait that is under way, or else the next one.
    pub fn wake(&self) {
        // SAFETY: the packet points to nothing.
        let _ = succeeded(|| unsafe {
            PostQueuedCompletionStatus(self.port.as_raw_handle(), 0, 0, ptr::null())
        });
    }
}

impl Drop for Poller {
    fn drop(&mut self) {
        self.current.take().into_values().for_each(|request| self.cancel_request(request));
        while self.in_flight.get() > 0 && self.dequeue(usize::MAX, None, drop).is_ok() {}
    }
}

enum Packet {
    WakeUp,
    Completed(Fd, Events),
    Cancelled,
}

fn open_driver() -> Result<OwnedHandle, Errno> {
    // The last part of the name is free. It only keeps the handle from being a socket.
    let mut name = br"\Device\Afd\Eventide".map(u16::from);
    let size = size_of_val(&name) as u16;
    let name = UNICODE_STRING { Length: size, MaximumLength: size, Buffer: name.as_mut_ptr() };
    let attributes = OBJECT_ATTRIBUTES {
        Length: size_of::<OBJECT_ATTRIBUTES>() as u32,
        ObjectName: &name,
        ..Default::default()
    };
    let (mut handle, mut outcome) = (ptr::null_mut(), IO_STATUS_BLOCK::default());
    let sharing = FILE_SHARE_READ | FILE_SHARE_WRITE;
    // SAFETY: each pointer is to a variable of ours, or null where that is allowed.
    check(unsafe {
        NtCreateFile(
            &mut handle,
            SYNCHRONIZE,
            &attributes,
            &mut outcome,
            ptr::null(),
            0,
            sharing,
            FILE_OPEN,
            0,
            ptr::null(),
            0,
        )
    })?;
    // SAFETY: the handle is new.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

/// The socket that the driver knows. A layered service provider may have given the program another.
pub fn base_socket(fd: Fd) -> Result<HANDLE, Errno> {
    let ask = |request| {
        let mut base = ptr::null_mut();
        // SAFETY: both requests take nothing, and give a handle.
        unsafe { net::control(fd, request, &(), &mut base) }.map(|()| base)
    };
    // Some providers wrongly refuse the first.
    ask(SIO_BASE_HANDLE).or_else(|errno| ask(SIO_BSP_HANDLE_POLL).or(Err(errno)))
}

fn check(status: NTSTATUS) -> Result<(), Errno> {
    // SAFETY: the call takes no pointer.
    if status < 0 { Err(Errno::of(unsafe { RtlNtStatusToDosError(status) })) } else { Ok(()) }
}
