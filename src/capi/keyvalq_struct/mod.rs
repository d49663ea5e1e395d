//! The layout of a list of headers or query parameters.
//!
//! It is a tail queue as in <sys/queue.h>, whose macros work on it; its link field is `next`.
//! Each entry, key and value is a separate block from the library's allocator.
