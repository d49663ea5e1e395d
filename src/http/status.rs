//! Status codes.

use std::ffi::c_int;

pub const CONTINUE: c_int = 100;
pub const SWITCHING_PROTOCOLS: c_int = 101;
pub const BAD_REQUEST: c_int = 400;
pub const NOT_FOUND: c_int = 404;
pub const REQUEST_TIMEOUT: c_int = 408;
pub const TOO_LARGE: c_int = 413;
pub const EXPECTATION_FAILED: c_int = 417;
pub const UPGRADE_REQUIRED: c_int = 426;
pub const FIELDS_TOO_LARGE: c_int = 431;
pub const INTERNAL_ERROR: c_int = 500;
pub const NOT_IMPLEMENTED: c_int = 501;
pub const UNAVAILABLE: c_int = 503;

/// Whether another response follows one with this code.
pub fn is_interim(code: c_int) -> bool {
    (100..200).contains(&code) && code != SWITCHING_PROTOCOLS
}

pub fn is_success(code: c_int) -> bool {
    (200..300).contains(&code)
}

/// Whether a response with this code ends with its headers.
pub fn is_bodiless(code: c_int) -> bool {
    matches!(code, 100..200 | 204 | 304)
}

/// The reason phrase that libevent's clients know the code by.
pub fn reason(code: c_int) -> &'static str {
    match code {
        100 => "Continue",
        101 => "Switching Protocols",
        102..200 => "Informational",
        200 => "OK",
        201 => "Created",
        202 => "Accepted",
        203 => "Non-Authoritative Information",
        204 => "No Content",
        205 => "Reset Content",
        206 => "Partial Content",
        207..300 => "Success",
        300 => "Multiple Choices",
        301 => "Moved Permanently",
        302 => "Found",
        303 => "See Other",
        304 => "Not Modified",
        305 => "Use Proxy",
        307 => "Temporary Redirect",
        306 | 308..400 => "Redirection",
        400 => "Bad Request",
        401 => "Unauthorized",
        402 => "Payment Required",
        403 => "Forbidden",
        404 => "Not Found",
        405 => "Method Not Allowed",
        406 => "Not Acceptable",
        407 => "Proxy Authentication Required",
        408 => "Request Time-out",
        409 => "Conflict",
        410 => "Gone",
        411 => "Length Required",
        412 => "Precondition Failed",
        413 => "Request Entity Too Large",
        414 => "Request-URI Too Large",
        415 => "Unsupported Media Type",
        416 => "Requested range not satisfiable",
        417 => "Expectation Failed",
        418..500 => "Client Error",
        500 => "Internal Server Error",
        501 => "Not Implemented",
        502 => "Bad Gateway",
        503 => "Service Unavailable",
        504 => "Gateway Time-out",
        505 => "HTTP Version not supported",
        506..600 => "Server Error",
        _ => "Unknown Status Class",
    }
}
