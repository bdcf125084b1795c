//! Text from transcripts, made safe to keep in a view and to show.

mod secrets;

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};

pub use secrets::{MASK, mask};

/// One short line with its secrets masked and nothing in it that a terminal would obey.
/// Views hold a transcript's words only in this form.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Excerpt(String);

impl Excerpt {
    pub fn new(text: &str, max_chars: usize) -> Self {
        let mut line = String::with_capacity(text.len());
        // Masking comes after invisible characters are gone, so that none can split a secret.
        for word in mask(&visible(text, char::is_whitespace)).split_whitespace() {
            line.push_str(if line.is_empty() { "" } else { " " });
            line.push_str(word);
        }
        if line.chars().nth(max_chars).is_some() {
            line = line.chars().take(max_chars.saturating_sub(1)).chain(['…']).collect();
        }
        Self(line)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Excerpt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// Control characters, and those that reorder or hide the text around them.
pub fn is_unprintable(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}')
}

/// `text` without its unprintable characters, but for those that `keep` accepts.
pub fn visible(text: &str, keep: impl Fn(char) -> bool) -> Cow<'_, str> {
    let dropped = |character| is_unprintable(character) && !keep(character);
    if text.contains(dropped) { text.replace(dropped, "").into() } else { text.into() }
}

/// The last part of a project's root, which is what people call it.
pub fn project_name(root: &str) -> &str {
    root.rsplit('/').find(|part| !part.is_empty()).unwrap_or(root)
}

/// `1,234,567`
pub fn grouped(number: u64) -> String {
    let digits = number.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// `1 session`, `1,200 sessions`
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

/// `$1,234.50`. An amount too small to show is not shown as nothing.
pub fn money(dollars: f64) -> String {
    let cents = (dollars * 100.0).round() as u64;
    if cents == 0 && dollars > 0.0 {
        "<$0.01".into()
    } else {
        format!("${}.{:02}", grouped(cents / 100), cents % 100)
    }
}

/// `450 ms`, `42 s`, `3 min 5 s`, `8 h 20 min`
pub fn duration(ms: u64) -> String {
    let two = |large, large_unit, small, small_unit| match small {
        0 => format!("{large} {large_unit}"),
        _ => format!("{large} {large_unit} {small} {small_unit}"),
    };
    match (ms + 500) / 1000 {
        _ if ms < 1000 => format!("{ms} ms"),
        seconds @ ..60 => format!("{seconds} s"),
        seconds @ ..3600 => two(seconds / 60, "min", seconds % 60, "s"),
        seconds => two(seconds / 3600, "h", seconds % 3600 / 60, "min"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_excerpt_is_one_inert_line() {
        assert_eq!(Excerpt::new("a\u{1b}[2J\n\tb\u{202e}c", 20).as_str(), "a[2J bc");
        assert_eq!(Excerpt::new("héllo wörld", 6).as_str(), "héllo…");
        assert_eq!(Excerpt::new("ghp_\u{200b}abcdefghij0123456789", 40).as_str(), MASK);
    }

    #[test]
    fn figures_read_as_people_write_them() {
        assert_eq!([money(1234.499), money(0.001), money(0.0)], ["$1,234.50", "<$0.01", "$0.00"]);
        assert_eq!(
            [duration(450), duration(185_000), duration(30_000_000)],
            ["450 ms", "3 min 5 s", "8 h 20 min"]
        );
    }
}
