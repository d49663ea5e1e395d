//! Request methods.

/// A method as `enum evhttp_cmd_type` numbers it: one bit each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Verb(pub u32);

/// The built-in methods, by bit number.
const NAMES: [&[u8]; 16] = [
    b"GET",
    b"POST",
    b"HEAD",
    b"PUT",
    b"DELETE",
    b"OPTIONS",
    b"TRACE",
    b"CONNECT",
    b"PATCH",
    b"PROPFIND",
    b"PROPPATCH",
    b"MKCOL",
    b"LOCK",
    b"UNLOCK",
    b"COPY",
    b"MOVE",
];

impl Verb {
    pub const GET: Self = Self(1 << 0);
    pub const POST: Self = Self(1 << 1);
    pub const HEAD: Self = Self(1 << 2);
    pub const PUT: Self = Self(1 << 3);
    pub const DELETE: Self = Self(1 << 4);
    pub const TRACE: Self = Self(1 << 6);
    pub const CONNECT: Self = Self(1 << 7);
    const PATCH: Self = Self(1 << 8);

    /// The built-in method of exactly this name.
    pub(super) fn named(name: &[u8]) -> Option<Self> {
        NAMES.iter().position(|known| *known == name).map(|bit| Self(1 << bit))
    }

    /// The name of a built-in method.
    pub(super) fn name(self) -> Option<&'static [u8]> {
        NAMES.get(self.0.trailing_zeros() as usize).copied().filter(|_| self.0.is_power_of_two())
    }

    /// Whether libevent 2.1 knows this built-in method; the others are WebDAV's.
    pub(super) fn is_basic(self) -> bool {
        self.0 <= Self::PATCH.0
    }
}
