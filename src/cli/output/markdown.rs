//! Keeps text from being read as Markdown.

use ratchet_projections::text::visible;

/// One line that renders as it reads, in a paragraph or in a table's cell.
pub(super) fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for character in visible(text, |_| false).trim().chars() {
        let opens_a_block = escaped.is_empty() && matches!(character, '#' | '+' | '=');
        if opens_a_block
            || matches!(character, '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '~' | '&')
        {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}
