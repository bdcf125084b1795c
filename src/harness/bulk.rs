//! Parses a record around the output of a tool.
//!
//! Most of a transcript is such output, with an escape every thirty bytes. serde_json stops at each,
//! though a reader wants only the text as it is written, so it is given the record without it.

use std::ops::Range;

use memchr::memmem;
use serde::Deserialize;

use super::json::Field;

/// A shorter record is parsed as it is.
const LONG_BYTES: usize = 1 << 10;
/// How far on an opening is looked for.
const REACH_BYTES: usize = 16 << 10;
const BLOCK_BYTES: usize = 64;

/// Where a harness usually writes output. A record that is laid out otherwise is only slower.
pub struct Bulk {
    /// What stands before it, up to its first quote.
    pub opening: &'static str,
    /// What begins a later part with a second copy, which nothing reads, and that copy's openings.
    pub copy: Option<(&'static str, &'static [&'static str])>,
}

impl Bulk {
    /// As `serde_json::from_str`. `output` picks the field that the opening should lead to.
    pub fn parse<'a, T: Deserialize<'a>>(
        &self,
        text: &'a str,
        scratch: &'a mut String,
        output: impl FnOnce(&mut T) -> Option<&mut Field<'a>>,
    ) -> serde_json::Result<T> {
        if text.len() >= LONG_BYTES
            && let Some(span) = string_after(text, self.opening)
        {
            let rest = &text[span.end..];
            let rest = self
                .copy_in(rest)
                .map_or([rest, "", ""], |copy| [&rest[..copy.start], r#""""#, &rest[copy.end..]]);
            *scratch = [&text[..span.start], r#""""#, rest[0], rest[1], rest[2]].concat();
            let gap = &scratch[span.start..span.start + 2];
            if let Ok(mut record) = serde_json::from_str(scratch)
                && let Some(field) = output(&mut record).filter(|it| std::ptr::eq(it.json(), gap))
            {
                *field = Field::of_json(&text[span]);
                return Ok(record);
            }
        }
        serde_json::from_str(text)
    }

    fn copy_in(&self, text: &str) -> Option<Range<usize>> {
        let (part, openings) = self.copy?;
        let start = end_of(text, part)?;
        let span = openings.iter().find_map(|opening| string_after(&text[start..], opening))?;
        Some(start + span.start..start + span.end).filter(|span| span.len() >= LONG_BYTES / 2)
    }
}

fn end_of(text: &str, mark: &str) -> Option<usize> {
    let near = &text.as_bytes()[..text.len().min(REACH_BYTES)];
    Some(memmem::find(near, mark.as_bytes())? + mark.len())
}

/// With its quotes.
fn string_after(text: &str, opening: &str) -> Option<Range<usize>> {
    let inside = end_of(text, opening)?;
    Some(inside - 1..closing_quote(text.as_bytes(), inside)? + 1)
}

/// `inside` is just past the opening quote, which a key stands before.
fn closing_quote(bytes: &[u8], inside: usize) -> Option<usize> {
    // Written without branches, so that the compiler looks at a whole block at once.
    let may_close = |block: &Range<usize>| {
        let [far, near, own] = [2, 1, 0].map(|back| &bytes[block.start - back..block.end - back]);
        far.iter().zip(near).zip(own).fold(false, |found, ((&far, &near), &own)| {
            found | ((own == b'"') & ((near != b'\\') | (far == b'\\')))
        })
    };
    let closes = |&at: &usize| {
        bytes[at] == b'"'
            && bytes[..at].iter().rev().take_while(|it| **it == b'\\').count() % 2 == 0
    };
    let starts = (inside..bytes.len()).step_by(BLOCK_BYTES);
    let blocks = starts.map(|start| start..bytes.len().min(start + BLOCK_BYTES));
    blocks.filter(may_close).flatten().find(closes)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Record<'a> {
        #[serde(borrow)]
        out: Field<'a>,
        after: Field<'a>,
    }

    const BULK: Bulk =
        Bulk { opening: r#""out":""#, copy: Some((r#""again":"#, &[r#""text":""#])) };

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2027), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn it_gives_what_serde_json_would(out in r#"[a"\\\nä]{0,1500}"#, has_decoy: bool, cut in 0..3usize) {
            let decoy = if has_decoy { json!({ "out": out }) } else { json!(0) };
            let text = json!({ "before": decoy, "out": out, "again": { "text": out }, "after": out }).to_string();
            let text = &text[..text.len() - cut];
            let fields = |it: Record| [it.out, it.after].map(|field| field.json().to_owned());
            let parsed = BULK.parse(text, &mut String::new(), |it: &mut Record| Some(&mut it.out)).map(fields);
            prop_assert_eq!(parsed.ok(), serde_json::from_str(text).map(fields).ok());
        }
    }
}
