//! Strings left as JSON wrote them, so that only the ends of a large one are ever decoded.

use std::borrow::Cow;

use ratchet_events::Key;

use crate::text::{excerpt, whole};

/// How much of each end of a failure's output is searched for its cause.
const TELLING_BYTES: usize = 4096;

/// What stands between a string's quotes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Escaped<'a>(&'a str);

impl<'a> Escaped<'a> {
    pub fn new(raw: &'a str) -> Self {
        Self(raw)
    }

    /// For matching text that has no quote, backslash, line break or non-ASCII character.
    pub fn raw(self) -> &'a str {
        self.0
    }

    /// Never fails: a lone surrogate becomes U+FFFD, and an escape that was cut off is dropped.
    pub fn decode(self) -> Cow<'a, str> {
        let (mut rest, mut decoded) = (self.0, String::new());
        while let Some(backslash) = memchr::memchr(b'\\', rest.as_bytes()) {
            decoded.reserve(rest.len());
            decoded.push_str(&rest[..backslash]);
            let (character, after) = unescape(&rest[backslash..]).unzip();
            decoded.extend(character);
            rest = after.unwrap_or_default();
        }
        if rest.len() == self.0.len() { Cow::Borrowed(rest) } else { Cow::Owned(decoded + rest) }
    }

    /// The text of the first `bytes` bytes.
    pub fn head(self, bytes: usize) -> Cow<'a, str> {
        Self(&self.0[..self.0.floor_char_boundary(bytes)]).decode()
    }

    /// The text of about the last `bytes` bytes.
    pub fn tail(self, bytes: usize) -> Cow<'a, str> {
        let cut = self.0.floor_char_boundary(self.0.len().saturating_sub(bytes));
        Self(&self.0[self.0[..cut].trim_end_matches('\\').len()..]).decode()
    }

    pub fn excerpt(self, limit: usize) -> String {
        if self.0.len() > limit && whole::is_gathering() {
            return excerpt::of(&self.decode(), limit);
        }
        // Plain text fits in the first try; a character may take twelve bytes as two escapes.
        let head = self.head(limit + limit / 2);
        if self.0.len() <= limit + limit / 2 || head.trim().chars().count() > limit + 1 {
            excerpt::of(&head, limit)
        } else {
            excerpt::of(&self.head(16 * limit), limit)
        }
    }

    /// See [`excerpt::telling_line`].
    pub fn telling_line(self) -> Option<String> {
        if self.0.len() <= 2 * TELLING_BYTES {
            return excerpt::telling_line(&self.decode());
        }
        let (head, tail) = (self.head(TELLING_BYTES), self.tail(TELLING_BYTES));
        let head = head.rsplit_once('\n').map_or(&*head, |(whole_lines, _)| whole_lines);
        let tail = tail.split_once('\n').map_or("", |(_, whole_lines)| whole_lines);
        excerpt::telling_line(&[head, tail].join("\n"))
    }

    /// The decoded size in bytes, exact unless the text has backslashes or `\u` escapes.
    pub fn size(self) -> u64 {
        (self.0.len() - memchr::memchr_iter(b'\\', self.0.as_bytes()).count()) as u64
    }

    pub fn digest(self) -> Key {
        Key::of(self.0)
    }

    pub fn is_blank(self) -> bool {
        self.0.len() < 16 && self.decode().trim().is_empty()
    }
}

/// The record with U+FFFD for each lone surrogate, if it has any. JavaScript leaves them where it
/// cuts a string, and serde_json refuses them.
pub fn mend_surrogates(record: &str) -> Option<String> {
    let (mut rest, mut mended, mut changed) = (record, String::new(), false);
    while let Some(backslash) = rest.find('\\') {
        let (character, after) = unescape(&rest[backslash..])?;
        if character == char::REPLACEMENT_CHARACTER {
            mended.extend([&rest[..backslash], "\u{fffd}"]);
            changed = true;
        } else {
            mended.push_str(&rest[..rest.len() - after.len()]);
        }
        rest = after;
    }
    changed.then(|| mended + rest)
}

/// The character of the escape that `text` starts with, and the text after it.
fn unescape(text: &str) -> Option<(char, &str)> {
    let mut characters = text[1..].chars();
    let character = match characters.next()? {
        'n' => '\n',
        't' => '\t',
        'r' => '\r',
        'b' => '\u{8}',
        'f' => '\u{c}',
        'u' => {
            let first = code_unit(text)?;
            let units = std::iter::once(first).chain(code_unit(&text[6..]));
            let character =
                char::decode_utf16(units).next()?.unwrap_or(char::REPLACEMENT_CHARACTER);
            return Some((character, &text[6 * character.len_utf16()..]));
        }
        other => other,
    };
    Some((character, characters.as_str()))
}

fn code_unit(text: &str) -> Option<u16> {
    u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decoding_survives_lone_surrogates_and_cuts() {
        assert_eq!(Escaped(r#"a\n\"\\\u00e4\ud83d\ude00"#).decode(), "a\n\"\\ä😀");
        assert_eq!(Escaped(r"\ud83d!\ude00").decode(), "\u{fffd}!\u{fffd}");
        assert_eq!(Escaped(r"ab\u00e4").head(5), "ab");
        assert_eq!(Escaped(r"ab\\n").tail(2), r"\n");
    }

    #[test]
    fn an_excerpt_does_not_depend_on_the_escapes() {
        assert_eq!(Escaped(&r"\ud83d\ude00".repeat(20)).excerpt(10), "😀".repeat(9) + "…");
    }

    #[test]
    fn only_lone_surrogates_are_mended() {
        assert_eq!(mend_surrogates(r"\ud83d\ude00 \\ud83d"), None);
        assert_eq!(mend_surrogates(r"\n\ud83d.").as_deref(), Some("\\n\u{fffd}."));
    }
}
