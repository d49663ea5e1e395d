//! The layout of `struct event`, for programs that embed one.
//!
//! Programs may read the descriptor, base, events, result, flags, priority, callback, argument and
//! deadline. The other fields keep libevent's names and sizes, but what they hold is private.
