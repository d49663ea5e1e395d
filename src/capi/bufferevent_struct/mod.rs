//! The layout of the start of a bufferevent, for programs that read its fields.
//!
//! Only the library can make one. New code uses the accessors in <event2/bufferevent.h>.
