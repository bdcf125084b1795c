//! SERIAL: lookups made one a response, where several could have shared one.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Detector, Sighting, every_second_trip, how_often, subject};
use crate::friction::scene::{self, Scene, Step};
use crate::friction::signature::excerpt;
use crate::friction::{Hotspot, Unit};
use crate::session::Action;
use crate::text::Excerpt;

const MIN_RESPONSES: u64 = 5;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Serial {
    pub responses: u64,
    /// How many of the calls each tool made.
    pub tools: BTreeMap<Excerpt, u64>,
    pub last_line: u64,
}

impl Detector for Serial {
    const NAME: &str = "SERIAL";
    const VERSION: u32 = 1;
    const ABOUT: &str = "Reads and searches are made one a response, many in a row";
    const THRESHOLDS: &[(&str, u64)] = &[("min_responses", MIN_RESPONSES)];
    const UNIT: Unit = Unit::Lookup;

    fn detect<'a>(scene: &Scene<'a>) -> Vec<Sighting<'a, Self>> {
        let sighting = |run: &[Step<'a>]| {
            let actions = || run.iter().filter_map(Step::only_action);
            let tools = count(actions().map(|action| action.call.tool.as_str()));
            let evidence = Self {
                responses: run.len() as u64,
                tools: tools.iter().map(|(tool, calls)| (excerpt(tool), *calls)).collect(),
                last_line: actions().next_back()?.moment.line,
            };
            let project = commonest(count(actions().filter_map(|action| action.project.as_deref())));
            let sighting = Sighting::at(actions().next()?, evidence).charging(every_second_trip(run));
            Some(Sighting { project, tool: commonest(tools), target: None, ..sighting })
        };
        scene.runs(MIN_RESPONSES, |action| is_single_lookup(action).then_some(())).filter_map(sighting).collect()
    }

    fn describe(&self, hotspot: &Hotspot) -> String {
        let (subject, often) = (subject(hotspot), how_often(hotspot));
        format!("{MIN_RESPONSES} or more lookups, mostly {subject}, were made one response at a time, {often}.")
    }

    fn remedy(&self, _: &Hotspot) -> String {
        "Add to AGENTS.md: \"Make reads and searches that do not depend on each other in one response, as parallel calls.\"".to_owned()
    }

    fn recount(&self) -> String {
        let tools: Vec<_> = self.tools.iter().map(|(tool, calls)| format!("{calls} {tool}")).collect();
        format!("{} responses in a row made one lookup each ({})", self.responses, tools.join(", "))
    }
}

/// A command line that looks at several things is a batch already.
fn is_single_lookup(action: &Action) -> bool {
    action.is_read_only() && scene::does_one_thing(action)
}

fn count<'a>(names: impl Iterator<Item = &'a str>) -> BTreeMap<&'a str, u64> {
    let mut counts = BTreeMap::new();
    names.for_each(|name| *counts.entry(name).or_default() += 1);
    counts
}

fn commonest(counts: BTreeMap<&str, u64>) -> Option<&str> {
    counts.into_iter().min_by_key(|&(_, count)| Reverse(count)).map(|(name, _)| name)
}
