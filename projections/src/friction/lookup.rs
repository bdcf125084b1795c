//! Reads the friction view: its summaries, and its signatures once they are confirmed.

use std::collections::BTreeSet;
use std::rc::Rc;

use ratchet_events::Key;
use ratchet_events::time::Millis;

use super::norms::Norms;
use super::opportunity::Opportunities;
use super::outline::{Class, Occurrence, Outline, SessionOutline};
use super::view::{
    CANDIDATES, DIGESTS, Found, LESSONS, NORMS, OPENED_BY_HAND, OPPORTUNITIES, OUTLINES, SPREADS,
    TIMED_CALLS, flatten, group,
};
use super::{Digest, Hotspot, Lessons, Median, Origin, Provenances, Signature, Spot};
use crate::findings::Spread;
use crate::text::Excerpt;
use crate::{Result, Views, journal};

/// Up to so many are looked up one by one, which is quicker than passing over a project's others.
const FEW_SESSIONS: usize = 64;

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
    Ok(groups.filter(|group| admits(Some(group.as_str()).filter(|it| !it.is_empty()))).collect())
}

/// Visits the signatures of the projects that `admits` accepts, a session's in the order of time.
/// `visit` must not use the views.
pub fn each_signature(
    views: &Views,
    admits: impl Fn(Option<&str>) -> bool,
    mut visit: impl FnMut(&Rc<Origin>, Signature),
) -> Result<()> {
    for project in norms(views, admits)? {
        let (group, norms) = project?;
        CANDIDATES.each(views, &group, |_, found| found.visit(&norms, &mut visit))?;
    }
    Ok(())
}

/// The wanted signatures of some sessions, in the order of [`each_signature`].
pub fn signatures_in(
    views: &Views,
    admits: impl Fn(Option<&str>) -> bool,
    sessions: &BTreeSet<Key>,
    wanted: impl Fn(&Signature) -> bool,
) -> Result<Vec<(Rc<Origin>, Signature)>> {
    let mut signatures = Vec::new();
    for project in norms(views, admits)? {
        let (group, norms) = project?;
        let mut take = |found: Found| {
            found.visit(&norms, |origin, signature| {
                signatures.extend(wanted(&signature).then(|| (Rc::clone(origin), signature)))
            })
        };
        if sessions.len() > FEW_SESSIONS {
            CANDIDATES.each_wanted(views, &group, |it| sessions.contains(&it), |_, it| take(it))?;
        } else {
            for session in sessions {
                CANDIDATES.get(views, &group, *session)?.into_iter().for_each(&mut take);
            }
        }
    }
    Ok(signatures)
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

/// The groups of the admitted projects, each with what its candidates are confirmed against.
fn norms(
    views: &Views,
    admits: impl Fn(Option<&str>) -> bool,
) -> Result<impl Iterator<Item = Result<(String, Norms)>>> {
    let registered_tools = registered_tools(views)?;
    Ok(groups(views, admits)?.into_iter().map(move |group| {
        let stored = views.get(&NORMS, &group)?.unwrap_or_default();
        Ok((group, Norms { registered_tools: registered_tools.clone(), ..stored }))
    }))
}

/// The signatures at the wanted spots and times of the admitted projects.
pub fn signatures(
    views: &Views,
    admits: impl Fn(Option<&str>) -> bool,
    wanted: impl Fn(&Spot) -> bool,
    covers: impl Fn(Option<Millis>) -> bool,
) -> Result<Vec<(Rc<Origin>, Signature)>> {
    let mut sessions = BTreeSet::new();
    each_occurrence(views, &admits, &wanted, |origin, _, occurrence| {
        sessions.extend(covers(occurrence.at).then_some(origin.session))
    })?;
    signatures_in(views, admits, &sessions, |it| wanted(&it.spot) && covers(it.at))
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
