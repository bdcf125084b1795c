//! Checks pointers against the disk at the moment of answering.

use std::collections::HashMap;
use std::path::Path;

use crate::manifest::{Entry, Source};
use crate::syntax::holds_values;
use crate::{Kind, Row, Status, Symbol};

const EXCERPT_BYTES: usize = 160;

/// One file as it is now.
pub struct Witness<'a> {
    path: &'a str,
    source: Source,
    /// If it is not the file that the manifest saw: the lines of each symbol now, last first.
    changed: Option<HashMap<Symbol, Vec<u32>>>,
    /// The last line quoted and its offset, since pointers mostly come in order.
    cursor: (u32, usize),
}

impl<'a> Witness<'a> {
    pub fn new(root: &Path, entry: &'a Entry) -> Self {
        let path = entry.seen.path.as_str();
        let source = Source::read(root, path);
        let changed = (!source.is_as(&entry.summary)).then(|| {
            let mut lines = HashMap::<_, Vec<_>>::new();
            for symbol in source.outline(path).1.symbols.into_iter().rev() {
                let line = symbol.line;
                lines.entry(Symbol { line: 0, ..symbol }).or_default().push(line);
            }
            lines
        });
        Self { path, source, changed, cursor: (1, 0) }
    }

    pub fn check(&mut self, symbol: Symbol) -> Row {
        let was = symbol.line;
        let is = match &mut self.changed {
            Some(lines) => lines.get_mut(&Symbol { line: 0, ..symbol.clone() }).and_then(Vec::pop),
            None => Some(was),
        };
        let mut row = Row::new(self.path, symbol);
        let Some(line) = is else {
            return Row { status: Status::Invalid, note: Some("no longer there".into()), ..row };
        };
        if line != was {
            (row.line, row.status) = (line, Status::Moved);
            row.note = Some(format!("moved from line {was}"));
        }
        let stands_for_file = row.kind == Kind::Route && line == 1;
        if !stands_for_file && !holds_values(self.path) {
            row.signature = self.quote(line, &row.name);
        }
        row
    }

    fn quote(&mut self, line: u32, name: &str) -> Option<String> {
        let text = self.source.text()?;
        let (from, offset) = if self.cursor.0 <= line { self.cursor } else { (1, 0) };
        let ends = memchr::memchr_iter(b'\n', &text.as_bytes()[offset..]);
        let start =
            std::iter::once(0).chain(ends.map(|end| end + 1)).nth((line - from) as usize)?;
        self.cursor = (line, offset + start);
        let quoted = text[offset + start..].lines().next()?;
        Some(excerpt(quoted, quoted.find(name).unwrap_or(0)))
    }
}

/// The line, or the part of a long one around the byte `at`.
pub fn excerpt(line: &str, at: usize) -> String {
    let indent = line.len() - line.trim_start().len();
    let fits = at <= indent + EXCERPT_BYTES * 2 / 3;
    let start = if fits { indent } else { line.floor_char_boundary(at - EXCERPT_BYTES / 3) };
    let rest = line[start..].trim_end();
    let shown = &rest[..rest.floor_char_boundary(EXCERPT_BYTES)];
    let mark = |is_cut: bool| if is_cut { "…" } else { "" };
    [mark(!fits), shown, mark(shown.len() < rest.len())].concat()
}
