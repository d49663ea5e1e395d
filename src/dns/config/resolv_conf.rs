//! The syntax of resolv.conf(5).

use super::{fields, lines};
use crate::util::ascii::split_once;

/// What a line says. `Fields` yields the words after its keyword.
pub enum Directive<'text, Fields> {
    Nameserver(&'text [u8]),
    Domain(&'text [u8]),
    Search(Fields),
    Options(Fields),
}

/// The lines that mean something, without their comments.
pub fn parse(text: &[u8]) -> impl Iterator<Item = Directive<'_, impl Iterator<Item = &[u8]>>> {
    lines(text).filter_map(|line| {
        let mut fields = fields(line).take_while(|field| !matches!(field, [b'#' | b';', ..]));
        match fields.next()? {
            b"nameserver" => fields.next().map(Directive::Nameserver),
            b"domain" => fields.next().map(Directive::Domain),
            b"search" => Some(Directive::Search(fields)),
            b"options" => Some(Directive::Options(fields)),
            _ => None,
        }
    })
}

/// Splits a field of an `options` line into its name and its value, which may be empty.
pub fn split_option(field: &[u8]) -> (&[u8], &[u8]) {
    split_once(field, b':').unwrap_or((field, b""))
}
