//! Everything that one file contributes to a score.

mod assertion;
mod doctest;
mod doubt;
mod function;
mod inventory;
mod likeness;
mod silence;
mod unit;

use std::ops::Range;

use xxhash_rust::xxh3::Xxh3;

pub use self::function::{Function, Work};
pub use self::inventory::{Test, TestState};
pub use self::silence::Suppression;
pub(crate) use self::silence::{is_bare_marker, is_blanket_type_marker};
use self::unit::Layout;
pub(crate) use self::unit::{Name, Role, Unit, name_of};
use crate::rules::{self, Check, Rule};
use crate::source::{self, Language, Unscored};
use crate::syntax::{Node, Syntax};

/// What is known of one file, from its path and text alone.
#[derive(Debug)]
pub struct FileScan {
    /// Why it earns nothing. A file with a syntax error still has what was found around the error.
    pub unscored: Option<Unscored>,
    pub tests: Vec<Test>,
    /// The product's named functions.
    pub functions: Vec<Function>,
    /// Every comment or attribute that silences this scan, a type checker or a linter.
    pub suppressions: Vec<Suppression>,
    pub(crate) language: Language,
    /// The first is the code outside any function.
    pub(crate) units: Vec<Unit>,
    pub(crate) findings: Vec<Finding>,
    /// Which of the units are examples in the docs. They vouch for code, and are never at fault.
    pub(crate) doctests: Range<usize>,
}

#[derive(Clone, Debug)]
pub(crate) struct Finding {
    pub rule: &'static Rule,
    pub line: u32,
    pub unit: usize,
    /// How many times the rule's weight it costs.
    pub degree: f64,
    /// The same for this finding in a copy of the file, or in a numbered twin of its function.
    pub twin: u64,
}

impl FileScan {
    /// `None` if `path`, which is relative to the scanned folder, is in no scored language.
    pub fn of(path: &str, text: &str) -> Option<Self> {
        let language = Language::of(path)?;
        let syntax = match Unscored::by_path(path, language) {
            Some(reason) => Err(reason),
            None => Syntax::parse(path, text, language),
        };
        Some(syntax.map_or_else(|reason| Self::unscored(language, reason), |it| Self::read(&it)))
    }

    pub(crate) fn unscored(language: Language, reason: Unscored) -> Self {
        let (tests, functions, suppressions, units, findings, doctests) = Default::default();
        Self {
            unscored: Some(reason),
            language,
            tests,
            functions,
            suppressions,
            units,
            findings,
            doctests,
        }
    }

    fn read(syntax: &Syntax) -> Self {
        let (language, suppressions) = (syntax.language, silence::suppressions(syntax));
        let mut layout = Layout::of(syntax);
        let tests = inventory::tests(syntax, &mut layout);
        doubt::note(syntax, &mut layout);
        let findings = find(syntax, &layout);
        let functions = function::functions(syntax, &layout);
        let unscored = syntax.error_line.map(Unscored::Syntax);
        let (mut units, first_doctest) = (layout.units, layout.starts.len());
        units.extend(doctest::asserting(syntax));
        let doctests = first_doctest..units.len();
        Self { unscored, tests, functions, suppressions, language, units, findings, doctests }
    }

    /// The reason given for silencing `rule` at `line`.
    pub(crate) fn excuse(&self, rule: &Rule, line: u32) -> Option<&str> {
        let first = self.suppressions.partition_point(|it| it.covers < line);
        let here = self.suppressions[first..].iter().take_while(|it| it.covers == line);
        here.filter(|it| it.rules.iter().any(|id| id == rule.id))
            .find_map(|it| it.reason.as_deref())
    }
}

impl Finding {
    pub(crate) fn on_unit(rule: &'static Rule, path: &str, index: usize, unit: &Unit) -> Self {
        let twin = twin(rule, path, unit, 0);
        Self { rule, line: unit.line, unit: index, degree: 1.0, twin }
    }
}

fn twin(rule: &Rule, path: &str, unit: &Unit, shape: u64) -> u64 {
    let mut hash = Xxh3::with_seed(shape);
    for name in [rule.id, source::stem(path), &unit.title] {
        name.split(|c: char| c.is_ascii_digit()).for_each(|part| hash.update(part.as_bytes()));
    }
    hash.digest()
}

/// Shows each node to the rules that watch its kind.
fn find(syntax: &Syntax, layout: &Layout) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut found = |rule, node: Node, line, degree, shape| {
        let unit = layout.unit_of(node);
        let twin = twin(rule, syntax.path, &layout.units[unit], shape);
        findings.push(Finding { rule, line, unit, degree, twin });
    };
    for node in syntax.nodes().filter(|node| layout.is_judged(*node)) {
        for &rule in rules::watching(node.kind()) {
            match rule.check {
                _ if !rule.languages.contains(&syntax.language) => {}
                Check::Node(_, fires) if fires(node) => {
                    found(rule, node, node.line(), 1.0, node.shape());
                }
                Check::Excess(measure, limit) => {
                    let excess = f64::from(measure(node)) / f64::from(limit) - 1.0;
                    if excess > 0.0 {
                        found(rule, node, node.line(), excess, 0);
                    }
                }
                _ => {}
            }
        }
    }
    for rule in rules::rules().filter(|rule| rule.languages.contains(&syntax.language)) {
        let Check::Comment(fires) = rule.check else { continue };
        for comment in syntax.comments.iter().filter(|comment| fires(comment.text)) {
            let node = syntax.node(comment.next).unwrap_or(syntax.root());
            if layout.is_judged(node) {
                found(rule, node, comment.line, 1.0, node.shape());
            }
        }
    }
    findings
}
