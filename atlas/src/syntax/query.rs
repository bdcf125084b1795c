//! Compiles the files in `queries/`.
//!
//! They are ordinary tree-sitter queries, but tree-sitter's own compiler analyses the whole
//! grammar first, which takes longer than many lookups. This one reads the subset that they use:
//! nodes, fields, `!field`, alternatives, a leading anchor, captures and equality predicates.
//! The files are part of the program, so a mistake in one is a panic that the tests meet first.

use std::iter::Peekable;
use std::vec::IntoIter;

use tree_sitter::Language;

pub struct Query {
    /// For each kind of node, the patterns that start at it, with their place in the file.
    by_kind: Vec<Vec<(usize, Step)>>,
}

#[derive(Default)]
pub struct Step {
    pub shape: Shape,
    pub field: Option<u16>,
    /// Matches its parent's first named child only.
    pub anchored: bool,
    pub children: Vec<Step>,
    pub absent_fields: Vec<u16>,
    pub captures: Vec<&'static str>,
    pub predicate: Option<Predicate>,
}

#[derive(Default)]
pub enum Shape {
    #[default]
    AnyNamed,
    Kind(u16),
    OneOf(Vec<Step>),
}

#[derive(Clone)]
pub struct Predicate {
    capture: &'static str,
    negated: bool,
    texts: Vec<String>,
}

impl Predicate {
    pub fn accepts(&self, text: &[u8]) -> bool {
        self.texts.iter().any(|listed| listed.as_bytes() == text) != self.negated
    }
}

impl Query {
    pub fn compile(grammar: &Language, sources: &[&'static str]) -> Self {
        let tokens: Vec<_> = sources.iter().flat_map(|source| tokens(source)).collect();
        let mut compiler =
            Compiler { grammar, tokens: tokens.into_iter().peekable(), predicates: Vec::new() };
        let mut by_kind = Vec::new();
        by_kind.resize_with(grammar.node_kind_count(), Vec::new);
        for order in 0.. {
            let Some(opening) = compiler.tokens.next() else { break };
            let mut pattern = compiler.step(opening);
            for predicate in compiler.predicates.drain(..) {
                pattern.attach(&predicate);
            }
            let Shape::Kind(kind) = pattern.shape else { panic!("a pattern starts at one kind") };
            by_kind[usize::from(kind)].push((order, pattern));
        }
        Self { by_kind }
    }

    pub fn starting_at(&self, kind: u16) -> &[(usize, Step)] {
        self.by_kind.get(usize::from(kind)).map_or(&[], Vec::as_slice)
    }
}

impl Step {
    fn attach(&mut self, predicate: &Predicate) {
        if self.captures.contains(&predicate.capture) {
            self.predicate = Some(predicate.clone());
        }
        if let Shape::OneOf(alternatives) = &mut self.shape {
            alternatives.iter_mut().for_each(|step| step.attach(predicate));
        }
        self.children.iter_mut().for_each(|step| step.attach(predicate));
    }
}

struct Compiler<'a> {
    grammar: &'a Language,
    tokens: Peekable<IntoIter<&'static str>>,
    predicates: Vec<Predicate>,
}

impl Compiler<'_> {
    fn step(&mut self, token: &'static str) -> Step {
        let mut step = match token {
            "(" => self.node(),
            "[" => {
                let mut alternatives = Vec::new();
                while let Some(token) = self.next_before("]") {
                    alternatives.push(self.step(token));
                }
                Step { shape: Shape::OneOf(alternatives), ..Step::default() }
            }
            "." => Step { anchored: true, ..self.next_step() },
            _ => match token.strip_suffix(':') {
                Some(field) => Step { field: Some(self.field(field)), ..self.next_step() },
                None => Step { shape: self.kind(&unquote(token), false), ..Step::default() },
            },
        };
        while let Some(capture) = self.tokens.next_if(|token| token.starts_with('@')) {
            step.captures.push(&capture[1..]);
        }
        step
    }

    fn node(&mut self) -> Step {
        let mut node = Step::default();
        match self.next() {
            "_" => {}
            kind => node.shape = self.kind(kind, true),
        }
        while let Some(token) = self.next_before(")") {
            if let Some(field) = token.strip_prefix('!') {
                node.absent_fields.push(self.field(field));
            } else if let Some(operator) = self.tokens.next_if(|next| next.starts_with('#')) {
                self.predicate(operator);
            } else {
                node.children.push(self.step(token));
            }
        }
        node
    }

    fn predicate(&mut self, operator: &str) {
        let negated = match operator {
            "#eq?" | "#any-of?" => false,
            "#not-eq?" | "#not-any-of?" => true,
            _ => panic!("the predicate {operator} is not supported"),
        };
        let capture = &self.next()[1..];
        let texts = std::iter::from_fn(|| self.next_before(")")).map(unquote).collect();
        self.predicates.push(Predicate { capture, negated, texts });
    }

    fn kind(&self, name: &str, named: bool) -> Shape {
        let id = self.grammar.id_for_node_kind(name, named);
        assert!(id != 0, "the grammar has no node {name}");
        Shape::Kind(id)
    }

    fn field(&self, name: &str) -> u16 {
        let id = self.grammar.field_id_for_name(name);
        id.unwrap_or_else(|| panic!("the grammar has no field {name}")).get()
    }

    fn next_step(&mut self) -> Step {
        let token = self.next();
        self.step(token)
    }

    fn next_before(&mut self, closing: &str) -> Option<&'static str> {
        Some(self.next()).filter(|token| *token != closing)
    }

    fn next(&mut self) -> &'static str {
        self.tokens.next().expect("the query ends in the middle of a pattern")
    }
}

/// Brackets and words. Comments take whole lines, and strings hold no space or bracket.
fn tokens(source: &'static str) -> impl Iterator<Item = &'static str> {
    const BRACKETS: [char; 4] = ['(', ')', '[', ']'];
    source
        .lines()
        .filter(|line| !line.starts_with(';'))
        .flat_map(str::split_whitespace)
        .flat_map(|word| word.split_inclusive(BRACKETS))
        .flat_map(|piece| {
            let (word, bracket) = piece.split_at(piece.trim_end_matches(BRACKETS).len());
            [word, bracket]
        })
        .filter(|token| !token.is_empty())
}

fn unquote(token: &str) -> String {
    token[1..token.len() - 1].replace("\\\"", "\"")
}
