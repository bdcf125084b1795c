use tree_sitter::Node;

use super::extract::text_of;

/// The paths of a `use` tree: `a::{b, c::d as e}` gives `a::b` and `a::c::d`.
pub fn paths(tree: Node, text: &str) -> Vec<String> {
    let mut paths = Vec::new();
    let mut pending = vec![(String::new(), tree)];
    while let Some((prefix, node)) = pending.pop() {
        let path = node.child_by_field_name("path").map_or("", |path| text_of(path, text));
        match node.kind() {
            "scoped_use_list" => {
                let list = node.child_by_field_name("list");
                pending.extend(list.map(|list| (format!("{prefix}{path}::"), list)));
            }
            "use_list" => {
                let mut cursor = node.walk();
                let members = node.named_children(&mut cursor).filter(|member| !member.is_extra());
                pending.extend(members.map(|member| (prefix.clone(), member)));
            }
            "use_as_clause" => paths.push(prefix + path),
            _ => paths.push(prefix + text_of(node, text)),
        }
    }
    paths
}
