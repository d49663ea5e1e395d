//! Header and trailer lines, with the obsolete folding that old peers still use.

use super::framing::{CONTENT_LENGTH, TRANSFER_ENCODING};
use super::lines::{is_blank, split_once, trim};
use super::{Error, Kind};
use crate::mem::TryGrowVec;

/// Holds back a field that the next line may continue.
pub struct FieldReader {
    /// The name, and then the value so far.
    held: Vec<u8>,
    /// Where the name ends, while a field is held.
    name_length: Option<usize>,
}

impl FieldReader {
    pub const fn new() -> Self {
        Self { held: Vec::new(), name_length: None }
    }

    /// Reads one line, and emits each field that is now known to be whole. `next` is the byte
    /// after the line, if it has arrived: it usually spares the field from being copied.
    #[inline]
    pub fn take_line(
        &mut self,
        kind: Kind,
        line: &[u8],
        next: Option<u8>,
        mut emit: impl FnMut(&[u8], &[u8]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut emit_named =
            |name: &[u8], value: &[u8]| if name.is_empty() { Ok(()) } else { emit(name, value) };

        if line.first().copied().is_some_and(is_blank) {
            return self.unfold(kind, line);
        }
        if let Some(length) = self.name_length.take() {
            let (name, value) = self.held.split_at(length);
            emit_named(name, value)?;
        }
        if line.is_empty() {
            return Ok(());
        }
        let (name, value) = split_field(kind, line)?;
        if next.is_some_and(|byte| !is_blank(byte)) {
            return emit_named(name, value);
        }
        self.held.clear();
        self.held.try_extend_from_slice(name)?;
        self.held.try_extend_from_slice(value)?;
        self.name_length = Some(name.len());
        Ok(())
    }

    fn unfold(&mut self, kind: Kind, line: &[u8]) -> Result<(), Error> {
        let name = &self.held[..self.name_length.ok_or(Error::Malformed)?];
        // A proxy that does not unfold would see another length than we do.
        let gives_length = name.eq_ignore_ascii_case(CONTENT_LENGTH)
            || name.eq_ignore_ascii_case(TRANSFER_ENCODING);
        if kind == Kind::Request && gives_length {
            return Err(Error::Malformed);
        }
        self.held.try_extend_from_slice(b" ")?;
        Ok(self.held.try_extend_from_slice(trim(line))?)
    }
}

/// White space before the colon is an error in a request, and is cut from a response
/// (RFC 9112 section 5.1).
#[inline]
fn split_field(kind: Kind, line: &[u8]) -> Result<(&[u8], &[u8]), Error> {
    let (name, value) = split_once(line, b':').ok_or(Error::Malformed)?;
    if kind == Kind::Request && name.last().copied().is_none_or(is_blank) {
        return Err(Error::Malformed);
    }
    Ok((trim(name), trim(value)))
}
