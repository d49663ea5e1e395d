//! The layout of a request, for programs that reach past the functions of <event2/http.h>.
//!
//! The library keeps no other copy of these fields, so it sees what a
//! program writes to them. Only evhttp_request_new() and a server can make a request.
