//! Tokens and money, by quarter of an hour so that a query can regroup them in any time zone.

pub mod cache;
mod sum;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use ratchet_events::Key;
use ratchet_events::fact::Body;
use ratchet_events::time::{DAY, Millis, Slot};
use serde::{Deserialize, Serialize};

use self::cache::Warmth;
pub use self::sum::{CostBasis, UsageFields, UsageSum};
use crate::session::{Moment, Session};
use crate::text::Excerpt;
use crate::{Feed, Join, Projection, Result, Rows, SessionTable, Table, Views};

/// Grouped by the number of the UTC day, or nothing for undated requests.
const BY_SESSION: SessionTable<Vec<Series>> = SessionTable::new("usage/by_session");
const BY_DAY: Table<String, Vec<Series>> = Table::new("usage/by_day");
/// Grouped by [`OVERVIEW`] alone.
const OVERVIEWS: SessionTable<Overview> = SessionTable::new("usage/overviews");
/// One row for each project that a session touched, grouped by [`PROJECT`] and its root.
const VISITS: SessionTable<Visit> = SessionTable::new("usage/visits");
const PROJECTS: Table<String, ProjectInfo> = Table::new("usage/projects");

const OVERVIEW: &str = "*";
const PROJECT: &str = "@";
const TITLE_CHARS: usize = 120;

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

/// A session at a glance.
#[derive(Clone, Serialize, Deserialize)]
pub struct Overview {
    pub harness: String,
    pub id: String,
    pub project: Option<String>,
    pub title: Option<Excerpt>,
    /// The moment of the prompt that stands in for a title.
    untitled_since: Option<Moment>,
    /// The times of its first and last activity.
    pub span: Option<(Millis, Millis)>,
    pub prompts: u64,
    pub tool_calls: u64,
    /// A digest of each one's id.
    pub subagents: BTreeSet<Key>,
    pub compactions: u64,
    pub usage: UsageSum,
    /// Of the main agent's conversation.
    pub cache: Option<Warmth>,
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

impl Join for Overview {
    fn join(&mut self, other: Self) {
        let spans = self.span.into_iter().chain(other.span);
        self.span = spans.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        self.prompts += other.prompts;
        self.tool_calls += other.tool_calls;
        self.subagents.extend(other.subagents);
        self.compactions += other.compactions;
        self.usage += &other.usage;
        self.cache = self.cache.max(other.cache);
        if other.title.is_some()
            && (self.title.is_none() || other.untitled_since < self.untitled_since)
        {
            (self.title, self.untitled_since) = (other.title, other.untitled_since);
        }
    }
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
                &to_series(series),
            );
        }
        if session.requests().next().is_some() || session.span().is_some() {
            rows.put(&OVERVIEWS, OVERVIEW, &overview(session));
        }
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
            rows.put(&VISITS, format!("{PROJECT}{project}"), &Visit { stand_in_root });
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
        views.set(
            &BY_DAY,
            &group.to_owned(),
            Some(&to_series(merged)).filter(|series| !series.is_empty()),
        )
    }
}

type Slots = BTreeMap<Option<Slot>, UsageSum>;

fn to_series(series: impl IntoIterator<Item = (Labels, Slots)>) -> Vec<Series> {
    series
        .into_iter()
        .map(|(labels, slots)| Series { labels, slots: slots.into_iter().collect() })
        .collect()
}

fn overview(session: &Session) -> Overview {
    let first_prompt = (session.typed_prompts().map(|(moment, it)| (moment, it.text.as_str())))
        .find(|(_, text)| !text.starts_with('/'));
    let (untitled_since, stand_in) = first_prompt.filter(|_| session.title.is_none()).unzip();
    Overview {
        harness: session.harness.to_owned(),
        id: session.id.to_owned(),
        project: session.project.as_deref().map(str::to_owned),
        title: session.title.or(stand_in).map(|title| Excerpt::new(title, TITLE_CHARS)),
        untitled_since,
        span: session.span(),
        prompts: session.typed_prompts().count() as u64,
        tool_calls: session.actions().count() as u64,
        subagents: session.subagents().map(Key::of).collect(),
        compactions: session
            .marks()
            .filter(|mark| matches!(mark.fact.body, Body::Compaction { .. }))
            .count() as u64,
        usage: session.requests().collect(),
        cache: (session.requests())
            .filter(|request| request.bill.is_main())
            .map(|request| (request.bill.moment.at, &request.usage().tokens))
            .fold(None, Warmth::after),
    }
}

/// Visits all usage, with sessions merged.
pub fn each_series(views: &Views, mut visit: impl FnMut(&Series)) -> Result<()> {
    views.each(&BY_DAY, |_, series| series.iter().for_each(&mut visit))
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

/// `visit` must not use the views.
pub fn each_overview(views: &Views, visit: impl FnMut(Key, Overview)) -> Result<()> {
    OVERVIEWS.each(views, OVERVIEW, visit)
}

pub fn overview_of(views: &Views, session: Key) -> Result<Option<Overview>> {
    OVERVIEWS.get(views, OVERVIEW, session)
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
