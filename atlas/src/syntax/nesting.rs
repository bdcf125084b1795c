//! Works out what encloses what: parents, methods, locals and URL prefixes.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::Range;

use crate::{Kind, Outline, Symbol};

/// Deeper names are left to the live grep, which keeps qualified names short.
const MAX_DEPTH: usize = 32;

pub struct Item {
    pub range: Range<usize>,
    pub role: Role,
}

pub enum Role {
    Symbol(Symbol),
    /// A block that adds to a type declared elsewhere.
    Scope(String),
    /// The body of a function that may have no name.
    Body,
    Mount(String),
    Import(String),
}

/// What holds for everything inside one item.
#[derive(Clone, Default)]
struct Context {
    range: Range<usize>,
    qualified: String,
    /// The qualified name of the nearest type.
    owner: String,
    directly_in_type: bool,
    in_function: bool,
    modules: usize,
    url_prefix: String,
}

pub fn place(mut items: Vec<Item>, outline: &mut Outline) {
    items.sort_by_key(|item| (item.range.start, Reverse(item.range.end)));
    let top = Context::default();
    let mut open: Vec<Context> = Vec::new();
    let mut seen = HashSet::new();
    for Item { range, role } in items {
        while open.last().is_some_and(|outer| outer.range.end < range.end) {
            open.pop();
        }
        if open.len() >= MAX_DEPTH {
            continue;
        }
        let outer = open.last().unwrap_or(&top);
        let mut inner = Context { range, ..outer.clone() };
        match role {
            Role::Import(path) => {
                outline.imports.push(from_file_level(path, outer.modules));
                continue;
            }
            Role::Body => (inner.in_function, inner.directly_in_type) = (true, false),
            Role::Mount(prefix) => inner.url_prefix = join_url(outer, &prefix),
            Role::Scope(name) => inner.enter(join(&outer.qualified, &name), Kind::Class),
            Role::Symbol(symbol) => {
                // The names of `int a, b;` share a range, and are siblings.
                let encloses = |context: &&Context| context.range != inner.range;
                let parent = open.iter().rfind(encloses).unwrap_or(&top);
                let Some(symbol) = settle(symbol, parent) else { continue };
                inner.enter(join(&symbol.parent, &symbol.name), symbol.kind);
                inner.modules += usize::from(symbol.kind == Kind::Module && !symbol.forward);
                // Assignments and the keys of a list's elements repeat; the first one stands.
                let repeats = matches!(symbol.kind, Kind::Key | Kind::Field | Kind::Variable);
                if !repeats || seen.insert(inner.qualified.clone()) {
                    outline.symbols.push(symbol);
                }
                if open.last().is_some_and(|last| last.range == inner.range) {
                    open.pop();
                }
            }
        }
        open.push(inner);
    }
    outline.symbols.sort_by_key(|symbol| symbol.line);
    outline.imports.sort();
    outline.imports.dedup();
}

impl Context {
    fn enter(&mut self, qualified: String, kind: Kind) {
        self.directly_in_type = kind.is_type();
        self.in_function = kind.is_callable() || self.in_function && !kind.is_type();
        if kind.is_type() {
            self.owner.clone_from(&qualified);
        }
        self.qualified = qualified;
    }
}

/// A symbol as its surroundings make it, or `None` for a local variable.
fn settle(mut symbol: Symbol, outer: &Context) -> Option<Symbol> {
    if symbol.kind.is_url() {
        symbol.name = join_url(outer, &symbol.name);
        return Some(symbol);
    }
    if symbol.kind == Kind::Package {
        return Some(symbol);
    }
    let is_prototype = symbol.kind == Kind::Function && symbol.forward;
    if outer.in_function && (symbol.kind == Kind::Variable || is_prototype) || symbol.name == "_" {
        return None;
    }
    let has_owner = outer.directly_in_type || !symbol.parent.is_empty();
    let set_in_method = symbol.kind == Kind::Field && outer.in_function;
    let enclosing = if set_in_method { &outer.owner } else { &outer.qualified };
    symbol.parent = join(enclosing, &symbol.parent);
    let is_named_for_owner = symbol.parent.rsplit('.').next() == Some(&symbol.name);
    symbol.kind = match symbol.kind {
        Kind::Function if has_owner && is_named_for_owner => Kind::Constructor,
        Kind::Function if has_owner => Kind::Method,
        Kind::Method if symbol.parent.is_empty() => Kind::Function,
        Kind::Variable if !symbol.name.contains(char::is_lowercase) => Kind::Constant,
        Kind::Variable if has_owner => Kind::Field,
        kind => kind,
    };
    Some(symbol)
}

fn join(parent: &str, name: &str) -> String {
    let dot = if parent.is_empty() || name.is_empty() { "" } else { "." };
    [parent, dot, name].concat()
}

fn join_url(outer: &Context, path: &str) -> String {
    // ASP.NET writes the controller's own name as a token.
    let class = outer.owner.rsplit('.').next().unwrap_or_default();
    let controller = class.trim_end_matches("Controller").to_lowercase();
    let prefix = outer.url_prefix.trim_end_matches('/');
    let url = match path.trim_start_matches('/') {
        "" if !prefix.is_empty() => prefix.to_owned(),
        path => format!("{prefix}/{path}"),
    };
    if controller.is_empty() { url } else { url.replace("[controller]", &controller) }
}

/// Inside an inline Rust module, `super` is still this file.
fn from_file_level(mut path: String, modules: usize) -> String {
    for _ in 0..modules {
        if path.starts_with("super::") {
            path.drain(.."super::".len());
        }
    }
    path
}
