//! Who names whom, across files: which code is in use, and which the tests reach.
//!
//! Names are matched by spelling, so reach is overstated where names collide. What it calls unused
//! or untested is therefore seldom wrong.

use foldhash::{HashMap, HashSet};

use crate::file::{FileScan, Name, Role, Unit, name_of};
use crate::syntax::mix;

/// A test that names one of these starts a program, which begins at `main`.
const STARTS_A_PROGRAM: [&str; 8] = [
    "Command",
    "cargo_bin",
    "subprocess",
    "CliRunner",
    "spawn",
    "spawnSync",
    "execa",
    "execFileSync",
];

/// Every unit of the tree, numbered.
pub struct Graph<'a> {
    pub units: Vec<&'a Unit>,
    /// The number of each file's first unit.
    pub offsets: Vec<usize>,
    /// For each unit, the first of its file.
    tops: Vec<usize>,
    named: HashMap<Name, Vec<usize>>,
    /// For each name, the units that mention it.
    namers: HashMap<Name, Vec<usize>>,
}

impl<'a> Graph<'a> {
    pub fn of(files: &[(&str, &'a FileScan)]) -> Self {
        let (units, offsets, tops, named, namers) = Default::default();
        let mut graph = Self { units, offsets, tops, named, namers };
        for (_, file) in files {
            let top = graph.units.len();
            graph.offsets.push(top);
            graph.units.extend(&file.units);
            graph.tops.resize(graph.units.len(), top);
        }
        for (id, unit) in graph.units.iter().enumerate() {
            unit.answers_to.iter().for_each(|name| graph.named.entry(*name).or_default().push(id));
        }
        for (id, unit) in graph.units.iter().enumerate() {
            for name in unit.mentions.iter().filter(|name| graph.named.contains_key(*name)) {
                graph.namers.entry(*name).or_default().push(id);
            }
        }
        for (id, unit) in graph.units.iter().enumerate() {
            if let Some(class) = unit.overrides_in.filter(|_| !graph.is_named(id)) {
                graph.named.entry(class).or_default().push(id);
            }
        }
        graph
    }

    /// Whether any other code names it.
    pub fn is_named(&self, id: usize) -> bool {
        let namers = self.units[id].answers_to.iter().filter_map(|name| self.namers.get(name));
        namers.flatten().any(|namer| *namer != id)
    }

    /// Whether the product imports and calls it, though it lies among the tests.
    pub fn is_smuggled(&self, id: usize) -> bool {
        let is_product = |id: &usize| self.units[*id].role.is_product();
        let module = &self.units[self.tops[id]].answers_to[0];
        let imports =
            |id: &usize| self.units[self.tops[*id]].mentions.binary_search(module).is_ok();
        let own = self.units[id]
            .answers_to
            .iter()
            .filter(|name| !self.named[*name].iter().any(is_product));
        !self.named[module].iter().any(is_product)
            && own
                .filter_map(|name| self.namers.get(name))
                .flatten()
                .any(|id| is_product(id) && imports(id))
    }

    /// The units that `starts` lead to, nearest first. A start is among them only if it is named.
    fn reached_from(&self, starts: Vec<usize>) -> Vec<usize> {
        let (mut queue, mut followed) = (starts, HashSet::default());
        let (mut order, mut is_reached) = (Vec::new(), vec![false; self.units.len()]);
        let (main, starters) = (name_of("main"), STARTS_A_PROGRAM.map(name_of));
        let mut next = 0;
        while let Some(&from) = queue.get(next) {
            next += 1;
            let unit = self.units[from];
            let starts_program = !unit.role.is_product()
                && starters.iter().any(|it| unit.mentions.binary_search(it).is_ok());
            let names = unit.mentions.iter().chain(starts_program.then_some(&main));
            let others =
                names.filter(|name| !unit.answers_to.contains(name) || self.is_named(from));
            let named =
                others.filter(|name| followed.insert(**name)).filter_map(|it| self.named.get(it));
            for &id in named.flatten().chain([&self.tops[from]]) {
                let may_follow = self.units[id].role.is_product() || !unit.role.is_product();
                if may_follow && !std::mem::replace(&mut is_reached[id], true) {
                    order.push(id);
                    queue.push(id);
                }
            }
        }
        order
    }

    /// Which units are in use: entry points, and what they, public functions or `tests` lead to.
    pub fn in_use(&self, tests: &[usize]) -> Vec<bool> {
        let role = |id: &usize| self.units[*id].role;
        let ids = || 0..self.units.len();
        let open =
            ids().filter(|id| matches!(role(id), Role::TopLevel | Role::Entry | Role::Public));
        let mut used: Vec<_> =
            ids().map(|id| matches!(role(&id), Role::TopLevel | Role::Entry)).collect();
        for id in self.reached_from(open.chain(tests.iter().copied()).collect()) {
            used[id] = true;
        }
        used
    }

    /// The product's units that `tests` lead to, nearest first.
    pub fn tested(&self, tests: &[usize]) -> Vec<usize> {
        let mut reached = self.reached_from(tests.to_vec());
        reached.retain(|id| self.units[*id].role.is_product());
        reached
    }

    /// Which units assert, themselves or through helpers.
    pub fn asserting(&self) -> Vec<bool> {
        self.with_helpers(|unit| !unit.assertions.is_empty())
    }

    /// Which units might assert, since they or their helpers run code that the tree does not show.
    pub fn doubtful(&self) -> Vec<bool> {
        let is_function = |id: &usize| !self.units[*id].title.is_empty();
        let is_shown = |name| self.named.get(name).is_some_and(|ids| ids.iter().any(is_function));
        self.with_helpers(|unit| unit.doubts.is_opaque || !unit.doubts.callees.iter().all(is_shown))
    }

    /// The units that `holds` for, and the test code that leads to one.
    fn with_helpers(&self, holds: impl Fn(&'a Unit) -> bool) -> Vec<bool> {
        let mut has: Vec<_> = self.units.iter().copied().map(holds).collect();
        let mut queue: Vec<_> = (0..has.len()).filter(|id| has[*id]).collect();
        let mut followed = HashSet::default();
        while let Some(id) = queue.pop() {
            let unit = self.units[id];
            let names = unit
                .answers_to
                .iter()
                .filter(|name| !unit.title.is_empty() && followed.insert(**name));
            for &namer in names.filter_map(|name| self.namers.get(name)).flatten() {
                if !self.units[namer].role.is_product() && !std::mem::replace(&mut has[namer], true)
                {
                    queue.push(namer);
                }
            }
        }
        has
    }

    /// How many different assertions `tests` and the helpers that they lead to make. The same words
    /// are another assertion in a test of other functions.
    pub fn assertions(&self, tests: &[usize]) -> usize {
        let is_product = |name: &&Name| {
            self.named
                .get(*name)
                .is_some_and(|ids| ids.iter().any(|id| self.units[*id].role.is_product()))
        };
        let mut made = HashSet::default();
        for test in tests.iter().map(|id| self.units[*id]) {
            let subject =
                test.mentions.iter().filter(is_product).fold(0, |all, name| mix(all, *name));
            made.extend(test.assertions.iter().map(|it| mix(subject, *it)));
            // A test that hands its own cases to a helper makes one more.
            made.extend(test.assertions.is_empty().then_some(test.wording));
        }
        let helpers = self.reached_from(tests.to_vec()).into_iter().map(|id| self.units[id]);
        made.extend(helpers.filter(|it| it.role == Role::Helper).flat_map(|it| &it.assertions));
        made.len()
    }
}
