//! JSON, edited in place on a syntax tree that keeps every space and comment.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::{Map, Value};

use super::Format;

/// JavaScript writes half a surrogate pair where it cut a string, which the parser rejects. Such
/// escapes pass through it in this disguise, which ends in a noncharacter.
const SURROGATE: (&str, &str) = ("\\ud", "\\/\u{10ffff}");

pub fn parse(text: &str, format: Format) -> Result<Value, String> {
    match tree(text, format)?.value() {
        None => Ok(Map::new().into()),
        Some(node) if node.as_object().is_some() => Ok(value_of(&node)),
        Some(_) => Err("its top level is not an object".into()),
    }
}

pub fn rewrite(text: &str, format: Format, before: &Value, after: &Value) -> Option<String> {
    let root = tree(text, format).ok()?;
    update_object(&root.object_value_or_create()?, before.as_object()?, after.as_object()?)?;
    Some(root.to_string().replace(SURROGATE.1, SURROGATE.0))
}

/// As strict as the client is, so that a file which it would reject is never built upon.
fn tree(text: &str, format: Format) -> Result<CstRootNode, String> {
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
    let disguised = || CstRootNode::parse(&text.replace(SURROGATE.0, SURROGATE.1), &options);
    CstRootNode::parse(text, &options).or_else(|error| disguised().map_err(|_| error.to_string()))
}

fn value_of(node: &CstNode) -> Value {
    if let Some(object) = node.as_object() {
        let members = object.properties().into_iter();
        members
            .filter_map(|member| Some((member.decoded_name()?, value_of(&member.value()?))))
            .collect()
    } else if let Some(array) = node.as_array() {
        array.elements().iter().map(value_of).collect()
    } else {
        // A number that no float holds is known by its spelling.
        let text = node.to_string();
        serde_json::from_str(&text).unwrap_or(Value::String(text))
    }
}

/// `None` if the node must be replaced as a whole.
fn update(node: &CstNode, before: &Value, after: &Value) -> Option<()> {
    match (before, after) {
        (Value::Object(before), Value::Object(after)) => {
            update_object(&node.as_object()?, before, after)
        }
        (Value::Array(before), Value::Array(after)) => {
            update_array(&node.as_array()?, before, after)
        }
        _ => (before == after).then_some(()),
    }
}

fn update_object(
    object: &CstObject,
    before: &Map<String, Value>,
    after: &Map<String, Value>,
) -> Option<()> {
    // Of a repeated key, the last counts.
    let named = |key: &str| {
        let members = object.properties().into_iter().rev();
        members.filter(|member| member.decoded_name().as_deref() == Some(key)).collect::<Vec<_>>()
    };
    for key in before.keys().filter(|key| !after.contains_key(*key)) {
        named(key).into_iter().for_each(|member| member.remove());
    }
    for (key, new) in after {
        match before.get(key) {
            Some(old) if old == new => {}
            Some(old) => {
                let member = named(key).into_iter().next()?;
                update(&member.value()?, old, new).unwrap_or_else(|| member.set_value(input(new)));
            }
            // Appending an object outright would spread a one-line parent over many lines.
            None if !before.is_empty() => {
                object.append(key, CstInputValue::Null).set_value(input(new))
            }
            None => _ = object.append(key, input(new)),
        }
    }
    Some(())
}

fn update_array(array: &CstArray, before: &[Value], after: &[Value]) -> Option<()> {
    let mut surplus = before.len().saturating_sub(after.len());
    let mut wanted = after.iter().peekable();
    for (node, old) in array.elements().into_iter().zip(before) {
        if surplus > 0 && wanted.peek() != Some(&old) {
            node.remove();
            surplus -= 1;
        } else {
            update(&node, old, wanted.next()?)?;
        }
    }
    for new in wanted {
        array.append(CstInputValue::Null).as_null_keyword()?.replace_with(input(new));
    }
    Some(())
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(members) => CstInputValue::Object(
            members.iter().map(|(key, value)| (key.clone(), input(value))).collect(),
        ),
    }
}
