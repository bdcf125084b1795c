//! A JSON file that is written whole on every change, as the records that each version changed.
//!
//! Record 1 is the document without the items of its one long list, and the items follow from 2.
//! Record 0 ends a version and says how to put it together again.

use std::borrow::Cow;

use foldhash::HashMap;
use ratchet_events::LogError;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use xxhash_rust::xxh3::xxh3_128;

use super::{parse_lines, push_line};

pub const END_OF_VERSION: u64 = 0;
pub const FRAME: u64 = 1;
pub const FIRST_ITEM: u64 = 2;

const BOM: &str = "\u{feff}";

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Assembly {
    items: usize,
    /// Where in the frame they go.
    at: usize,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    bom: bool,
}

/// One version, taken apart.
pub struct Parts<'a> {
    frame: Cow<'a, str>,
    /// Each with the white space around it, so that commas alone join them.
    items: Vec<&'a str>,
    assembly: Assembly,
}

impl<'a> Parts<'a> {
    /// Fails unless `text` is one whole JSON object. `list` names the field that grows.
    pub fn of(text: &'a str, list: Option<&str>) -> serde_json::Result<Self> {
        let (bom, text) = (text.starts_with(BOM), text.strip_prefix(BOM).unwrap_or(text));
        let fields: HashMap<String, &RawValue> = serde_json::from_str(text)?;
        let list = list.and_then(|name| fields.get(name)).map_or("", |list| list.get());
        let values: Vec<&RawValue> = serde_json::from_str(list).unwrap_or_default();
        if values.is_empty() {
            let assembly = Assembly { bom, ..Assembly::default() };
            return Ok(Self { frame: text.into(), items: Vec::new(), assembly });
        }
        let offset = |part: &str| part.as_ptr().addr() - text.as_ptr().addr();
        let at = offset(list) + "[".len();
        let (mut items, mut start) = (Vec::with_capacity(values.len()), at);
        for (index, value) in values.iter().enumerate() {
            let mut end = offset(value.get()) + value.get().len();
            if index + 1 < values.len() {
                end += text[end..].find(',').unwrap_or_default();
            }
            items.push(&text[start..end]);
            start = end + 1;
        }
        let frame = [&text[..at], &text[start - 1..]].concat().into();
        Ok(Self { frame, assembly: Assembly { items: items.len(), at, bom }, items })
    }
}

/// What has been kept of a document: enough to tell what a new version changes.
#[derive(Default)]
pub struct Kept {
    digests: HashMap<u64, u128>,
    /// `None` if the last version was cut short by a crash.
    assembly: Option<Assembly>,
}

impl Kept {
    pub fn take_in(&mut self, capture: &[u8]) {
        for (number, record) in parse_lines(capture) {
            self.assembly = assembly(number, record);
            self.digests.insert(number, xxh3_128(record.as_bytes()));
        }
    }

    /// Hands `line` each line that leads to this version; none if it is the last one again.
    pub fn changes<E>(
        &self,
        version: &Parts,
        mut line: impl FnMut(&[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        let (mut buffer, mut changed) = (Vec::new(), self.assembly != Some(version.assembly));
        let records = std::iter::once(&*version.frame).chain(version.items.iter().copied());
        for (number, record) in (FRAME..).zip(records) {
            let mut digest = 0;
            push_line(&mut buffer, number, |buffer| {
                let start = buffer.len();
                fold(record.as_bytes(), buffer);
                digest = xxh3_128(&buffer[start..]);
            });
            if self.digests.get(&number) != Some(&digest) {
                line(&buffer)?;
                changed = true;
            }
            buffer.clear();
        }
        if !changed {
            return Ok(());
        }
        push_line(&mut buffer, END_OF_VERSION, |buffer| {
            serde_json::to_writer(buffer, &version.assembly).expect("numbers can be written");
        });
        line(&buffer)
    }
}

/// The bytes of the version with this index, from 0, or of the last if there are fewer.
pub fn version(
    captures: impl Iterator<Item = Result<Vec<u8>, LogError>>,
    index: usize,
) -> Result<Option<Vec<u8>>, LogError> {
    let (mut records, mut unfinished) = (HashMap::default(), Vec::new());
    let (mut last, mut versions) = (None, 0);
    for capture in captures {
        for (number, record) in parse_lines(&capture?) {
            match assembly(number, record) {
                _ if versions > index => break,
                Some(assembly) => {
                    records.extend(unfinished.drain(..));
                    (last, versions) = (Some(assembly), versions + 1);
                }
                None => unfinished.push((number, unfold(record))),
            }
        }
    }
    Ok(last.and_then(|Assembly { items, at, bom }| {
        let (before, after) = records.get(&FRAME)?.as_bytes().split_at_checked(at)?;
        let items =
            (FIRST_ITEM..).take(items).map(|number| records.get(&number).map(|item| &**item));
        let items = items.collect::<Option<Vec<&str>>>()?.join(",");
        Some([if bom { BOM } else { "" }.as_bytes(), before, items.as_bytes(), after].concat())
    }))
}

/// How many whole versions there are.
pub fn versions(
    captures: impl Iterator<Item = Result<Vec<u8>, LogError>>,
) -> Result<usize, LogError> {
    let ends = |capture: Vec<u8>| {
        parse_lines(&capture).filter_map(|(number, record)| assembly(number, record)).count()
    };
    captures.map(|capture| capture.map(ends)).sum()
}

fn assembly(number: u64, record: &str) -> Option<Assembly> {
    (number == END_OF_VERSION).then(|| serde_json::from_str(record).ok()).flatten()
}

/// Puts JSON on one line, and leaves it JSON: tabs and line breaks are never inside its strings,
/// so a tab can be the escape character.
fn fold(json: &[u8], line: &mut Vec<u8>) {
    let mut start = 0;
    for found in memchr::memchr2_iter(b'\n', b'\t', json) {
        line.extend_from_slice(&json[start..found]);
        line.extend_from_slice(if json[found] == b'\n' { b"\t " } else { b"\t\t" });
        start = found + 1;
    }
    line.extend_from_slice(&json[start..]);
}

fn unfold(mut line: &str) -> String {
    let mut json = String::with_capacity(line.len());
    while let Some((before, after)) = line.split_once('\t') {
        json.extend([before, if after.starts_with('\t') { "\t" } else { "\n" }]);
        line = after.get(1..).unwrap_or_default();
    }
    json + line
}

#[cfg(test)]
mod tests {
    use std::convert::Infallible;

    use super::*;

    fn capture(kept: &mut Kept, text: &str) -> Vec<u8> {
        let (parts, mut lines) = (Parts::of(text, Some("list")).unwrap(), Vec::new());
        let Ok(()) = kept.changes(&parts, |line| {
            lines.extend_from_slice(line);
            Ok::<_, Infallible>(())
        });
        kept.take_in(&lines);
        lines
    }

    #[test]
    fn every_version_comes_back_whatever_its_white_space() {
        let texts = [
            "{}",
            "\u{feff}{\"list\":[ ]}\n",
            "{\r\n\t\"list\": [\r\n\t\t{\"a\":\"\\t,\"} ,\t \n2\r\n\t],\"z\":1}",
            " {\"list\":[{\"a\":\"\\ud83d\"},2,[3]]}",
            " {\"list\":[{\"a\":\"\\ud83d\"}]}",
            " {\"list\":[{\"a\":\"\\ud83d\"},2,[3]]}",
            "{\"list\":7}",
        ];
        let mut kept = Kept::default();
        let captures = texts.map(|text| capture(&mut kept, text));
        for (index, text) in texts.iter().enumerate() {
            let restored = version(captures.iter().cloned().map(Ok), index).unwrap();
            assert_eq!(restored.as_deref(), Some(text.as_bytes()));
        }
        for line in captures.concat().split_inclusive(|&byte| byte == b'\n') {
            serde_json::from_slice::<&RawValue>(line).unwrap();
        }
    }

    #[test]
    fn a_version_that_a_crash_cut_short_is_left_out_and_then_finished() {
        let (old, new) = (r#"{"list":[1,2]}"#, r#"{"list":[3,4]}"#);
        let mut kept = Kept::default();
        let (first, second) = (capture(&mut kept, old), capture(&mut kept, new));
        let cut = second.split_inclusive(|&byte| byte == b'\n').next().unwrap();
        let mut log = vec![first, cut.to_vec()];
        let newest = |log: &[Vec<u8>]| version(log.iter().cloned().map(Ok), usize::MAX).unwrap();
        assert_eq!(newest(&log).as_deref(), Some(old.as_bytes()));

        let mut kept = Kept::default();
        kept.take_in(&log.concat());
        log.push(capture(&mut kept, new));
        assert_eq!(newest(&log).as_deref(), Some(new.as_bytes()));
        assert!(capture(&mut kept, new).is_empty());
    }
}
