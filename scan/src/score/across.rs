//! What only the whole tree shows: code that is unused, copied or untested, and tests that check nothing.

use foldhash::{HashMap, HashSet};

use super::reach::Graph;
use crate::file::{FileScan, Finding, Role, Unit};
use crate::rules::{Rule, quality, testing};
use crate::source::{Language, is_tooling};
use crate::{Test, TestState};

/// The most code that one assertion vouches for, so that a test cannot earn by naming everything.
const OPERATIONS_PER_ASSERTION: f64 = 50.0;
/// Less than this outside any function is wiring, which needs no test of its own.
const TESTABLE_TOP_LEVEL: u32 = 15;

pub struct Across {
    /// By file, with those that the file's own scan made.
    pub findings: Vec<Vec<Finding>>,
    /// By unit, as the next.
    pub in_use: Vec<bool>,
    /// The operations that need a test. Copies of a function share theirs.
    pub testable: Vec<f64>,
    offsets: Vec<usize>,
}

impl Across {
    pub fn of(files: &[(&str, &FileScan)]) -> Self {
        let graph = Graph::of(files);
        let (asserting, doubtful) = (graph.asserting(), graph.doubtful());
        let earning: Vec<_> = (files.iter().zip(&graph.offsets))
            .flat_map(|((_, file), offset)| {
                let doctests = file.doctests.clone().map(|unit| (unit, TestState::Runs));
                let tests = file.tests.iter().map(|it| (it.unit, it.state)).chain(doctests);
                tests.map(move |(unit, state)| (offset + unit, state))
            })
            .filter(|(id, state)| asserting[*id] && *state != TestState::Skipped)
            .map(|(id, _)| id)
            .collect();
        let mut across = Self {
            findings: Vec::new(),
            in_use: graph.in_use(&earning),
            testable: testable(files),
            offsets: graph.offsets.clone(),
        };
        let vouched = across.vouched(&graph, &earning);
        let mut likenesses = HashSet::default();
        for (index, (path, file)) in files.iter().enumerate() {
            let offset = graph.offsets[index];
            // Go and Rust do not compile tests into the product.
            let is_smuggled = |id| {
                !matches!(file.language, Language::Go | Language::Rust) && graph.is_smuggled(id)
            };
            let is_shipped = |it: &&Finding| {
                file.units[it.unit].role.is_product()
                    || it.unit > 0 && is_smuggled(offset + it.unit)
            };
            let mut found: Vec<_> = file.findings.iter().filter(is_shipped).cloned().collect();
            let mut charge = |rule, id: usize, degree| {
                found.push(Finding {
                    degree,
                    ..Finding::on_unit(rule, path, id - offset, graph.units[id])
                });
            };
            for (id, unit) in across.units(index, file).filter(|(_, unit)| unit.role.is_product()) {
                match (across.testable[id], vouched[id]) {
                    (needed, None) if needed > 0.0 => charge(&testing::UNTESTED, id, needed),
                    (needed, Some(had)) if had < needed => {
                        charge(&testing::THINLY_TESTED, id, needed - had)
                    }
                    _ => {}
                }
                if unit.role == Role::Private && !graph.is_named(id) && file.unscored.is_none() {
                    charge(&quality::UNUSED, id, 1.0);
                }
                if unit.likeness.is_some_and(|it| !likenesses.insert(it)) {
                    charge(&quality::DUPLICATE, id, 1.0);
                }
            }
            // A module that the product imports is no test, whatever its name.
            let is_module =
                file.units.first().is_some_and(|top| !top.role.is_product()) && is_smuggled(offset);
            for test in file.tests.iter().filter(|_| !is_module) {
                let id = offset + test.unit;
                fault(test, asserting[id] || doubtful[id])
                    .into_iter()
                    .for_each(|rule| charge(rule, id, 1.0));
            }
            across.findings.push(found);
        }
        across
    }

    /// A file's units, with their numbers in the tree.
    pub fn units<'a>(
        &self,
        index: usize,
        file: &'a FileScan,
    ) -> impl Iterator<Item = (usize, &'a Unit)> + use<'a> {
        (self.offsets[index]..).zip(&file.units)
    }

    /// For each unit that `tests` reach, the operations that their assertions stretch to.
    fn vouched(&self, graph: &Graph, tests: &[usize]) -> Vec<Option<f64>> {
        let mut left = graph.assertions(tests) as f64 * OPERATIONS_PER_ASSERTION;
        let mut vouched = vec![None; graph.units.len()];
        for id in graph.tested(tests) {
            let taken = self.testable[id].min(left);
            (vouched[id], left) = (Some(taken), left - taken);
        }
        vouched
    }
}

fn testable(files: &[(&str, &FileScan)]) -> Vec<f64> {
    let units = || files.iter().flat_map(|(_, file)| &file.units);
    let is_function = |unit: &Unit| unit.role.is_product() && unit.role != Role::TopLevel;
    let is_script = !units().any(|unit| is_function(unit) && unit.operations > 0);
    let needs_test = |unit: &&Unit| {
        let is_logic =
            unit.role == Role::TopLevel && (is_script || unit.operations >= TESTABLE_TOP_LEVEL);
        is_function(unit) || is_logic
    };
    let mut copies = HashMap::<_, f64>::default();
    for unit in units().filter(needs_test) {
        *copies.entry((&unit.title, unit.shape)).or_default() += 1.0;
    }
    let share = |unit: &Unit| f64::from(unit.operations) / copies[&(&unit.title, unit.shape)];
    let of_file = |(path, file): &(&str, &FileScan)| {
        let needs = |unit| if needs_test(&unit) && !is_tooling(path) { share(unit) } else { 0.0 };
        file.units.iter().map(needs).collect::<Vec<_>>()
    };
    files.iter().flat_map(of_file).collect()
}

fn fault(test: &Test, may_assert: bool) -> Option<&'static Rule> {
    match test.state {
        TestState::Focused => Some(&testing::FOCUSED),
        TestState::Skipped => Some(&testing::SKIPPED),
        _ if may_assert => None,
        _ if test.tautologies > 0 => Some(&testing::TAUTOLOGICAL),
        _ => Some(&testing::ASSERTS_NOTHING),
    }
}
