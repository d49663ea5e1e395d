//! The small values that bufferevents are described in.

use std::cell::Cell;
use std::ffi::{c_int, c_short};
use std::ops::Index;

use bitflags::{Flags, bitflags};

bitflags! {
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub struct Options: u8 {
        const CLOSE_ON_FREE = 1;
        const THREADSAFE = 2;
        const DEFER_CALLBACKS = 4;
        const UNLOCK_CALLBACKS = 8;
    }

    #[derive(Clone, Copy, PartialEq, Eq)]
    pub struct Directions: c_short {
        const READ = 2;
        const WRITE = 4;
    }

    /// What the event callback is told. Bits that a program makes up are passed on as well.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Events: c_short {
        const READING = 0x01;
        const WRITING = 0x02;
        const EOF = 0x10;
        const ERROR = 0x20;
        const TIMEOUT = 0x40;
        const CONNECTED = 0x80;
    }

    #[derive(Clone, Copy, PartialEq, Eq)]
    pub struct Trigger: c_int {
        const DEFER = 4;
        const IGNORE_WATERMARKS = 1 << 16;
    }

    /// The callbacks that a Rust handler asks for.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub struct Wanted: u8 {
        const READ = 1;
        const WRITE = 2;
        const EVENT = 4;
    }

    /// Why an enabled direction is not running.
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub struct Pause: u8 {
        const WATERMARK = 1;
        const BUCKET = 2;
        const GROUP = 4;
        const LOOKUP = 8;
        /// The bufferevent stacked on this one is not reading.
        const ABOVE = 16;
    }
}

impl Options {
    pub fn from_c(options: c_int) -> Self {
        Self::from_bits_truncate(options as u8)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Read,
    Write,
}

impl Direction {
    pub const BOTH: [Self; 2] = [Self::Read, Self::Write];

    /// `READING` or `WRITING`.
    pub fn event(self) -> Events {
        [Events::READING, Events::WRITING][self]
    }
}

/// Two of a thing are kept as an array: the one for reading, then the one for writing.
impl<T> Index<Direction> for [T; 2] {
    type Output = T;

    #[inline]
    fn index(&self, direction: Direction) -> &T {
        &self[direction as usize]
    }
}

impl From<Direction> for Directions {
    #[inline]
    fn from(direction: Direction) -> Self {
        [Self::READ, Self::WRITE][direction]
    }
}

impl Directions {
    #[inline]
    pub fn each(self) -> impl Iterator<Item = Direction> {
        Direction::BOTH.into_iter().filter(move |&direction| self.contains(direction.into()))
    }
}

/// One call of one of the three callbacks.
#[derive(Clone, Copy)]
pub enum Notice {
    Read,
    Write,
    Event(Events),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FlushMode {
    Normal = 0,
    Flush = 1,
    Finished = 2,
}

/// Flags that change through `&self`.
pub(super) trait FlagCell<F> {
    fn has(&self, flag: F) -> bool;
    /// Sets `flag`, and says whether it was set already.
    fn add(&self, flag: F) -> bool;
    /// Clears `flag`, and says whether it was set.
    fn clear(&self, flag: F) -> bool;
}

impl<F: Flags + Copy> FlagCell<F> for Cell<F> {
    #[inline]
    fn has(&self, flag: F) -> bool {
        self.get().intersects(flag)
    }

    #[inline]
    fn add(&self, flag: F) -> bool {
        self.replace(self.get().union(flag)).intersects(flag)
    }

    #[inline]
    fn clear(&self, flag: F) -> bool {
        self.replace(self.get().difference(flag)).intersects(flag)
    }
}
