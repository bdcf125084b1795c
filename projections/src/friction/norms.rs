//! What is usual in a project, which some signatures only stand out against.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::signature::excerpt;
use super::{Provenances, Spot, Target};
use crate::session::{Duration, Provenance};
use crate::text::Excerpt;

/// A tool, and the stem of its command if it runs one.
pub type Verb = (Excerpt, Option<Excerpt>);

#[derive(Default, Serialize, Deserialize)]
pub struct Norms {
    /// In the order of their verbs.
    pub medians: Vec<Median>,
    /// In how many sessions each error was met, if in more than one.
    pub error_sessions: BTreeMap<Spot, u64>,
    /// The tools that serve a database of their own. A setting, so the views never hold it.
    #[serde(skip)]
    pub registered_tools: Vec<String>,
}

/// How long calls of one tool and stem usually take in a project.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Median {
    pub tool: Excerpt,
    pub stem: Option<Excerpt>,
    pub ms: u64,
    pub calls: u64,
    pub provenance: Provenances,
}

/// The durations of one verb's calls.
#[derive(Default, Serialize, Deserialize)]
pub struct Timings {
    ms: Vec<u64>,
    stated: u64,
}

impl Norms {
    pub fn median(&self, spot: &Spot) -> Option<&Median> {
        let wanted = (spot.tool.as_ref()?, spot.target.as_ref().map(Target::name));
        let found = self
            .medians
            .binary_search_by(|median| (&median.tool, median.stem.as_ref()).cmp(&wanted));
        found.ok().map(|index| &self.medians[index])
    }
}

impl Timings {
    pub fn record(&mut self, duration: Duration) {
        self.ms.push(duration.ms);
        self.stated += u64::from(duration.provenance == Provenance::HarnessStated);
    }
}

pub fn verb(tool: &str, stem: Option<&str>) -> Verb {
    (excerpt(tool), stem.map(excerpt))
}

pub fn medians(timings: impl IntoIterator<Item = (Verb, Timings)>) -> Vec<Median> {
    let mut merged: BTreeMap<Verb, Timings> = BTreeMap::new();
    for (verb, Timings { ms, stated }) in timings {
        let all = merged.entry(verb).or_default();
        all.ms.extend(ms);
        all.stated += stated;
    }
    let median = |((tool, stem), Timings { mut ms, stated }): (Verb, Timings)| {
        ms.sort_unstable();
        let calls = ms.len() as u64;
        let provenance =
            Provenances { harness_stated: stated, derived: calls - stated, unknown: 0 };
        let ms = ms[(ms.len() - 1) / 2].midpoint(ms[ms.len() / 2]);
        Median { tool, stem, ms, calls, provenance }
    };
    merged.into_iter().map(median).collect()
}
