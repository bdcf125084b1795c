//! Formats that need no syntax tree.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::{Kind, Symbol};

pub fn headings(text: &str) -> Vec<Symbol> {
    let mut headings = Vec::new();
    let mut open: Option<Symbol> = None;
    let (mut line, mut counted) = (1, 0);
    let events = Parser::new_ext(text, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS);
    for (event, range) in events.into_offset_iter() {
        match (event, &mut open) {
            (Event::Start(Tag::Heading { .. }), _) => {
                line += text[counted..range.start].matches('\n').count() as u32;
                counted = range.start;
                open = Some(Symbol::new("", Kind::Heading, line));
            }
            (Event::Text(words) | Event::Code(words), Some(heading)) => heading.name += &words,
            (Event::End(TagEnd::Heading(_)), _) => headings.extend(open.take()),
            _ => {}
        }
    }
    headings.retain(|heading| !heading.name.is_empty());
    headings
}

pub fn env_keys(text: &str) -> Vec<Symbol> {
    let mut keys = Vec::new();
    // What ends a value that spans lines. Its lines may look like keys, and must not be kept.
    let mut closing: Option<&str> = None;
    for (line, number) in text.lines().zip(1..) {
        if let Some(mark) = closing {
            closing = closing.filter(|_| !closes(line, mark));
            continue;
        }
        let line = line.trim_start();
        let Some((key, value)) = line.trim_start_matches("export ").split_once('=') else {
            continue;
        };
        let (key, value) = (key.trim(), value.trim_start());
        if key.is_empty() || !key.chars().all(|c| c.is_alphanumeric() || "_.-".contains(c)) {
            continue;
        }
        keys.push(Symbol::new(key, Kind::Key, number));
        closing = [("\"", "\""), ("'", "'"), ("`", "`"), ("-----BEGIN", "-----END")]
            .into_iter()
            .find(|(open, close)| value.strip_prefix(open).is_some_and(|rest| !closes(rest, close)))
            .map(|(_, close)| close);
    }
    keys
}

fn closes(text: &str, mark: &str) -> bool {
    text.replace("\\\\", "").replace("\\\"", "").contains(mark)
}

pub fn go_module(text: &str) -> Vec<Symbol> {
    let module = text.lines().zip(1..).find_map(|(line, number)| {
        let path = line.strip_prefix("module ")?.split_whitespace().next()?;
        Some(Symbol::new(path.trim_matches('"'), Kind::Package, number))
    });
    module.into_iter().collect()
}
