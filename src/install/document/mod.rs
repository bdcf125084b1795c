//! Other programs' config files as plain values.
//!
//! Callers change a [`Value`]. Each format then carries just the difference over to the text,
//! and the result must read back as exactly that value, or nothing is written.

mod json;
#[cfg(test)]
mod tests;
mod toml;

use std::path::PathBuf;

use serde_json::{Map, Value};

use super::editor::{self, refusal};
use crate::Result;

const BYTE_ORDER_MARK: &str = "\u{feff}";

#[derive(Clone, Debug)]
pub struct ConfigFile {
    pub path: PathBuf,
    pub format: Format,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Json,
    JsonWithComments,
    Toml,
}

impl ConfigFile {
    /// A missing or blank file is an empty object.
    pub(super) fn load(&self) -> Result<Value> {
        self.parse(editor::read(&self.path)?.as_deref())
    }

    pub(super) fn parse(&self, text: Option<&str>) -> Result<Value> {
        let (_, text) = split_mark(text);
        let value = match self.format {
            Format::Toml => toml::parse(text),
            format => json::parse(text, format),
        };
        value.map_err(|cause| {
            refusal(&self.path, &format!("it does not parse ({cause})"))
                .with_hint("mend it, then try again")
        })
    }

    /// `text`, which means `before`, changed as little as it takes to mean `after`.
    pub(super) fn rewrite(
        &self,
        text: Option<&str>,
        before: &Value,
        after: &Value,
    ) -> Result<String> {
        let (mark, text) = split_mark(text);
        let rewritten = match self.format {
            Format::Toml => toml::rewrite(text, before, after),
            format => json::rewrite(text, format, before, after),
        };
        rewritten
            .filter(|text| self.parse(Some(text)).is_ok_and(|read| mean_the_same(&read, after)))
            .map(|text| format!("{mark}{text}"))
            .ok_or_else(|| refusal(&self.path, "the edit would have changed more than it should"))
    }
}

fn split_mark(text: Option<&str>) -> (&str, &str) {
    let text = text.unwrap_or("");
    text.strip_prefix(BYTE_ORDER_MARK).map_or(("", text), |rest| (BYTE_ORDER_MARK, rest))
}

/// Equal, but for keys that hold nothing.
pub(super) fn mean_the_same(a: &Value, b: &Value) -> bool {
    let covers = |a: &Map<String, Value>, b: &Map<String, Value>| {
        a.iter().all(|(key, value)| b.contains_key(key) || is_hollow(value))
    };
    match (a, b) {
        (Value::Object(a), Value::Object(b)) => {
            let agrees = |(key, a)| b.get::<String>(key).is_none_or(|b| mean_the_same(a, b));
            covers(a, b) && covers(b, a) && a.iter().all(agrees)
        }
        _ => a == b,
    }
}

fn is_hollow(value: &Value) -> bool {
    value.as_array().is_some_and(Vec::is_empty)
        || value.as_object().is_some_and(|object| object.values().all(is_hollow))
}

/// The object under `key`, which is created if it is missing.
pub(super) fn object_at<'a>(parent: &'a mut Value, key: &str) -> Result<&'a mut Value, String> {
    let members = parent.as_object_mut().ok_or_else(|| format!("no object can hold `{key}`"))?;
    let child = members.entry(key).or_insert_with(|| Map::new().into());
    if child.is_object() { Ok(child) } else { Err(format!("`{key}` is not an object")) }
}

/// Takes `key` out, and its parent's key too if that was all it held.
pub(super) fn remove_nested(root: &mut Value, parent: &str, key: &str) {
    let Some(members) = root.get_mut(parent).and_then(Value::as_object_mut) else { return };
    if members.shift_remove(key).is_some() && members.is_empty() {
        remove(root, parent);
    }
}

pub(super) fn remove(object: &mut Value, key: &str) {
    if let Some(members) = object.as_object_mut() {
        members.shift_remove(key);
    }
}
