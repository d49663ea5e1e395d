//! The layout of a query that a DNS server has received.
//!
//! The program may edit the flags and the questions, and the response shows the edits. A name can
//! be changed in place, but not made longer.
