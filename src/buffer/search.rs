//! Finding strings and line ends, which may straddle extents.

use memchr::{memchr_iter, memchr2, memmem};

use super::{Buffer, Cursor};
use crate::sys;

/// On a shorter slice, preparing a vectorised search costs more than it saves.
const WORTH_A_FINDER: usize = 256;

const MOST_FALSE_STARTS: usize = 3;

/// What ends a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Eol {
    /// Any run of CRs and LFs.
    Any,
    /// An LF, with the CR before it if there is one.
    Crlf,
    CrlfStrict,
    Lf,
    Nul,
}

/// The offset and the length of a line's terminator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LineEnd {
    pub at: usize,
    pub len: usize,
}

impl Buffer {
    /// The first line end at or after `from`. When more bytes arrive, a search that failed can
    /// resume one byte before the old end.
    #[inline]
    pub fn find_eol(&self, from: usize, style: Eol) -> Option<LineEnd> {
        self.inspect(|contents| {
            let (end, len) = contents.at(from)?.find_eol(style)?;
            Some(LineEnd { at: end.offset(), len })
        })
    }

    /// The offset of the first `needle` at or after `from`.
    pub fn find(&self, from: usize, needle: &[u8]) -> Option<usize> {
        self.inspect(|contents| Some(contents.at(from)?.find(needle, usize::MAX)?.offset()))
    }
}

/// Finds a needle that is not empty in one slice after another, and prepares no more than that takes.
struct Finder<'a> {
    needle: &'a [u8],
    /// The index of the needle's byte that was last seen to be missing, and so may be rare.
    probe: usize,
    general: Option<memmem::Finder<'a>>,
}

impl<'a> Finder<'a> {
    fn new(needle: &'a [u8]) -> Self {
        Self { needle, probe: 0, general: None }
    }

    /// One byte is found at twice the speed of the whole needle, as long as it is rare.
    fn find(&mut self, slice: &[u8]) -> Option<usize> {
        let needle = self.needle;
        let mut from = 0;
        for _ in 0..MOST_FALSE_STARTS {
            from += sys::bytes::find(needle[self.probe], slice.get(from + self.probe..)?)?;
            let candidate = slice.get(from..from + needle.len())?;
            match candidate.iter().zip(needle).position(|(found, wanted)| found != wanted) {
                Some(mismatch) => self.probe = mismatch,
                None => return Some(from),
            }
            from += 1;
        }
        Some(from + self.find_in_general(&slice[from..])?)
    }

    #[inline(never)]
    fn find_in_general(&mut self, slice: &[u8]) -> Option<usize> {
        self.general.get_or_insert_with(|| memmem::Finder::new(self.needle)).find(slice)
    }
}

impl Cursor<'_> {
    /// The first `needle` from here on that ends at or before the offset `end`.
    pub fn find(self, needle: &[u8], end: usize) -> Option<Self> {
        let Some(&first) = needle.first() else { return Some(self) };
        let last_start = end.checked_sub(needle.len())?;
        let mut finder = Finder::new(needle);
        for (here, slice) in self.slices_before(last_start + 1) {
            let starts = last_start + 1 - here.offset();
            let slice = &slice[..slice.len().min(end - here.offset())];
            let mut searched = 0;
            if slice.len() >= WORTH_A_FINDER.max(needle.len()) {
                if let Some(index) = finder.find(slice) {
                    return here.skip(index);
                }
                searched = slice.len() + 1 - needle.len();
            }
            // What remains are the matches that may run on into the next extent.
            let rest = slice.get(searched..starts.min(slice.len())).unwrap_or_default();
            let mut candidates = memchr_iter(first, rest).filter_map(|at| here.skip(searched + at));
            if let Some(found) = candidates.find(|candidate| candidate.starts_with(needle)) {
                return Some(found);
            }
        }
        None
    }

    /// The first line terminator from here on, and its length.
    #[inline]
    pub fn find_eol(self, style: Eol) -> Option<(Self, usize)> {
        match style {
            Eol::Any => {
                let start = self.find_by(|slice| memchr2(b'\r', b'\n', slice))?;
                Some((start, newline_run(start.slices().flat_map(|(_, slice)| slice))))
            }
            Eol::Crlf => self.find_lf_after_optional_cr(),
            Eol::CrlfStrict => {
                let mut from = self;
                loop {
                    match from.find_lf_after_optional_cr()? {
                        (bare_lf, 1) => from = bare_lf.skip(1)?,
                        crlf => return Some(crlf),
                    }
                }
            }
            Eol::Lf => Some((self.find_by(|slice| sys::bytes::find(b'\n', slice))?, 1)),
            Eol::Nul => Some((self.find_by(|slice| sys::bytes::find(0, slice))?, 1)),
        }
    }

    #[inline]
    fn find_lf_after_optional_cr(self) -> Option<(Self, usize)> {
        let mut trailing_cr = None;
        for (here, slice) in self.slices() {
            match (sys::bytes::find(b'\n', slice), trailing_cr) {
                (Some(0), Some(cr)) => return Some((cr, 2)),
                (Some(lf), _) => {
                    let cr = usize::from(slice[..lf].ends_with(b"\r"));
                    return Some((here.skip(lf - cr)?, cr + 1));
                }
                (None, _) if slice.ends_with(b"\r") => trailing_cr = here.skip(slice.len() - 1),
                (None, _) => trailing_cr = None,
            }
        }
        None
    }

    #[inline]
    fn find_by(self, find: impl Fn(&[u8]) -> Option<usize>) -> Option<Self> {
        self.slices().find_map(|(here, slice)| here.skip(find(slice)?))
    }

    fn starts_with(self, mut prefix: &[u8]) -> bool {
        for (_, slice) in self.slices() {
            if slice.len() >= prefix.len() {
                return slice.starts_with(prefix);
            }
            let Some(rest) = prefix.strip_prefix(slice) else { break };
            prefix = rest;
        }
        false
    }
}

/// The first terminator in `bytes`, if one search finds it.
#[inline(always)]
pub(super) fn find_eol_within(bytes: &[u8], style: Eol) -> Option<LineEnd> {
    if style == Eol::Any {
        let at = memchr2(b'\r', b'\n', bytes)?;
        return Some(LineEnd { at, len: newline_run(&bytes[at..]) });
    }
    let last = sys::bytes::find(if style == Eol::Nul { 0 } else { b'\n' }, bytes)?;
    match style {
        Eol::Crlf | Eol::CrlfStrict if bytes[..last].ends_with(b"\r") => {
            Some(LineEnd { at: last - 1, len: 2 })
        }
        Eol::CrlfStrict => None,
        _ => Some(LineEnd { at: last, len: 1 }),
    }
}

#[inline]
fn newline_run<'a>(bytes: impl IntoIterator<Item = &'a u8>) -> usize {
    bytes.into_iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count()
}
