//! JSON, edited by splicing at the places that a parser reports.
//!
//! Taking a member out is the exact inverse of adding it. The parser's own editing tree would
//! spread a one-line object over many lines.

use std::ops::Range;

use jsonc_parser::ast::Value as Node;
use jsonc_parser::common::Ranged;
use jsonc_parser::tokens::Token;
use jsonc_parser::{CollectOptions, ParseOptions, ParseResult, parse_to_ast};
use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::{Map, Value};

use super::Format;

pub fn parse(text: &str, format: Format) -> Result<Value, String> {
    with_tree(text, format, |tree| match tree.value {
        None => Ok(Map::new().into()),
        Some(node @ Node::Object(_)) => Ok(value_of(&node)),
        Some(_) => Err("its top level is not an object".into()),
    })?
}

pub fn rewrite(text: &str, format: Format, before: &Value, after: &Value) -> Option<String> {
    let splice = |tree: ParseResult| {
        let Some(root) = tree.value else { return Some(format!("{text}{after:#}\n")) };
        let commas = tree.tokens?.into_iter().filter(|token| token.token == Token::Comma);
        let commas = commas.map(|comma| comma.range.start).collect();
        let mut splicer = Splicer { text, commas, splices: Vec::new() };
        splicer.update(&root, before, after, false)?;
        splicer.finish()
    };
    with_tree(text, format, splice).ok()?
}

/// As strict as the client is, so that a file which it would reject is never built upon.
fn with_tree<T>(
    text: &str,
    format: Format,
    read: impl FnOnce(ParseResult) -> T,
) -> Result<T, String> {
    let options = ParseOptions {
        allow_comments: format == Format::JsonWithComments,
        allow_loose_object_property_names: false,
        allow_trailing_commas: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    let collect = CollectOptions { tokens: true, ..CollectOptions::default() };
    match parse_to_ast(text, &collect, &options) {
        Ok(tree) => Ok(read(tree)),
        // JavaScript writes half a surrogate pair where it cut a string, which this parser rejects.
        Err(error) => parse_to_ast(&text.replace("\\ud", "\\u0"), &collect, &options)
            .map(read)
            .map_err(|_| error.to_string()),
    }
}

fn value_of(node: &Node) -> Value {
    match node {
        Node::Object(object) => object
            .properties
            .iter()
            .map(|member| (member.name.as_str(), value_of(&member.value)))
            .collect(),
        Node::Array(array) => array.elements.iter().map(value_of).collect(),
        Node::StringLit(text) => text.value.as_ref().into(),
        // A number that no float holds is known by its spelling.
        Node::NumberLit(number) => number.value.parse().unwrap_or_else(|_| number.value.into()),
        Node::BooleanLit(flag) => flag.value.into(),
        Node::NullKeyword(_) => Value::Null,
    }
}

struct Splicer<'a> {
    text: &'a str,
    commas: Vec<usize>,
    splices: Vec<(Range<usize>, String)>,
}

/// A member or an element as it stands, with its old and new value if it stays.
struct Item<'a> {
    span: Range<usize>,
    node: &'a Node<'a>,
    stays: Option<(&'a Value, &'a Value)>,
}

/// A new member, or without a key a new element.
type Addition<'a> = (Option<&'a String>, &'a Value);

impl Splicer<'_> {
    /// `inline` says that the node's container keeps its items on one line.
    fn update(&mut self, node: &Node, before: &Value, after: &Value, inline: bool) -> Option<()> {
        let (items, additions): (Vec<_>, Vec<_>) = match (node, before, after) {
            _ if before == after => return Some(()),
            (Node::Object(object), Value::Object(before), Value::Object(after)) => {
                let items = object.properties.iter().map(|member| {
                    let (key, node) = (member.name.as_str(), &member.value);
                    // Of a repeated key, only the one that counts is changed.
                    let stays = before.get(key).zip(after.get(key));
                    let stays = stays.map(|(old, new)| {
                        (old, if old != new && value_of(node) == *old { new } else { old })
                    });
                    Item { span: member.start()..member.end(), node, stays }
                });
                let new = after.iter().filter(|(key, _)| !before.contains_key(*key));
                (items.collect(), new.map(|(key, value)| (Some(key), value)).collect())
            }
            (Node::Array(array), Value::Array(before), Value::Array(after)) => {
                let mut surplus = before.len().saturating_sub(after.len());
                let mut wanted = after.iter().peekable();
                let items = array.elements.iter().zip(before).map(|(node, old)| {
                    let new = wanted.next_if(|new| surplus == 0 || *new == old);
                    surplus -= usize::from(new.is_none());
                    Item { span: node.start()..node.end(), node, stays: new.map(|new| (old, new)) }
                });
                (items.collect(), wanted.map(|value| (None, value)).collect())
            }
            _ => {
                self.splices.push((node.start()..node.end(), after.to_string()));
                return Some(());
            }
        };
        let inline =
            items.last().map_or(inline, |last| !self.space_before(last.span.start).contains('\n'));
        self.keep_or_remove(&items, inline)?;
        self.append(node, &items, &additions, inline)
    }

    /// An item goes with the space before it, and with the comma between it and those that stay.
    fn keep_or_remove(&mut self, items: &[Item], inline: bool) -> Option<()> {
        let first_kept = items.iter().position(|item| item.stays.is_some()).unwrap_or(items.len());
        for (index, Item { span, node, stays }) in items.iter().enumerate() {
            if let Some((old, new)) = stays {
                self.update(node, old, new, inline)?;
                continue;
            }
            self.delete(span.start - self.space_before(span.start).len()..span.end);
            let comma_follows = if index > first_kept { index - 1 } else { index };
            if comma_follows + 1 < items.len() {
                let end = items[comma_follows].span.end;
                let comma = *self.commas.get(self.commas.partition_point(|comma| *comma < end))?;
                self.delete(comma..comma + 1);
            }
        }
        Some(())
    }

    /// New items go last, after any comment, and are laid out like the one before them.
    fn append(
        &mut self,
        node: &Node,
        items: &[Item],
        additions: &[Addition],
        inline: bool,
    ) -> Option<()> {
        if additions.is_empty() {
            return Some(());
        }
        let closing_space = self.space_before(node.end() - 1);
        let place = node.end() - 1 - closing_space.len();
        let outer = self.line_start(node.start());
        let line_start = match items.last() {
            Some(last) => self.line_start(last.span.start),
            None => format!("{outer}{}", self.indent_unit()),
        };
        let render = |(key, value): &Addition| {
            let key = key.map(|key| Value::from(key.as_str()));
            Some(match inline {
                true => format!("{}{value}", key.map(|key| format!("{key}:")).unwrap_or_default()),
                false => {
                    let key = key.map(|key| format!("{key}: ")).unwrap_or_default();
                    format!("\n{key}{}", self.pretty(value)?).replace('\n', &line_start)
                }
            })
        };
        let mut text = additions.iter().map(render).collect::<Option<Vec<_>>>()?.join(",");
        if items.is_empty() && !inline && !closing_space.contains('\n') {
            text += &outer;
        }
        if let Some(last) = items.last().filter(|_| items.iter().any(|item| item.stays.is_some())) {
            self.splices.push((last.span.end..last.span.end, ",".into()));
        }
        // On one line, whatever comment follows the last item may run to the line's end.
        let place = items.last().filter(|_| inline).map_or(place, |last| last.span.end);
        self.splices.push((place..place, text));
        Some(())
    }

    fn delete(&mut self, range: Range<usize>) {
        self.splices.push((range, String::new()));
    }

    fn finish(mut self) -> Option<String> {
        self.splices.sort_by_key(|(range, _)| range.start);
        let (mut spliced, mut copied) = (String::new(), 0);
        for (range, text) in &self.splices {
            spliced.extend([self.text.get(copied..range.start)?, text]);
            copied = range.end;
        }
        Some(spliced + &self.text[copied..])
    }

    fn space_before(&self, offset: usize) -> &str {
        let before = &self.text[..offset];
        &before[before.trim_end().len()..]
    }

    /// A line break, and the indent of the line that `offset` is on.
    fn line_start(&self, offset: usize) -> String {
        let line = self.text[..offset].rsplit('\n').next().unwrap_or("");
        format!("{}{}", if self.text.contains("\r\n") { "\r\n" } else { "\n" }, indent_of(line))
    }

    fn indent_unit(&self) -> &str {
        self.text.lines().map(indent_of).find(|indent| !indent.is_empty()).unwrap_or("  ")
    }

    fn pretty(&self, value: &Value) -> Option<String> {
        let formatter = PrettyFormatter::with_indent(self.indent_unit().as_bytes());
        let mut serializer = Serializer::with_formatter(Vec::new(), formatter);
        value.serialize(&mut serializer).ok()?;
        String::from_utf8(serializer.into_inner()).ok()
    }
}

fn indent_of(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}
