//! Socket addresses.

use std::ffi::c_int;
use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4, SocketAddrV6};
use std::{mem, ptr};

use libc::sockaddr;

use super::Errno;
use super::c::{self, sockaddr_in, sockaddr_in6, sockaddr_storage, sockaddr_un, socklen_t};

/// A socket address of any family, as the kernel and C programs spell it.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
pub struct SocketAddress {
    /// Zero from `len` on, so any `sockaddr_*` can be read from the front.
    bytes: [u8; Self::CAPACITY],
    len: socklen_t,
}

impl SocketAddress {
    const CAPACITY: usize = size_of::<sockaddr_storage>();

    /// No address: `AF_UNSPEC`, of length 0.
    pub const EMPTY: Self = Self { bytes: [0; Self::CAPACITY], len: 0 };

    /// Copies `len` bytes of a C address. `None` if it is null or longer than any family's.
    ///
    /// # Safety
    /// `address` is null or readable for `len` bytes.
    pub unsafe fn from_raw(address: *const sockaddr, len: usize) -> Option<Self> {
        if address.is_null() || len > Self::CAPACITY {
            return None;
        }
        let mut copy = Self { len: len as socklen_t, ..Self::EMPTY };
        // SAFETY: the caller vouches for `len` bytes, and they fit.
        unsafe { ptr::copy_nonoverlapping(address.cast(), copy.bytes.as_mut_ptr(), len) };
        Some(copy)
    }

    /// Copies a C address that comes without a length. `None` unless it is IPv4 or IPv6.
    ///
    /// # Safety
    /// `address` is null or a whole address of the family that it names.
    pub unsafe fn from_raw_inet(address: *const sockaddr) -> Option<Self> {
        // SAFETY: every address is at least as long as its family field.
        let family =
            unsafe { Self::from_raw(address, mem::offset_of!(sockaddr, sa_data)) }?.family();
        let len = match family {
            c::AF_INET => size_of::<sockaddr_in>(),
            c::AF_INET6 => size_of::<sockaddr_in6>(),
            _ => return None,
        };
        // SAFETY: that is the length of the family's addresses.
        unsafe { Self::from_raw(address, len) }
    }

    /// The address of the Unix socket at `path`. `None` if the path and its NUL do not fit.
    pub fn unix(path: &[u8]) -> Option<Self> {
        let mut address = Self::of_family::<sockaddr_un>(c::AF_UNIX);
        let room = &mut address.bytes
            [mem::offset_of!(sockaddr_un, sun_path)..size_of::<sockaddr_un>() - 1];
        room.get_mut(..path.len())?.copy_from_slice(path);
        Some(address)
    }

    /// The `AF_*` constant.
    pub fn family(&self) -> c_int {
        // SAFETY: the bytes are aligned and initialised, and a `sockaddr` is plain integers.
        c_int::from(unsafe { (*self.as_ptr()).sa_family })
    }

    /// The host and port, if this is a whole IPv4 or IPv6 address.
    pub fn inet(&self) -> Option<SocketAddr> {
        let len = self.as_bytes().len();
        match self.family() {
            c::AF_INET if len >= size_of::<sockaddr_in>() => {
                // SAFETY: as in `family`.
                let v4 = unsafe { &*self.as_ptr().cast::<sockaddr_in>() };
                let ip = Ipv4Addr::from(v4.sin_addr.s_addr.to_ne_bytes());
                Some(SocketAddrV4::new(ip, u16::from_be(v4.sin_port)).into())
            }
            c::AF_INET6 if len >= size_of::<sockaddr_in6>() => {
                // SAFETY: as in `family`.
                let v6 = unsafe { &*self.as_ptr().cast::<sockaddr_in6>() };
                let (ip, port) = (v6.sin6_addr.s6_addr.into(), u16::from_be(v6.sin6_port));
                Some(SocketAddrV6::new(ip, port, v6.sin6_flowinfo, v6.sin6_scope_id).into())
            }
            _ => None,
        }
    }

    /// The address's own bytes, without the unused storage after them.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.len as usize]
    }

    /// The address for C, valid while `self` stays where it is.
    pub fn as_ptr(&self) -> *const sockaddr {
        self.bytes.as_ptr().cast()
    }

    /// The length that goes with [`Self::as_ptr`].
    pub fn socklen(&self) -> socklen_t {
        self.len
    }

    /// Copies as much as fits into a C buffer, and returns the whole length.
    ///
    /// # Safety
    /// `out` is writable for `capacity` bytes.
    pub unsafe fn write_to(&self, out: *mut sockaddr, capacity: usize) -> usize {
        let bytes = self.as_bytes();
        // SAFETY: no more than `capacity` bytes are written.
        unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), out.cast(), bytes.len().min(capacity)) };
        bytes.len()
    }

    /// An all-zero `Layout` that names its family.
    pub(super) fn of_family<Layout>(family: c_int) -> Self {
        let mut address = Self { len: size_of::<Layout>() as socklen_t, ..Self::EMPTY };
        #[cfg(any(target_os = "freebsd", target_os = "netbsd", target_vendor = "apple"))]
        address.put(mem::offset_of!(sockaddr, sa_len), &[size_of::<Layout>() as u8]);
        address
            .put(mem::offset_of!(sockaddr, sa_family), &(family as c::sa_family_t).to_ne_bytes());
        address
    }

    fn put(&mut self, offset: usize, field: &[u8]) {
        self.bytes[offset..offset + field.len()].copy_from_slice(field);
    }

    /// Runs a system call that reports an address, and returns its result with that address.
    pub(super) fn reported_by<T>(
        call: impl FnOnce(*mut sockaddr, *mut socklen_t) -> Result<T, Errno>,
    ) -> Result<(T, Self), Errno> {
        let mut address = Self { len: Self::CAPACITY as socklen_t, ..Self::EMPTY };
        let result = call(address.bytes.as_mut_ptr().cast(), &raw mut address.len)?;
        address.len = address.len.min(Self::CAPACITY as socklen_t);
        Ok((result, address))
    }
}

impl From<SocketAddr> for SocketAddress {
    fn from(inet: SocketAddr) -> Self {
        let port = inet.port().to_be_bytes();
        match inet {
            SocketAddr::V4(v4) => {
                let mut address = Self::of_family::<sockaddr_in>(c::AF_INET);
                address.put(mem::offset_of!(sockaddr_in, sin_port), &port);
                address.put(mem::offset_of!(sockaddr_in, sin_addr), &v4.ip().octets());
                address
            }
            SocketAddr::V6(v6) => {
                let mut address = Self::of_family::<sockaddr_in6>(c::AF_INET6);
                address.put(mem::offset_of!(sockaddr_in6, sin6_port), &port);
                address.put(
                    mem::offset_of!(sockaddr_in6, sin6_flowinfo),
                    &v6.flowinfo().to_ne_bytes(),
                );
                address.put(mem::offset_of!(sockaddr_in6, sin6_addr), &v6.ip().octets());
                address.put(
                    mem::offset_of!(sockaddr_in6, sin6_scope_id),
                    &v6.scope_id().to_ne_bytes(),
                );
                address
            }
        }
    }
}
