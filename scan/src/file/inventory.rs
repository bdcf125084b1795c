//! Finds a file's tests, and what each asserts.

use foldhash::{HashMap, HashSet};
use serde::Serialize;

use super::assertion;
use super::unit::{Layout, Role};
use crate::source::{self, Language};
use crate::syntax::{Field, Kind, Node, Syntax, mix};

/// What an assertion in a loop counts for, since it goes through a table of cases.
const TABLE_CASES: u64 = 4;
const SCRIPT_TESTS: &str = "it test specify xit xtest fit";
const SCRIPT_GROUPS: &str = "describe suite context xdescribe fdescribe";
const SCRIPT_MODIFIERS: &str =
    "skip only todo each for concurrent serial sequential failing fails fixme skipIf runIf effect";

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Test {
    /// With the classes, modules or groups around it, as `outer > inner`.
    pub name: String,
    pub line: u32,
    pub state: TestState,
    /// A fingerprint of each assertion that can fail, in it or in the file's helpers that it names.
    /// Layout and comments do not change one; a changed expectation does.
    pub assertions: Vec<u64>,
    /// Assertions that pass whatever the product does.
    pub tautologies: u32,
    #[serde(skip)]
    pub(crate) unit: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum TestState {
    Runs,
    /// Skipped on some condition, or for a stated reason in Rust, where `--ignored` runs it.
    Conditional,
    /// Marked `only`, which stops the others.
    Focused,
    /// Skipped, ignored or expected to fail.
    Skipped,
}

/// Whether it is test code, though it stands in one of the product's files.
pub(super) fn is_for_tests_only(node: Node) -> bool {
    let takes_nothing = || node.is(Kind::Function) && node.parameters().next().is_none();
    let is_named = |start| node.field(Field::Name).is_some_and(|it| it.text().starts_with(start));
    match node.language() {
        Language::Python => {
            takes_nothing() && is_named("test_") && node.subtree().any(|it| it.is(Kind::Assert))
        }
        // `fn _is_send() { check::<T>() }` is there for the compiler, and never runs.
        Language::Rust if takes_nothing() && is_named("_") => {
            is_compiled_for_tests(node)
                || !node.own_code().any(|it| it.is(Kind::Call) && it.argument(0).is_some())
        }
        Language::Rust => is_compiled_for_tests(node),
        _ => false,
    }
}

fn is_compiled_for_tests(node: Node) -> bool {
    let is_cfg_test = |it: Node| {
        attribute_name(it) == "cfg"
            && it.mentions("test")
            && !it.text().replace(' ', "").contains("not(test")
            && !it.mentions("any")
    };
    node.role() == Field::Other
        && !node.is(Kind::Decorator)
        && node.decorators().any(|it| is_cfg_test(it) || is_test_attribute(it))
}

fn attribute_name<'a>(attribute: Node<'a>) -> &'a str {
    attribute.first().map_or("", Node::word)
}

fn is_test_attribute(attribute: Node) -> bool {
    matches!(attribute_name(attribute), "test" | "rstest" | "test_case" | "quickcheck")
}

/// The test's own name, if `node` is one.
pub(super) fn title(node: Node) -> Option<String> {
    let name = || node.field(Field::Name).map(Node::text);
    let title = match (node.language(), node.kind()) {
        (Language::Rust, Kind::Function) => {
            name().filter(|_| node.decorators().any(is_test_attribute))
        }
        // Such as `proptest! { … }`, whose inside has no syntax tree.
        (Language::Rust, Kind::Macro) if node.enclosing(Kind::Function).is_none() => node
            .subtree()
            .any(|it| is_assertion_token(it) && it.text().contains("assert"))
            .then(|| node.word()),
        (Language::Go, Kind::Function) => name().filter(|name| {
            let rest = name.strip_prefix("Test").or(name.strip_prefix("Fuzz"));
            rest.is_some_and(|rest| rest != "Main" && !rest.starts_with(char::is_lowercase))
                && !name.contains("HelperProcess")
                && node.syntax.path.ends_with("_test.go")
        }),
        (Language::Python, Kind::Function) => name().filter(|name| {
            name.starts_with("test")
                && node.enclosing(Kind::Function).is_none()
                && !node.decorators().any(|it| it.is_one_of("fixture"))
        }),
        (language, Kind::Call) if language.is_script() && declares(node, SCRIPT_TESTS) => {
            node.argument(0).map(|title| title.quoted().unwrap_or(title.text()))
        }
        _ => None,
    };
    title.map(str::to_owned)
}

fn is_assertion_token(node: Node) -> bool {
    node.is(Kind::Name)
        && node.is_in(Kind::Tokens)
        && (node.text().contains("assert") || node.is_one_of("unwrap panic"))
}

/// Whether a call is `it("…", …)`, `it.skip.each(…)("…", …)` or the like.
fn declares(call: Node, verbs: &str) -> bool {
    let mut links = call.chain().skip_while(|link| link.is_one_of(SCRIPT_MODIFIERS));
    let is_ours = |owner: Node| owner.names("t tap Deno test");
    links.next().is_some_and(|verb| verb.is_one_of(verbs) && verb.receiver().is_none_or(is_ours))
        && (call.argument(1).is_some() || call.is_one_of("todo"))
        && !(call.is_in(Kind::Call) && call.previous().is_none())
}

pub(super) fn tests(syntax: &Syntax, layout: &mut Layout) -> Vec<Test> {
    if layout.units.iter().all(|unit| unit.role.is_product()) {
        return Vec::new();
    }
    let helpers: HashMap<_, _> = (layout.units.iter().enumerate())
        .filter(|(_, unit)| unit.role == Role::Helper && !unit.title.is_empty())
        .map(|(index, unit)| (super::name_of(&unit.title), index))
        .collect();
    let fixed = fixed_names(syntax, layout);
    let mut found = vec![(Vec::new(), 0); layout.units.len()];
    for node in syntax.nodes() {
        let index = layout.unit_of(node);
        if layout.units[index].role.is_product() || !layout.can_run(node) {
            continue;
        }
        // A helper of this file counts for what it asserts, whatever its name promises.
        let is_own_helper = || {
            let is_bare = node.receiver().is_none_or(|it| it.names("self this"));
            node.is(Kind::Call) && is_bare && helpers.contains_key(&super::name_of(node.word()))
        };
        let is_in_macro = node.is(Kind::Tokens) && node.previous().is_some_and(is_assertion_token);
        if !is_in_macro && (!assertion::is_assertion(node) || is_own_helper()) {
            continue;
        }
        let is_fixed = |name: &str| fixed.contains(&(index, name));
        if assertion::is_tautology(node, &is_fixed) || assertion::is_muffled(node) {
            found[index].1 += 1;
        } else {
            found[index].0.push(assertion::fingerprint(node));
            let cases = if node.enclosing(Kind::Loop).is_some() { TABLE_CASES } else { 1 };
            let subject = assertion::subject(node);
            layout.units[index].assertions.extend((0..cases).map(|case| mix(subject, case)));
        }
    }
    let mut tests = Vec::new();
    for (index, unit) in layout.units.iter_mut().enumerate().filter(|it| it.1.role == Role::Test) {
        let node = syntax.node(layout.starts[index]).expect("a unit starts at a node");
        let (mut assertions, tautologies) = found[index].clone();
        if node.decorators().any(|it| attribute_name(it) == "should_panic") {
            assertions.push(node.wording());
            unit.assertions.push(node.shape());
        }
        let named = unit.mentions.iter().filter_map(|name| helpers.get(name));
        assertions.extend(named.flat_map(|helper| &found[*helper].0));
        let (name, line, state) = (full_name(node, &unit.title), unit.line, state(node));
        tests.push(Test { name, line, state, assertions, tautologies, unit: index });
    }
    // A script needs no framework: it asserts as it runs.
    let (assertions, tautologies) = found.swap_remove(0);
    if tests.is_empty() && !assertions.is_empty() && is_named_as_a_test(syntax.path) {
        let (name, state) = (source::stem(syntax.path).to_owned(), TestState::Runs);
        tests.push(Test { name, line: 1, state, assertions, tautologies, unit: 0 });
    }
    tests
}

fn is_named_as_a_test(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.split(['.', '_', '-']).any(|word| matches!(word, "test" | "tests" | "spec"))
        && !name.ends_with(".rs")
}

/// By unit, the variables that are given one literal and then only read by assertions.
fn fixed_names<'a>(syntax: &'a Syntax, layout: &Layout) -> HashSet<(usize, &'a str)> {
    let is_target = |name: Node| {
        let binding = name.ancestors().take(2).find_map(|it| it.of(Kind::Assign)?.binding());
        binding.is_some_and(|(target, value)| target == name && value.is_literal())
    };
    let names = || syntax.nodes().filter(|node| node.is(Kind::Name));
    let key = |name: Node<'a>| (layout.unit_of(name), name.text());
    let (mut fixed, mut given) = (HashSet::default(), HashSet::default());
    // What is assigned without being declared belongs to other code too.
    let is_declared = |name: &Node| {
        name.language() == Language::Python
            || !name
                .ancestors()
                .take(2)
                .any(|it| matches!(it.kind(), Kind::Statement | Kind::Case) || it.operator() == "=")
    };
    for name in names().filter(|name| is_target(*name)).filter(is_declared).map(key) {
        _ = if given.insert(name) { fixed.insert(name) } else { fixed.remove(&name) };
    }
    for name in names() {
        let is_read = || {
            let mut outer = name.outwards();
            let user = outer.find(|it| {
                matches!(it.kind(), Kind::Call | Kind::Macro | Kind::Assert)
                    || it.role() == Field::Condition
            });
            user.is_some_and(|it| {
                !it.is(Kind::Call) || it.outwards().take(3).any(assertion::is_assertion)
            })
        };
        if fixed.contains(&key(name)) && !(is_target(name) && is_declared(&name) || is_read()) {
            fixed.remove(&key(name));
        }
    }
    fixed
}

fn full_name(test: Node, title: &str) -> String {
    let group = |outer: Node<'_>| match outer.kind() {
        Kind::Call if declares(outer, SCRIPT_GROUPS) => {
            outer.argument(0)?.quoted().map(str::to_owned)
        }
        Kind::Class | Kind::Other => outer.field(Field::Name).map(|name| name.text().to_owned()),
        _ => None,
    };
    let mut names: Vec<_> = test.ancestors().filter_map(group).collect();
    names.reverse();
    names.push(title.to_owned());
    names.join(" > ")
}

fn state(test: Node) -> TestState {
    let around = || std::iter::once(test).chain(test.ancestors());
    let decorated = around().flat_map(Node::decorators).map(marked);
    let chained = around()
        .filter(|it| it.is(Kind::Call) && (*it == test || declares(*it, SCRIPT_GROUPS)))
        .flat_map(|call| {
            call.chain().map(marked).chain(call.option("skip").map(|it| skips(it.is_true())))
        });
    let skipping =
        "t.Skip t.Skipf t.SkipNow pytest.skip pytest.xfail self.skipTest this.skip t.skip";
    let called =
        test.subtree().filter(|node| node.is(Kind::Call) && node.calls(skipping)).map(|call| {
            let between = call.ancestors().take_while(|outer| *outer != test);
            skips(between.filter(|it| !it.is(Kind::Statement)).all(|it| {
                !matches!(
                    it.kind(),
                    Kind::If | Kind::Switch | Kind::Catch | Kind::Loop | Kind::Call
                )
            }))
        });
    let whole_file = (test.language() == Language::Python)
        .then(|| {
            test.syntax
                .root()
                .children()
                .take_while(|it| it.is(Kind::Import) || it.is(Kind::Statement))
        })
        .into_iter()
        .flatten()
        .filter_map(|it| it.first()?.binding().filter(|(name, _)| name.text() == "pytestmark"))
        .map(|(_, mark)| marked(mark));
    let state = decorated.chain(chained).chain(called).chain(whole_file).max();
    match state.unwrap_or(TestState::Runs) {
        TestState::Skipped => skips(test.enclosing(Kind::If).is_none()),
        state => state,
    }
}

fn skips(always: bool) -> TestState {
    if always { TestState::Skipped } else { TestState::Conditional }
}

/// What a decorator, an attribute or a link of a chain does to a test.
fn marked(mark: Node) -> TestState {
    let word = if mark.language() == Language::Rust { attribute_name(mark) } else { mark.word() };
    match word {
        "ignore" => skips(mark.field(Field::Value).is_none()),
        _ if mark.language() == Language::Rust => TestState::Runs,
        "only" | "fit" | "fdescribe" => TestState::Focused,
        "skip" | "todo" | "fixme" | "xit" | "xtest" | "xdescribe" | "expectedFailure" => {
            TestState::Skipped
        }
        "xfail" => skips(mark.argument(0).is_none_or(|it| it.is(Kind::Pair))),
        "skipif" | "skipIf" => skips(mark.argument(0).is_some_and(Node::is_true)),
        "skipUnless" | "runIf" => skips(mark.argument(0).is_some_and(Node::is_false)),
        _ => TestState::Runs,
    }
}
