//! The C interface: one module for each header.
//!
//! An export converts its arguments, makes one call and converts the result. Doc comments here
//! become the headers, so they address C programmers.

#![allow(non_camel_case_types)]

pub mod convert;
pub mod http;
pub mod keyvalq_struct;
pub mod util;
mod variadic;
