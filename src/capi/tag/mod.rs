//! Tagged data: a stream of items, each a tag, the length of its payload, and the payload.
//!
//! The encoding does not depend on byte order, and a reader can skip items that it does not know.
//! Reading is not atomic: what was understood before a failure stays consumed. To wait for a whole
//! item, use evtag_peek_length().

mod read;
mod write;

/// Does nothing; tags need no setting up.
#[unsafe(no_mangle)]
pub extern "C-unwind" fn evtag_init() {}
