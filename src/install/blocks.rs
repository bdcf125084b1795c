//! Delimited blocks in files that are somebody else's. No byte outside the delimiters changes.

use std::ops::Range;
use std::path::Path;

use serde::Serialize;

use super::editor::{self, Edit, PUBLIC, refusal};
use super::{Change, Editor, Outcome, Part, Tool};
use crate::Result;

pub const AGENTS_FILE: &str = "AGENTS.md";
pub const CLAUDE_FILE: &str = "CLAUDE.md";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Current,
    Stale,
    Absent,
    /// A write would be refused.
    Refusing,
}

pub(super) struct Block {
    start: String,
    end: String,
    body: &'static str,
}

/// Both blocks, as they stand in a file.
pub fn text() -> String {
    Tool::ALL.map(|tool| Block::of(tool).text("\n") + "\n").join("\n")
}

/// Where creating the file would do harm, the outcome is `harmful`.
pub fn write(path: &Path, harmful: Outcome, editor: &mut Editor) -> Change {
    if let Some(hidden) = would_hide(path) {
        let why = format!(
            "creating it would stop Claude Code from reading {hidden}; use `--write {AGENTS_FILE}`"
        );
        return Change::new(Part::Blocks, harmful).at(path).because(why);
    }
    if imports_agents_file(path) && Tool::ALL.iter().all(|tool| state(path, *tool) == State::Absent)
    {
        let why = format!("it imports @{AGENTS_FILE}; use `--write {AGENTS_FILE}`");
        return Change::new(Part::Blocks, Outcome::Skipped).at(path).because(why);
    }
    let edit = editor.edit(path, PUBLIC, |text, _| {
        let put = |text: String, tool: &Tool| Block::of(*tool).put_in(&text);
        let text = Tool::ALL.iter().try_fold(text.unwrap_or("").to_owned(), put);
        text.map(Some).map_err(|cause| refusal(path, &cause))
    });
    Change::written(Part::Blocks, edit).at(path)
}

pub fn remove(path: &Path, editor: &mut Editor) -> Change {
    let blocks = [Tool::Atlas, Tool::Ratchet].map(Block::of);
    Change::removed(Part::Blocks, take_out(path, &blocks, editor)).at(path)
}

/// A file that held nothing but these blocks is deleted.
pub(super) fn take_out(path: &Path, blocks: &[Block], editor: &mut Editor) -> Result<Option<Edit>> {
    editor.edit(path, PUBLIC, |text, _| {
        let Some(before) = text else { return Ok(None) };
        let after =
            blocks.iter().try_fold(before.to_owned(), |text, block| block.taken_from(&text));
        let after = after.map_err(|cause| refusal(path, &cause))?;
        Ok((before.is_empty() || !after.is_empty() || path.is_symlink()).then_some(after))
    })
}

pub(super) fn state(path: &Path, tool: Tool) -> State {
    let block = Block::of(tool);
    let Ok(text) = editor::read(path).map(Option::unwrap_or_default) else {
        return State::Refusing;
    };
    match block.find(&text) {
        Ok(None) => State::Absent,
        Ok(Some(range)) if text[range.clone()] == block.text(newline(&text)) => State::Current,
        Ok(Some(_)) => State::Stale,
        Err(_) => State::Refusing,
    }
}

/// Claude Code reads an AGENTS.md only where it finds no CLAUDE.md.
fn would_hide(path: &Path) -> Option<String> {
    let name = path.file_name()?;
    let hides =
        [CLAUDE_FILE, "CLAUDE.local.md"].iter().any(|hider| name.eq_ignore_ascii_case(hider));
    let mut candidates = path.ancestors().skip(1).map(|folder| folder.join(AGENTS_FILE));
    let hidden = candidates.find(|file| hides && !path.exists() && file.exists())?;
    Some(hidden.display().to_string())
}

fn imports_agents_file(path: &Path) -> bool {
    let text = editor::read(path).ok().flatten().unwrap_or_default();
    let is_import = |word: &str| {
        let target = word.trim_start_matches('\u{feff}').strip_prefix('@');
        target.is_some_and(|target| target.trim_end_matches(['.', ',']).ends_with(AGENTS_FILE))
    };
    path.ends_with(CLAUDE_FILE) && text.split_whitespace().any(is_import)
}

impl Block {
    fn of(tool: Tool) -> Self {
        let marker = |edge| format!("<!-- {}:{edge} -->", tool.name());
        Self { start: marker("start"), end: marker("end"), body: tool.lesson() }
    }

    /// What install.sh appends to a shell's start-up file.
    pub(super) fn shell_path() -> Self {
        Self { start: "# ratchet:start".into(), end: "# ratchet:end".into(), body: "" }
    }

    fn text(&self, newline: &str) -> String {
        format!("{}\n{}{}", self.start, self.body, self.end).replace('\n', newline)
    }

    fn put_in(&self, text: &str) -> Result<String, String> {
        let newline = newline(text);
        let block = self.text(newline);
        Ok(match self.find(text)? {
            Some(range) => [&text[..range.start], &block, &text[range.end..]].concat(),
            None if text.is_empty() => block + newline,
            None => [text, newline, &block, newline].concat(),
        })
    }

    /// The inverse of appending it.
    fn taken_from(&self, text: &str) -> Result<String, String> {
        let Some(range) = self.find(text)? else { return Ok(text.to_owned()) };
        let newline = newline(text);
        let (before, after) = (&text[..range.start], &text[range.end..]);
        let after = after.strip_prefix(newline).unwrap_or(after);
        let closer = before.strip_suffix(newline);
        let before =
            closer.filter(|rest| after.is_empty() || rest.ends_with('\n')).unwrap_or(before);
        Ok([before, after].concat())
    }

    /// From the first byte of one delimiter to the last of the other.
    fn find(&self, text: &str) -> Result<Option<Range<usize>>, String> {
        match (&lines_saying(&self.start, text)[..], &lines_saying(&self.end, text)[..]) {
            ([], []) => Ok(None),
            ([start], [end]) if start < end => Ok(Some(*start..end + self.end.len())),
            _ => Err(format!(
                "`{}` and `{}` are unbalanced: they must stand once each, in that order",
                self.start, self.end
            )),
        }
    }
}

/// Where `marker` stands on a line of its own, other than as an example between code fences.
fn lines_saying(marker: &str, text: &str) -> Vec<usize> {
    let (mut found, mut offset, mut found_before_fence) = (Vec::new(), 0, None);
    for line in text.split_inclusive('\n') {
        let content = line.trim_start_matches('\u{feff}').trim();
        if content.starts_with("```") {
            match found_before_fence.take() {
                Some(count) => found.truncate(count),
                None => found_before_fence = Some(found.len()),
            }
        } else if content == marker {
            found.extend(line.find(marker).map(|indent| offset + indent));
        }
        offset += line.len();
    }
    found
}

fn newline(text: &str) -> &'static str {
    let first_line = text.split_inclusive('\n').next();
    if first_line.is_some_and(|line| line.ends_with("\r\n")) { "\r\n" } else { "\n" }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_goes_in_once_and_comes_out_without_a_trace() {
        let block = Block::of(Tool::Ratchet);
        let example = "```\n<!-- ratchet:start -->\n```\n";
        for text in ["", "a", "a\n", "a\r\nb\r\n", "a\r\nb", "\u{feff}a\n\n", "```\nopen", example]
        {
            let written = block.put_in(text).unwrap();
            assert!(written.starts_with(text) && written.len() > text.len(), "{text:?}");
            assert_eq!(block.put_in(&written).unwrap(), written, "{text:?}");
            assert_eq!(block.taken_from(&written).unwrap(), text);
        }
    }

    #[test]
    fn delimiters_that_do_not_pair_up_are_refused() {
        let block = Block::of(Tool::Atlas);
        let (start, end) = ("<!-- atlas:start -->\n", "<!-- atlas:end -->\n");
        for markers in [&[start][..], &[end], &[end, start], &[start, end, start, end]] {
            assert!(block.put_in(&markers.concat()).is_err(), "{markers:?}");
        }
    }
}
