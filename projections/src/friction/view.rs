//! The projection: each session's signatures by project, and each project's summary of them.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::LazyLock;

use ratchet_events::{Key, codec};
use serde::{Deserialize, Serialize};

use super::detectors::{self, wait};
use super::norms::{self, Norms, Timings, Verb};
use super::opportunity::{self, Opportunities};
use super::outline::Outline;
use super::scene::{Scene, Toolbox};
use super::{Digest, Kind, Lessons, Origin, Provenances, Signature, Spot, sweep};
use crate::findings::Spread;
use crate::session::Session;
use crate::{Feed, Join, Projection, Result, Rows, SessionTable, Table, Views};

// Every table goes by the project's root, or by nothing for work outside any.
pub(super) const CANDIDATES: SessionTable<Found> = SessionTable::new("friction/candidates");
const TIMINGS: SessionTable<Vec<(Verb, Timings)>> = SessionTable::new("friction/timings");
pub(super) const OPPORTUNITIES: SessionTable<Vec<Opportunities>> =
    SessionTable::new("friction/opportunities");
pub(super) const TIMED_CALLS: Table<String, Provenances> = Table::new("friction/timed_calls");
pub(super) const NORMS: Table<String, Norms> = Table::new("friction/norms");
pub(super) const DIGESTS: Table<String, Digest> = Table::new("friction/digests");
pub(super) const LESSONS: Table<String, Lessons> = Table::new("friction/lessons");
pub(super) const OUTLINES: Table<String, Outline> = Table::new("friction/outlines");
pub(super) const SPREADS: Table<String, Spread> = Table::new("friction/spreads");
/// Which of these count is a setting. They stay out of the summaries, so that no view depends on it.
pub(super) const OPENED_BY_HAND: Table<String, Vec<Found>> = Table::new("friction/opened_by_hand");

#[derive(Serialize, Deserialize)]
pub(super) struct Found {
    origin: Origin,
    signatures: Vec<Signature>,
}

pub struct Friction;

impl Projection for Friction {
    fn name(&self) -> &'static str {
        "friction"
    }

    /// Raise it when a row type, or anything that all detectors share, changes.
    fn version(&self) -> u32 {
        6
    }

    /// No detector or threshold can change without a rebuild.
    fn tuning(&self) -> Option<Key> {
        static TUNING: LazyLock<Key> = LazyLock::new(|| codec::digest(&sweep::detectors()));
        Some(*TUNING)
    }

    fn feed(&self) -> Feed {
        Feed::SweptSessions
    }

    fn derive(&self, session: &Session, rows: &mut Rows) {
        let toolbox = Toolbox::new(session);
        let scenes: Vec<_> =
            session.contexts.iter().map(|context| Scene::new(context, &toolbox)).collect();
        for (project, signatures) in detectors::run(&scenes) {
            let origin = Origin {
                project: project.map(str::to_owned),
                session: session.key,
                harness: session.harness.to_owned(),
                session_id: session.id.to_owned(),
            };
            rows.put(&CANDIDATES, group(project), Found { origin, signatures });
        }
        for (project, timings) in timings(session) {
            rows.put(&TIMINGS, group(project), timings);
        }
        for (project, opportunities) in opportunity::gather(&scenes) {
            rows.put(&OPPORTUNITIES, group(project), opportunities);
        }
    }

    fn summarize(&self, group: &str, views: &Views) -> Result<()> {
        let group = &group.to_owned();
        let mut found = candidates(views, group)?;
        let medians =
            norms::medians(TIMINGS.all(views, group)?.into_iter().flat_map(|(_, timings)| timings));
        let norms = Norms { medians, error_sessions: error_sessions(&found), ..Norms::default() };
        let exists = !(found.is_empty() && norms.medians.is_empty());
        let by_hand: Vec<_> =
            found.iter_mut().filter_map(|found| found.split_off(Kind::Bypass)).collect();
        found.iter_mut().for_each(|found| found.confirm(&norms));
        let mut timed = Provenances::default();
        norms.medians.iter().for_each(|median| timed += median.provenance);

        views.set(&TIMED_CALLS, group, exists.then_some(&timed))?;
        views.set(&NORMS, group, exists.then_some(&norms))?;
        views.set(&DIGESTS, group, exists.then_some(&Digest::of(flatten(&found))))?;
        views.set(
            &LESSONS,
            group,
            exists.then_some(&Lessons::of(flatten(&found), &norms.medians)),
        )?;
        views.set(&OUTLINES, group, exists.then_some(&Outline::of(flatten(&found))))?;
        views.set(&SPREADS, group, exists.then_some(&Spread::of(flatten(&found))))?;
        views.set(&OPENED_BY_HAND, group, Some(&by_hand).filter(|found| !found.is_empty()))
    }
}

impl Join for Found {
    fn join(&mut self, other: Self) {
        self.signatures.extend(other.signatures);
    }

    fn settle(&mut self) {
        self.signatures.sort_by_key(|signature| (signature.at, signature.line));
        detectors::thin(&mut self.signatures, |signature| {
            signature.evidence.rank().map(|rank| (signature.spot.clone(), rank))
        });
    }
}

impl Found {
    fn split_off(&mut self, kind: Kind) -> Option<Self> {
        let signatures: Vec<_> =
            self.signatures.extract_if(.., |signature| signature.spot.kind == kind).collect();
        (!signatures.is_empty()).then(|| Self { origin: self.origin.clone(), signatures })
    }

    pub fn visit(mut self, norms: &Norms, mut visit: impl FnMut(&Rc<Origin>, Signature)) {
        self.confirm(norms);
        let origin = Rc::new(self.origin);
        self.signatures.into_iter().for_each(|signature| visit(&origin, signature));
    }

    pub fn confirm(&mut self, norms: &Norms) {
        self.signatures.retain_mut(|signature| signature.evidence.confirm(&signature.spot, norms));
    }
}

pub(super) fn group(project: Option<&str>) -> String {
    project.unwrap_or_default().to_owned()
}

fn candidates(views: &Views, group: &str) -> Result<Vec<Found>> {
    Ok(CANDIDATES.all(views, group)?.into_iter().map(|(_, found)| found).collect())
}

pub(super) fn flatten(found: &[Found]) -> impl Iterator<Item = (&Origin, &Signature)> {
    found
        .iter()
        .flat_map(|found| found.signatures.iter().map(|signature| (&found.origin, signature)))
}

fn timings<'a>(session: &'a Session) -> BTreeMap<Option<&'a str>, Vec<(Verb, Timings)>> {
    let mut timings: BTreeMap<_, Timings> = BTreeMap::new();
    for action in session.actions() {
        if let Some(duration) = wait::work_time(action) {
            let key = (action.project.as_deref(), action.call.tool.as_str(), action.stem());
            timings.entry(key).or_default().record(duration);
        }
    }
    let mut projects: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for ((project, tool, stem), timings) in timings {
        projects.entry(project).or_default().push((norms::verb(tool, stem), timings));
    }
    projects
}

fn error_sessions(found: &[Found]) -> BTreeMap<Spot, u64> {
    let met: BTreeSet<_> = flatten(found)
        .filter(|(_, signature)| signature.spot.kind == Kind::Recurring)
        .map(|(origin, signature)| (&signature.spot, origin.session))
        .collect();
    let met: Vec<_> = met.into_iter().collect();
    let several = met.chunk_by(|a, b| a.0 == b.0).filter(|sessions| sessions.len() > 1);
    several.map(|sessions| (sessions[0].0.clone(), sessions.len() as u64)).collect()
}
