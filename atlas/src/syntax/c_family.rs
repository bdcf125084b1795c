//! The declarators of C and C++, which nest too freely for a query to follow.

use tree_sitter::Node;

use super::extract::{line_of, text_of, type_name};
use crate::{Kind, Symbol};

/// The name inside `*(*name)(int)` or `Pool<T>::name()`, and the symbol that it declares.
pub fn declared<'tree>(
    kind: Kind,
    declaration: Node,
    declarator: Node<'tree>,
    text: &str,
) -> Option<(Node<'tree>, Symbol)> {
    let mut node = declarator;
    let mut owners = Vec::new();
    let mut is_function = false;
    let name = loop {
        node = match node.kind() {
            "qualified_identifier" => {
                let scope = node.child_by_field_name("scope");
                owners.extend(scope.map(|scope| type_name(text_of(scope, text))));
                node.child_by_field_name("name")?
            }
            "template_function" | "template_method" | "template_type" => {
                node.child_by_field_name("name")?
            }
            "operator_cast" => {
                is_function = true;
                break text_of(node, text).split('(').next()?.trim();
            }
            "parenthesized_declarator" | "attributed_declarator" => node.named_child(0)?,
            shape if shape.ends_with("_declarator") => {
                is_function = shape == "function_declarator";
                node.child_by_field_name("declarator").or_else(|| node.named_child(0))?
            }
            _ => break text_of(node, text),
        };
    };
    let mut symbol = Symbol::new(name, kind, line_of(node));
    symbol.parent = owners.join(".");
    if matches!(kind, Kind::Variable | Kind::Field) {
        symbol.forward = is_function || text_of(declaration, text).starts_with("extern");
        symbol.kind = if is_function { Kind::Function } else { kind };
    }
    Some((node, symbol))
}

/// What a declaration encloses. In `typedef struct a {…} b;` the members are `a`'s, not `b`'s.
pub fn extent<'tree>(declaration: Node<'tree>, name: Node<'tree>) -> Node<'tree> {
    let of_type = declaration.child_by_field_name("type");
    let has = |field| of_type.is_some_and(|of_type| of_type.child_by_field_name(field).is_some());
    if has("name") && has("body") { name } else { declaration }
}
