//! `struct addrinfo` lists: libc's, and those that evdns builds in the program's memory.
//!
//! `evutil_freeaddrinfo` must take either kind, so our own nodes carry a mark in `ai_flags`.

use std::ffi::{CStr, c_int};
use std::mem::ManuallyDrop;
use std::net::SocketAddr;
use std::{iter, ptr};

use crate::mem::{CText, OutOfMemory, try_box};
use crate::sys::c::{self, IPPROTO_SCTP, addrinfo};
pub use crate::sys::c::{AI_ADDRCONFIG, AI_NUMERICHOST, AI_NUMERICSERV, AI_PASSIVE};
use crate::sys::net::SocketAddress;
use crate::sys::netdb;

/// The bit of `ai_flags` that libevent sets on the nodes that it allocates.
const OURS: c_int = c_int::MIN;

/// An `EVUTIL_EAI_*` code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LookupError(pub c_int);

impl LookupError {
    pub const BAD_FLAGS: Self = Self(c::EAI_BADFLAGS);
    pub const NO_NAME: Self = Self(c::EAI_NONAME);
    pub const AGAIN: Self = Self(c::EAI_AGAIN);
    pub const FAIL: Self = Self(c::EAI_FAIL);
    pub const NO_DATA: Self = Self(c::EAI_NODATA);
    pub const FAMILY: Self = Self(c::EAI_FAMILY);
    pub const SOCKET_TYPE: Self = Self(c::EAI_SOCKTYPE);
    pub const SERVICE: Self = Self(c::EAI_SERVICE);
    pub const ADDRESS_FAMILY: Self = Self(c::EAI_ADDRFAMILY);
    pub const MEMORY: Self = Self(c::EAI_MEMORY);
    pub const SYSTEM: Self = Self(c::EAI_SYSTEM);
    pub const CANCEL: Self = Self(-90001);

    /// The texts are libevent's, since programs show and compare them.
    pub fn description(self) -> &'static CStr {
        match self {
            Self(0) => c"No error",
            Self::BAD_FLAGS => c"invalid value for ai_flags",
            Self::NO_NAME => c"nodename nor servname provided, or not known",
            Self::AGAIN => c"temporary failure in name resolution",
            Self::FAIL => c"non-recoverable failure in name resolution",
            // On Windows this is `NO_NAME` again.
            #[allow(unreachable_patterns)]
            Self::NO_DATA => c"no address associated with nodename",
            Self::FAMILY => c"ai_family not supported",
            Self::SOCKET_TYPE => c"ai_socktype not supported",
            Self::SERVICE => c"servname not supported for ai_socktype",
            Self::ADDRESS_FAMILY => c"address family for nodename not supported",
            Self::MEMORY => c"memory allocation failure",
            Self::SYSTEM => c"system error",
            Self::CANCEL => c"Request canceled",
            Self(other) => netdb::describe_lookup_error(other),
        }
    }
}

impl From<OutOfMemory> for LookupError {
    fn from(_: OutOfMemory) -> Self {
        Self::MEMORY
    }
}

/// What a lookup is asked for. The default, all zero, asks for everything.
#[derive(Clone, Copy, Default)]
pub struct Hints {
    pub flags: c_int,
    pub family: c_int,
    pub socket_type: c_int,
    pub protocol: c_int,
}

impl From<Option<&addrinfo>> for Hints {
    fn from(hints: Option<&addrinfo>) -> Self {
        hints.map_or_else(Self::default, |hints| Self {
            flags: hints.ai_flags,
            family: hints.ai_family,
            socket_type: hints.ai_socktype,
            protocol: hints.ai_protocol,
        })
    }
}

impl Hints {
    fn to_c(self) -> addrinfo {
        // SAFETY: all zeroes is a node with no address, name or successor.
        let mut info: addrinfo = unsafe { std::mem::zeroed() };
        (info.ai_flags, info.ai_family) = (self.flags, self.family);
        (info.ai_socktype, info.ai_protocol) = (self.socket_type, self.protocol);
        info
    }

    /// The socket types and protocols under which each address is listed.
    fn transports(self) -> impl Iterator<Item = (c_int, c_int)> {
        const TCP: (c_int, c_int) = (c::SOCK_STREAM, c::IPPROTO_TCP);
        const UDP: (c_int, c_int) = (c::SOCK_DGRAM, c::IPPROTO_UDP);
        let (first, second) = match (self.socket_type, self.protocol) {
            (0, 0) => (TCP, Some(UDP)),
            (c::SOCK_STREAM, 0) | (0, c::IPPROTO_TCP) => (TCP, None),
            (c::SOCK_DGRAM, 0) | (0, c::IPPROTO_UDP) => (UDP, None),
            (0, IPPROTO_SCTP) => ((c::SOCK_STREAM, IPPROTO_SCTP), None),
            given => (given, None),
        };
        iter::once(first).chain(second)
    }
}

/// One element of a list.
#[derive(Clone, Copy)]
pub struct Entry<'list> {
    pub address: SocketAddress,
    pub socket_type: c_int,
    pub protocol: c_int,
    pub canonical_name: Option<&'list CStr>,
}

/// The elements of a list that someone else owns.
///
/// # Safety
/// `list` is null, or a well-formed list that outlives `'list` unchanged.
pub unsafe fn entries<'list>(list: *const addrinfo) -> impl Iterator<Item = Entry<'list>> {
    // SAFETY: the caller vouches for every node.
    let nodes = iter::successors(unsafe { list.as_ref() }, |node| unsafe { node.ai_next.as_ref() });
    nodes.filter_map(|node| {
        let name = node.ai_canonname;
        Some(Entry {
            // SAFETY: a node's address is `ai_addrlen` bytes long.
            address: unsafe { SocketAddress::from_raw(node.ai_addr, node.ai_addrlen as _) }?,
            socket_type: node.ai_socktype,
            protocol: node.ai_protocol,
            // SAFETY: a node's name is null or a C string.
            canonical_name: (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) }),
        })
    })
}

/// One of our nodes and the address that it points to, in one block.
#[repr(C)]
struct Node {
    info: addrinfo,
    address: SocketAddress,
}

/// An owned list, which may be empty.
pub struct AddressList {
    head: *mut addrinfo,
    /// The last node that we appended, if any.
    tail: *mut addrinfo,
}

impl AddressList {
    pub const fn new() -> Self {
        Self { head: ptr::null_mut(), tail: ptr::null_mut() }
    }

    /// Asks libc, which blocks unless `node` is numeric.
    pub fn look_up(
        node: Option<&CStr>,
        service: Option<&CStr>,
        hints: Hints,
    ) -> Result<Self, LookupError> {
        let [node, service] = [node, service].map(|text| text.map_or(ptr::null(), CStr::as_ptr));
        let mut head = ptr::null_mut();
        // SAFETY: the names are null or C strings, and the rest are our own variables.
        match unsafe { netdb::getaddrinfo(node, service, &hints.to_c(), &raw mut head) } {
            // SAFETY: on success the list is ours to free.
            0 => Ok(unsafe { Self::from_raw(head) }),
            code => Err(LookupError(code)),
        }
    }

    /// # Safety
    /// `head` is null, or a list from libc or from [`Self::into_raw`] that the caller owns.
    pub unsafe fn from_raw(head: *mut addrinfo) -> Self {
        Self { head, tail: ptr::null_mut() }
    }

    /// Gives the list to the program, for `evutil_freeaddrinfo`.
    pub fn into_raw(self) -> *mut addrinfo {
        ManuallyDrop::new(self).head
    }

    pub fn is_empty(&self) -> bool {
        self.head.is_null()
    }

    pub fn iter(&self) -> impl Iterator<Item = Entry<'_>> {
        // SAFETY: we own the list, and it cannot change while it is borrowed.
        unsafe { entries(self.head) }
    }

    /// Appends `address` for the transport that `hints` ask for, or for TCP and then UDP.
    pub fn push(&mut self, address: SocketAddr, hints: Hints) -> Result<(), OutOfMemory> {
        let address = SocketAddress::from(address);
        for (socket_type, protocol) in hints.transports() {
            let info =
                Hints { flags: OURS, family: address.family(), socket_type, protocol }.to_c();
            let node = Box::into_raw(try_box(Node { info, address })?);
            // SAFETY: the node is new and will not move, and `info` is its first field.
            unsafe {
                (*node).info.ai_addr = (&raw mut (*node).address).cast();
                (*node).info.ai_addrlen = address.as_bytes().len() as _;
                *self.end() = node.cast();
            }
            self.tail = node.cast();
        }
        Ok(())
    }

    /// Names the first element, if there is one that [`Self::push`] made.
    pub fn set_canonical_name(&mut self, name: &[u8]) -> Result<(), OutOfMemory> {
        // SAFETY: we own the list.
        let first = unsafe { self.head.as_mut() };
        if let Some(first) = first.filter(|first| first.ai_flags & OURS != 0) {
            let old = std::mem::replace(&mut first.ai_canonname, CText::new(name)?.into_raw());
            // SAFETY: the name of one of our nodes is null or a `CText`.
            drop(unsafe { CText::from_raw(old) });
        }
        Ok(())
    }

    /// The null link that ends the list.
    fn end(&mut self) -> &mut *mut addrinfo {
        // SAFETY: we own every node.
        let mut link =
            unsafe { self.tail.as_mut() }.map_or(&mut self.head, |tail| &mut tail.ai_next);
        // SAFETY: as above.
        while let Some(node) = unsafe { link.as_mut() } {
            link = &mut node.ai_next;
        }
        link
    }
}

impl Default for AddressList {
    fn default() -> Self {
        Self::new()
    }
}

impl Drop for AddressList {
    /// Frees piece by piece, since a program may join lists of both kinds.
    fn drop(&mut self) {
        while !self.head.is_null() {
            let node = self.head;
            // SAFETY: we own the nodes, and their marks tell who allocated them.
            unsafe {
                if (*node).ai_flags & OURS == 0 {
                    self.head =
                        ptr::replace(&raw mut (*end_of_piece(node)).ai_next, ptr::null_mut());
                    netdb::freeaddrinfo(node);
                } else {
                    self.head = (*node).ai_next;
                    drop(CText::from_raw((*node).ai_canonname));
                    drop(Box::from_raw(node.cast::<Node>()));
                }
            }
        }
    }
}

/// The last of the system's nodes that have to be freed together with `node`. POSIX lets each go
/// alone, whereas a list of Winsock's may be one block.
///
/// # Safety
/// `node` starts a well-formed list.
unsafe fn end_of_piece(mut node: *mut addrinfo) -> *mut addrinfo {
    // SAFETY: the caller vouches for every node.
    unsafe {
        while cfg!(windows)
            && (*node).ai_next.as_ref().is_some_and(|next| next.ai_flags & OURS == 0)
        {
            node = (*node).ai_next;
        }
    }
    node
}
