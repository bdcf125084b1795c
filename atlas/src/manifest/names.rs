//! The section that lookups scan: a line for each symbol, of its door's byte and its folded name.
//! One `memmem` over it finds exact names, other spellings and substrings alike.

use memchr::memmem::Finder;
use memchr::{memchr, memchr_iter, memrchr};

use crate::symbol::{fold, url_shape};
use crate::{Door, Symbol};

pub struct Name<'a> {
    /// Its place among the file's symbols.
    pub ordinal: usize,
    pub door: Door,
    pub folded: &'a str,
}

pub fn encode(symbols: &[Symbol]) -> Vec<u8> {
    let mut lines = Vec::new();
    for Symbol { name, kind, .. } in symbols {
        lines.push(kind.door() as u8);
        let folded = if kind.is_url() { fold(&url_shape(name)) } else { fold(name) };
        lines.extend_from_slice(folded.as_bytes());
        lines.push(b'\n');
    }
    lines
}

/// The names among one file's `lines` that hold the needle.
pub fn containing<'a>(lines: &'a [u8], needle: &Finder) -> impl Iterator<Item = Name<'a>> {
    let (mut rest, mut passed) = (lines, 0);
    std::iter::from_fn(move || {
        let at = needle.find(rest)?;
        let start = memrchr(b'\n', &rest[..at]).map_or(0, |end| end + 1);
        let end = at + memchr(b'\n', &rest[at..])?;
        let ordinal = passed + memchr_iter(b'\n', &rest[..start]).count();
        let (door, folded) = rest[start..end].split_first()?;
        (rest, passed) = (&rest[end + 1..], ordinal + 1);
        let door = *Door::INDEXES.get(usize::from(*door))?;
        Some(Name { ordinal, door, folded: str::from_utf8(folded).ok()? })
    })
}
