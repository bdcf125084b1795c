//! What test code without a known assertion might check all the same.
//!
//! Ways to assert are without end, so none is listed here. A test is charged only if all that it
//! calls is the product, a helper that checks nothing, or one of the few things known to be quiet.

use super::assertion::is_assertion;
use super::unit::{Layout, Name, Role, name_of};
use crate::source::Language;
use crate::syntax::{Field, Kind, Node, Syntax};

const QUIET_CALLS: &str = "print len range list dict str int time.sleep console.log \
    t.Log t.Logf t.Parallel t.Helper fmt.Print fmt.Printf fmt.Println time.Sleep make new \
    println eprintln dbg format vec drop Some Ok";
const QUIET_DECORATORS: &str = "test cfg allow ignore parametrize skipif skipIf skipUnless asyncio";

/// What a piece of test code hands over to.
#[derive(Debug, Default)]
pub struct Doubts {
    /// Each may assert, unless the tree has a function of that name.
    pub callees: Vec<Name>,
    /// Something may assert, whatever the tree has.
    pub is_opaque: bool,
}

pub(super) fn note(syntax: &Syntax, layout: &mut Layout) {
    for node in syntax.nodes() {
        let (index, can_run) = (layout.unit_of(node), layout.can_run(node));
        let (is_start, unit) = (layout.starts[index] == node.index(), &mut layout.units[index]);
        if unit.role.is_product() || !unit.assertions.is_empty() || !can_run {
            continue;
        }
        let doubts = &mut unit.doubts;
        match node.kind() {
            _ if is_start => doubts.is_opaque |= unit.role == Role::Test && is_wrapped(node),
            Kind::Call | Kind::Macro if node.calls(QUIET_CALLS) || is_judged(node) => {}
            Kind::Call | Kind::Macro => {
                doubts.callees.push(name_of(node.word()));
                doubts.is_opaque |= can_report(node);
            }
            Kind::Throw => doubts.is_opaque |= !is_judged(node),
            // A compiler checks the types that are spelled out, and what is derived.
            Kind::Assign => doubts.is_opaque |= node.field(Field::Type).is_some(),
            Kind::Generic | Kind::Decorator => doubts.is_opaque = true,
            _ => {}
        }
    }
}

/// Whether it is part of a known assertion, which was then found unable to fail.
fn is_judged(node: Node) -> bool {
    node.outwards().any(is_assertion)
}

/// Whether the test runs inside a decorator, or is a function written elsewhere.
fn is_wrapped(test: Node) -> bool {
    let name = |it| if test.language() == Language::Rust { Node::first(it) } else { Some(it) };
    test.decorators().filter_map(name).any(|it| !it.is_one_of(QUIET_DECORATORS))
        || test.is(Kind::Call) && !test.arguments().any(|it| it.is(Kind::Function))
}

/// Whether a call gets the `t`, the `done` or the fixture through which a test is failed.
fn can_report(call: Node) -> bool {
    let is_handed = |it: Node| it.is(Kind::Name) && it.is_parameter() && !it.is_one_of("self cls");
    let takes_reporters = call.language() == Language::Go || call.language().is_script();
    call.chain().last().is_some_and(is_handed)
        || (takes_reporters && call.arguments().any(is_handed))
}
