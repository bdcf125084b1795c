//! The detectors. To add one, implement [`Detector`] in a file of its own and list it below.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::ledger::{self, Charge};
use super::norms::Norms;
use super::scene::{self, Read, Scene, Toolbox};
use super::signature::excerpt;
use super::{Hotspot, Signature, Spot, Target, Unit};
use crate::session::{Action, Duration, Moment, Session};
use crate::text::{Excerpt, counted};

/// A kind of friction. The type that implements it is the evidence for one occurrence.
trait Detector: Sized {
    const NAME: &str;
    /// Raise it when the detector or its evidence changes.
    const VERSION: u32;
    /// What it finds, in words that hold on any machine.
    const ABOUT: &str;
    const THRESHOLDS: &[(&str, u64)];
    /// What its rate is taken over.
    const UNIT: Unit;
    /// Whether only the opportunities with a hotspot's own target count, or all of its tool's.
    const PER_TARGET: bool = true;

    fn detect<'a>(scene: &Scene<'a>) -> Vec<Sighting<'a, Self>>;

    /// If it has one, a session keeps only its highest for each tool and target.
    fn rank(&self) -> Option<u64> {
        None
    }

    /// Whether a sighting stands once the whole project is known.
    fn confirm(&mut self, _spot: &Spot, _norms: &Norms) -> bool {
        true
    }

    /// Whether it makes a better example than most.
    fn is_telling(&self) -> bool {
        false
    }

    /// One sentence about the hotspot that this is the example of.
    fn describe(&self, hotspot: &Hotspot) -> String;

    fn remedy(&self, hotspot: &Hotspot) -> String;

    /// What happened this one time.
    fn recount(&self) -> String;
}

macro_rules! detectors {
    ($($module:ident :: $name:ident,)*) => {
        $(pub mod $module;)*

        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum Kind { $($name,)* }

        #[derive(Clone, Debug, Serialize, Deserialize)]
        pub enum Evidence { $($name($module::$name),)* }

        impl Kind {
            pub const ALL: &[Self] = &[$(Self::$name,)*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$name => $module::$name::NAME,)* }
            }

            pub fn about(self) -> &'static str {
                match self { $(Self::$name => $module::$name::ABOUT,)* }
            }

            pub fn unit(self) -> Unit {
                match self { $(Self::$name => $module::$name::UNIT,)* }
            }

            pub(super) fn is_per_target(self) -> bool {
                match self { $(Self::$name => $module::$name::PER_TARGET,)* }
            }

            pub(super) fn version(self) -> u32 {
                match self { $(Self::$name => $module::$name::VERSION,)* }
            }

            pub(super) fn thresholds(self) -> &'static [(&'static str, u64)] {
                match self { $(Self::$name => $module::$name::THRESHOLDS,)* }
            }

            fn sight<'a>(self, scenes: &[Scene<'a>]) -> Vec<(usize, Sighting<'a, Evidence>)> {
                match self { $(Self::$name => sight(scenes, Evidence::$name),)* }
            }
        }

        impl Evidence {
            /// Its fields, without the kind.
            pub fn to_json(&self) -> serde_json::Value {
                match self { $(Self::$name(evidence) => serde_json::json!(evidence),)* }
            }

            pub fn recount(&self) -> String {
                match self { $(Self::$name(evidence) => evidence.recount(),)* }
            }

            pub(super) fn confirm(&mut self, spot: &Spot, norms: &Norms) -> bool {
                match self { $(Self::$name(evidence) => evidence.confirm(spot, norms),)* }
            }

            pub(super) fn rank(&self) -> Option<u64> {
                match self { $(Self::$name(evidence) => evidence.rank(),)* }
            }

            pub(super) fn is_telling(&self) -> bool {
                match self { $(Self::$name(evidence) => evidence.is_telling(),)* }
            }

            pub(super) fn describe(&self, hotspot: &Hotspot) -> String {
                match self { $(Self::$name(evidence) => evidence.describe(hotspot),)* }
            }

            pub(super) fn remedy(&self, hotspot: &Hotspot) -> String {
                match self { $(Self::$name(evidence) => evidence.remedy(hotspot),)* }
            }
        }
    };
}

// Where two blame the same tokens, the earlier has them. The more specific comes first, and those
// that `confirm` may yet drop come last, so that dropping one changes no other estimate.
detectors! {
    cache_rebuild::CacheRebuild,
    repeat::Repeat,
    bloat::Bloat,
    ceremony::Ceremony,
    rephrase::Rephrase,
    paging::Paging,
    train::Train,
    serial::Serial,
    recurring::Recurring,
    wait::Wait,
    bypass::Bypass,
}

impl Kind {
    /// In any letter case, and with `-` or `_`.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.trim().replace('-', "_");
        Self::ALL.iter().copied().find(|kind| kind.name().eq_ignore_ascii_case(&name))
    }
}

/// Visits the project and file of each read that PAGING fires on, without waiting for a sweep.
pub(crate) fn each_extra_page(session: &Session, mut visit: impl FnMut(Option<&str>, &Excerpt)) {
    let toolbox = Toolbox::new(session);
    for context in &session.contexts {
        for sighting in paging::Paging::detect(&Scene::new(context, &toolbox)) {
            sighting.target.iter().for_each(|file| visit(sighting.project, file.name()));
        }
    }
}

/// What a detector saw, before its waste is worked out.
struct Sighting<'a, E> {
    project: Option<&'a str>,
    tool: Option<&'a str>,
    target: Option<Target>,
    moment: Moment,
    duration: Option<Duration>,
    charges: Vec<Charge>,
    evidence: E,
}

impl<'a, E> Sighting<'a, E> {
    /// At a call, with its stem as the target.
    fn at(action: &'a Action<'a>, evidence: E) -> Self {
        Self {
            project: action.project.as_deref(),
            tool: Some(&action.call.tool),
            target: scene::stem(action).map(Target::kept),
            moment: action.moment,
            duration: None,
            charges: Vec::new(),
            evidence,
        }
    }

    /// At a read, with its file as the target.
    fn at_read(read: &Read<'a>, evidence: E) -> Self {
        let target = Some(Target::File(read.file).kept());
        Self { project: read.project, target, ..Self::at(read.action, evidence) }
    }

    fn charging(self, charges: impl IntoIterator<Item = Charge>) -> Self {
        Self { charges: charges.into_iter().collect(), ..self }
    }
}

/// Each sighting with the index of its scene.
fn sight<'a, D: Detector>(
    scenes: &[Scene<'a>],
    wrap: fn(D) -> Evidence,
) -> Vec<(usize, Sighting<'a, Evidence>)> {
    let mut sightings = Vec::new();
    for (index, scene) in scenes.iter().enumerate() {
        sightings.extend(D::detect(scene).into_iter().map(|sighting| (index, sighting)));
    }
    thin(&mut sightings, |(_, it)| {
        let rank = (it.evidence.rank()?, Reverse(it.moment));
        Some(((it.tool, it.target.clone()), rank))
    });
    let wrapped = sightings.into_iter().map(|(index, sighting)| {
        let Sighting { project, tool, target, moment, duration, charges, evidence } = sighting;
        (
            index,
            Sighting { project, tool, target, moment, duration, charges, evidence: wrap(evidence) },
        )
    });
    wrapped.collect()
}

/// Of the items that `ranked` gives a class and a rank, keeps the first of the highest in each class.
pub(super) fn thin<T, C: Ord, R: Ord>(items: &mut Vec<T>, ranked: impl Fn(&T) -> Option<(C, R)>) {
    let ranked = items.iter().zip(0..).filter_map(|(item, index)| {
        ranked(item).map(|(class, rank)| (class, Reverse(rank), index))
    });
    let mut ranked: Vec<_> = ranked.collect();
    ranked.sort_unstable();
    let classes = ranked.chunk_by(|a, b| a.0 == b.0);
    let outranked: BTreeSet<_> = classes.flat_map(|class| &class[1..]).map(|it| it.2).collect();
    let mut indexes = 0_usize..;
    items.retain(|_| indexes.next().is_some_and(|index| !outranked.contains(&index)));
}

/// The signatures of one session by project, not yet confirmed.
pub(super) fn run<'a>(scenes: &[Scene<'a>]) -> BTreeMap<Option<&'a str>, Vec<Signature>> {
    let mut by_scene: Vec<Vec<_>> = scenes.iter().map(|_| Vec::new()).collect();
    for &kind in Kind::ALL {
        kind.sight(scenes)
            .into_iter()
            .for_each(|(scene, sighting)| by_scene[scene].push((kind, sighting)));
    }
    let mut projects: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (scene, sightings) in scenes.iter().zip(by_scene) {
        let claims: Vec<_> =
            sightings.iter().map(|(_, sighting)| sighting.charges.as_slice()).collect();
        let wastes = ledger::settle(scene, &claims);
        for ((kind, sighting), waste) in sightings.into_iter().zip(wastes) {
            projects.entry(sighting.project).or_default().push(Signature {
                spot: Spot { kind, tool: sighting.tool.map(excerpt), target: sighting.target },
                at: sighting.moment.at,
                line: sighting.moment.line,
                agent: scene.agent.map(str::to_owned),
                duration: sighting.duration,
                waste,
                evidence: sighting.evidence,
            });
        }
    }
    projects
}

/// The file or command that a hotspot is about, or else its tool.
fn subject(hotspot: &Hotspot) -> String {
    format!("`{}`", hotspot.spot.target().or(hotspot.spot.tool()).unwrap_or("a tool"))
}

/// `7 times in 3 sessions`
fn how_often(hotspot: &Hotspot) -> String {
    format!(
        "{} in {}",
        counted(hotspot.tally.occurrences, "time"),
        counted(hotspot.tally.sessions, "session")
    )
}

/// `lines 1-80`
fn lines(first: u32, last: Option<u32>) -> String {
    match (first, last) {
        (1, None) => "the whole file".to_owned(),
        (_, None) => format!("line {first} to the end"),
        (_, Some(last)) => format!("lines {first}-{last}"),
    }
}

/// Charges every second response of a run: some of its calls needed the answer before them.
fn every_second_trip(run: &[scene::Step]) -> impl Iterator<Item = Charge> {
    run.iter().skip(1).step_by(2).map(|step| Charge::RoundTrip { step: step.index })
}
