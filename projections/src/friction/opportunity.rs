//! The occasions on which friction could have happened: what its rate is taken over.

use std::collections::BTreeMap;

use foldhash::HashMap;
use ratchet_events::Key;
use ratchet_events::time::Millis;
use ratchet_events::verdict::Shape;
use serde::{Deserialize, Serialize};

use super::scene::{self, Scene};
use super::signature::excerpt;
use super::{Kind, Spot, Target, lookup};
use crate::text::Excerpt;
use crate::{Result, Views, findings};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Unit {
    /// Of one tool and stem.
    Call,
    /// Of one file, by one tool.
    Read,
    /// By one tool and stem.
    Search,
    /// Any call that only looks.
    Lookup,
    Request,
}

/// When one session had one sort of opportunity in one project.
#[derive(Serialize, Deserialize)]
pub struct Opportunities {
    unit: Unit,
    tool: Option<Excerpt>,
    target: Option<Target>,
    times: Vec<Millis>,
}

/// Friction whose rate is of interest.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Hotspot { kind: Kind, tool: Option<&'a str>, target: Option<&'a str> },
    Finding(&'a Shape),
}

/// What one session did about a [`Subject`]. Times are in order, and undated work is left out.
#[derive(Debug, Default)]
pub struct History {
    pub opportunities: Vec<Millis>,
    pub occurrences: Vec<Millis>,
    /// All its requests in the project, whatever they were for.
    pub requests: Vec<Millis>,
}

/// What each session of a project did about the subject.
pub fn histories(
    views: &Views,
    project: Option<&str>,
    subject: Subject,
) -> Result<BTreeMap<Key, History>> {
    let mut histories: BTreeMap<Key, History> = BTreeMap::new();
    let Some(kind) = subject.kind() else { return Ok(histories) };
    let mut is_file = false;
    lookup::each_occurrence(
        views,
        |other| other == project,
        |spot| subject.covers(spot),
        |origin, class, occurrence| {
            is_file |= matches!(class.spot.target, Some(Target::File(_)));
            histories.entry(origin.session).or_default().occurrences.extend(occurrence.at);
        },
    )?;
    // A kind that is counted per call is counted per read where its subject is one file.
    let of_one_file = is_file && matches!(subject, Subject::Hotspot { .. });
    let counted = if of_one_file { Unit::Read } else { kind.unit() };
    lookup::each_opportunities(views, project, |session, all| {
        for Opportunities { unit, tool, target, times } in all {
            if unit == Unit::Request {
                histories.entry(session).or_default().requests.extend(&times);
            }
            if unit == counted && subject.could_happen_at(Spot { kind, tool, target }) {
                histories.entry(session).or_default().opportunities.extend(times);
            }
        }
    })?;
    for history in histories.values_mut() {
        history.opportunities.sort_unstable();
        history.occurrences.sort_unstable();
        history.requests.sort_unstable();
    }
    Ok(histories)
}

impl Subject<'_> {
    pub fn kind(&self) -> Option<Kind> {
        match self {
            Self::Hotspot { kind, .. } => Some(*kind),
            Self::Finding(shape) => Kind::named(&shape.kind),
        }
    }

    pub fn covers(&self, spot: &Spot) -> bool {
        match *self {
            Self::Hotspot { kind, tool, target } => {
                (kind, tool, target) == (spot.kind, spot.tool(), spot.target())
            }
            Self::Finding(shape) => findings::shape_of(spot) == *shape,
        }
    }

    fn could_happen_at(&self, spot: Spot) -> bool {
        match *self {
            _ if spot.tool.is_none() => true,
            _ if spot.kind.is_per_target() => self.covers(&spot),
            Self::Hotspot { tool, .. } => tool == spot.tool(),
            Self::Finding(shape) => findings::shape_of(&spot).tool == shape.tool,
        }
    }
}

impl Unit {
    /// What one of them is called.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Call => "call",
            Self::Read => "read",
            Self::Search => "search call",
            Self::Lookup => "read-only call",
            Self::Request => "request",
        }
    }
}

/// A session's opportunities by project, in an order that depends on nothing but them.
pub(super) fn gather<'a>(scenes: &[Scene<'a>]) -> BTreeMap<Option<&'a str>, Vec<Opportunities>> {
    let mut times: HashMap<_, Vec<Millis>> = HashMap::default();
    let mut note = |project, unit, tool: Option<&'a str>, target, at: Option<Millis>| {
        times.entry((project, unit, tool, target)).or_default().extend(at);
    };
    for scene in scenes {
        for request in &scene.requests {
            note(request.project.as_deref(), Unit::Request, None, None, request.bill.moment.at);
        }
        for (_, action) in scene.actions() {
            let (project, tool, at) =
                (action.project.as_deref(), Some(action.call.tool.as_str()), action.moment.at);
            note(project, Unit::Call, tool, scene::stem(action), at);
            if action.is_read_only() {
                note(project, Unit::Lookup, None, None, at);
            }
            if scene::searches(action).next().is_some() {
                note(project, Unit::Search, tool, scene::stem(action), at);
            }
            for read in scene::reads(action) {
                note(read.project, Unit::Read, tool, Some(Target::File(read.file)), at);
            }
        }
    }
    let mut times: Vec<_> = times.into_iter().collect();
    times.sort_unstable_by_key(|(sort, _)| *sort);
    let mut projects: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for ((project, unit, tool, target), times) in times {
        let (tool, target) = (tool.map(excerpt), target.map(Target::kept));
        projects.entry(project).or_default().push(Opportunities { unit, tool, target, times });
    }
    projects
}
