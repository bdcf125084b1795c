//! The projection: each session's signatures by project, and each project's summary of them.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::LazyLock;

use ratchet_events::{Key, codec};
use serde::{Deserialize, Serialize};

use super::detectors::{self, wait};
use super::norms::{self, Norms, Timings, Verb};
use super::opportunity::{self, Opportunities};
use super::outline::{Class, Occurrence, Outline, SessionOutline};
use super::scene::{Scene, Toolbox};
use super::{Digest, Hotspot, Kind, Lessons, Median, Origin, Provenances, Signature, Spot, sweep};
use crate::findings::Spread;
use crate::session::Session;
use crate::text::Excerpt;
use crate::{Feed, Join, Projection, Result, Rows, SessionTable, Table, Views, journal};

/// Up to so many are looked up one by one, which is quicker than passing over a project's others.
const FEW_SESSIONS: usize = 64;

// Every table goes by the project's root, or by nothing for work outside any.
const CANDIDATES: SessionTable<Found> = SessionTable::new("friction/candidates");
const TIMINGS: SessionTable<Vec<(Verb, Timings)>> = SessionTable::new("friction/timings");
const OPPORTUNITIES: SessionTable<Vec<Opportunities>> = SessionTable::new("friction/opportunities");
const TIMED_CALLS: Table<String, Provenances> = Table::new("friction/timed_calls");
const NORMS: Table<String, Norms> = Table::new("friction/norms");
const DIGESTS: Table<String, Digest> = Table::new("friction/digests");
const LESSONS: Table<String, Lessons> = Table::new("friction/lessons");
const OUTLINES: Table<String, Outline> = Table::new("friction/outlines");
const SPREADS: Table<String, Spread> = Table::new("friction/spreads");
/// Which of these count is a setting. They stay out of the summaries, so that no view depends on it.
const OPENED_BY_HAND: Table<String, Vec<Found>> = Table::new("friction/opened_by_hand");

#[derive(Serialize, Deserialize)]
struct Found {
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
        static TUNING: LazyLock<Key> =
            LazyLock::new(|| Key::of(codec::encode(&sweep::detectors())));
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
            rows.put(&CANDIDATES, group(project), &Found { origin, signatures });
        }
        for (project, timings) in timings(session) {
            rows.put(&TIMINGS, group(project), &timings);
        }
        for (project, opportunities) in opportunity::gather(&scenes) {
            rows.put(&OPPORTUNITIES, group(project), &opportunities);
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
            Some((signature.spot.clone(), signature.evidence.rank()?))
        });
    }
}

impl Found {
    fn split_off(&mut self, kind: Kind) -> Option<Self> {
        let signatures: Vec<_> =
            self.signatures.extract_if(.., |signature| signature.spot.kind == kind).collect();
        (!signatures.is_empty()).then(|| Self { origin: self.origin.clone(), signatures })
    }

    fn visit(mut self, norms: &Norms, mut visit: impl FnMut(&Rc<Origin>, Signature)) {
        self.confirm(norms);
        let origin = Rc::new(self.origin);
        self.signatures.into_iter().for_each(|signature| visit(&origin, signature));
    }

    fn confirm(&mut self, norms: &Norms) {
        self.signatures.retain_mut(|signature| signature.evidence.confirm(&signature.spot, norms));
    }
}

fn group(project: Option<&str>) -> String {
    project.unwrap_or_default().to_owned()
}

fn project(group: &str) -> Option<&str> {
    Some(group).filter(|group| !group.is_empty())
}

fn candidates(views: &Views, group: &str) -> Result<Vec<Found>> {
    Ok(CANDIDATES.all(views, group)?.into_iter().map(|(_, found)| found).collect())
}

fn flatten(found: &[Found]) -> impl Iterator<Item = (&Origin, &Signature)> {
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

fn registered_tools(views: &Views) -> Result<Vec<String>> {
    Ok(journal::last_sweep(views)?.map(|sweep| sweep.registered_tools).unwrap_or_default())
}

fn bypasses(views: &Views, registered_tools: Vec<String>) -> Result<Vec<Found>> {
    let norms = Norms { registered_tools, ..Norms::default() };
    let mut found: Vec<_> =
        views.all(&OPENED_BY_HAND)?.into_iter().flat_map(|(_, found)| found).collect();
    found.iter_mut().for_each(|found| found.confirm(&norms));
    Ok(found)
}

/// The groups of the projects that `admits` accepts.
fn groups(views: &Views, admits: impl Fn(Option<&str>) -> bool) -> Result<Vec<String>> {
    let groups = views.all(&TIMED_CALLS)?.into_iter().map(|(group, _)| group);
    Ok(groups.filter(|group| admits(project(group))).collect())
}

/// Visits the signatures of the projects that `admits` accepts, a session's in the order of time.
/// `visit` must not use the views.
pub fn each_signature(
    views: &Views,
    admits: impl Fn(Option<&str>) -> bool,
    mut visit: impl FnMut(&Rc<Origin>, Signature),
) -> Result<()> {
    for group in groups(views, admits)? {
        let norms = norms_of(views, &group)?;
        CANDIDATES.each(views, &group, |_, found| found.visit(&norms, &mut visit))?;
    }
    Ok(())
}

/// [`each_signature`] for some sessions only.
pub fn each_signature_in(
    views: &Views,
    admits: impl Fn(Option<&str>) -> bool,
    sessions: &BTreeSet<Key>,
    mut visit: impl FnMut(&Rc<Origin>, Signature),
) -> Result<()> {
    for group in groups(views, admits)? {
        let norms = norms_of(views, &group)?;
        let wanted = |session| sessions.contains(&session);
        match sessions.len() > FEW_SESSIONS {
            true => CANDIDATES
                .each_wanted(views, &group, wanted, |_, found| found.visit(&norms, &mut visit))?,
            false => {
                for session in sessions {
                    let found = CANDIDATES.get(views, &group, *session)?;
                    found.into_iter().for_each(|found| found.visit(&norms, &mut visit));
                }
            }
        }
    }
    Ok(())
}

/// Visits the signatures at the wanted spots of the admitted projects, in outline.
pub fn each_occurrence(
    views: &Views,
    admits: impl Fn(Option<&str>) -> bool,
    wanted: impl Fn(&Spot) -> bool,
    mut visit: impl FnMut(&SessionOutline, &Class, &Occurrence),
) -> Result<()> {
    let bypasses = bypasses(views, registered_tools(views)?)?;
    Outline::of(flatten(&bypasses).filter(|(origin, _)| admits(origin.project.as_deref())))
        .each(&wanted, &mut visit);
    for group in groups(views, admits)? {
        views.get(&OUTLINES, &group)?.unwrap_or_default().each(&wanted, &mut visit);
    }
    Ok(())
}

fn norms_of(views: &Views, group: &String) -> Result<Norms> {
    let stored = views.get(&NORMS, group)?.unwrap_or_default();
    Ok(Norms { registered_tools: registered_tools(views)?, ..stored })
}

/// The signatures at the wanted spots of the admitted projects.
pub fn signatures(
    views: &Views,
    admits: impl Fn(Option<&str>) -> bool,
    wanted: impl Fn(&Spot) -> bool,
) -> Result<Vec<(Rc<Origin>, Signature)>> {
    let (mut sessions, mut signatures) = (BTreeSet::new(), Vec::new());
    each_occurrence(views, &admits, &wanted, |it, _, _| _ = sessions.insert(it.session))?;
    each_signature_in(views, admits, &sessions, |origin, signature| {
        if wanted(&signature.spot) {
            signatures.push((Rc::clone(origin), signature));
        }
    })?;
    Ok(signatures)
}

/// The hotspots of the projects that `admits` accepts, and what the floor leaves out there.
pub fn digest(views: &Views, admits: impl Fn(Option<&str>) -> bool) -> Result<Digest> {
    digest_with(views, registered_tools(views)?, admits)
}

pub(super) fn digest_with(
    views: &Views,
    registered_tools: Vec<String>,
    admits: impl Fn(Option<&str>) -> bool,
) -> Result<Digest> {
    let bypasses = bypasses(views, registered_tools)?;
    let mut all =
        Digest::of(flatten(&bypasses).filter(|(origin, _)| admits(origin.project.as_deref())));
    for group in groups(views, admits)? {
        all.extend(views.get(&DIGESTS, &group)?.unwrap_or_default());
    }
    Ok(all)
}

/// One project's hotspots, the most frequent first.
pub fn hotspots(views: &Views, project: Option<&str>) -> Result<Vec<Hotspot>> {
    let mut hotspots = digest(views, |other| other == project)?.hotspots;
    hotspots.sort_by(|a, b| {
        b.tally.occurrences.cmp(&a.tally.occurrences).then_with(|| a.spot.cmp(&b.spot))
    });
    Ok(hotspots)
}

/// How long each tool and stem usually takes in a project.
pub fn medians(views: &Views, project: Option<&str>) -> Result<Vec<Median>> {
    Ok(views.get(&NORMS, &group(project))?.unwrap_or_default().medians)
}

/// A project's traps and slow commands, if the sweep found or timed anything there.
pub fn lessons(views: &Views, project: &str) -> Result<Option<Lessons>> {
    views.get(&LESSONS, &project.to_owned())
}

/// Where the durations of all the store's timed calls come from.
pub fn timed_calls(views: &Views) -> Result<Provenances> {
    let mut all = Provenances::default();
    views.each(&TIMED_CALLS, |_, timed| all += timed)?;
    Ok(all)
}

/// The tools with a timed call or a signature.
pub fn tools(views: &Views) -> Result<BTreeSet<Excerpt>> {
    let Digest { hotspots, dropped } = digest(views, |_| true)?;
    let spots = hotspots
        .into_iter()
        .map(|hotspot| hotspot.spot)
        .chain(dropped.into_iter().map(|(spot, ..)| spot));
    let mut tools: BTreeSet<_> = spots.filter_map(|spot| spot.tool).collect();
    views.each(&NORMS, |_, norms| {
        tools.extend(norms.medians.into_iter().map(|median| median.tool))
    })?;
    Ok(tools)
}

pub(super) fn spread(views: &Views, registered_tools: Vec<String>) -> Result<Spread> {
    let mut all = Spread::of(flatten(&bypasses(views, registered_tools)?));
    views.each(&SPREADS, |_, spread| all.extend(spread))?;
    Ok(all)
}

pub(super) fn each_opportunities(
    views: &Views,
    project: Option<&str>,
    visit: impl FnMut(Key, Vec<Opportunities>),
) -> Result<()> {
    OPPORTUNITIES.each(views, &group(project), visit)
}
