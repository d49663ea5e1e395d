//! The structures of event2/rpc.h that programs may look into.
