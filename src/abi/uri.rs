//! Where libevent 2.2 differs in URIs.

/// How `evhttp_uri_join` takes the URI that it only reads.
#[cfg(not(feature = "abi-2-2"))]
pub type Joined<Uri> = *mut Uri;
#[cfg(feature = "abi-2-2")]
pub type Joined<Uri> = *const Uri;
