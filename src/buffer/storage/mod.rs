//! Where a buffer's bytes live. This is the only unsafe code of the layer.

mod contents;
mod extent;
mod pool;
mod queue;

pub use contents::{Contents, Cursor};
pub use extent::{Bytes, Extent, OwnedExtent, Reference, ReferenceCleanup, Written};
pub use pool::{SMALLEST, release_pool};
pub use queue::Queue;
