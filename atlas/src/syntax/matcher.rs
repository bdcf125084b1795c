//! Runs a compiled query over a syntax tree, in one walk.

use tree_sitter::{Node, TreeCursor};

use super::query::{Query, Shape, Step};

type Captures<'tree> = Vec<(&'static str, Node<'tree>)>;

pub struct Match<'tree> {
    /// The pattern's place in its file: of two that find one name, the earlier wins.
    pub order: usize,
    pub captures: Captures<'tree>,
}

impl<'tree> Match<'tree> {
    pub fn get(&self, capture: &str) -> Option<Node<'tree>> {
        self.captures.iter().find(|(name, _)| *name == capture).map(|(_, node)| *node)
    }
}

pub fn for_each_match<'tree>(
    query: &Query,
    root: Node<'tree>,
    text: &[u8],
    mut found: impl FnMut(Match<'tree>),
) {
    let mut matcher = Matcher { text, cursor: root.walk(), children: Vec::new() };
    let mut cursor = root.walk();
    loop {
        let node = cursor.node();
        for (order, pattern) in query.starting_at(node.kind_id()) {
            for captures in matcher.ways(pattern, node, 0) {
                found(Match { order: *order, captures });
            }
        }
        if !cursor.goto_first_child() {
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    return;
                }
            }
        }
    }
}

struct Matcher<'text, 'tree> {
    text: &'text [u8],
    cursor: TreeCursor<'tree>,
    /// At each depth of a pattern, the children of the node last seen there. Several patterns
    /// start at one node, and listing children is most of their cost.
    children: Vec<Children<'tree>>,
}

#[derive(Default)]
struct Children<'tree> {
    parent: Option<Node<'tree>>,
    nodes: Vec<(Option<u16>, Node<'tree>)>,
}

impl<'tree> Matcher<'_, 'tree> {
    /// Every way in which `node` matches `step`.
    fn ways(&mut self, step: &Step, node: Node<'tree>, depth: usize) -> Vec<Captures<'tree>> {
        let fits = match step.shape {
            Shape::Kind(kind) => node.kind_id() == kind,
            Shape::AnyNamed => node.is_named(),
            Shape::OneOf(_) => true,
        };
        if !fits
            || step.predicate.as_ref().is_some_and(|p| !p.accepts(&self.text[node.byte_range()]))
            || step.absent_fields.iter().any(|&field| node.child_by_field_id(field).is_some())
        {
            return Vec::new();
        }
        let mut ways = match (&step.shape, step.children.as_slice()) {
            (Shape::OneOf(steps), _) => {
                steps.iter().flat_map(|step| self.ways(step, node, depth)).collect()
            }
            (_, []) => vec![Vec::new()],
            (_, [first, rest @ ..]) => {
                let mut ways = self.ways_among_children(first, node, depth);
                for next in rest {
                    if ways.is_empty() {
                        break;
                    }
                    ways = product(&ways, &self.ways_among_children(next, node, depth));
                }
                ways
            }
        };
        for way in &mut ways {
            way.extend(step.captures.iter().map(|&capture| (capture, node)));
        }
        ways
    }

    fn ways_among_children(
        &mut self,
        step: &Step,
        parent: Node<'tree>,
        depth: usize,
    ) -> Vec<Captures<'tree>> {
        self.list_children(parent, depth);
        let mut ways = Vec::new();
        for position in 0..self.children[depth].nodes.len() {
            let (field, child) = self.children[depth].nodes[position];
            if step.field.is_none() || step.field == field {
                ways.extend(self.ways(step, child, depth + 1));
            }
            if step.anchored && child.is_named() {
                break;
            }
        }
        ways.dedup();
        ways
    }

    fn list_children(&mut self, parent: Node<'tree>, depth: usize) {
        if self.children.len() == depth {
            self.children.push(Children::default());
        }
        let children = &mut self.children[depth];
        if children.parent.replace(parent) == Some(parent) {
            return;
        }
        children.nodes.clear();
        self.cursor.reset(parent);
        let mut more = self.cursor.goto_first_child();
        while more {
            children.nodes.push((self.cursor.field_id().map(u16::from), self.cursor.node()));
            more = self.cursor.goto_next_sibling();
        }
    }
}

fn product<'tree>(left: &[Captures<'tree>], right: &[Captures<'tree>]) -> Vec<Captures<'tree>> {
    left.iter().flat_map(|a| right.iter().map(move |b| [a.as_slice(), b].concat())).collect()
}
