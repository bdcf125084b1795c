//! Recognises assertions, and tells those that can fail from those that cannot.
//!
//! These are the common ones, which earn. A test is not charged for using another: see `doubt`.

use crate::source::Language;
use crate::syntax::{Field, Kind, Node, mix};

/// Beginnings of the names of functions and macros that assert.
const ASSERTING: &str =
    "assert _assert Assert Expect expect verify check must should debug_assert prop_assert";
/// The methods of the object that ava, tap and node:test give to a test.
const OF_CONTEXT: &str = "is not true false truthy falsy ok notOk equal equals notEqual same \
    notSame strictSame strictEqual deepEqual notDeepEqual like match has throws throwsAsync \
    rejects resolves regex snapshot error ifError type fail plan doesNotThrow doesNotReject notThrows \
    notThrowsAsync notMatch doesNotMatch looseEqual equals deepEquals matchSnapshot";
const GO_FAILURES: &str = "Error Errorf Fatal Fatalf Fail FailNow Failf FailNowf";

/// Whether `node` is an assertion. Of a chain such as `expect(a).toBe(b)`, the whole is.
pub fn is_assertion(node: Node) -> bool {
    match node.kind() {
        Kind::Assert => true,
        Kind::Propagate => node.language() == Language::Rust,
        Kind::Throw => node.outwards().any(|it| it.is(Kind::If)),
        Kind::Macro => has_asserting_name(node) || node.calls("panic unreachable"),
        Kind::Member if node.is_in(Kind::Statement) => node.chain().any(has_asserting_name),
        Kind::Call if node.language() == Language::Rust => {
            node.calls(".unwrap .unwrap_err") || has_asserting_name(node)
        }
        Kind::Call if node.language() == Language::Go => is_go_assertion(node),
        Kind::Call if !continues(node) => {
            node.chain().any(has_asserting_name)
                || node.is_one_of(
                    "raises warns deprecated_call fail strictEqual deepStrictEqual deepEqual",
                )
                || is_of_context(node)
                || is_alias(node)
        }
        _ => false,
    }
}

/// `t.is(a, b)`, or `is(a, b)` where the test took the object apart.
fn is_of_context(call: Node) -> bool {
    let is_context = |it: Node| {
        it.names("t tap plan")
            || call.language().is_script() && it.is(Kind::Name) && it.is_parameter()
    };
    call.is_one_of(OF_CONTEXT) && call.receiver().map_or_else(|| call.is_parameter(), is_context)
}

/// `equal(a, b)` after `const equal = t.assert.equal`, or an import of it from `assert`.
fn is_alias(call: Node) -> bool {
    let is_library = |it: Node| {
        it.literal()
            .is_some_and(|name| matches!(name, "assert" | "node:assert" | "node:assert/strict"))
    };
    let brings = |outer: Node| match outer.of(Kind::Assign).and_then(Node::binding) {
        Some((_, value)) if value.is(Kind::Call) => value.argument(0).is_some_and(is_library),
        Some((_, value)) => value.is(Kind::Member) && value.chain().any(has_asserting_name),
        None => outer.is(Kind::Import) && outer.children().any(is_library),
    };
    call.is(Kind::Call)
        && call.receiver().is_none()
        && !call.word().is_empty()
        && (call.syntax.root().spellings(call.word()).next())
            .is_some_and(|first| first.ancestors().take(4).any(brings))
}

fn has_asserting_name(node: Node) -> bool {
    ASSERTING.split(' ').any(|start| {
        node.word().strip_prefix(start).is_some_and(|rest| !rest.starts_with(char::is_lowercase))
    })
}

/// Whether a chain goes on from this call.
fn continues(call: Node) -> bool {
    call.is_in(Kind::Member) && call.previous().is_none()
}

fn is_go_assertion(call: Node) -> bool {
    let is_tester = |node: Node| node.is(Kind::Name) && node.is_one_of("t tb tt b f c");
    call.is_one_of(GO_FAILURES) && call.receiver().is_some_and(|it| it.is_one_of("t tb tt b f c T"))
        || call.receiver().is_some_and(|it| it.is_one_of("assert require Require Assert Expect"))
        || call.is_one_of("Assert Check So Fuzz")
        || call.calls("panic")
        || call.argument(0).is_some_and(is_tester) && has_asserting_name(call)
}

/// What an assertion looks at: its arguments along the chain, or the condition that leads to it.
fn operands(assertion: Node) -> Vec<Node> {
    let is_verdict = assertion.is(Kind::Throw)
        || assertion.is_one_of(GO_FAILURES)
        || assertion.is_one_of("panic unreachable fail");
    let guard =
        || assertion.outwards().find_map(|outer| outer.of(Kind::If)?.field(Field::Condition));
    if is_verdict {
        return guard().into_iter().collect();
    }
    if matches!(assertion.kind(), Kind::Assert | Kind::Propagate) {
        return assertion.first().into_iter().collect();
    }
    let is_tester = |node: &Node| node.language() == Language::Go && node.text() == "t";
    let mut operands: Vec<_> =
        assertion.chain().flat_map(Node::arguments).filter(|it| !is_tester(it)).collect();
    // The subject of `mock.assert_called()` or `result.should.equal(1)`.
    let is_library = |root: &Node| {
        has_asserting_name(*root)
            || is_alias(*root)
            || root.is_one_of("self t tap plan pytest require chai")
    };
    operands.extend(assertion.chain().last().filter(|root| !is_library(root)));
    operands
}

/// Whether an assertion passes whatever the product does. `fixed` tells the names that stand for literals.
pub fn is_tautology(assertion: Node, fixed: &impl Fn(&str) -> bool) -> bool {
    let is_fixed = |operand: Node| {
        operand.subtree().all(|node| match node.kind() {
            Kind::Name => fixed(node.text()),
            Kind::Function | Kind::Other => node.role() == Field::Arguments,
            _ => true,
        })
    };
    let is_same = |a: Node, b: Node| {
        a.is(Kind::Name) && a.wording() == b.wording()
            || a.is(Kind::Call) && a.wording() == b.wording()
    };
    let always_holds = |operand: Node| {
        operand.operands().is_some_and(|(left, right)| match operand.operator() {
            "or" | "||" => left.is_true() || right.is_true(),
            // Two calls give one and the same object only if something remembers it.
            "===" | "is" if left.is(Kind::Call) => false,
            "==" | "===" | "is" => is_same(left, right),
            _ => false,
        })
    };
    // A planned count checks that the test's callbacks were called.
    let has_callback = |test: Node| test.own_code().any(|it| it.is(Kind::Function));
    if assertion.calls(".plan") && assertion.enclosing(Kind::Function).is_some_and(has_callback) {
        return false;
    }
    // In a handler or its `else`, to be reached at all is the failure.
    if assertion.outwards().any(|it| it.is(Kind::Catch) || it.is(Kind::Else) && it.is_in(Kind::Try))
    {
        return false;
    }
    // A helper may be given only literals, and hand them to the product.
    let is_unwrapping = assertion.language() == Language::Rust && assertion.is(Kind::Call);
    let is_stock = assertion.is(Kind::Assert) || is_stock(assertion) && !is_unwrapping;
    match operands(assertion)[..] {
        [] => false,
        [a, b] if is_same(a, b) && !assertion.chain().any(is_negation) => {
            !tests_equality(assertion)
        }
        [first, ..] if first.is_false() && assertion.calls("assert") => false,
        [first, ..] if always_holds(first) => true,
        ref all => {
            is_stock && all.iter().all(|it| is_fixed(*it)) && !all.iter().all(|it| it.is_false())
        }
    }
}

/// Whether the test is about `==` itself, for which a value and itself is a real case.
fn tests_equality(assertion: Node) -> bool {
    let name = assertion.enclosing(Kind::Function).and_then(|it| it.field(Field::Name));
    name.is_some_and(|it| {
        it.text().ends_with("Equal")
            || it.text().split('_').any(|word| matches!(word, "eq" | "ne" | "equality" | "hash"))
    })
}

fn is_negation(link: Node) -> bool {
    link.word().to_lowercase().contains("not") || link.word().ends_with("_ne")
}

/// Whether it is a test library's own assertion, which runs nothing but compares.
fn is_stock(assertion: Node) -> bool {
    is_of_context(assertion)
        || is_alias(assertion)
        || assertion.is(Kind::Throw)
        || assertion.calls("panic")
        || assertion.is_one_of(GO_FAILURES)
        || assertion.chain().any(|link| {
            link.is_one_of(
                "assert expect require t assert_eq assert_ne assertEqual assertEquals assertTrue \
                 assertFalse assertIs assertIsNone assertIsNotNone assertIn assertNotEqual \
                 assertGreater assertLess strictEqual deepStrictEqual deepEqual",
            )
        })
}

/// Whether its failure would be caught and dropped.
pub fn is_muffled(assertion: Node) -> bool {
    let drops = |clause: Node| {
        let is_narrow = clause.language() == Language::Python
            && clause.field(Field::Value).is_some_and(|it| {
                !["Exception", "BaseException", "AssertionError"]
                    .iter()
                    .any(|name| it.mentions(name))
            });
        clause.is(Kind::Catch) && !is_narrow && clause.body().is_some_and(Node::does_nothing)
    };
    assertion.outwards().any(|node| {
        node.role() == Field::Body
            && node.parent().is_some_and(|it| it.is(Kind::Try) && it.children().any(drops))
    })
}

/// The same for assertions that differ only in their literals.
pub fn subject(assertion: Node) -> u64 {
    let parts = operands(assertion).into_iter().chain([assertion]).flat_map(Node::subtree);
    parts
        .filter(|node| matches!(node.kind(), Kind::Name | Kind::Property))
        .fold(assertion.shape(), |hash, name| mix(hash, name.wording()))
}

/// Changes with the assertion, or with the condition that leads to it.
pub fn fingerprint(assertion: Node) -> u64 {
    operands(assertion).iter().fold(assertion.wording(), |hash, it| mix(hash, it.wording()))
}

/// Whether a test names a thing without running it: `expect(f).toBeDefined()`, `assert callable(f)`, `f;`.
pub fn only_inspects(name: Node) -> bool {
    let is_member = |it: &Node| it.is(Kind::Member) && name.next().is_none();
    let value = name.parent().filter(is_member).unwrap_or(name);
    let Some(parent) = value.parent() else { return false };
    let call = parent.parent().filter(|_| parent.role() == Field::Arguments);
    let only_exists = |call: Node| {
        call.calls("expect") && call.parent().is_some_and(|it| it.is_one_of("toBeDefined"))
    };
    value == name && matches!(parent.kind(), Kind::Statement | Kind::Assert)
        || parent.operator() == "typeof"
        || call.is_some_and(|call| call.calls("callable") || only_exists(call))
}
