//! Tokens and money, by quarter of an hour so that a query can regroup them in any time zone.

pub mod cache;
mod overview;
mod sum;

use std::collections::BTreeMap;
use std::ops::Range;

use ratchet_events::Key;
use ratchet_events::time::{DAY, Millis, Slot};
use serde::{Deserialize, Serialize};

pub use self::overview::{Overview, each_overview, overview_of};
pub use self::sum::{CostBasis, UsageFields, UsageSum};
use crate::measure::Span;
use crate::session::Session;
use crate::{Feed, Join, Projection, Result, Rows, SessionTable, Table, Views};

/// Grouped by the number of the UTC day, or nothing for undated requests.
const BY_SESSION: SessionTable<Vec<Series>> = SessionTable::new("usage/by_session");
const BY_DAY: Table<String, Vec<Series>> = Table::new("usage/by_day");
/// The same without the times of day, which few questions need.
const DAY_TOTALS: Table<String, Vec<Series>> = Table::new("usage/day_totals");
/// One row for each project that a session touched, grouped by [`PROJECT`] and its root.
const VISITS: SessionTable<Visit> = SessionTable::new("usage/visits");
const PROJECTS: Table<String, ProjectInfo> = Table::new("usage/projects");

const PROJECT: &str = "@";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Labels {
    pub harness: String,
    pub project: Option<String>,
    pub model: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Series {
    pub labels: Labels,
    pub slots: Vec<(Option<Slot>, UsageSum)>,
}

#[derive(Serialize, Deserialize)]
struct Visit {
    stand_in_root: bool,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ProjectInfo {
    pub sessions: u64,
    /// No repository was found there; a session's first working directory stands in.
    pub stand_in_root: bool,
}

impl Join for Visit {
    fn join(&mut self, _alike: Self) {}
}

pub struct UsageView;

impl Projection for UsageView {
    fn name(&self) -> &'static str {
        "usage"
    }

    fn version(&self) -> u32 {
        3
    }

    fn feed(&self) -> Feed {
        Feed::Sessions
    }

    fn derive(&self, session: &Session, rows: &mut Rows) {
        let mut days: BTreeMap<_, BTreeMap<_, Slots>> = BTreeMap::new();
        for request in session.requests() {
            let at = request.bill.moment.at;
            let labels = (request.project.as_deref(), request.usage().model.as_deref());
            let slots = days.entry(at.map(|at| at / DAY)).or_default().entry(labels).or_default();
            slots.entry(at.map(Slot::of)).or_default().record(request);
        }
        for (day, series) in days {
            let owned = |text: Option<&str>| text.map(str::to_owned);
            let series = series.into_iter().map(|((project, model), slots)| {
                (
                    Labels {
                        harness: session.harness.to_owned(),
                        project: owned(project),
                        model: owned(model),
                    },
                    slots,
                )
            });
            rows.put(
                &BY_SESSION,
                day.map(|day| day.to_string()).unwrap_or_default(),
                to_series(series),
            );
        }
        overview::derive(session, rows);
        let touched = session.actions().flat_map(|action| {
            action.files.iter().flatten().map(|file| &file.project).chain(&action.project)
        });
        let mut projects: Vec<_> = session
            .requests()
            .flat_map(|request| &request.project)
            .chain(touched)
            .chain(&session.project)
            .collect();
        projects.dedup();
        projects.sort_unstable();
        projects.dedup();
        for project in projects {
            let stand_in_root = session.stand_in_root && session.project.as_ref() == Some(project);
            rows.put(&VISITS, format!("{PROJECT}{project}"), Visit { stand_in_root });
        }
    }

    fn summarize(&self, group: &str, views: &Views) -> Result<()> {
        if let Some(project) = group.strip_prefix(PROJECT) {
            let visits = VISITS.all(views, group)?;
            let stand_in_root = visits.iter().all(|(_, visit)| visit.stand_in_root);
            let info = ProjectInfo { sessions: visits.len() as u64, stand_in_root };
            return views.set(&PROJECTS, &project.to_owned(), (info.sessions > 0).then_some(&info));
        }
        let mut merged: BTreeMap<Labels, Slots> = BTreeMap::new();
        for series in BY_SESSION.all(views, group)?.into_iter().flat_map(|(_, series)| series) {
            let slots = merged.entry(series.labels).or_default();
            series
                .slots
                .into_iter()
                .for_each(|(slot, sum)| *slots.entry(slot).or_default() += &sum);
        }
        let (day, series) = (&group.to_owned(), to_series(merged));
        let totals: Vec<_> = series.iter().map(Series::lumped).collect();
        views.set(&DAY_TOTALS, day, Some(&totals).filter(|totals| !totals.is_empty()))?;
        views.set(&BY_DAY, day, Some(&series).filter(|series| !series.is_empty()))
    }
}

impl Series {
    /// With all its usage in its first slot, and none in its last.
    fn lumped(&self) -> Self {
        let mut total = UsageSum::default();
        self.slots.iter().for_each(|(_, sum)| total += sum);
        let first = self.slots.first().map(|(slot, _)| (*slot, total));
        let last = self.slots.iter().skip(1).last().map(|(slot, _)| (*slot, UsageSum::default()));
        Self { labels: self.labels.clone(), slots: first.into_iter().chain(last).collect() }
    }

    /// The starts of its first and last slot.
    pub fn span(&self) -> Span {
        let mut dated = self.slots.iter().filter_map(|(slot, _)| slot.map(Slot::start));
        [dated.next(), dated.next_back()].into_iter().collect()
    }
}

type Slots = BTreeMap<Option<Slot>, UsageSum>;

fn to_series(series: impl IntoIterator<Item = (Labels, Slots)>) -> Vec<Series> {
    series
        .into_iter()
        .map(|(labels, slots)| Series { labels, slots: slots.into_iter().collect() })
        .collect()
}

/// Visits all usage, with sessions merged. A day comes as one lump at its first time, unless the
/// caller `tells_apart` its first time and its last. `visit` must not use the views.
pub fn each_series(
    views: &Views,
    tells_apart: impl Fn(Millis, Millis) -> bool,
    mut visit: impl FnMut(&Series),
) -> Result<()> {
    let mut divided = Vec::new();
    views.each(&DAY_TOTALS, |day, totals| {
        let mut ends = totals.iter().filter_map(|series| series.span().ends());
        match ends.any(|(first, last)| tells_apart(first, last)) {
            true => divided.push(day),
            false => totals.iter().for_each(&mut visit),
        }
    })?;
    for day in divided {
        views.get(&BY_DAY, &day)?.iter().flatten().for_each(&mut visit);
    }
    Ok(())
}

/// All usage in a short period, by a lookup for each of its days.
pub fn between(views: &Views, period: &Range<Millis>) -> Result<UsageSum> {
    let mut total = UsageSum::default();
    for day in period.start / DAY..=(period.end - 1) / DAY {
        let series = views.get(&BY_DAY, &day.to_string())?.unwrap_or_default();
        (series.iter().flat_map(|series| &series.slots))
            .filter(|(slot, _)| slot.is_some_and(|slot| period.contains(&slot.start())))
            .for_each(|(_, sum)| total += sum);
    }
    Ok(total)
}

/// Visits all usage, session by session.
pub fn each_session_series(views: &Views, mut visit: impl FnMut(Key, &Series)) -> Result<()> {
    BY_SESSION.each_anywhere(views, |session, series| {
        series.iter().for_each(|series| visit(session, series))
    })
}

/// Every project that any session touched, by its root.
pub fn projects(views: &Views) -> Result<BTreeMap<String, ProjectInfo>> {
    Ok(views.all(&PROJECTS)?.into_iter().collect())
}

/// The sessions that did anything in a project.
pub fn sessions_in(views: &Views, project: &str) -> Result<Vec<Key>> {
    Ok(VISITS
        .all(views, &format!("{PROJECT}{project}"))?
        .into_iter()
        .map(|(session, _)| session)
        .collect())
}
