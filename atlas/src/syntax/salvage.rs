//! One construct that a grammar rejects can turn the rest of a file into a single error. Its
//! top-level declarations still start in the first column, so each can be parsed by itself.

use tree_sitter::{Node, Range, Tree};

/// The stretches inside errors that run from one such start to the next.
pub fn pieces(tree: &Tree, text: &str) -> Vec<Range> {
    let mut starts: Vec<(Node, bool)> = Vec::new();
    let mut cursor = tree.walk();
    let mut flawed = vec![(tree.root_node(), false)];
    while let Some((node, in_error)) = flawed.pop() {
        let in_error = in_error || node.is_error();
        for child in node.children(&mut cursor) {
            if child.start_position().column == 0 && starts_declaration(text, child.start_byte()) {
                starts.push((child, in_error));
            }
            if child.has_error() {
                flawed.push((child, in_error));
            }
        }
    }
    starts.sort_by_key(|(node, in_error)| (node.start_byte(), !in_error));
    starts.dedup_by_key(|(node, _)| node.start_byte());

    let root = tree.root_node();
    let ends = starts.iter().skip(1).map(|(node, _)| (node.start_byte(), node.start_position()));
    (starts.iter().zip(ends.chain([(root.end_byte(), root.end_position())])))
        .filter(|((_, in_error), _)| *in_error)
        .map(|((node, _), (end_byte, end_point))| Range { end_byte, end_point, ..node.range() })
        .collect()
}

/// Whether a word starts at `offset`, after a blank line, a comment or a statement's end.
fn starts_declaration(text: &str, offset: usize) -> bool {
    let Some((before, rest)) = text.split_at_checked(offset) else { return false };
    let last_line = before.lines().next_back().unwrap_or_default().trim();
    rest.starts_with(|c: char| c.is_alphabetic() || c == '@')
        && (last_line.is_empty()
            || last_line.ends_with(['}', ';', '/'])
            || last_line.starts_with("//"))
}
