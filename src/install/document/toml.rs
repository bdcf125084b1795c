//! TOML, edited in place on a syntax tree that keeps every space and comment.

use std::collections::{HashMap, VecDeque};

use serde_json::Value;
use toml_edit::{DocumentMut, Item, Table};

pub fn parse(text: &str) -> Result<Value, String> {
    toml::from_str(text).map_err(|error| {
        let start = error.span().map_or(0, |span| span.start);
        format!("{} on line {}", error.message(), text[..start].matches('\n').count() + 1)
    })
}

pub fn rewrite(text: &str, before: &Value, after: &Value) -> Option<String> {
    let mut document: DocumentMut = text.parse().ok()?;
    update(document.as_item_mut(), before, after)?;
    Some(with_line_ends_of(text, &document.to_string()))
}

fn update(item: &mut Item, before: &Value, after: &Value) -> Option<()> {
    let (Value::Object(before), Value::Object(after)) = (before, after) else {
        let old = item.as_value_mut()?;
        let decor = old.decor().clone();
        *old = inline(after)?;
        *old.decor_mut() = decor;
        return Some(());
    };
    let is_inline = item.is_inline_table();
    let table = item.as_table_like_mut()?;
    before.keys().filter(|key| !after.contains_key(*key)).for_each(|key| _ = table.remove(key));
    for (key, new) in after {
        match before.get(key) {
            Some(old) if old == new => {}
            Some(old) => update(table.get_mut(key)?, old, new)?,
            None if is_inline => _ = table.insert(key, inline(new)?.into()),
            None => _ = table.insert(key, standalone(new)?),
        }
    }
    Some(())
}

/// Objects become tables with headers of their own.
fn standalone(value: &Value) -> Option<Item> {
    let Value::Object(members) = value else { return Some(inline(value)?.into()) };
    let mut table = Table::new();
    table.set_implicit(true);
    for (key, member) in members {
        table.insert(key, standalone(member)?);
    }
    Some(table.into())
}

fn inline(value: &Value) -> Option<toml_edit::Value> {
    match value {
        Value::Null => None,
        Value::Bool(flag) => Some((*flag).into()),
        Value::Number(number) => number.as_i64().map(Into::into),
        Value::String(text) => Some(text.into()),
        Value::Array(items) => items.iter().map(inline).collect(),
        Value::Object(members) => {
            members.iter().map(|(key, member)| Some((key, inline(member)?))).collect()
        }
    }
}

/// The library ends every line with LF. This gives each old line its own ending back.
fn with_line_ends_of(original: &str, rendered: &str) -> String {
    let mut endings: HashMap<&str, VecDeque<&str>> = HashMap::new();
    for line in original.split_inclusive('\n').filter(|line| line.ends_with('\n')) {
        let content = line.trim_end_matches(['\r', '\n']);
        endings.entry(content).or_default().push_back(&line[content.len()..]);
    }
    let usual = if original.contains("\r\n") { "\r\n" } else { "\n" };
    let mut ending = |line| endings.get_mut(line).and_then(VecDeque::pop_front).unwrap_or(usual);
    rendered.lines().flat_map(|line| [line, ending(line)]).collect()
}
