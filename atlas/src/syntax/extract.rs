//! Gives the captures of the query files their meaning.
//!
//! | Capture | Marks |
//! |---|---|
//! | `@function`, `@class`, any other [`Kind`] | a declaration, which `@name` or `@declarator` names |
//! | `@parent`, `@forward` | its owner, where that does not enclose it; that it is defined elsewhere |
//! | `@scope`, `@body` | a block that belongs to the type `@name`; an unnamed function's body |
//! | `@route`, `@verb` | an endpoint's path, which must start with `/`, and its HTTP method |
//! | `@route.relative`, `@route.inherited` | a path that need not; an endpoint with no path of its own |
//! | `@mount`, `@prefix` | a block whose endpoints share a prefix |
//! | `@page` | a client-side route |
//! | `@import`, `@member` | an imported module, and a name taken from it |
//! | `@entry`, `@launch` | where a program starts; a program that a package file names |
//! | `@items` | a macro's braces, whose content is parsed again |

use std::collections::HashMap;

use serde::Deserialize;
use serde::de::value::{Error as NotAKind, StrDeserializer};
use tree_sitter::{Node, Point, Range, Tree};

use super::matcher::{Match, for_each_match};
use super::nesting::{self, Item, Role};
use super::{Language, c_family, rust_use, salvage};
use crate::{Kind, Outline, Symbol};

const MAX_MACRO_DEPTH: usize = 3;
const MAX_NAME_BYTES: usize = 200;
pub const HTTP_METHODS: [&str; 7] = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"];

pub fn outline(language: Language, text: &str, tree: &Tree) -> Outline {
    let mut extractor = Extractor {
        language,
        text,
        items: Vec::new(),
        claims: HashMap::new(),
        outline: Outline { has_syntax_errors: tree.root_node().has_error(), ..Outline::default() },
    };
    extractor.read(tree, 0);
    if language.is_code() && extractor.outline.has_syntax_errors {
        for piece in salvage::pieces(tree, text) {
            extractor.read_again(piece, 0);
        }
    }
    nesting::place(extractor.items, &mut extractor.outline);
    extractor.outline
}

struct Extractor<'a> {
    language: Language,
    text: &'a str,
    items: Vec<Item>,
    /// By the offset of a name: the order of the pattern that claimed it, and its item.
    claims: HashMap<usize, (usize, usize)>,
    outline: Outline,
}

impl<'a> Extractor<'a> {
    fn read(&mut self, tree: &Tree, depth: usize) {
        let Some(query) = self.language.query() else { return };
        for_each_match(query, tree.root_node(), self.text.as_bytes(), |found| {
            for &(capture, node) in &found.captures {
                self.capture(capture, node, &found, depth);
            }
        });
    }

    fn read_again(&mut self, range: Range, depth: usize) {
        if let Ok(tree) = self.language.parse_ranges(self.text.as_bytes(), &[range]) {
            self.read(&tree, depth);
        }
    }

    fn capture(&mut self, capture: &str, node: Node, found: &Match, depth: usize) -> Option<()> {
        match capture {
            "name" | "declarator" | "parent" | "forward" | "verb" | "prefix" | "member" => {}
            "body" => self.add(node, Role::Body),
            "scope" => self.add(node, Role::Scope(type_name(self.text_of(found.get("name")?)))),
            "mount" => self.add(node, Role::Mount(self.literal(found.get("prefix")?).to_owned())),
            "route" | "route.relative" | "route.inherited" => {
                self.endpoint(capture, node, found)?
            }
            "page" => {
                let page = Symbol::new(self.literal(node), Kind::Route, line_of(node));
                self.add(node, Role::Symbol(page));
            }
            "import" => self.import(node, found),
            "launch" => self.outline.launches.push(self.literal(node).to_owned()),
            "entry" => _ = self.outline.entry.get_or_insert(line_of(node)),
            "items" if depth < MAX_MACRO_DEPTH => self.read_again(inside(node)?, depth + 1),
            _ if capture.starts_with('_') => {}
            _ => {
                let kind = Kind::deserialize(StrDeserializer::<NotAKind>::new(capture)).ok()?;
                self.declaration(kind, node, found)?;
            }
        }
        Some(())
    }

    fn declaration(&mut self, kind: Kind, node: Node, found: &Match) -> Option<()> {
        let (name, mut symbol) = match found.get("declarator") {
            Some(declarator) => c_family::declared(kind, node, declarator, self.text)?,
            None => {
                let name = found.get("name")?;
                (name, self.named(kind, name))
            }
        };
        if let Some(parent) = found.get("parent") {
            symbol.parent = type_name(self.text_of(parent));
        }
        symbol.forward |= found.get("forward").is_some();
        let fits = (1..=MAX_NAME_BYTES).contains(&symbol.name.len()) && !symbol.name.contains('\n');
        let extent = found.get("declarator").map_or(node, |name| c_family::extent(node, name));
        fits.then(|| self.claim(name, found, extent, symbol))
    }

    /// A dotted key or module path is filed under its last part.
    fn named(&self, kind: Kind, name: Node) -> Symbol {
        let text = self.literal(name);
        let mut symbol = Symbol::new(text, kind, line_of(name));
        if matches!(kind, Kind::Key | Kind::Module) && !text.contains(['/', ' ', '*']) {
            let path = text.replace("::", ".").replace(['"', '\''], "");
            if let Some((parent, last)) = path.rsplit_once('.').filter(|(p, _)| !p.is_empty()) {
                (symbol.parent, symbol.name) = (parent.to_owned(), last.to_owned());
            }
        }
        symbol
    }

    fn endpoint(&mut self, capture: &str, node: Node, found: &Match) -> Option<()> {
        let mut verb = found.get("verb").map_or("", |verb| self.text_of(verb));
        let mut path = if capture == "route.inherited" { "" } else { self.literal(node) };
        // Go's own router takes "GET /users" as one string.
        if let Some(split) = path.split_once(' ').filter(|(v, _)| HTTP_METHODS.contains(v)) {
            (verb, path) = split;
        }
        if capture == "route" && !path.starts_with('/') || path.len() > MAX_NAME_BYTES {
            return None;
        }
        let path = path.trim_start_matches('^').trim_end_matches('$');
        let verb = verb.to_uppercase();
        let method = HTTP_METHODS.into_iter().find(|method| verb.contains(method));
        let mut symbol = Symbol::new(path, Kind::Endpoint, line_of(node));
        symbol.parent = method.unwrap_or_default().to_owned();
        // Claimed by the method's name where there is one, so that a pattern that also sees the
        // path wins over one that does not.
        let is_annotation = capture != "route" && self.language != Language::Java;
        let mark = found.get("verb").filter(|_| is_annotation).unwrap_or(node);
        self.claim(mark, found, node, symbol);
        Some(())
    }

    fn import(&mut self, node: Node, found: &Match) {
        let module = self.literal(node).trim_matches(['<', '>']);
        let paths = match found.get("member") {
            Some(member) if module.ends_with('.') => vec![[module, self.text_of(member)].concat()],
            Some(member) => vec![[module, self.text_of(member)].join(".")],
            None if self.language == Language::Rust => rust_use::paths(node, self.text),
            None => vec![module.to_owned()],
        };
        for path in paths {
            self.add(node, Role::Import(path));
        }
    }

    fn claim(&mut self, name: Node, found: &Match, node: Node, symbol: Symbol) {
        let item = Item { range: node.byte_range(), role: Role::Symbol(symbol) };
        let new = (found.order, self.items.len());
        let (order, position) = self.claims.entry(name.start_byte()).or_insert(new);
        if *position == self.items.len() {
            self.items.push(item);
        } else if found.order < *order {
            *order = found.order;
            self.items[*position] = item;
        }
    }

    fn add(&mut self, node: Node, role: Role) {
        self.items.push(Item { range: node.byte_range(), role });
    }

    fn text_of(&self, node: Node) -> &'a str {
        text_of(node, self.text)
    }

    /// A node's text, without the quotes and prefix of a string, or the colon of a Ruby symbol.
    fn literal(&self, node: Node) -> &'a str {
        const QUOTES: [char; 3] = ['"', '\'', '`'];
        let text = self.text_of(node);
        let quoted = text.trim_start_matches(['r', 'f', 'b', 'u', '@']);
        let is_string = quoted.starts_with(QUOTES) && quoted.ends_with(QUOTES);
        if is_string { quoted.trim_matches(QUOTES) } else { text.trim_start_matches(':') }
    }
}

pub fn text_of<'a>(node: Node, text: &'a str) -> &'a str {
    text.get(node.byte_range()).unwrap_or_default()
}

pub fn line_of(node: Node) -> u32 {
    node.start_position().row as u32 + 1
}

/// `Pool` from `&mut db::Pool<T>` or `*Pool[T]`.
pub fn type_name(written: &str) -> String {
    let head = written.split(['<', '[']).next().unwrap_or_default();
    let mut words = head.rsplit(|c: char| !c.is_alphanumeric() && c != '_');
    words.find(|word| !word.is_empty()).unwrap_or_default().to_owned()
}

/// What lies between a node's first and last characters.
fn inside(braces: Node) -> Option<Range> {
    let Range { start_byte, end_byte, start_point, end_point } = braces.range();
    (end_byte - start_byte > 2).then(|| Range {
        start_byte: start_byte + 1,
        end_byte: end_byte - 1,
        start_point: Point::new(start_point.row, start_point.column + 1),
        end_point: Point::new(end_point.row, end_point.column.saturating_sub(1)),
    })
}
