//! Cuts a file into units: each named function, each test, and the code outside them.

mod callable;

use foldhash::{HashSet, HashSetExt};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::doubt::Doubts;
use super::{assertion, inventory, likeness};
use crate::rules::prints::is_trace;
use crate::source;
use crate::syntax::{Field, Kind, Node, Syntax, mix};

/// Smaller functions are alike by chance.
const DUPLICATE_OPERATIONS: u32 = 8;

/// The hash of a name. Names are matched across the tree by their spelling alone.
pub type Name = u64;

pub fn name_of(word: &str) -> Name {
    xxh3_64(word.as_bytes())
}

fn module_named(word: &str) -> Name {
    xxh3_64_with_seed(word.as_bytes(), 1)
}

/// Stands for every method of a class.
fn methods_of(class: Node) -> Option<Name> {
    Some(xxh3_64_with_seed(class.field(Field::Name)?.text().as_bytes(), 2))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The product's code outside any function.
    TopLevel,
    /// A function that nothing outside the tree can call.
    Private,
    Public,
    /// `main`, or a function that a decorator hands to a framework.
    Entry,
    Test,
    /// The rest of the test code.
    Helper,
}

impl Role {
    pub fn is_product(self) -> bool {
        !matches!(self, Self::Test | Self::Helper)
    }
}

#[derive(Debug)]
pub struct Unit {
    pub role: Role,
    /// Empty for the code outside any function.
    pub title: String,
    pub line: u32,
    /// Naming any of these may run it.
    pub answers_to: Vec<Name>,
    /// For a method of a derived class, whose base may call it: the class.
    pub overrides_in: Option<Name>,
    pub mentions: Vec<Name>,
    /// The unit of size: calls, branches, loops, operators, assignments and exits that can run.
    /// Those of one shape count once.
    pub operations: u32,
    pub makes_calls: bool,
    /// The same for units with the same operations.
    pub shape: u64,
    pub wording: u64,
    /// For a function large enough to be worth sharing, the same for its copies.
    pub likeness: Option<u64>,
    /// For test code: its assertions that can fail, with their literals left out.
    pub assertions: Vec<u64>,
    /// For test code that has none.
    pub doubts: Doubts,
}

#[derive(Clone, Copy, Default)]
struct Place {
    unit: usize,
    is_test_code: bool,
    is_unreachable: bool,
    is_broken: bool,
    /// In an import or a list of exports, where a name is passed on and not used.
    is_listing: bool,
    /// A statement among its children has left it.
    is_left: bool,
}

pub struct Layout {
    pub units: Vec<Unit>,
    /// The index of the node that each unit starts at.
    pub starts: Vec<usize>,
    places: Vec<Place>,
}

impl Layout {
    pub fn of(syntax: &Syntax) -> Self {
        let is_test_code = source::is_test_file(syntax.path);
        let role = if is_test_code { Role::Helper } else { Role::TopLevel };
        let mut top = Unit::new(role, String::new(), syntax.root());
        top.answers_to.push(module_named(source::module_name(syntax.path)));
        let mut places = Vec::with_capacity(syntax.nodes().len());
        places.push(Place { is_test_code, ..Place::default() });
        let mut layout = Self { units: vec![top], starts: vec![0], places };
        let mut seen = HashSet::new();
        for node in syntax.nodes().skip(1) {
            let place = layout.place(node);
            layout.places.push(place);
            if !place.is_unreachable {
                layout.tally(node, place, &mut seen);
            }
        }
        for (unit, start) in layout.units.iter_mut().zip(&layout.starts) {
            let is_large =
                unit.role.is_product() && *start > 0 && unit.operations >= DUPLICATE_OPERATIONS;
            unit.likeness = syntax.node(*start).filter(|_| is_large).map(likeness::of);
            unit.mentions.sort_unstable();
            unit.mentions.dedup();
            unit.mentions.shrink_to_fit();
        }
        layout
    }

    pub fn unit_of(&self, node: Node) -> usize {
        self.places[node.index()].unit
    }

    /// Whether it is understood, can run and is no test. A helper is judged in case the product uses it.
    pub fn is_judged(&self, node: Node) -> bool {
        let place = self.places[node.index()];
        !place.is_broken && !place.is_unreachable && self.units[place.unit].role != Role::Test
    }

    pub fn can_run(&self, node: Node) -> bool {
        !self.places[node.index()].is_unreachable
    }

    fn place(&mut self, node: Node) -> Place {
        let parent = node.parent().expect("only the root has no parent");
        let outer = &mut self.places[parent.index()];
        let mut place = Place { is_left: false, ..*outer };
        outer.is_left &= !node.is(Kind::Label);
        let is_hoisted = matches!(node.kind(), Kind::Function | Kind::Class);
        place.is_unreachable |= outer.is_left && !is_hoisted || is_never_taken(node);
        outer.is_left |= parent.is(Kind::Block) && node.leaves() && !is_conditional_build(node);
        outer.is_left |= place.is_test_code && ends_the_process(node);
        place.is_broken |= node.is(Kind::Error);
        place.is_listing = place.is_listing && !node.is(Kind::Function) || is_listing(node);
        if self.units[place.unit].role == Role::Test {
            return place;
        }
        let opens_test_code = !place.is_test_code && inventory::is_for_tests_only(node);
        place.is_test_code |= opens_test_code;
        let unit = match inventory::title(node).filter(|_| place.is_test_code) {
            Some(title) => {
                // One test may be another with other arguments.
                let own = node.of(Kind::Function).map(|_| name_of(&title));
                // One that a helper declares runs when the helper is called.
                let helper = Some(&self.units[place.unit].title).filter(|it| !it.is_empty());
                let answers_to = own.into_iter().chain(helper.map(|it| name_of(it))).collect();
                Some(Unit { answers_to, ..Unit::new(Role::Test, title, node) })
            }
            None => Unit::of_function(node, place.is_test_code)
                .or_else(|| {
                    let name =
                        node.first().filter(|it| place.is_test_code && is_macro_name(*it))?;
                    Some(Unit::new(Role::Helper, name.text().to_owned(), node))
                })
                .or_else(|| opens_test_code.then(|| Unit::new(Role::Helper, String::new(), node))),
        };
        if let Some(unit) = unit {
            if unit.role == Role::Entry && unit.title != "main" {
                self.units[place.unit].mentions.extend(&unit.answers_to);
            }
            place.unit = self.units.len();
            self.units.push(unit);
            self.starts.push(node.index());
        }
        place
    }

    fn tally(&mut self, node: Node, place: Place, seen: &mut HashSet<(usize, u64)>) {
        use Kind::*;
        let unit = &mut self.units[place.unit];
        match node.kind() {
            Name | Property | String if place.is_listing => {
                unit.mentions.push(module_named(source::module_name(node.word())));
                // What is imported under another name is used by that name from here on.
                if node.parent().is_some_and(|it| it.size() <= 5 && it.has_keyword("as")) {
                    unit.mentions.push(name_of(node.word()));
                }
            }
            // What a macro's body names is run by whoever uses the macro.
            Name if is_macro_name(node) => unit.answers_to.push(name_of(node.text())),
            Name | Property if is_declared_here(node) => {
                let is_global = place.unit == 0 && node.is_in(Assign);
                unit.answers_to.extend(is_global.then(|| name_of(node.text())));
            }
            Name | Property if !(place.is_test_code && assertion::only_inspects(node)) => {
                unit.mentions.push(name_of(node.text()));
            }
            // Code names functions in strings too: `getattr(x, "f")`, `#[serde(default = "f")]`.
            String
                if !place.is_test_code
                    || node.is_in(Tokens) && node.enclosing(Decorator).is_some() =>
            {
                let word = node.literal().filter(|text| text.len() < 80 && !text.contains(' '));
                unit.mentions.extend(node.quoted().and_then(stub_of_names).map(name_of));
                unit.mentions.extend(word.and_then(|it| it.rsplit([':', '.']).next()).map(name_of));
            }
            Call | Macro if is_trace(node) => {}
            Call | Macro | If | Ternary | Case | Loop | Comprehension | Catch | Return | Throw
            | Assert | Assign | Update | Binary | Index | Propagate => {
                unit.mentions.extend(dispatching_class(node).and_then(methods_of));
                unit.makes_calls |= matches!(node.kind(), Call | Macro);
                if !place.is_listing && !is_idle(node) && seen.insert((place.unit, node.shape())) {
                    unit.operations += 1;
                    unit.shape = unit.shape.wrapping_add(mix(0, node.shape()));
                }
            }
            _ => {}
        }
    }
}

impl Unit {
    fn new(role: Role, title: String, node: Node) -> Self {
        Self {
            role,
            title,
            line: node.line(),
            answers_to: Vec::new(),
            overrides_in: None,
            mentions: Vec::new(),
            operations: 0,
            makes_calls: false,
            shape: 0,
            wording: node.wording(),
            likeness: None,
            assertions: Vec::new(),
            doubts: Doubts::default(),
        }
    }
}

/// `visit_` for `"visit_%s"`, `f"visit_{kind}"` or `"visit_"`, by which Python looks methods up.
fn stub_of_names(text: &str) -> Option<&str> {
    text.split(['%', '{']).next().filter(|stub| stub.ends_with('_') && !stub.ends_with("__"))
}

/// The class of a `getattr(self, name)`, which may call any of its methods.
fn dispatching_class(call: Node) -> Option<Node> {
    let is_unspelled = |name: Node| !name.subtree().any(|it| it.is(Kind::String));
    let dispatches = call.calls("getattr")
        && call.argument(0)?.text() == "self"
        && is_unspelled(call.argument(1)?);
    dispatches.then(|| call.enclosing(Kind::Class))?
}

fn is_macro_name(name: Node) -> bool {
    name.role() == Field::Name
        && name.parent().is_some_and(|it| it.text().starts_with("macro_rules!"))
}

fn is_declared_here(name: Node) -> bool {
    name.parent().is_some_and(|parent| match parent.kind() {
        Kind::Function | Kind::Class => matches!(name.role(), Field::Name | Field::Type),
        Kind::Assign => parent.binding().is_some_and(|(target, _)| target == name),
        _ => false,
    })
}

fn is_listing(node: Node) -> bool {
    match node.kind() {
        Kind::Import => true,
        Kind::Call => node.language().is_script() && node.calls("require"),
        _ => false,
    }
}

/// Whether it is the body of an `if` or a `while` whose condition is written false.
fn is_never_taken(node: Node) -> bool {
    matches!(node.role(), Field::Consequence | Field::Body)
        && node.parent().and_then(|it| it.field(Field::Condition)).is_some_and(|condition| {
            condition.index() < node.index() && (condition.is_false() || condition.text() == "0")
        })
}

fn ends_the_process(statement: Node) -> bool {
    let call = statement.of(Kind::Statement).and_then(Node::first);
    (statement.is_in(Kind::Block) || statement.is_in(Kind::Root))
        && call.is_some_and(|it| it.calls("exit quit sys.exit os._exit process.exit os.Exit"))
}

fn is_conditional_build(statement: Node) -> bool {
    statement.decorators().next().is_some()
}

/// Whether an operation only gives a name to a literal or a function, or its value is thrown away.
fn is_idle(node: Node) -> bool {
    match node.kind() {
        Kind::Assign => {
            node.binding().is_none_or(|(_, it)| it.is(Kind::Function) || it.is_literal())
        }
        Kind::Binary => node.is_literal() || node.is_in(Kind::Statement),
        Kind::If => node.field(Field::Condition).is_some_and(Node::is_literal),
        _ => false,
    }
}
