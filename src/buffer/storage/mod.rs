//! Where a buffer's bytes live. This is the only unsafe code of the layer.

mod contents;
mod extent;
mod queue;
mod source;

pub use contents::{Contents, Cursor};
pub use extent::{Bytes, Extent, FIRST_CAPACITY, OwnedExtent, SPARSE, Written};
pub use queue::Queue;
pub use source::{OnDisk, Reference, ReferenceCleanup};
